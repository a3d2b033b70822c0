"""What an index remembers about how its pages are rendered and scored."""

import dataclasses
import json
from dataclasses import dataclass, field

from websim.core.settings import EncoderRecord, Extras, Powers, RenderSettings, Scoring
from websim.indexer.vectors.traits import PART_TRAITS, Traits


@dataclass(frozen=True)
class IndexSettings:
    render: RenderSettings = field(default_factory=RenderSettings)
    scoring: Scoring = field(default_factory=Scoring)
    fingerprint: dict[str, str] = field(default_factory=dict)  # of the browser and its fonts
    extras: Extras = field(default_factory=Extras)
    powers_by_kind: dict[str, tuple[float, float]] = field(default_factory=dict)  # M and N
    replay_url: str | None = None  # a pattern

    def to_bytes(self) -> bytes:
        stored = dataclasses.asdict(self)
        powers = stored["scoring"].pop("powers")
        stored["scoring"] |= {f"{name}_power": power for name, power in powers.items()}
        return json.dumps(stored).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "IndexSettings":
        fields = json.loads(stored)
        rest = fields["scoring"]
        coefficients, weights = rest.pop("coefficients"), rest.pop("look_weights")
        powers = Powers(**{key.removesuffix("_power"): power for key, power in rest.items()})
        scoring = Scoring(powers, tuple(coefficients), weights and tuple(weights))
        extras = fields.get("extras", {})
        if encoder := extras.get("encoder"):
            extras["encoder"] = EncoderRecord(**encoder | {"probe": tuple(encoder["probe"])})
        return cls(
            RenderSettings(**fields["render"]),
            scoring,
            fields["fingerprint"],
            Extras(**extras),
            {kind: (m, n) for kind, (m, n) in fields.get("powers_by_kind", {}).items()},
            fields.get("replay_url"),
        )


@dataclass(frozen=True)
class Basis:
    """The weights of a Scoring, which segments are built with."""

    coefficients: tuple[float, ...]
    look_weights: tuple[float, ...]

    @classmethod
    def of(cls, scoring: Scoring, traits: Traits) -> "Basis":
        return cls(tuple(scoring.coefficients), traits.resolved(scoring.look_weights))

    def for_parts(self) -> "Basis":
        return Basis(self.coefficients, PART_TRAITS.weights)


def render_differences(ours: RenderSettings, theirs: RenderSettings) -> str:
    """The settings that differ, in words. Empty if none does."""
    return ", ".join(
        f"{name} {getattr(theirs, name)} against {value}"
        for name, value in dataclasses.asdict(ours).items()
        if getattr(theirs, name) != value
    )
