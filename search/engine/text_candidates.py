"""Reads a query's postings in the order of what they add to Text_Sim, as deep as it is asked."""

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.postings import FULL_IMPACT, ROW_BITS, Postings
from websim.search.engine.factors.factor import Floats, RowNumbers
from websim.search.engine.kernels import loops

Steps = NDArray[np.uint16]

# A list is read in stretches that end at these depths. Lists fall steeply at first, then level off.
_DEPTHS = np.append(0, 2 ** np.arange(6, ROW_BITS + 1))
# Sums are kept in 16 bits, since the time goes into fetching them from memory. A Text_Sim of 1 is
# this many steps, and each term rounds up by at most two, so a query may have this many terms.
_STEPS = 1 << 14
_MOST_TERMS = 20_000
_SAMPLE_STRIDE = 64


def can_read(columns: NDArray[np.intp]) -> bool:
    return len(columns) <= _MOST_TERMS


def in_steps(text_sims: NDArray[np.floating]) -> Steps:
    """Rounded down, but to no less than one posting adds."""
    return np.asarray(np.minimum(np.maximum(text_sims, 1 / _STEPS), 3) * _STEPS).astype(np.uint16)


class PostingsReader:
    def __init__(
        self, postings: Postings, rows: int, columns: NDArray[np.intp], weights: Floats
    ) -> None:
        self.sums = np.zeros(rows, np.uint16)  # the part of each Text_Sim read so far, in steps
        self._postings = postings
        self._weights = weights
        self._starts = postings.posting_starts[columns]
        self._lengths = postings.posting_starts[columns + 1] - self._starts
        self._depths = np.zeros(len(columns), np.int64)
        self._plan: tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.int64]] | None = None
        self.read = 0
        self.left = int(self._lengths.sum())
        # The most Text_Sim still unread for a page with no weight above the query's.
        self.unread_of_twin = 1.0

    def shown(self, rows: RowNumbers) -> Floats:
        """The part of their Text_Sim that the postings read so far add up to."""
        return self.sums.take(rows) * np.float32(1 / _STEPS)

    def leaders(self, about: int, admitted: NDArray[np.bool_]) -> RowNumbers:
        """The rows with the largest sums. Roughly so many of them are admitted."""
        sample = self.sums[::_SAMPLE_STRIDE] * admitted[::_SAMPLE_STRIDE]
        sample = np.sort(sample[sample > 0])
        wanted = about // _SAMPLE_STRIDE
        return np.flatnonzero(self.sums >= (sample[-wanted] if len(sample) > wanted else 1))

    def reaching(self, least: Steps, row_cell: NDArray[np.int32]) -> RowNumbers:
        """The rows whose sums reach the `least` of their cell."""
        found = np.empty(len(self.sums), np.int64)
        return found[: loops.rows_reaching(found, self.sums, row_cell, least)]

    def read_to(self, budget: float) -> None:
        """Goes on until about `budget` postings are read in all."""
        depths = self._lengths if budget >= self.read + self.left else self._depths_for(budget)
        moved = np.flatnonzero(depths > self._depths)
        firsts, ends = (self._starts + self._depths)[moved], (self._starts + depths)[moved]
        sizes = ends - firsts
        factors = np.ceil(self._weights[moved] * (_STEPS * 65536 / FULL_IMPACT)).astype(np.uint16)
        impacts = self._postings.posting_impacts
        loops.add_postings(self.sums, self._postings.posting_rows, impacts, firsts, ends, factors)
        self._depths = depths
        self.read += int(sizes.sum())
        self.left -= int(sizes.sum())

        unfinished = np.flatnonzero(depths < self._lengths)
        frontier = impacts[(self._starts + depths)[unfinished]] / np.float32(FULL_IMPACT)
        weights = self._weights[unfinished]
        self.unread_of_twin = float((weights * np.minimum(weights, frontier)).sum())

    def _depths_for(self, budget: float) -> NDArray[np.int64]:
        if self._plan is None:
            terms, steps = np.nonzero(self._lengths[:, None] > _DEPTHS[:-1])
            sizes = np.minimum(_DEPTHS[steps + 1], self._lengths[terms]) - _DEPTHS[steps]
            heads = self._postings.posting_impacts.take(self._starts[terms] + _DEPTHS[steps])
            order = np.argsort(-self._weights[terms] * heads)
            self._plan = terms[order], sizes[order], sizes[order].cumsum()
        terms, sizes, totals = self._plan
        taken = int(totals.searchsorted(max(budget, self.read + 1))) + 1
        return np.bincount(terms[:taken], sizes[:taken], len(self._lengths)).astype(np.int64)
