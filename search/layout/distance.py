"""The visual edit distance between two pages: the cost of a cheap matching of their boxes.

The exact minimum is a quadratic assignment, which is NP-hard. So each box keeps its few likeliest
partners. An assignment solver picks among those by their own costs, and again with the costs of the
relations that its last answer implies. A tabu search then adds, drops and swaps single pairs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from websim.core.tree import Indexes
from websim.search.layout.costs import CostBreakdown, Costs, Floats, Side
from websim.search.layout.schematic import Schematic

_PARTNERS = 7
_ASSIGNMENTS = 3
_PATIENCE = 25  # moves without a new best
_TABU_MOVES = 5  # for which a dropped pair may not return
_MOST_MOVES = 2000
_EPSILON = 1e-6  # a smaller gain may be rounding, on which the search would cycle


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
    rows, columns = _best_matching(costs)
    return Alignment(a, b, np.column_stack([rows, columns]), costs.breakdown(rows, columns))


def _key(of: Schematic) -> tuple[bytes, bytes, bytes, float]:
    return of.edges.tobytes(), of.shape.tobytes(), of.weight.tobytes(), of.width


def _best_matching(costs: Costs) -> tuple[Indexes, Indexes]:
    """The matched boxes of the first schematic, and their partners in the second."""
    pairs = _Pairs(costs)
    starts = [pairs.assign(pairs.own)]
    for _ in range(_ASSIGNMENTS):
        # Half of each relation's cost falls to each of its two pairs.
        starts.append(pairs.assign(pairs.own + pairs.shared[starts[-1]].sum(axis=0) / 2))
    chosen = _tabu_search(pairs, min(starts, key=pairs.cost))
    return pairs.row[chosen], pairs.column[chosen]


class _Pairs:
    """The pairs that may be matched. A set of them costs 1 + its `own` + its `shared` costs.

    The last pair is a dummy that costs nothing, so that -1 can stand for none.
    """

    def __init__(self, costs: Costs) -> None:
        change = costs.change
        likely = change.argsort(axis=1).argsort(axis=1) < _PARTNERS
        likely |= change.argsort(axis=0).argsort(axis=0) < _PARTNERS
        self.row, self.column = np.nonzero(likely & (change < 1))
        self.count = len(self.row)
        self.number = np.full(np.add(change.shape, 1), -1)
        self.number[self.row, self.column] = np.arange(self.count)
        saved = costs.mass[self.row, self.column] * (1 - change[self.row, self.column])
        self.own: Floats = np.append(-saved, [0])
        self.shared = np.zeros((self.count + 1,) * 2, np.float32)
        self._add_relations(costs.a, costs.b, self.row, self.column)
        self._add_relations(costs.b, costs.a, self.column, self.row)
        self.shared += self.shared.T

    def _add_relations(self, own: Side, other: Side, ours: Indexes, theirs: Indexes) -> None:
        by_box = np.argsort(ours, kind="stable")
        counts = np.bincount(ours, minlength=len(own.schematic))
        starts = counts.cumsum() - counts
        first, second = own.relations.first, own.relations.second
        ways = counts[first] * counts[second]
        relation = np.repeat(np.arange(len(ways)), ways)
        way = np.arange(len(relation)) - (ways.cumsum() - ways)[relation]
        one, two = np.divmod(way, counts[second][relation])
        p, q = by_box[starts[first][relation] + one], by_box[starts[second][relation] + two]
        violation, stretch = own.relation_costs(other, relation, theirs[p], theirs[q])
        cost = ((violation + stretch) * (theirs[p] != theirs[q])).astype(np.float32)
        np.add.at(self.shared.ravel(), p * len(self.shared) + q, cost)

    def assign(self, prices: Floats) -> Indexes:
        table = np.minimum(prices[self.number], 0)
        places = linear_sum_assignment(table)
        return np.asarray(self.number[places][table[places] < 0])

    def cost(self, chosen: Indexes) -> float:
        return float(self.own[chosen].sum() + self.shared[np.ix_(chosen, chosen)].sum() / 2)


def _tabu_search(pairs: _Pairs, start: Indexes) -> Indexes:
    if not pairs.count:
        return start
    row, column = np.append(pairs.row, [-1]), np.append(pairs.column, [-1])
    shared, every = pairs.shared, np.arange(pairs.count)
    in_row, in_column = (np.full(size, -1) for size in pairs.number.shape)
    in_row[row[start]] = in_column[column[start]] = start
    price = pairs.own + shared[start].sum(axis=0, dtype=np.float64)  # of a pair, given the rest
    tabu_until = np.zeros(pairs.count + 1, np.intp)
    best, above_best, move, last_gain = start, 0.0, 0, 0

    while move - last_gain < _PATIENCE and move < _MOST_MOVES:
        move += 1
        # Taking a pair pushes out those that hold its boxes, whose other boxes may then pair up.
        out_a, out_b = in_row[pairs.row], in_column[pairs.column]
        freed = pairs.number[row[out_b], column[out_a]]
        extra = price[freed] + shared[every, freed]
        freed[extra >= 0] = -1
        delta = price[:-1] - price[out_a] - price[out_b] + shared[out_a, out_b]
        delta += np.minimum(extra, 0)
        held: NDArray[np.bool_] = out_a == every
        delta[held], freed[held] = -price[:-1][held], -1
        tabu = tabu_until >= move
        tabu[-1] = False
        barred = tabu[:-1] | tabu[out_a] | tabu[out_b] | tabu[freed]
        delta[barred & (above_best + delta > -_EPSILON)] = np.inf
        pair = int(delta.argmin())
        if delta[pair] == np.inf:
            continue

        leaving = {int(out_a[pair]), int(out_b[pair])} - {-1}
        coming = set() if held[pair] else {pair, int(freed[pair])} - {-1}
        for gone in leaving:
            in_row[row[gone]] = in_column[column[gone]] = -1
            price -= shared[gone]
            tabu_until[gone] = move + _TABU_MOVES
        for new in coming:
            in_row[row[new]] = in_column[column[new]] = new
            price += shared[new]
            tabu_until[new] = move + 1
        above_best += delta[pair]
        if above_best < -_EPSILON:
            best, above_best, last_gain = in_row[in_row >= 0], 0.0, move
    return best
