"""How a stored look is laid out, and how weights turn it into the visual vector.

A look is a row of traits. Each trait is non-negative, and has length 1 or is all zero. The visual
vector scales each trait by the root of its weight, so Vis_Sim is the weighted mean of the traits'
cosines. Queries import this module, so it needs NumPy alone.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import UsageError


@dataclass(frozen=True)
class Trait:
    name: str
    size: int
    weight: float


class Traits:
    """The layout of a look. Weights of None stand for its defaults."""

    def __init__(self, *traits: Trait) -> None:
        self.names = tuple(trait.name for trait in traits)
        self.sizes = tuple(trait.size for trait in traits)
        self.weights = tuple(trait.weight for trait in traits)
        self.size = sum(self.sizes)
        self.starts = np.cumsum([0, *self.sizes])[:-1]
        self.scales = functools.lru_cache(maxsize=8)(self._scales)

    def resolved(self, weights: Sequence[float] | None) -> tuple[float, ...]:
        if weights and len(weights) != len(self.names):
            names = ", ".join(self.names)
            raise UsageError(f"got {len(weights)} look weights; give one for each of {names}")
        return tuple(weights or self.weights)

    def named(self, weights: Sequence[float] | None) -> dict[str, float]:
        return dict(zip(self.names, self.resolved(weights), strict=True))

    def _scales(self, weights: tuple[float, ...]) -> NDArray[np.float32]:
        return np.repeat(np.sqrt(weights), self.sizes).astype(np.float32)


VERSION = 3  # raise it when the same box model and screenshot give another look
# The weights are fitted by benchmarks.quality.appearance.
LATEST = Traits(
    Trait("text_styles", 80, 3.0),
    Trait("box_styles", 64, 1.6),
    Trait("columns", 48, 1.6),
    Trait("masthead", 48, 1.8),
    Trait("raw_attributes", 32, 0.0),
    Trait("font_classes", 32, 1.1),
    Trait("inks", 80, 1.8),
    Trait("paints", 80, 2.2),
    Trait("controls", 64, 4.1),
    Trait("fields", 32, 2.7),
    Trait("arrangement", 48, 0.5),
    Trait("picture_shapes", 48, 2.8),
    Trait("pictures", 64, 2.1),
    Trait("colors", 64, 0.5),
    Trait("top_colors", 40, 3.1),
    Trait("accents", 72, 3.5),
    Trait("tones", 48, 0.6),
    Trait("detail", 64, 0.8),
)
# The look of a part of a page.
# The first two are all zero in a part without fields, so they weigh much in forms alone.
PART_TRAITS = Traits(
    Trait("fields", 32, 4.0),
    Trait("purposes", 16, 4.0),
    Trait("contents", 40, 1.0),
    Trait("size", 24, 1.0),
    Trait("arrangement", 48, 1.0),
    Trait("styles", 96, 2.0),
    Trait("markup", 96, 3.0),
)


def traits_of(size: int) -> Traits:
    """The layout of a look of so many numbers: a part's or a page's."""
    return PART_TRAITS if size == PART_TRAITS.size else LATEST


def visual_vectors(
    looks: NDArray[np.floating], weights: Sequence[float] | None = None
) -> NDArray[np.float32]:
    """The L2-normalised visual vector of one look, or of each row of looks."""
    traits = traits_of(looks.shape[-1])
    vectors = looks.astype(np.float32) * traits.scales(traits.resolved(weights))
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    vectors /= np.maximum(lengths, np.float32(1e-12))
    return vectors


def contributions(a: NDArray[np.float32], b: NDArray[np.float32]) -> dict[str, float]:
    """What each trait adds to the Vis_Sim of two visual vectors, largest first."""
    traits = traits_of(len(a))
    sums = np.add.reduceat(a * b, traits.starts)
    return {
        traits.names[i]: float(sums[i]) for i in np.argsort(-sums, kind="stable") if sums[i] > 0
    }
