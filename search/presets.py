"""Scoring for the usual questions."""

from websim.core.errors import UsageError
from websim.core.settings import Scoring
from websim.indexer.vectors.look_parts import PAPER_WEIGHTS

# The powers come from `benchmarks.quality.presets`; docs/quality.md has the method.
PRESETS = {
    "topic": Scoring(text_power=1.0, vis_power=0.0),
    "template": Scoring(text_power=0.0, vis_power=1.0),
    "clone": Scoring(text_power=1.0, vis_power=8.0),
    # Bartík's method unchanged: his class coefficients, and his attributes as plain numbers.
    "paper": Scoring(1.0, 1.0, (5.0, 2.0, 1.0, 0.0, 0.0, 0.0), PAPER_WEIGHTS),
}


def named_preset(name: str) -> Scoring:
    if name not in PRESETS:
        raise UsageError(f"there is no preset {name!r}; choose one of {', '.join(PRESETS)}")
    return PRESETS[name]
