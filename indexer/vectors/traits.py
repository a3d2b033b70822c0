"""How a stored look is laid out, and how weights turn it into the visual vector.

A look is a row of traits. Each trait is non-negative, and has length 1 or is all zero. The visual
vector scales each trait by the root of its weight, so Vis_Sim is the weighted mean of the traits'
cosines. Queries import this module, so it needs NumPy alone.
"""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import UsageError


class Traits:
    """The layout of a look. Weights of None stand for its defaults."""

    def __init__(self, **traits: tuple[int, float]) -> None:
        """Each trait is given as its size and its default weight."""
        self.names = tuple(traits)
        self.sizes = tuple(size for size, _ in traits.values())
        self.weights = tuple(weight for _, weight in traits.values())
        self.size_of = dict(zip(self.names, self.sizes, strict=True))
        self.size = sum(self.sizes)
        self.starts = np.cumsum([0, *self.sizes])[:-1]
        self.scales = functools.lru_cache(maxsize=8)(self._scales)

    def joined(self, values: Mapping[str, NDArray[np.float64]]) -> NDArray[np.float16]:
        """A look from the values of its traits, or a row of looks from rows. The rest is zero."""
        looks = np.zeros((*next(iter(values.values())).shape[:-1], self.size), np.float16)
        for name, own in values.items():
            start = self.starts[self.names.index(name)]
            lengths = np.linalg.norm(own, axis=-1, keepdims=True).clip(1e-12)
            looks[..., start : start + own.shape[-1]] = own / lengths
        return looks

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
    text_styles=(80, 3.0),
    box_styles=(64, 1.6),
    columns=(48, 1.6),
    masthead=(48, 1.8),
    raw_attributes=(32, 0.0),
    font_classes=(32, 1.1),
    inks=(80, 1.8),
    paints=(80, 2.2),
    controls=(64, 4.1),
    fields=(32, 2.7),
    arrangement=(48, 0.5),
    picture_shapes=(48, 2.8),
    pictures=(64, 2.1),
    colors=(64, 0.5),
    top_colors=(40, 3.1),
    accents=(72, 3.5),
    tones=(48, 0.6),
    detail=(64, 0.8),
)
# The look of a part of a page.
# The first two are all zero in a part that is no form, so they weigh much in forms alone.
PART_TRAITS = Traits(
    fields=(32, 4.0),
    purposes=(16, 4.0),
    contents=(40, 1.0),
    size=(24, 1.0),
    arrangement=(48, 1.0),
    styles=(96, 2.0),
    markup=(96, 3.0),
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
