"""Array operations that several layers share."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Whole = TypeVar("Whole", bound=np.integer)


def distinct(values: NDArray[Whole]) -> tuple[NDArray[Whole], NDArray[np.intp]]:
    """Each value once, ascending, and every value's place among those.

    `np.unique` gives the same, but takes many times as long when a few values fill the array.
    """
    ordered = np.sort(values, axis=None)
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    once = ordered[is_first]
    return once, once.searchsorted(values)
