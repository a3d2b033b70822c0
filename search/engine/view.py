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
from websim.indexer.store.look_index import LEAST_LENGTH
from websim.indexer.store.settings import Basis
from websim.indexer.store.snapshot import Segment, Snapshot
from websim.indexer.store.store import Readers
from websim.search.engine.candidates import SegmentSearch
from websim.search.engine.exact import scan
from websim.search.engine.factors import FACTORS
from websim.search.engine.factors.factor import Factor
from websim.search.engine.factors.text import TextFactor, TextScorer
from websim.search.engine.filtering import Mask, admitted
from websim.search.engine.query import Filters, Options, Result, Scored
from websim.search.engine.ranking import Ranking
from websim.search.engine.scoring import Scorers
from websim.search.engine.text_candidates import can_read

_KEPT_FILTERS = 16
_NARROW_ROWS = 1000  # a filter that leaves no more, and a small share, is met by scoring them all
_NARROW_SHARE = 0.1
_INDEXED = ("text", "vis")
_CANDIDATES_PER_HIT = 10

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

    def rank(self, query: Scorers, options: Options, shard: int | None = None) -> Ranking:
        ranking = Ranking(query, options)
        with one_faiss_thread():
            for segment, mask, count in self.admitted(options.filters):
                if shard not in (None, segment.shard):
                    continue
                if options.exact or count <= min(_NARROW_ROWS, _NARROW_SHARE * len(mask)):
                    scan(segment, np.flatnonzero(mask), ranking)
                else:
                    self._search(segment, mask, ranking, options.effort)
        return ranking

    def _search(self, segment: Segment, mask: Mask, ranking: Ranking, effort: float) -> None:
        """Text and look have one search of their indexes. Other factors' candidates go first."""
        query = ranking.query
        others = {name: query.by_factor[name] for name in query.powers if name not in _INDEXED}
        if others:
            count = round(_CANDIDATES_PER_HIT * ranking.k * effort) + 1
            rows = np.unique(
                np.concatenate([s.candidates(segment, count) for s in others.values()])
            )
            scan(segment, rows[mask[rows]], ranking)
            mask = mask.copy()
            mask[rows] = False
        if "vis" in query.powers and segment.files:
            lookless = mask & (segment.files.look.cells.row_length <= LEAST_LENGTH)
            scan(segment, np.flatnonzero(lookless), ranking)
            mask = mask & ~lookless
        text = cast(TextScorer, query.by_factor["text"])
        if (
            segment.files is not None
            and len(others) < len(query.powers)
            and ("vis" not in query.powers or segment.look_weights == self.basis.look_weights)
            and can_read(text.pairing(segment).columns)
        ):
            SegmentSearch(segment, mask, ranking, effort).run()
        else:
            bounds = {name: scorer.upper_bounds(segment) for name, scorer in others.items()}
            scan(segment, np.flatnonzero(mask), ranking, bounds)

    def result(self, ranking: Ranking, readers: Readers) -> Result:
        sims: dict[tuple[Segment, int], dict[str, float]] = {}
        for segment in {hit.segment for hit in ranking.best}:
            rows = np.sort([hit.row for hit in ranking.best if hit.segment is segment])
            for name, scorer in ranking.query.by_factor.items():
                with one_faiss_thread():
                    found = scorer.similarities(segment, rows)
                for row, sim in zip(rows.tolist(), found.tolist(), strict=True):
                    sims.setdefault((segment, row), {})[name] = sim
        hits = []
        for hit in ranking.best:
            reader, columns = readers[hit.segment.shard], hit.segment.rows
            serial = int(columns.serial[hit.row])
            part = reader.parts(serial)[columns.part[hit.row]] if self.snapshot.of_parts else None
            own = sims[hit.segment, hit.row]
            if not columns.look[hit.row].any():
                own.pop("vis", None)
            hits.append(Scored(reader.info(serial), -hit.minus_score, own, part))
        return Result(hits, ranking.scored)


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
