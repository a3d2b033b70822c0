"""Rectangles as rows of left, top, right and bottom, and the groups that touching ones form."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from websim.core.boxes import to_edges
from websim.core.tree import Indexes

Edges = NDArray[np.float64]
LEFT, TOP, RIGHT, BOTTOM = range(4)

_MOST_NEIGHBOURS = 150  # of one rectangle; bounds the work on a page of thousands in one row


def edges_of(rects: NDArray[np.float32]) -> Edges:
    return to_edges(rects).astype(np.float64)


def sizes(edges: Edges) -> Edges:
    return edges[:, 2:] - edges[:, :2]


def near_pairs(edges: Edges, reach: Edges | float) -> tuple[Indexes, Indexes, Edges]:
    """The pairs within `reach` of each other vertically, and the gap between them on each axis.

    The gap is negative where they overlap.
    """
    order = np.lexsort((edges[:, LEFT], edges[:, TOP]))
    ends = edges[order, TOP].searchsorted((edges[:, BOTTOM] + reach)[order], side="right")
    counts = (ends - np.arange(len(order)) - 1).clip(0, _MOST_NEIGHBOURS)
    first = np.repeat(np.arange(len(order)), counts)
    second = first + 1 + np.arange(len(first)) - np.repeat(counts.cumsum() - counts, counts)
    a, b = order[first], order[second]
    gap = np.maximum(edges[a, :2], edges[b, :2]) - np.minimum(edges[a, 2:], edges[b, 2:])
    return a, b, gap


def joined(edges: Edges, a: Indexes, b: Indexes) -> tuple[Edges, Indexes]:
    """The bounds of each group that the pairs connect, and each rectangle's group."""
    if not len(a):
        return edges, np.arange(len(edges))
    graph = coo_array((np.ones(len(a), bool), (a, b)), shape=(len(edges),) * 2)
    group = connected_components(graph, directed=False)[1].astype(np.intp)
    order = np.argsort(group, kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    corners = np.minimum.reduceat(edges[order, :2], starts)
    return np.hstack([corners, np.maximum.reduceat(edges[order, 2:], starts)]), group


def contains(outer: Edges, inner: Edges, slack: float) -> NDArray[np.bool_]:
    """Whether each outer rectangle (rows) holds each inner one (columns)."""
    holds = np.ones((len(outer), len(inner)), bool)
    for side in (LEFT, TOP):
        holds &= outer[:, None, side] - slack <= inner[None, :, side]
        holds &= outer[:, None, side + 2] + slack >= inner[None, :, side + 2]
    return holds
