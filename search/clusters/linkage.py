"""Average linkage over a table of similarities, and the choice of clusters from its tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes

Table = NDArray[np.float32]


@dataclass(frozen=True)
class Band:
    """Groups less alike than `floor` never join, and those past `ceiling` always do."""

    floor: float
    ceiling: float


@dataclass(frozen=True)
class _Branch:
    members: list[int]
    size: int
    # Over the branch's pages: the level at which each joined it. Levels are log similarities.
    levels: float
    below: list[list[int]]  # the best clusters that the branch splits into
    below_worth: float = 0.0

    def clusters(self, level: float) -> tuple[list[list[int]], float]:
        """The branch whole or split, whichever lasts longer if it ends at `level`."""
        worth = self.levels - self.size * level
        if worth >= self.below_worth - 1e-9:
            return [self.members], worth
        return self.below, self.below_worth


def merges(table: Table, sizes: Indexes, floor: float) -> Iterator[tuple[int, int, float]]:
    """Each join by nearest-neighbour chain: the group that stays, the one it takes, how alike.

    The table is overwritten.
    """
    size = sizes.astype(np.float32)
    np.fill_diagonal(table, -np.inf)
    gone = np.zeros(len(size), np.float32)  # -inf for a group that was taken, or is finished
    chain: list[int] = []
    for start in range(len(size)):
        while chain or not gone[start]:
            chain = chain or [start]
            last = chain[-1]
            row = table[last] + gone
            nearest = int(row.argmax())
            if row[nearest] < floor:
                gone[chain.pop()] = -np.inf
            elif len(chain) > 1 and row[chain[-2]] >= row[nearest]:
                taken, stays = chain.pop(), chain.pop()
                yield stays, taken, float(row[stays])
                total = size[stays] + size[taken]
                mean = (size[stays] * table[stays] + size[taken] * table[taken]) / total
                table[stays] = table[:, stays] = mean
                size[stays], gone[taken] = total, -np.inf
            else:
                chain.append(nearest)


def join_above(table: Table, sizes: Indexes, level: float) -> Indexes:
    """For each group, the first of those that it joins at this similarity."""
    head = np.arange(len(sizes))
    for stays, taken, _ in reversed(list(merges(table, sizes, level))):
        head[taken] = head[stays]
    return head


def choose_clusters(
    table: Table, sizes: Indexes, band: Band, min_size: int, is_everything: bool = True
) -> Indexes:
    """A cluster's number for each group, or -1.

    As in HDBSCAN, the branches that last longest win, summed over their pages. Average linkage
    takes the place of single linkage, which a few pages between two sites would bridge.
    """
    top = math.log(band.ceiling)
    branches = {n: _Branch([n], size, size * top, []) for n, size in enumerate(sizes.tolist())}
    for stays, taken, similarity in merges(table, sizes, band.floor):
        level = min(math.log(similarity), top)
        branches[stays] = _joined(branches[stays], branches.pop(taken), level, min_size)
    roots = [branch for branch in branches.values() if branch.size >= min_size]
    chosen = [cluster for root in roots for cluster in root.clusters(math.log(band.floor))[0]]
    # That all pages are somewhat alike says nothing, if they also fall into groups.
    if is_everything and len(roots) == 1 and roots[0].below_worth > 1e-9:
        chosen = roots[0].below
    labels = np.full(len(sizes), -1)
    for number, members in enumerate(chosen):
        labels[members] = number
    return labels


def _joined(a: _Branch, b: _Branch, level: float, min_size: int) -> _Branch:
    large, small = sorted((a, b), key=lambda branch: -branch.size)
    members, size = a.members + b.members, a.size + b.size
    if small.size >= min_size:
        (ours, our_worth), (theirs, their_worth) = a.clusters(level), b.clusters(level)
        return _Branch(members, size, size * level, ours + theirs, our_worth + their_worth)
    if large.size >= min_size:
        levels = large.levels + small.size * level
        return _Branch(members, size, levels, large.below, large.below_worth)
    return _Branch(members, size, size * level, [])
