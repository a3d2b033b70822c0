"""Shifts, windows and group sums over a page's blocks. Every array has one row for each block."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes

Values = NDArray[Any]
Columns = dict[str, Values]


def matrix(columns: Columns) -> NDArray[np.float32]:
    """The first column has a value for each block. Any other may be one number for the page."""
    transposed = np.empty((len(columns), len(next(iter(columns.values())))), np.float32)
    for number, values in enumerate(columns.values()):
        transposed[number] = values
    return transposed.T.copy()


def shifted(values: Values, by: int, beyond: float = -1.0) -> Values:
    """The value of the block `by` places further on."""
    moved = np.empty(len(values))
    moved.fill(beyond)
    if by > 0:
        moved[:-by] = values[by:]
    else:
        moved[-by:] = values[:by]
    return moved


def window_sum(values: Values, first: int, last: int) -> Values:
    """The sum over the blocks from `first` to `last` places further on."""
    sums, here = np.zeros(len(values) + 1), np.arange(len(values))
    np.add.accumulate(values, 0, np.float64, sums[1:])
    return sums.take(here + last + 1, mode="clip") - sums.take(here + first, mode="clip")


def window_mean(values: Values, weights: Values, first: int, last: int) -> Values:
    return np.asarray(
        window_sum(values * weights, first, last) / (window_sum(weights, first, last) + 1e-6)
    )


def group_sum(values: Values, group: Values) -> Values:
    return np.bincount(group, values)[group]


def group_size(group: Values) -> Values:
    return np.bincount(group)[group]


def group_mean(values: Values, weights: Values, group: Values) -> Values:
    return np.asarray(group_sum(values * weights, group) / (group_sum(weights, group) + 1e-6))


def shares(values: Values) -> Values:
    return np.asarray(values / (values.sum() + 1e-6))


def share_before(values: Values) -> Values:
    own = shares(values)
    return np.asarray(own.cumsum() - own)


def last_marked(marked: Values) -> Indexes:
    """The nearest marked block at or before each block; -1 where there is none."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))


def steps_since(marked: Values) -> Values:
    """How many blocks back the last marked one lies, the block itself aside."""
    last = shifted(last_marked(marked), -1)
    return np.where(last < 0, 999, np.arange(len(marked)) - last)


def steps_until(marked: Values) -> Values:
    return steps_since(marked[::-1])[::-1]
