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
        self._nodes = np.arange(len(parent))

    def __len__(self) -> int:
        return len(self.parent)

    @functools.cached_property
    def depth(self) -> Indexes:
        depth, jump = (self.parent >= 0).astype(np.intp), self.up
        for _ in range(self._doublings):
            depth, jump = depth + depth.take(jump), jump.take(jump)
        return depth

    @functools.cached_property
    def _doublings(self) -> int:
        """After so many doublings, a step to the parent reaches the root from any node."""
        count, jump = 0, self.up
        while np.count_nonzero(jump):
            count, jump = count + 1, jump.take(jump)
        return count

    @functools.cached_property
    def levels(self) -> list[Indexes]:
        """The nodes of each depth, from the root's children down."""
        order = np.argsort(self.depth, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.depth))[:-1])[1:]

    @functools.cached_property
    def end(self) -> Indexes:
        """Where each node's subtree ends, exclusive."""
        last = self._nodes.copy()
        np.maximum.at(last, self.up, self._nodes)
        for _ in range(self._doublings):
            last = last.take(last)
        return last + 1

    def nearest(self, marked: Mask) -> Indexes:
        """Each node itself if it is marked, else its nearest marked ancestor, else the root."""
        if not np.count_nonzero(marked):
            return np.zeros(len(self), np.intp)
        jump = np.where(marked, self._nodes, self.up)
        for _ in range(self._doublings):
            jump = jump.take(jump)
        return jump

    def within(self, marked: Mask) -> Mask:
        """Whether each node is marked or lies in a marked one."""
        return marked.take(self.nearest(marked))

    def outermost(self, marked: Mask) -> Mask:
        """The marked nodes that lie in no other marked one."""
        return marked & ~(self.within(marked)[self.up] & (self.parent >= 0))

    def totals(self, values: NDArray[np.number] | Mask) -> NDArray[np.float64]:
        """The sum of `values` over each node's subtree. `values` may have columns."""
        sums = np.zeros((len(self) + 1, *values.shape[1:]))
        np.add.accumulate(values, 0, np.float64, sums[1:])
        return sums.take(self.end, 0) - sums[:-1]

    def totals_at(self, nodes: NDArray[np.integer], values: NDArray[Any]) -> NDArray[np.float64]:
        """As `totals`, for values that each belong to one of `nodes`."""
        return self.totals(np.bincount(nodes, values, len(self)))

    def common(self, a: NDArray[np.integer], b: NDArray[np.integer]) -> Indexes:
        """The innermost node that holds both, for each pair."""
        node, other = np.minimum(a, b).astype(np.intp), np.maximum(a, b)
        while np.count_nonzero(short := self.end.take(node) <= other):
            node = np.where(short, self.up.take(node), node)
        return np.asarray(node)
