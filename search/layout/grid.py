"""The topological grid of a schematic, and the relations between boxes that are read from it."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes
from websim.search.layout.edges import BOTTOM, LEFT, RIGHT, TOP, Edges, contains, sizes
from websim.search.layout.schematic import Schematic, Shape

_SNAP = 3.0  # pixels; edges this close lie on one grid line
# A relation is found with `_SNAP` but broken only past this, so a pixel's change breaks none.
_SLACK = 8.0
_PARTLY_BROKEN = 0.4  # a neighbour keeps its side, but another box comes between


class Relation(IntEnum):
    BESIDE = 0  # the second box is the next one to the right of the first
    ABOVE = 1
    AROUND = 2
    SAME_LEFT = 3
    SAME_TOP = 4
    SAME_RIGHT = 5
    SAME_BOTTOM = 6


@dataclass(frozen=True)
class Relations:
    """The relations that hold in a schematic, as columns, and how much any pair violates each."""

    kind: Indexes
    first: Indexes
    second: Indexes
    weight: NDArray[np.float64]  # each box shares its weight out among its relations
    broken: NDArray[np.float32]  # (relations, boxes, boxes), from 0 to 1

    @property
    def is_adjacency(self) -> NDArray[np.bool_]:
        return self.kind <= Relation.AROUND


def grid_cells(edges: Edges) -> Indexes:
    """Each box's sides as numbers of grid lines: the fewest lines that pass through all sides."""
    cells = np.zeros(edges.shape, np.intp)
    for axis in (0, 1):
        places = edges[:, axis::2]
        lines: list[float] = []
        for place in np.unique(places).tolist():
            if not lines or place - lines[-1] > _SNAP:
                lines.append(place)
        cells[:, axis::2] = np.searchsorted(lines, places, side="right") - 1
    return cells


def relations_of(schematic: Schematic) -> Relations:
    edges, cells = schematic.edges, grid_cells(schematic.edges)
    tables = [
        _neighbours(edges, cells, axis=0),
        _neighbours(edges, cells, axis=1),
        _enclosures(schematic),
        *(_alignments(schematic, cells, side) for side in (LEFT, TOP, RIGHT, BOTTOM)),
    ]
    kind, first, second = np.nonzero([holds for holds, _ in tables])
    counts = np.bincount(np.append(first, second), minlength=len(schematic))
    share = schematic.weight / counts.clip(1)
    broken = np.array([table for _, table in tables], np.float32)
    return Relations(kind, first, second, share[first] + share[second], broken)


_Tables = tuple[NDArray[np.bool_], NDArray[np.floating] | NDArray[np.bool_]]


def _neighbours(edges: Edges, cells: Indexes, axis: int) -> _Tables:
    near, far = 1 - axis, 3 - axis
    overlap = np.minimum.outer(edges[:, far], edges[:, far])
    overlap -= np.maximum.outer(edges[:, near], edges[:, near])
    gap = edges[None, :, axis] - edges[:, None, axis + 2]
    follows = (cells[None, :, axis] >= cells[:, None, axis + 2]) & (overlap > _SNAP)
    np.fill_diagonal(follows, False)
    distance = np.where(follows, gap, np.inf)
    # The next box as seen from either of the two.
    least = np.maximum(distance.min(axis=1)[:, None], distance.min(axis=0))
    on_that_side = (gap >= -_SLACK) & (overlap > -_SNAP)
    broken = np.where(on_that_side, _PARTLY_BROKEN * (gap > least + _SLACK), 1.0)
    return follows & (distance <= least), broken


def _enclosures(schematic: Schematic) -> _Tables:
    area = sizes(schematic.edges).prod(axis=1)
    around = contains(schematic.edges, schematic.edges, _SNAP) & np.greater.outer(area, area)
    around &= np.isin(schematic.shape, (Shape.PANEL, Shape.IMAGE))[:, None]
    innermost = np.where(around, area[:, None], np.inf).argmin(axis=0)
    around &= np.arange(len(schematic))[:, None] == innermost
    return around, ~contains(schematic.edges, schematic.edges, _SLACK)


def _alignments(schematic: Schematic, cells: Indexes, side: int) -> _Tables:
    """Each box is tied to the next one along its grid line. Where text ends is arbitrary."""
    counted = np.flatnonzero((schematic.shape != Shape.TEXT) | (side in (LEFT, TOP)))
    order = counted[np.lexsort((schematic.edges[counted, 1 - side % 2], cells[counted, side]))]
    on_line = np.diff(cells[order, side]) == 0
    aligned = np.zeros((len(schematic),) * 2, bool)
    aligned[order[:-1][on_line], order[1:][on_line]] = True
    return aligned, np.abs(np.subtract.outer(*[schematic.edges[:, side]] * 2)) > _SLACK
