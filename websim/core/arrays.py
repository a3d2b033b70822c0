"""Array operations that several layers share."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Whole = TypeVar("Whole", bound=np.integer)
Key = TypeVar("Key", bound=Hashable)


def once_each(values: NDArray[Whole]) -> NDArray[Whole]:
    """Each value once, ascending.

    `np.unique` gives the same, but takes many times as long when a few values fill the array.
    """
    ordered = np.sort(values, axis=None)
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def distinct(values: NDArray[Whole]) -> tuple[NDArray[Whole], NDArray[np.intp]]:
    """Each value once, ascending, and every value's index among those."""
    once = once_each(values)
    return once, once.searchsorted(values)


def among(values: NDArray[Whole], ascending: NDArray[Whole]) -> NDArray[np.bool_]:
    """As `np.isin`, for a second array that is sorted already."""
    if not len(ascending):
        return np.zeros(len(values), bool)
    return np.asarray(ascending.take(ascending.searchsorted(values), mode="clip") == values)


def factorize(keys: Iterable[Key]) -> tuple[list[Key], NDArray[np.intp]]:
    """Each key once, in order of first appearance, and every key's index among those."""
    numbers: dict[Key, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, keys), np.intp)
    return list(numbers), codes
