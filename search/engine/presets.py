"""Scoring for the usual questions. The command line lists them without loading NumPy."""

from websim.core.errors import UsageError
from websim.core.settings import Powers, Scoring

# The powers come from `benchmarks.quality.presets`; docs/measurements.md has the method.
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


def named_preset(name: str) -> Scoring:
    if name not in PRESETS:
        raise UsageError(f"there is no preset {name!r}; choose one of {', '.join(NAMES)}")
    if name == "paper":
        from websim.indexer.vectors.traits import LATEST

        # Bartík's visual attributes as plain numbers. The class coefficients are websim's defaults.
        weights = tuple(float(trait == "raw_attributes") for trait in LATEST.names)
        return Scoring(PRESETS[name], look_weights=weights)
    return Scoring(PRESETS[name])
