"""A snapshot under one basis, with what its queries can share: weighted rows and filter masks."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import replace

import faiss
import numpy as np

from websim.indexer.store.settings import Basis
from websim.indexer.store.snapshot import Part, Snapshot
from websim.indexer.store.store import Readers
from websim.search.candidates import SegmentSearch
from websim.search.exact import scan
from websim.search.filtering import Mask, admitted
from websim.search.query import Filters, Match, Options, Result
from websim.search.ranking import Ranked, Ranking
from websim.search.scoring import Floats, QueryVectors, WeightedRows
from websim.search.text_candidates import can_read

_KEPT_FILTERS = 16
_NARROW_ROWS = 1000  # a filter that leaves no more, and a small share, is met by scoring them all
_NARROW_SHARE = 0.1


class View:
    def __init__(self, snapshot: Snapshot, basis: Basis) -> None:
        self.snapshot = snapshot
        self.basis = basis
        self.weighted = {
            part: WeightedRows(part.rows, snapshot.statistics, basis, self._look_lengths(part))
            for part in snapshot.parts
        }
        self._admitted = functools.lru_cache(_KEPT_FILTERS)(functools.partial(_masks, snapshot))

    def admitted(self, filters: Filters) -> list[tuple[Part, Mask, int]]:
        """The parts with a row that passes, each with its mask and count, the largest first."""
        return self._admitted(
            filters if filters.per_site is None else replace(filters, per_site=None)
        )

    def draw(self, filters: Filters, count: int, seed: int) -> list[tuple[Part, int]]:
        """Up to `count` different rows that pass the filters, at random."""
        parts = self.admitted(filters)
        rows = [np.flatnonzero(mask) for _, mask, _ in parts]
        starts = np.cumsum([0, *map(len, rows)])
        drawn = np.random.default_rng(seed).choice(starts[-1], min(count, starts[-1]), False)
        places = starts.searchsorted(drawn, "right") - 1
        return [
            (parts[place][0], int(rows[place][number - starts[place]]))
            for place, number in zip(places, drawn, strict=True)
        ]

    def rank(self, query: QueryVectors, options: Options, shard: int | None = None) -> Ranking:
        ranking = Ranking(query, options.k, options.filters.per_site)
        with one_faiss_thread():
            for part, mask, count in self.admitted(options.filters):
                if shard not in (None, part.shard):
                    continue
                indexed = part.segment is not None and (
                    not query.vis_power or part.look_weights == self.basis.look_weights
                )
                narrow = count <= min(_NARROW_ROWS, _NARROW_SHARE * len(mask))
                with self.weighted[part].against(query) as pairing:
                    if options.exact or narrow or not (indexed and can_read(pairing.columns)):
                        scan(part, pairing, np.flatnonzero(mask), ranking)
                    else:
                        SegmentSearch(part, pairing, mask, ranking, options.effort).run()
        return ranking

    def result(self, query: QueryVectors, ranking: Ranking, readers: Readers) -> Result:
        best = ranking.best
        if not query.text_power or (not query.vis_power and query.visual is not None):
            best = self._with_both_sims(query, best)
        matches = [
            Match(
                readers[hit.part.shard].info(int(hit.part.rows.serial[hit.row])),
                -hit.minus_score,
                hit.text_sim,
                None if query.visual is None else hit.vis_sim,
            )
            for hit in best
        ]
        return Result(matches, ranking.scored)

    def _look_lengths(self, part: Part) -> Floats | None:
        if part.segment and part.look_weights == self.basis.look_weights:
            return part.segment.look.cells.row_length
        return None

    def _with_both_sims(self, query: QueryVectors, best: list[Ranked]) -> list[Ranked]:
        missing = "vis_sim" if query.text_power else "text_sim"
        sims = {}
        for part in {hit.part for hit in best}:
            rows = np.sort([hit.row for hit in best if hit.part is part])
            with one_faiss_thread(), self.weighted[part].against(query) as pairing:
                found = pairing.vis_sims(rows) if query.text_power else pairing.text_sims(rows)
            sims[part] = dict(zip(rows.tolist(), found.tolist(), strict=True))
        return [hit._replace(**{missing: sims[hit.part][hit.row]}) for hit in best]


@contextlib.contextmanager
def one_faiss_thread() -> Iterator[None]:
    """Waking other threads costs more than one query's short loops. The setting is per thread."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def _masks(snapshot: Snapshot, filters: Filters) -> list[tuple[Part, Mask, int]]:
    masks = zip(snapshot.parts, admitted(snapshot.parts, filters), strict=True)
    counted = [(part, mask, int(np.count_nonzero(mask))) for part, mask in masks]
    return sorted((entry for entry in counted if entry[2]), key=lambda entry: -entry[2])
