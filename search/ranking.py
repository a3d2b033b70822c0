"""The best pages so far, and the score that a page needs to join them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.snapshot import Part
from websim.search.scoring import Floats, QueryVectors, RowNumbers

T = TypeVar("T")

_ABOVE_ZERO = float(np.finfo(np.float64).tiny)  # a page that scores 0 is no hit


class Ranked(NamedTuple):
    """Sorts best first, and equal scores by id."""

    minus_score: float
    id: bytes
    site: int
    row: int
    text_sim: float  # NaN where a zero exponent made it needless
    vis_sim: float
    part: Part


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
    def __init__(self, query: QueryVectors, k: int, per_site: int | None) -> None:
        self.k = k
        self.best: list[Ranked] = []
        self.floor = _ABOVE_ZERO  # what a page of any site needs
        self.scored = 0
        self._query = query
        self._per_site = per_site
        self._site_bars: dict[int, float] = {}  # of the sites that have reached the cap

    def bars(self, sites: NDArray[np.uint64], chosen: RowNumbers) -> NDArray[np.float64] | float:
        """The score that a page of each of `sites[chosen]` needs."""
        if not self._site_bars:
            return self.floor
        full = np.array(sorted(self._site_bars), np.uint64)
        bars = np.array([self._site_bars[site] for site in full.tolist()])
        asked = sites[chosen]
        places = np.minimum(full.searchsorted(asked), len(full) - 1)
        return np.where(full[places] == asked, bars[places], self.floor)

    def offer(self, part: Part, rows: RowNumbers, text_sims: Floats, vis_sims: Floats) -> None:
        """Each row may be offered once."""
        scores = self._query.score(text_sims, vis_sims)
        good = np.flatnonzero(scores >= self.bars(part.rows.site, rows))
        if self._query.url is not None:
            good = good[part.rows.url[rows[good]] != np.uint64(self._query.url)]
        if not len(good):
            return
        if len(good) > self.k and self._per_site is None:
            good = good[scores[good] >= np.partition(scores[good], -self.k)[-self.k]]
        rows = rows[good]
        columns = (
            *(-scores[good], part.rows.id[rows], part.rows.site[rows], rows),
            *(text_sims[good], vis_sims[good]),
        )
        lists = [column.tolist() for column in columns]
        self.best += map(Ranked, *lists, [part] * len(rows))
        self.best.sort()
        self.best = capped(self.best, self.k, self._per_site, lambda ranked: ranked.site)
        if len(self.best) == self.k:
            self.floor = -self.best[-1].minus_score
        if self._per_site is not None:
            taken = Counter(ranked.site for ranked in self.best)
            self._site_bars = {
                ranked.site: -ranked.minus_score
                for ranked in self.best
                if taken[ranked.site] == self._per_site
            }
