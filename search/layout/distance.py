"""The visual edit distance between two pages."""

from dataclasses import dataclass

import numpy as np

from websim.core.tree import Indexes
from websim.search.layout.costs import CostBreakdown, Costs, Side
from websim.search.layout.matching import best_matching
from websim.search.layout.sketch import Sketch


@dataclass(frozen=True)
class Alignment:
    """Two sketches, the boxes that were matched, and what that costs."""

    a: Sketch
    b: Sketch
    pairs: Indexes  # (matches, 2): a box of `a` and its partner in `b`
    parts: CostBreakdown

    @property
    def distance(self) -> float:
        return self.parts.total


def align(a: Sketch, b: Sketch) -> Alignment:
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


def _key(sketch: Sketch) -> tuple[bytes, bytes, bytes, float]:
    return sketch.edges.tobytes(), sketch.shape.tobytes(), sketch.weight.tobytes(), sketch.width
