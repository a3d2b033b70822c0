"""The best pages so far, and the threshold: the score that a page needs to join them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.snapshot import Segment
from websim.search.engine.factors.factor import RowNumbers
from websim.search.engine.scoring import Scorers

T = TypeVar("T")

_ABOVE_ZERO = float(np.finfo(np.float64).tiny)  # a page that scores 0 is no hit


class Ranked(NamedTuple):
    """Sorts best first, and equal scores by id."""

    minus_score: float
    id: bytes
    site: int
    row: int
    segment: Segment


def capped(
    best_first: Iterable[T], k: int, per_site: int | None, site: Callable[[T], Hashable]
) -> list[T]:
    kept: list[T] = []
    taken: Counter[Hashable] = Counter()
    for item in best_first:
        if len(kept) == k:
            break
        if per_site is not None:
            taken[site(item)] += 1
            if taken[site(item)] > per_site:
                continue
        kept.append(item)
    return kept


class Ranking:
    def __init__(self, query: Scorers, k: int, per_site: int | None) -> None:
        self.k = k
        self.best: list[Ranked] = []
        self.threshold = _ABOVE_ZERO  # what a page of any site needs
        self.scored = 0
        self.query = query
        self._per_site = per_site
        self._site_thresholds: dict[int, float] = {}  # of the sites that have reached the cap

    def thresholds(
        self, sites: NDArray[np.uint64], chosen: RowNumbers
    ) -> NDArray[np.float64] | float:
        """The score that a page of each of `sites[chosen]` needs."""
        if not self._site_thresholds:
            return self.threshold
        full = np.array(sorted(self._site_thresholds), np.uint64)
        thresholds = np.array([self._site_thresholds[site] for site in full.tolist()])
        asked = sites[chosen]
        places = np.minimum(full.searchsorted(asked), len(full) - 1)
        return np.where(full[places] == asked, thresholds[places], self.threshold)

    def offer(self, segment: Segment, rows: RowNumbers, scores: NDArray[np.float64]) -> None:
        """Each row may be offered once."""
        good = np.flatnonzero(scores >= self.thresholds(segment.rows.site, rows))
        if self.query.url is not None:
            good = good[segment.rows.url[rows[good]] != np.uint64(self.query.url)]
        if not len(good):
            return
        if len(good) > self.k and self._per_site is None:
            good = good[scores[good] >= np.partition(scores[good], -self.k)[-self.k]]
        rows = rows[good]
        columns = (-scores[good], segment.rows.id[rows], segment.rows.site[rows], rows)
        lists = [column.tolist() for column in columns]
        self.best += map(Ranked, *lists, [segment] * len(rows))
        self.best.sort()
        self.best = capped(self.best, self.k, self._per_site, lambda ranked: ranked.site)
        if len(self.best) == self.k:
            self.threshold = -self.best[-1].minus_score
        if self._per_site is not None:
            taken = Counter(ranked.site for ranked in self.best)
            self._site_thresholds = {
                ranked.site: -ranked.minus_score
                for ranked in self.best
                if taken[ranked.site] == self._per_site
            }
