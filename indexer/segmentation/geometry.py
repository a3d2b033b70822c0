"""Rectangles, as rows of x, y, width and height."""

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes, Mask

Rects = NDArray[np.float32]


def bounds(rects: Rects, starts: Indexes) -> Rects:
    """The bounding rectangle of each group of consecutive rows."""
    corner = np.minimum.reduceat(rects[:, :2], starts)
    return np.hstack([corner, np.maximum.reduceat(rects[:, :2] + rects[:, 2:], starts) - corner])


def gaps(rects: Rects) -> tuple[Rects, Rects]:
    """The horizontal and vertical gap between each row and the next; negative for overlap."""
    a, b = rects[:-1], rects[1:]
    gap = np.maximum(a[:, :2], b[:, :2]) - np.minimum(a[:, :2] + a[:, 2:], b[:, :2] + b[:, 2:])
    return gap[:, 0], gap[:, 1]


def side_by_side(rects: Rects) -> Mask:
    """Whether each row shares a line with the next."""
    return np.asarray(gaps(rects)[1] < -0.5 * np.minimum(rects[:-1, 3], rects[1:, 3]))


def stretches(joined: Mask) -> tuple[Indexes, Indexes]:
    """Groups consecutive rows, given whether each is joined to the next.

    Returns each row's group, and each group's first row.
    """
    begins = np.append([True], ~joined)
    return np.cumsum(begins) - 1, np.flatnonzero(begins)
