"""The visual edit distance between two pages."""

from dataclasses import dataclass

import numpy as np

from websim.core.tree import Indexes
from websim.search.layout.costs import CostBreakdown, Costs, Side
from websim.search.layout.matching import best_matching
from websim.search.layout.schematic import Schematic


@dataclass(frozen=True)
class Alignment:
    """Two schematics, the boxes that were matched, and what that costs."""

    a: Schematic
    b: Schematic
    pairs: Indexes  # (matches, 2): a box of `a` and its partner in `b`
    parts: CostBreakdown

    @property
    def distance(self) -> float:
        return self.parts.total

    @property
    def measured(self) -> float | None:
        """The distance, unless a side has no box to measure it by."""
        return self.distance if len(self.a) and len(self.b) else None


def align(a: Schematic, b: Schematic) -> Alignment:
    """The distance is 0 between equal layouts, and 1 where no box is worth matching."""
    if not (len(a) and len(b)):
        missed = float(len(a) != len(b))
        return Alignment(a, b, np.zeros((0, 2), np.intp), CostBreakdown(0.0, 0.0, missed))
    # The search is a heuristic, so only a fixed order makes the distance symmetric.
    if _key(a) > _key(b):
        swapped = align(b, a)
        pairs = swapped.pairs[:, ::-1]
        return Alignment(a, b, pairs[pairs[:, 0].argsort()], swapped.parts)
    costs = Costs(Side(a), Side(b))
    rows, columns = best_matching(costs)
    return Alignment(a, b, np.column_stack([rows, columns]), costs.breakdown(rows, columns))


def _key(schematic: Schematic) -> tuple[bytes, bytes, bytes, float]:
    return (
        schematic.edges.tobytes(),
        schematic.shape.tobytes(),
        schematic.weight.tobytes(),
        schematic.width,
    )
