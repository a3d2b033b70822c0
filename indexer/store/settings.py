"""What an index remembers about how its pages are rendered and scored."""

import dataclasses
import json
from dataclasses import dataclass, field

from websim.core.errors import UsageError
from websim.core.settings import RenderSettings, Scoring
from websim.indexer.vectors import look_parts


@dataclass(frozen=True)
class IndexSettings:
    render: RenderSettings = field(default_factory=RenderSettings)
    scoring: Scoring = field(default_factory=Scoring)
    fingerprint: dict[str, str] = field(default_factory=dict)  # of the browser and its fonts

    def to_bytes(self) -> bytes:
        return json.dumps(dataclasses.asdict(self)).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "IndexSettings":
        parts = json.loads(stored)
        scoring = parts["scoring"]
        for name in ("coefficients", "look_weights"):
            scoring[name] = scoring[name] and tuple(scoring[name])
        return cls(RenderSettings(**parts["render"]), Scoring(**scoring), parts["fingerprint"])


@dataclass(frozen=True)
class Basis:
    """The part of a Scoring that segments are built with. The powers are not part of it."""

    coefficients: tuple[float, ...]
    look_weights: tuple[float, ...]

    @classmethod
    def of(cls, scoring: Scoring) -> "Basis":
        weights = tuple(scoring.look_weights or look_parts.DEFAULT_WEIGHTS)
        if len(weights) != len(look_parts.PARTS):
            names = ", ".join(part.name for part in look_parts.PARTS)
            raise UsageError(f"got {len(weights)} look weights; give one for each of {names}")
        return cls(tuple(scoring.coefficients), weights)


def render_differences(ours: RenderSettings, theirs: RenderSettings) -> str:
    """The settings that differ, in words. Empty if none does."""
    return ", ".join(
        f"{name} {getattr(theirs, name)} against {value}"
        for name, value in dataclasses.asdict(ours).items()
        if getattr(theirs, name) != value
    )
