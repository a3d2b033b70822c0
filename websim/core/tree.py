"""Whole-array walks over a tree that is given as each node's parent, in document order."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Tree:
    """Node 0 is the root and has parent -1. Each subtree is one unbroken range of nodes."""

    def __init__(self, parent: NDArray[np.integer]) -> None:
        self.parent: Indexes = parent.astype(np.intp)
        self.up: Indexes = np.maximum(self.parent, 0)  # as `parent`, but the root is its own

    def __len__(self) -> int:
        return len(self.parent)

    @functools.cached_property
    def depth(self) -> Indexes:
        depth, jump = (self.parent >= 0).astype(np.intp), self.up
        while jump.any():
            depth, jump = depth + depth[jump], jump[jump]
        return depth

    @functools.cached_property
    def levels(self) -> list[Indexes]:
        """The nodes of each depth, from the root's children down."""
        order = np.argsort(self.depth, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.depth))[:-1])[1:]

    @functools.cached_property
    def end(self) -> Indexes:
        """Where each node's subtree ends, exclusive."""
        last = np.arange(len(self))
        np.maximum.at(last, self.up, np.arange(len(self)))
        while ((further := last[last]) != last).any():
            last = further
        return last + 1

    def nearest(self, marked: Mask) -> Indexes:
        """Each node itself if it is marked, else its nearest marked ancestor, else the root."""
        jump = np.where(marked, np.arange(len(self)), self.up)
        while ((further := jump[jump]) != jump).any():
            jump = further
        return jump

    def within(self, marked: Mask) -> Mask:
        """Whether each node is marked or lies in a marked one."""
        return marked[self.nearest(marked)]

    def outermost(self, marked: Mask) -> Mask:
        """The marked nodes that lie in no other marked one."""
        return marked & ~(self.within(marked)[self.up] & (self.parent >= 0))

    def totals(self, values: NDArray[np.number] | Mask) -> NDArray[np.float64]:
        """The sum of `values` over each node's subtree. `values` may have columns."""
        sums = np.zeros((len(self) + 1, *values.shape[1:]))
        np.cumsum(values, axis=0, dtype=np.float64, out=sums[1:])
        return sums[self.end] - sums[:-1]

    def totals_at(self, nodes: NDArray[np.integer], values: NDArray[Any]) -> NDArray[np.float64]:
        """As `totals`, for values that each belong to one of `nodes`."""
        return self.totals(np.bincount(nodes, values, len(self)))

    def common(self, a: NDArray[np.integer], b: NDArray[np.integer]) -> Indexes:
        """The innermost node that holds both, for each pair."""
        node, other = np.minimum(a, b).astype(np.intp), np.maximum(a, b)
        while (short := self.end[node] <= other).any():
            node[short] = self.up[node[short]]
        return np.asarray(node)
