"""Rectangles, as rows of x, y, width and height."""

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes, Mask

Rects = NDArray[np.float32]


def bounds(rects: Rects, starts: Indexes) -> Rects:
    """The bounding rectangle of each group of consecutive rows."""
    corner = np.minimum.reduceat(rects[:, :2], starts)
    far_corner = np.maximum.reduceat(rects[:, :2] + rects[:, 2:], starts)
    return np.concatenate([corner, far_corner - corner], axis=1)


def gaps(rects: Rects) -> tuple[Rects, Rects]:
    """The horizontal and vertical gap between each row and the next; negative for overlap."""
    return _gaps(rects[:, 0], rects[:, 2]), _gaps(rects[:, 1], rects[:, 3])


def _gaps(start: Rects, size: Rects) -> Rects:
    end = start + size
    return np.asarray(np.maximum(start[:-1], start[1:]) - np.minimum(end[:-1], end[1:]))


def side_by_side(rects: Rects) -> Mask:
    """Whether each row shares a line with the next."""
    down = _gaps(rects[:, 1], rects[:, 3])
    return np.asarray(down < -0.5 * np.minimum(rects[:-1, 3], rects[1:, 3]))


def stretches(joined: Mask) -> tuple[Indexes, Indexes]:
    """Groups consecutive rows, given whether each is joined to the next.

    Returns each row's group, and each group's first row.
    """
    begins = np.concatenate([[True], ~joined])
    return begins.cumsum() - 1, begins.nonzero()[0]
