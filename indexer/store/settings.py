"""What an index remembers about how its pages are rendered and scored."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Self

from websim.core.settings import EncoderRecord, Extras, Powers, RenderSettings, Scoring
from websim.indexer.vectors.traits import LATEST, PART_TRAITS


@dataclass(frozen=True)
class IndexSettings:
    render: RenderSettings = field(default_factory=RenderSettings)
    scoring: Scoring = field(default_factory=Scoring)
    fingerprint: dict[str, str] = field(default_factory=dict)  # of the browser and its fonts
    extras: Extras = field(default_factory=Extras)
    powers_by_kind: dict[str, tuple[float, float]] = field(default_factory=dict)  # M and N
    replay_url: str | None = None  # a pattern
    classifier: str | None = None  # the note that holds the index's own; None: the shipped one

    def to_json(self) -> dict[str, Any]:
        scoring = dict(vars(self.scoring))
        scoring |= {f"{name}_power": power for name, power in scoring.pop("powers").items()}
        render, extras = dataclasses.asdict(self.render), dataclasses.asdict(self.extras)
        return vars(self) | {"render": render, "scoring": scoring, "extras": extras}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        rest = stored["scoring"]
        coefficients, weights = rest.pop("coefficients"), rest.pop("look_weights")
        powers = Powers(**{key.removesuffix("_power"): power for key, power in rest.items()})
        extras = stored.get("extras", {})
        if encoder := extras.get("encoder"):
            extras["encoder"] = EncoderRecord(**encoder | {"probe": tuple(encoder["probe"])})
        return cls(
            RenderSettings(**stored["render"]),
            Scoring(powers, tuple(coefficients), weights and tuple(weights)),
            stored["fingerprint"],
            Extras(**extras),
            {kind: (m, n) for kind, (m, n) in stored.get("powers_by_kind", {}).items()},
            stored.get("replay_url"),
            stored.get("classifier"),
        )


@dataclass(frozen=True)
class Weights:
    """The weights inside the factors. Segments are built with those of the index's scoring."""

    coefficients: tuple[float, ...]
    look: tuple[float, ...]

    @classmethod
    def of(cls, scoring: Scoring, parts: bool = False) -> Self:
        look = PART_TRAITS.weights if parts else LATEST.resolved(scoring.look_weights)
        return cls(tuple(scoring.coefficients), look)


def render_differences(ours: RenderSettings, theirs: RenderSettings) -> str:
    """The settings that differ, in words. Empty if none does."""
    return ", ".join(
        f"{name} {getattr(theirs, name)} against {value}"
        for name, value in dataclasses.asdict(ours).items()
        if getattr(theirs, name) != value
    )
