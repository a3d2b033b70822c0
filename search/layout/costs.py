"""What a matching of two schematics costs: the paper's three sums.

Each page's boxes weigh one half in all, so matching nothing costs 1, and no minimum is higher.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes
from websim.search.layout.edges import Edges, sizes
from websim.search.layout.grid import Relations, relations_of
from websim.search.layout.schematic import Schematic, Shape

Floats = NDArray[np.float64]

# As shares of what it costs to miss the boxes concerned. Lengths are in page widths.
_VIOLATION = 0.8
_STRETCH = 0.25  # at most, where adjacent boxes move apart: the price of breaking up a group
_FULL_STRETCH = 0.15
_MOVE = np.array([1.2, 0.5])  # across and down; more words above a box push it down
_RESIZE = np.array([0.4, 0.25])  # for each factor of e in width and in height
_SIZE_FLOOR = 0.02  # added to both lengths, so that small boxes may differ by a few pixels
_RESHAPE = np.full((len(Shape),) * 2, np.inf)
np.fill_diagonal(_RESHAPE, 0.0)
for _one, _other in ((Shape.IMAGE, Shape.TEXT), (Shape.IMAGE, Shape.PANEL)):
    _RESHAPE[_one, _other] = _RESHAPE[_other, _one] = 0.5


@dataclass(frozen=True)
class CostBreakdown:
    violations: float
    transformations: float
    missed: float

    @property
    def total(self) -> float:
        return min(self.violations + self.transformations + self.missed, 1.0)


class Side:
    """One schematic, with what every comparison needs of it."""

    def __init__(self, schematic: Schematic) -> None:
        self.schematic = schematic
        self.relations: Relations = relations_of(schematic)
        self.corner: Edges = schematic.edges[:, :2] / schematic.width
        self.log_size: Edges = np.log(sizes(schematic.edges) / schematic.width + _SIZE_FLOOR)

    def relation_costs(
        self, other: "Side", relation: Indexes, first: Indexes, second: Indexes
    ) -> tuple[Floats, Floats]:
        """The violation and stretch of some relations, were their boxes matched to the other's."""
        own = self.relations
        weight = own.weight[relation] / 2
        violation = _VIOLATION * weight * other.relations.broken[own.kind[relation], first, second]
        change = np.zeros(len(relation))
        for ours, theirs in zip(self.corner.T, other.corner.T, strict=True):
            offsets = ours[own.second] - ours[own.first]
            change += np.abs(theirs[second] - theirs[first] - offsets[relation])
        stretch = np.minimum(change / _FULL_STRETCH, 1) * own.is_adjacency[relation]
        return violation, _STRETCH * weight * stretch


class Costs:
    def __init__(self, a: Side, b: Side) -> None:
        self.a, self.b = a, b
        self.mass: Floats = np.add.outer(a.schematic.weight, b.schematic.weight) / 2
        change = np.abs(a.corner[:, None] - b.corner) @ _MOVE
        change += np.abs(a.log_size[:, None] - b.log_size) @ _RESIZE
        # What it costs to turn each box of `a` into each of `b`, as a share of missing both.
        self.change: Floats = change + _RESHAPE[np.ix_(a.schematic.shape, b.schematic.shape)]

    def breakdown(self, rows: Indexes, columns: Indexes) -> CostBreakdown:
        """The cost of matching each of the `rows` of `a` to its one of the `columns` of `b`."""
        transformations = float(self.mass[rows, columns] @ self.change[rows, columns])
        violations = missed = 0.0
        for own, other, ours, theirs in (
            (self.a, self.b, rows, columns),
            (self.b, self.a, columns, rows),
        ):
            partner = np.full(len(own.schematic), -1)
            partner[ours] = theirs
            first, second = partner[own.relations.first], partner[own.relations.second]
            both = np.flatnonzero((first >= 0) & (second >= 0))
            violation, stretch = own.relation_costs(other, both, first[both], second[both])
            violations += float(violation.sum())
            transformations += float(stretch.sum())
            missed += float(own.schematic.weight[partner < 0].sum()) / 2
        return CostBreakdown(violations, transformations, missed)
