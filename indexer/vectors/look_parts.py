"""How a stored look is laid out, and how weights turn it into the visual vector.

A look is a row of parts. Each part is non-negative, and has length 1 or is all zero. The visual
vector scales each part by the root of its weight, so Vis_Sim is the weighted mean of the parts'
cosines. Queries import this module, so it needs NumPy alone.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import UsageError


@dataclass(frozen=True)
class Part:
    name: str
    size: int
    weight: float


PARTS = (
    Part("heading_font", 48, 1.0),
    Part("main_font", 48, 1.0),
    Part("positions", 80, 0.5),
    Part("amounts", 64, 0.5),
    Part("text_styles", 160, 3.0),
    Part("fonts", 96, 2.0),
    Part("palette", 96, 1.0),
    Part("box_styles", 64, 1.0),
    Part("columns", 96, 1.0),
    Part("masthead", 112, 2.0),
    Part("grid", 128, 1.0),
    Part("raw_attributes", 32, 0.0),
)
SIZE = sum(part.size for part in PARTS)
STARTS = np.cumsum([0, *(part.size for part in PARTS)])[:-1]
DEFAULT_WEIGHTS = tuple(part.weight for part in PARTS)
# The paper's own visual vector: its attributes as plain numbers.
PAPER_WEIGHTS = tuple(float(part.name == "raw_attributes") for part in PARTS)


def visual_vectors(
    looks: NDArray[np.floating], weights: Sequence[float] | None = None
) -> NDArray[np.float32]:
    """The L2-normalised visual vector of one look, or of each row of looks."""
    vectors = looks.astype(np.float32) * _scales(tuple(weights or DEFAULT_WEIGHTS))
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    vectors /= np.maximum(lengths, np.float32(1e-12))
    return vectors


def contributions(a: NDArray[np.float32], b: NDArray[np.float32]) -> dict[str, float]:
    """What each part adds to the Vis_Sim of two visual vectors, largest first."""
    sums = np.add.reduceat(a * b, STARTS)
    return {PARTS[i].name: float(sums[i]) for i in np.argsort(-sums, kind="stable") if sums[i] > 0}


@functools.lru_cache(maxsize=8)
def _scales(weights: tuple[float, ...]) -> NDArray[np.float32]:
    if len(weights) != len(PARTS):
        names = ", ".join(part.name for part in PARTS)
        raise UsageError(f"got {len(weights)} look weights; give one for each of {names}")
    return np.repeat(np.sqrt(weights), [part.size for part in PARTS]).astype(np.float32)
