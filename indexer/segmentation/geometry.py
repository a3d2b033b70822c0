"""Rectangles, as rows of x, y, width and height."""

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes

Rects = NDArray[np.float32]


def bounds(rects: Rects, starts: Indexes) -> Rects:
    """The bounding rectangle of each stretch of rows."""
    corner = np.minimum.reduceat(rects[:, :2], starts)
    return np.hstack([corner, np.maximum.reduceat(rects[:, :2] + rects[:, 2:], starts) - corner])


def gaps(rects: Rects) -> tuple[Rects, Rects]:
    """The horizontal and vertical room between each row and the next; negative for overlap."""
    a, b = rects[:-1], rects[1:]
    room = np.maximum(a[:, :2], b[:, :2]) - np.minimum(a[:, :2] + a[:, 2:], b[:, :2] + b[:, 2:])
    return room[:, 0], room[:, 1]


def side_by_side(rects: Rects) -> NDArray[np.bool_]:
    """Whether each row shares a line with the next."""
    return np.asarray(gaps(rects)[1] < -0.5 * np.minimum(rects[:-1, 3], rects[1:, 3]))


def stretches(joined: NDArray[np.bool_]) -> tuple[Indexes, Indexes]:
    """From "each row is joined to the next": each row's stretch, and each stretch's first row."""
    begins = np.append([True], ~joined)
    return np.cumsum(begins) - 1, np.flatnonzero(begins)
