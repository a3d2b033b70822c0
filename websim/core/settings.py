"""Settings: the limits on input, how pages are rendered, and how they are scored."""

import math
import zlib
from dataclasses import dataclass, field, fields, replace

from websim.core.blocks import BlockClass
from websim.core.errors import UsageError

MIB = 1 << 20


@dataclass(frozen=True)
class Limits:
    """Input past one of these is refused. Each lies well above what real pages need."""

    page_bytes: int = 32 * MIB  # one page's HTML, after decompression
    resource_bytes: int = 32 * MIB  # one stylesheet, image or script, after decompression
    bundle_bytes: int = 512 * MIB  # a file that is read whole: MHTML, HAR
    nodes: int = 150_000  # elements of one page
    nesting: int = 2_000  # elements open at once; Chromium draws at most 512 levels
    seconds: float = 30.0  # to fetch or to render one page

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if not 0 < value < math.inf:
                raise UsageError(f"the limit {limit.name} is {value}; give a number above 0")


@dataclass(frozen=True)
class RenderSettings:
    """What changes a page's vectors. An index records these and renders queries with them."""

    width: int = 1280
    height: int = 1000
    scripts: bool | None = None  # None: on for live pages, and for saved ones that need them
    user_agent: str | None = None

    def __post_init__(self) -> None:
        if not (200 <= self.width <= 4096 and 200 <= self.height <= 4096):
            raise UsageError(
                f"the viewport is {self.width}x{self.height}; give sides from 200 to 4096 pixels"
            )


@dataclass(frozen=True)
class EncoderRecord:
    """What an index remembers of its sentence encoder."""

    name: str
    probe: tuple[float, ...]  # its vector of a fixed text, which tells it from other encoders
    by_name: bool = True  # the name loads it; otherwise it was an object of the caller's
    prompted: bool = False  # pages and words are encoded with the model's prompts for them

    @property
    def version(self) -> int:
        return zlib.crc32(repr(self.probe).encode(), self.prompted) or 1


@dataclass(frozen=True)
class Extras:
    """What an index derives only on request."""

    parts: bool = False
    encoder: EncoderRecord | None = None


class Powers(dict[str, float]):
    """The exponent of each factor that counts, by its name. Any other has 0. Never change one."""

    def __init__(self, **powers: float) -> None:
        for name, power in powers.items():
            if not 0 <= power < math.inf:
                raise UsageError(f"{name}_power is {power}; give 0 or a positive number")
        super().__init__({name: power for name, power in powers.items() if power})
        if not self:
            raise UsageError("M and N are both 0, so every page scores 1; make one positive")

    @property
    def is_look_alone(self) -> bool:
        return self.keys() == {"vis"}

    def __missing__(self, name: str) -> float:
        return 0.0

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@dataclass(frozen=True)
class Scoring:
    """The exponents of the factors, and the weights inside them."""

    powers: Powers = field(default_factory=lambda: Powers(text=1.0, vis=1.0))
    coefficients: tuple[float, ...] = (5.0, 2.0, 1.0, 0.0, 0.0, 0.0)  # in BlockClass order
    look_weights: tuple[float, ...] | None = None  # one for each trait of the look; None: defaults

    def __post_init__(self) -> None:
        if len(self.coefficients) != len(BlockClass):
            raise UsageError(f"give {len(BlockClass)} class coefficients, one for each class")
        for name, weights in (
            ("class coefficients", self.coefficients),
            ("look weights", self.look_weights or (1.0,)),
        ):
            if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
                raise UsageError(f"the {name} must be 0 or above, and at least one above 0")

    def by(self, **powers: float) -> "Scoring":
        """The same weights, with only these factors."""
        return replace(self, powers=Powers(**powers))
