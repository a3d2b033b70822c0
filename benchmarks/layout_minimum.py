"""Small synthetic layouts, and their distance found by trying every matching."""

import itertools

import numpy as np

from websim.search.layout.costs import Costs, Side
from websim.search.layout.schematic import Schematic

_STEP = 40  # pixels; on a coarse grid, many boxes align and adjoin


def small_pair(seed: int, most: int = 6) -> tuple[Schematic, Schematic]:
    """Boxes crowd a small area, so that most could be matched to several others."""
    rng = np.random.default_rng(seed)

    def layout(count: int) -> np.ndarray:
        corners = rng.integers(0, 8, (count, 2))
        return np.hstack([corners, corners + rng.integers(1, 5, (count, 2))]) * float(_STEP)

    a, b = (layout(count) for count in rng.integers(3, most + 1, 2))
    if seed % 2:  # an edit of the first, in place of an unrelated layout
        shared = min(len(a), len(b))
        b[:shared] = a[:shared] + np.tile(rng.integers(0, 3, (shared, 2)), 2) * _STEP
    shapes = rng.choice([0, 0, 0, 1, 3], most)
    first, second = (Schematic.of(edges, shapes[: len(edges)], 1280, 1000) for edges in (a, b))
    return first, second


def brute_force(a: Schematic, b: Schematic) -> float:
    costs = Costs(Side(a), Side(b))
    possible = np.isfinite(costs.change)
    return min(
        costs.breakdown(np.array(rows, int), np.array(columns, int)).total
        for size in range(min(len(a), len(b)) + 1)
        for rows in itertools.combinations(range(len(a)), size)
        for columns in itertools.permutations(range(len(b)), size)
        if all(possible[pair] for pair in zip(rows, columns, strict=True))
    )
