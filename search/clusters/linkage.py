"""Average linkage over a table of similarities, and the choice of clusters from its tree.

SciPy's and scikit-learn's linkage cannot start from groups of different sizes, which the later
rounds of `grouping` need.
"""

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
    # The sum of the levels at which its pages joined it. Levels are log similarities.
    levels: float
    below: list[list[int]]  # the best clusters that the branch splits into
    below_stability: float = 0.0

    def clusters(self, level: float) -> tuple[list[list[int]], float]:
        """The branch whole or split, whichever is more stable if it ends at `level`."""
        stability = self.levels - self.size * level
        if stability >= self.below_stability - 1e-9:
            return [self.members], stability
        return self.below, self.below_stability


def merges(table: Table, sizes: Indexes, floor: float) -> Iterator[tuple[int, int, float]]:
    """Yields (kept group, absorbed group, similarity), by the nearest-neighbour chain algorithm.

    The table is overwritten.
    """
    size = sizes.astype(np.float32)
    np.fill_diagonal(table, -np.inf)
    penalty = np.zeros(len(size), np.float32)  # -inf for an absorbed or finished group
    chain: list[int] = []
    for start in range(len(size)):
        while chain or not penalty[start]:
            chain = chain or [start]
            last = chain[-1]
            row = table[last] + penalty
            nearest = int(row.argmax())
            if row[nearest] < floor:
                penalty[chain.pop()] = -np.inf
            elif len(chain) > 1 and row[chain[-2]] >= row[nearest]:
                absorbed, kept = chain.pop(), chain.pop()
                yield kept, absorbed, float(row[kept])
                total = size[kept] + size[absorbed]
                mean = (size[kept] * table[kept] + size[absorbed] * table[absorbed]) / total
                table[kept] = table[:, kept] = mean
                size[kept], penalty[absorbed] = total, -np.inf
            else:
                chain.append(nearest)


def join_above(table: Table, sizes: Indexes, level: float) -> Indexes:
    """For each group, the first of those that it joins at this similarity."""
    head = np.arange(len(sizes))
    for kept, absorbed, _ in reversed(list(merges(table, sizes, level))):
        head[absorbed] = head[kept]
    return head


def choose_clusters(
    table: Table, sizes: Indexes, band: Band, min_size: int, is_everything: bool = True
) -> Indexes:
    """A cluster's number for each group, or -1.

    As in HDBSCAN, the most stable branches are chosen (excess of mass). Average linkage
    takes the place of single linkage, which a few pages between two sites would bridge.
    """
    top = math.log(band.ceiling)
    branches = {n: _Branch([n], size, size * top, []) for n, size in enumerate(sizes.tolist())}
    for kept, absorbed, similarity in merges(table, sizes, band.floor):
        level = min(math.log(similarity), top)
        branches[kept] = _joined(branches[kept], branches.pop(absorbed), level, min_size)
    roots = [branch for branch in branches.values() if branch.size >= min_size]
    chosen = [cluster for root in roots for cluster in root.clusters(math.log(band.floor))[0]]
    # That all pages are somewhat alike says nothing, if they also fall into groups.
    if is_everything and len(roots) == 1 and roots[0].below_stability > 1e-9:
        chosen = roots[0].below
    labels = np.full(len(sizes), -1)
    for number, members in enumerate(chosen):
        labels[members] = number
    return labels


def _joined(a: _Branch, b: _Branch, level: float, min_size: int) -> _Branch:
    large, small = sorted((a, b), key=lambda branch: -branch.size)
    members, size = a.members + b.members, a.size + b.size
    if small.size >= min_size:
        (of_a, stability_a), (of_b, stability_b) = a.clusters(level), b.clusters(level)
        return _Branch(members, size, size * level, of_a + of_b, stability_a + stability_b)
    if large.size >= min_size:
        levels = large.levels + small.size * level
        return _Branch(members, size, levels, large.below, large.below_stability)
    return _Branch(members, size, size * level, [])
