"""Scoring for the usual questions. The command line lists them without loading NumPy."""

from typing import TYPE_CHECKING

from websim.core.errors import UsageError
from websim.core.settings import Powers, Scoring

if TYPE_CHECKING:
    from websim.indexer.vectors.traits import Traits

# The powers come from `benchmarks.quality.presets`; docs/quality.md has the method.
PRESETS = {
    "topic": Powers(text=1.0),
    "template": Powers(vis=1.0),
    "clone": Powers(text=1.0, vis=8.0),
    "paper": Powers(text=1.0, vis=1.0),
}
AUTO = "auto"  # M and N by the query's kind
NAMES = (*PRESETS, AUTO)
# From the part `auto` of `benchmarks.quality`. A kind without labelled pages keeps the index's own.
POWERS_BY_KIND: dict[str, tuple[float, float]] = {
    "article": (1.0, 0.5),
    "documentation": (1.0, 8.0),
    "landing": (1.0, 8.0),
    "listing": (1.0, 8.0),
    "sign_in": (0.25, 8.0),
}


def named_preset(name: str, traits: "Traits") -> Scoring:
    """`traits` is the layout of the looks that it will score."""
    if name not in PRESETS:
        raise UsageError(f"there is no preset {name!r}; choose one of {', '.join(NAMES)}")
    if name == "paper":
        # Bartík's method unchanged: his class coefficients, and his attributes as plain numbers.
        weights = tuple(float(trait == "raw_attributes") for trait in traits.names)
        return Scoring(PRESETS[name], (5.0, 2.0, 1.0, 0.0, 0.0, 0.0), weights)
    return Scoring(PRESETS[name])
