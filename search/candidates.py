"""Searches one segment through its indexes, going only as deep as the query needs.

Every candidate has a hope: an optimistic score from cheap estimates of both factors. Candidates
are scored exactly in the order of their hopes, until no hope reaches the k-th score. The estimates
are no true bounds, so only measured recall backs them; docs/speed.md has it.
"""

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.snapshot import Part
from websim.search.filtering import Mask
from websim.search.look_candidates import LookBounds
from websim.search.ranking import Ranking
from websim.search.scoring import BLOCK_ROWS, Floats, Pairing, RowNumbers
from websim.search.text_candidates import PostingsReader

# At effort 1. Tuned on the documentation sites and the mixed pages of docs/speed.md.
_FIRST_POSTINGS = 30_000
_DEEPER = 3.0
_POSTINGS_PER_ROW = 150  # cost as much to read as one row does to score
_UNREAD_SHARE = 1.0  # of the k-th Text_Sim
_CAUTION = 0.3
_MISALIGNMENT = 0.3
_SMALL_ROWS = 4000
_SEEDS = 8
_SHORTLIST = 256
_FIRST_CODES = 1000
_SAMPLE_STRIDE = 16


class SegmentSearch:
    def __init__(
        self, part: Part, pairing: Pairing, admitted: Mask, ranking: Ranking, effort: float
    ) -> None:
        assert part.segment
        self._part = part
        self._segment = part.segment
        self._pairing = pairing
        self._query = query = pairing.query
        self._open = admitted.copy()  # admitted, and not scored yet
        self._ranking = ranking
        self._effort = effort
        self._batch = 2 * ranking.k + _SEEDS
        self._text_scored: list[tuple[RowNumbers, Floats]] = []
        self._looks = None
        if query.vis_power and query.visual is not None:
            small = len(admitted) < _SMALL_ROWS * effort
            alignment = 1.0 if small else 1 - _MISALIGNMENT ** (effort**0.5)
            self._looks = LookBounds(self._segment.look, query.visual, alignment)

    def run(self) -> None:
        if self._query.text_power:
            if len(self._pairing.columns):
                self._by_text()
        elif self._looks:
            self._by_look(self._looks)

    def _by_text(self) -> None:
        """Every hit shares a term with the query, so the postings lead to all of them."""
        pairing, ranking = self._pairing, self._ranking
        reader = PostingsReader(
            self._segment.postings, len(self._open), pairing.columns, pairing.weights
        )
        reader.read_to(_FIRST_POSTINGS * self._effort)
        self._score(np.unique(np.concatenate(self._seeds(reader.partial))))
        while True:
            needed = ranking.floor ** (1 / self._query.text_power)
            complete = reader.read == reader.total
            if complete or reader.unread_of_twin() * self._effort**0.5 < _UNREAD_SHARE * needed:
                share = self._read_share(reader.partial, needed)
                rows: RowNumbers = np.flatnonzero(reader.partial >= max(share * needed, 1e-30))
                rows = rows[self._open[rows]]
                text_hopes = np.minimum(reader.partial[rows] / max(share, 1e-6), 1)
                rows, text_hopes, hopes = self._hopeful(rows, text_hopes, self._vis_hopes(rows))
                if complete or len(rows) * _POSTINGS_PER_ROW < reader.read * _DEEPER:
                    self._settle(rows, text_hopes, hopes)
                    if self._read_share(reader.partial, needed) >= share:
                        return
                    continue
                self._score(np.sort(rows[_largest(hopes, self._batch)]))
            reader.read_to(reader.read * _DEEPER)

    def _seeds(self, partial: Floats) -> list[RowNumbers]:
        """The first pages to score, which set the bar: from both FAISS indexes and the postings."""
        query = self._query
        seeds: list[RowNumbers] = [
            self._segment.text.nearest(query.sketch, query.heaviest, 2 * _SEEDS)
        ]
        if self._looks:
            rows, sims = self._looks.probe(self._looks.distances.argmin(0, keepdims=True), 0.0)
            seeds.append(rows[_largest(sims, _SEEDS)])
        sample = partial[::_SAMPLE_STRIDE] * self._open[::_SAMPLE_STRIDE]
        wanted = max(_SHORTLIST, 4 * self._batch) // _SAMPLE_STRIDE
        rows = np.flatnonzero(
            partial
            > (np.partition(sample, -wanted)[-wanted] * 0.999 if len(sample) > wanted else 0)
        )
        rows = rows[self._open[rows]]
        seeds.append(rows[_largest(query.score(partial[rows], self._vis_hopes(rows)), self._batch)])
        return [rows[self._open[rows]] for rows in seeds]

    def _read_share(self, partial: Floats, needed: float) -> float:
        """The least share of its Text_Sim that a hit is taken to show in the postings read.

        It comes from the pages scored so far. So it also allows for the drift of MIDF since the
        segment was built.
        """
        rows, sims = map(np.concatenate, zip(*self._text_scored, strict=True))
        near = _largest(sims, self._batch)
        near = near[sims[near] > 0]
        if not len(near):
            return 0.0
        least = min(float((partial[rows[near]] / sims[near]).min()), 1.0)
        return float(0.99 * least ** (1 + _CAUTION * self._effort))

    def _by_look(self, looks: LookBounds) -> None:
        cells, ranking = self._segment.look.cells, self._ranking
        hopes = self._query.score(1.0, looks.of_cells())
        waiting = np.argsort(looks.distances)
        codes = _FIRST_CODES
        while len(waiting := waiting[hopes[waiting] >= ranking.bars(cells.cell_site, waiting)]):
            taken = int(cells.cell_size[waiting].cumsum().searchsorted(codes)) + 1
            rows, sims = looks.probe(waiting[:taken], ranking.floor ** (1 / self._query.vis_power))
            admitted = self._open[rows]
            self._settle(
                *self._hopeful(rows[admitted], np.ones_like(sims)[admitted], sims[admitted])
            )
            waiting = waiting[taken:]
            codes *= 4

    def _vis_hopes(self, rows: RowNumbers) -> Floats | float:
        return self._looks.of_rows(rows) if self._looks else 1.0

    def _hopeful(
        self, rows: RowNumbers, text_hopes: Floats, vis_hopes: Floats | float
    ) -> tuple[RowNumbers, Floats, NDArray[np.float64]]:
        hopes = self._query.score(text_hopes, vis_hopes)
        kept = np.flatnonzero(hopes >= self._ranking.bars(self._part.rows.site, rows))
        return rows[kept], text_hopes[kept], hopes[kept]

    def _settle(self, rows: RowNumbers, text_hopes: Floats, hopes: NDArray[np.float64]) -> None:
        """Scores the most hopeful rows first, since each batch raises the bar for the rest."""
        size = self._batch if not self._query.text_power else 2 * self._batch
        while len(rows):
            chosen = _largest(hopes, size)
            chosen = chosen[rows[chosen].argsort()]
            self._score(rows[chosen], text_hopes[chosen])
            if len(chosen) == len(rows):
                return
            left = hopes >= self._ranking.bars(self._part.rows.site, rows)
            left[chosen] = False
            rows, text_hopes, hopes = rows[left], text_hopes[left], hopes[left]
            size = max(size, min(4 * size, 2 * BLOCK_ROWS))

    def _score(self, rows: RowNumbers, text_hopes: Floats | None = None) -> None:
        """The look goes first: it is cheaper, and often ends a page's hope."""
        query, ranking = self._query, self._ranking
        self._open[rows] = False
        ranking.scored += len(rows)
        text_sims = vis_sims = np.full(len(rows), np.nan, np.float32)
        if query.vis_power:
            vis_sims = self._pairing.vis_sims(rows)
            if query.text_power and text_hopes is not None:
                left = query.score(text_hopes, vis_sims) >= ranking.bars(self._part.rows.site, rows)
                rows, vis_sims = rows[left], vis_sims[left]
        if query.text_power:
            text_sims = self._pairing.text_sims(rows)
            self._text_scored.append((rows, text_sims))
        ranking.offer(self._part, rows, text_sims, vis_sims)


def _largest(values: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """The places of the largest values, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(values, -count)[-count:]
