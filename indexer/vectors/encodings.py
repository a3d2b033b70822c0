"""Values as non-negative vectors whose inner product falls as the values part."""

import functools
import itertools
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.arrays import distinct

Vector = NDArray[np.float64]
Keys = NDArray[np.uint64]
Counted = tuple[Keys, Vector]  # each key once, with its amount
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def soft_bins(values: Vector, low: float, high: float, bins: int) -> Vector:
    """A row for each value, which is a bell curve of length 1."""
    places = np.clip((values - low) / (high - low), 0, 1)
    bells = np.exp(-((places[:, None] * (bins - 1) - np.arange(bins)) ** 2))
    return np.asarray(bells / np.linalg.norm(bells, axis=1, keepdims=True))


def tents(places: NDArray[np.floating], bins: int) -> Vector:
    """A row for each place from 0 to 1, which is shared between the two bins next to it."""
    distances = np.abs(places.clip(0, 1)[:, None] * (bins - 1) - np.arange(bins))
    return np.asarray((1 - distances).clip(0))


@functools.lru_cache(maxsize=4096)
def name_key(name: str) -> int:
    return zlib.crc32(name.encode())


def keys_of(*columns: Any) -> Keys:
    """One well-mixed key for each row of whole numbers."""
    keys = np.ones(1, np.uint64)
    for column in columns:
        keys = (keys + np.asarray(column).astype(np.int64).view(np.uint64)) * _MIXER
        keys ^= keys >> np.uint64(29)
    return keys


def hashed(keys: Keys, weights: Any, size: int) -> Vector:
    """Adds in squares, so that two keys which share a bucket weigh no more than two apart."""
    buckets = ((keys * _MIXER) >> np.uint64(33)).astype(np.intp) % size
    return np.sqrt(np.bincount(buckets, np.broadcast_to(weights, keys.shape) ** 2.0, size))


def tally(keys: Keys, amounts: Any) -> Counted:
    once, which = distinct(keys)
    return once, np.bincount(which, np.broadcast_to(amounts, keys.shape)).astype(float)


def spread(keys: Any, points: Vector, amounts: Any) -> Counted:
    """Shares each amount among the corners of the grid cell that its point lies in.

    A point that moves a little then changes the vector a little.
    """
    corner = np.floor(points)
    steps = np.array(list(itertools.product((0, 1), repeat=points.shape[1])))[:, None]
    shares = np.abs(1 - steps - (points - corner)).prod(axis=2) * amounts
    return tally(keys_of(keys, *np.moveaxis(corner + steps, 2, 0)).ravel(), shares.ravel())


def saturated(keys: Keys, amounts: Vector, half: float) -> Counted:
    """That a thing is there matters more than how much of it there is."""
    return keys, amounts / (amounts + half)
