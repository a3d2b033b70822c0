"""Reads a query's postings in the order of what they add to Text_Sim, as deep as it is asked."""

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.postings import FULL_IMPACT, ROW_BITS, Postings
from websim.search.scoring import Floats

# A list is read in stretches that end at these depths. Lists fall steeply at first, then level off.
_DEPTHS = np.append(0, 2 ** np.arange(6, ROW_BITS + 1))


class PostingsReader:
    def __init__(
        self, postings: Postings, rows: int, columns: NDArray[np.intp], weights: Floats
    ) -> None:
        self.partial = np.zeros(rows, np.float32)  # the part of each Text_Sim read so far
        self._postings = postings
        self._weights = weights
        self._starts = postings.posting_starts[columns]
        self._lengths = postings.posting_starts[columns + 1] - self._starts
        self._depths = np.zeros(len(columns), np.int64)
        self._plan: tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.int64]] | None = None
        self.left = int(self._lengths.sum())
        self.read = 0

    def read_to(self, budget: float) -> None:
        """Goes on until about `budget` postings are read in all."""
        depths = self._lengths if budget >= self.read + self.left else self._depths_for(budget)
        moved = np.flatnonzero(depths > self._depths)
        if not len(moved):
            return
        firsts, ends = self._starts[moved] + self._depths[moved], (self._starts + depths)[moved]
        stretches = list(map(slice, firsts.tolist(), ends.tolist()))
        rows, impacts = self._postings.posting_rows, self._postings.posting_impacts
        gains = np.repeat(self._weights[moved] / np.float32(FULL_IMPACT), ends - firsts)
        gains *= np.concatenate([impacts[stretch] for stretch in stretches])
        np.add.at(self.partial, np.concatenate([rows[s] for s in stretches], dtype=np.intp), gains)
        self._depths = depths
        self.read += len(gains)
        self.left -= len(gains)

    def unread_of_twin(self) -> float:
        """The most Text_Sim still unread for a page with no weight above the query's."""
        unfinished = np.flatnonzero(self._depths < self._lengths)
        places = (self._starts + self._depths)[unfinished]
        frontier = self._postings.posting_impacts[places] / np.float32(FULL_IMPACT)
        weights = self._weights[unfinished]
        return float((weights * np.minimum(weights, frontier)).sum())

    def _depths_for(self, budget: float) -> NDArray[np.int64]:
        if self._plan is None:
            terms, steps = np.nonzero(self._lengths[:, None] > _DEPTHS[:-1])
            sizes = np.minimum(_DEPTHS[steps + 1], self._lengths[terms]) - _DEPTHS[steps]
            heads = self._postings.posting_impacts[self._starts[terms] + _DEPTHS[steps]]
            order = np.argsort(-self._weights[terms] * heads)
            self._plan = terms[order], sizes[order], sizes[order].cumsum()
        terms, sizes, totals = self._plan
        taken = int(totals.searchsorted(max(budget, self.read + 1))) + 1
        return np.bincount(terms[:taken], sizes[:taken], len(self._lengths)).astype(np.int64)
