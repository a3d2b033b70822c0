"""The best pages so far, and the threshold: the score that a page needs to join them."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.snapshot import Segment
from websim.search.engine.factors.factor import RowNumbers
from websim.search.engine.query import Options
from websim.search.engine.scoring import Scorers

T = TypeVar("T")

_ABOVE_ZERO = float(np.finfo(np.float64).tiny)  # a page that scores 0 is no hit


class Found(NamedTuple):
    segment: Segment
    row: int
    score: float
    sims: dict[str, float]


class Ranks(NamedTuple):
    best: list[Found]
    scored: int  # pages whose stored vectors were read


class Ranked(NamedTuple):
    """Sorts best first, and equal scores by id."""

    minus_score: float
    id: bytes
    site: int
    url: int
    row: int
    segment: Segment


def capped(
    best_first: Iterable[T], options: Options, place: Callable[[T], tuple[Hashable, Hashable]]
) -> list[T]:
    """The first k within the caps. `place` gives an item's site and URL."""
    per_site, per_url = options.filters.per_site or math.inf, options.filters.per_url or math.inf
    kept: list[T] = []
    sites: Counter[Hashable] = Counter()
    urls: Counter[Hashable] = Counter()
    for item in best_first:
        if len(kept) == options.k:
            break
        site, url = place(item)
        if sites[site] < per_site and urls[url] < per_url:
            sites[site] += 1
            urls[url] += 1
            kept.append(item)
    return kept


class Ranking:
    def __init__(self, query: Scorers, options: Options) -> None:
        self.k = options.k
        self.best: list[Ranked] = []
        self.threshold = max(options.min_score, _ABOVE_ZERO)  # what a page of any site needs
        self.scored = 0
        self.query = query
        self._options = options
        self._per_site = options.filters.per_site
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
        if len(good) > self.k and not (self._per_site or self._options.filters.per_url):
            good = good[scores[good] >= np.partition(scores[good], -self.k)[-self.k]]
        rows = rows[good]
        of = segment.rows
        columns = (-scores[good], of.id[rows], of.site[rows], of.url[rows], rows)
        lists = [column.tolist() for column in columns]
        self.best += map(Ranked, *lists, [segment] * len(rows))
        self.best.sort()
        self.best = capped(self.best, self._options, lambda ranked: (ranked.site, ranked.url))
        if len(self.best) == self.k:
            self.threshold = -self.best[-1].minus_score
        if self._per_site is not None:
            taken = Counter(ranked.site for ranked in self.best)
            self._site_thresholds = {
                ranked.site: -ranked.minus_score
                for ranked in self.best
                if taken[ranked.site] == self._per_site
            }

    def ranks(self) -> Ranks:
        found = {
            (hit.segment, hit.row): Found(hit.segment, hit.row, -hit.minus_score, {})
            for hit in self.best
        }
        for segment in {hit.segment for hit in self.best}:
            rows = np.sort([hit.row for hit in self.best if hit.segment is segment])
            for name, scorer in self.query.by_factor.items():
                sims = scorer.similarities(segment, rows)
                for row, sim in zip(rows.tolist(), sims.tolist(), strict=True):
                    if name != "vis" or segment.rows.look[row].any():
                        found[segment, row].sims[name] = sim
        return Ranks(list(found.values()), self.scored)
