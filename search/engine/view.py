"""A snapshot under one basis, with what its queries can share: factors and filter masks."""

import contextlib
import functools
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import faiss
import numpy as np

from websim.core.settings import Powers
from websim.indexer.store.settings import Basis
from websim.indexer.store.snapshot import Segment, Snapshot
from websim.indexer.store.store import Readers
from websim.search.engine import indexed
from websim.search.engine.exact import scan
from websim.search.engine.factors import FACTORS
from websim.search.engine.factors.factor import Factor
from websim.search.engine.factors.text import TextFactor
from websim.search.engine.filtering import Mask, admitted
from websim.search.engine.kernels import kernel
from websim.search.engine.query import Filters, Options, Query, Result, Scored
from websim.search.engine.ranking import Ranking, Ranks
from websim.search.engine.scoring import Scorers, nothing_counts, score

_KEPT_FILTERS = 16
_CANDIDATES_PER_HIT = 10
_WIDER = 6  # each further search by text and look asks for so many times the pages

# OpenMP's threads are gone in a child, which would wait for them.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: faiss.omp_set_num_threads(1))


class View:
    def __init__(self, snapshot: Snapshot, basis: Basis) -> None:
        self.snapshot = snapshot
        self.basis = basis
        self._factors: dict[str, Factor] = {}
        self._admitted = functools.lru_cache(_KEPT_FILTERS)(functools.partial(_masks, snapshot))

    def admitted(self, filters: Filters) -> list[tuple[Segment, Mask, int]]:
        """The segments with a row that passes, each with its mask and count, the largest first."""
        return self._admitted(
            replace(filters, per_site=None, per_url=None)
            if filters.per_site or filters.per_url
            else filters
        )

    def draw(self, filters: Filters, count: int, seed: int) -> list[tuple[Segment, int]]:
        """Up to `count` different rows that pass the filters, at random."""
        segments = self.admitted(filters)
        rows = [np.flatnonzero(mask) for _, mask, _ in segments]
        starts = np.cumsum([0, *map(len, rows)])
        drawn = np.random.default_rng(seed).choice(starts[-1], min(count, starts[-1]), False)
        places = starts.searchsorted(drawn, "right") - 1
        return [
            (segments[place][0], int(rows[place][number - starts[place]]))
            for place, number in zip(places, drawn, strict=True)
        ]

    def factor(self, name: str) -> Factor:
        if name not in self._factors:
            self._factors[name] = FACTORS[name](self.snapshot, self.basis)
        return self._factors[name]

    @property
    def text(self) -> TextFactor:
        return cast(TextFactor, self.factor("text"))

    def factors(self, powers: Powers) -> dict[str, Factor]:
        """Those that count, and those that hits show anyway."""
        wanted = (name for name, kind in FACTORS.items() if kind.always_shown or name in powers)
        return {name: self.factor(name) for name in wanted}

    def rank(
        self, query: Query, powers: Powers, options: Options, shard: int | None = None
    ) -> Ranks:
        """It reads no record, so threads may share it."""
        segments = self.admitted(options.filters)
        masks = {segment: mask for segment, mask, _ in segments if shard in (None, segment.shard)}
        count = sum(count for segment, _, count in segments if segment in masks)
        if kernel and masks and all(name in indexed.FACTORS for name in powers):
            if query.look is None and "text" not in powers:
                raise nothing_counts()
            return self._indexed.search(query, powers, options, self._in_order(masks), count)
        with one_faiss_thread(), Scorers.of(query, self.factors(powers), powers) as scorers:
            ranking = Ranking(scorers, options)
            if options.exact:
                for segment, mask in masks.items():
                    scan(segment, np.flatnonzero(mask), ranking)
            elif masks:
                self._with_further_factors(query, ranking, options, masks, count)
            return ranking.ranks()

    def _with_further_factors(
        self,
        query: Query,
        ranking: Ranking,
        options: Options,
        masks: dict[Segment, Mask],
        count: int,
    ) -> None:
        """Their candidates go first. Then come the best pages by text and look, until none that
        is left could be a hit with the upper bound of the further factors."""
        powers = ranking.query.powers
        further = {n: ranking.query.by_factor[n] for n in powers if n not in indexed.FACTORS}
        wanted = round(_CANDIDATES_PER_HIT * ranking.k * options.effort) + 1
        left, bounds, most = {}, {}, 0.0
        for segment, mask in masks.items():
            found = [scorer.candidates(segment, wanted) for scorer in further.values()]
            rows = np.unique(np.concatenate([np.empty(0, np.int64), *found]))
            scan(segment, rows[mask[rows]], ranking)
            left[segment] = mask = mask.copy()
            mask[rows] = False
            bounds[segment] = {name: each.upper_bounds(segment) for name, each in further.items()}
            most = max(most, float((score(bounds[segment], powers) * mask).max()))
        while kernel and len(further) < len(powers) and wanted < count:
            if most < ranking.threshold:
                return
            least = ranking.threshold / most
            asked = Options(wanted, effort=options.effort, min_score=least)
            best = self._indexed.search(query, powers, asked, self._in_order(left), count).best
            for segment in {hit.segment for hit in best}:
                rows = np.sort([hit.row for hit in best if hit.segment is segment])
                scan(segment, rows, ranking, bounds[segment])
                left[segment][rows] = False
            if len(best) < wanted or best[-1].score * most < ranking.threshold:
                return
            wanted *= _WIDER
        for segment, mask in left.items():
            scan(segment, np.flatnonzero(mask), ranking, bounds[segment])

    @functools.cached_property
    def _indexed(self) -> indexed.Indexed:
        return indexed.Indexed(self.snapshot, self.basis)

    def _in_order(self, masks: dict[Segment, Mask]) -> list[Mask | None]:
        return [masks.get(segment) for segment in self.snapshot.segments]

    def result(self, ranks: Ranks, readers: Readers) -> Result:
        hits = []
        for segment, row, found_score, sims in ranks.best:
            reader, serial = readers[segment.shard], segment.rows.serial.item(row)
            part = (
                reader.part(serial, segment.rows.part.item(row)) if self.snapshot.of_parts else None
            )
            hits.append(Scored(reader.info(serial), found_score, sims, part))
        return Result(hits, ranks.scored)


@contextlib.contextmanager
def one_faiss_thread() -> Iterator[None]:
    """Waking other threads costs more than one query's short loops. The setting is per thread."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def _masks(snapshot: Snapshot, filters: Filters) -> list[tuple[Segment, Mask, int]]:
    masks = zip(snapshot.segments, admitted(snapshot.segments, filters), strict=True)
    counted = [(segment, mask, int(np.count_nonzero(mask))) for segment, mask in masks]
    return sorted((entry for entry in counted if entry[2]), key=lambda entry: -entry[2])
