"""Searches one segment through its indexes, going only as deep as the query needs.

Every candidate has an upper bound from cheap estimates of text and look. Candidates are scored
exactly in the order of their bounds, until none reaches the threshold. The bounds
are estimates, so only measured recall backs them; docs/speed.md has it.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.snapshot import Segment
from websim.search.engine.factors.factor import BLOCK_ROWS, Floats, RowNumbers
from websim.search.engine.factors.look import LookScorer
from websim.search.engine.factors.text import Pairing, TextScorer
from websim.search.engine.filtering import Mask
from websim.search.engine.look_candidates import LookBounds
from websim.search.engine.ranking import Ranking
from websim.search.engine.scoring import score
from websim.search.engine.text_candidates import PostingsReader, in_steps

# At effort 1. Tuned on the corpora of docs/speed.md, with other queries than those it reports.
_FIRST_POSTINGS = 100_000
_DEEPER = 2.5  # each further reading multiplies the postings read by this
_POSTINGS_PER_ROW = 400  # cost as much to read as one row does to score
_CODES_PER_ROW = 3  # likewise, with the rows that they then add to the candidates
_BLIND = 0.5  # of what is unread of the query's twin, any page may gain this share
_DRIFT = 0.99  # a margin on the share of Text_Sim that the best pages have shown
# See LookBounds. The more the look counts, the more hits are the extremes of their cells, so these
# run from a score that is all text to one that is all look.
_FAR_COSINE = (0.05, 0.35)
_NEAR_CELLS = (1.0, 8.0)
_SMALL_ROWS = 2000  # such a segment has too few cells to rank, and true bounds cost little
_SEEDS = 8
_SEED_CODES = 1500  # a larger cell is one template, whose codes tell little apart
_SHORTLIST = 256
_FIRST_CODES = 500


@dataclass(frozen=True)
class Candidates:
    rows: RowNumbers
    text_bounds: Floats
    bounds: NDArray[np.float64]


@dataclass(frozen=True)
class Unread:
    """What the postings not yet read may add to a page's Text_Sim."""

    share: float  # a page has shown at least this share of it
    blind: float  # and may gain this much, whatever it has shown

    def bounds(self, shown: Floats) -> Floats:
        most = np.maximum(shown / self.share, shown + self.blind)
        return np.asarray(np.minimum(most, 1), np.float32)

    def least_shown(self, text_sim: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.minimum(text_sim * self.share, text_sim - self.blind))


class SegmentSearch:
    def __init__(self, segment: Segment, admitted: Mask, ranking: Ranking, effort: float) -> None:
        assert segment.files
        self._segment = segment
        self._files = segment.files
        self._cells = segment.files.look.cells
        self._query = query = ranking.query
        self._text_power, self._vis_power = query.powers["text"], query.powers["vis"]
        self._open = admitted.copy()  # admitted, and not scored yet
        self._ranking = ranking
        self._effort = effort
        self._batch = 2 * ranking.k + _SEEDS
        self._text_scored: list[tuple[RowNumbers, Floats]] = []
        # The rows whose codes were read, with the most Vis_Sim that each can have.
        self._probed: tuple[RowNumbers, Floats] = np.empty(0, np.int64), np.empty(0, np.float32)
        self._unprobed = np.ones(len(self._cells.cell_size), np.bool_)
        self._looks = None
        look = query.by_factor.get("vis")
        if self._vis_power and isinstance(look, LookScorer):
            look_share = self._vis_power / (self._text_power + self._vis_power)
            far, near = (a + (b - a) * look_share for a, b in (_FAR_COSINE, _NEAR_CELLS))
            small = len(admitted) < _SMALL_ROWS * effort
            far = 1.0 if small else 1 - (1 - far) ** effort**0.5
            self._looks = LookBounds(self._files.look, look.visual, far, near * effort**0.5)

    def run(self) -> None:
        if self._text_power:
            text = self._query.by_factor["text"]
            assert isinstance(text, TextScorer)
            if len((pairing := text.pairing(self._segment)).columns):
                self._by_text(pairing)
        elif self._looks:
            self._by_look(self._looks)

    def _by_look(self, looks: LookBounds) -> None:
        cells, ranking = self._cells, self._ranking
        bounds = self._upper(1.0, looks.of_cells)
        waiting, codes = looks.nearest_first, _FIRST_CODES
        while len(
            waiting := waiting[bounds[waiting] >= ranking.thresholds(cells.cell_site, waiting)]
        ):
            taken = int(cells.cell_size[waiting].cumsum().searchsorted(codes)) + 1
            rows, sims = looks.probe(waiting[:taken], ranking.threshold ** (1 / self._vis_power))
            self._settle(self._bounded(rows, np.ones_like(sims), sims))
            waiting, codes = waiting[taken:], 4 * codes

    def _by_text(self, pairing: Pairing) -> None:
        """Reads postings until the pages left to score cost less than reading on would."""
        reader = PostingsReader(
            self._files.postings, len(self._open), pairing.columns, pairing.weights
        )
        reader.read_to(_FIRST_POSTINGS * self._effort)
        seeds = [self._sketch_seeds(), self._look_seeds(), self._posting_seeds(reader)]
        self._score(np.unique(np.concatenate(seeds)))
        seeded_at = reader.read
        while True:
            unread = self._unread(reader)
            affordable = reader.read * _DEEPER / _POSTINGS_PER_ROW if reader.left else math.inf
            found = self._candidates(reader, unread, affordable)
            if found and len(found.rows) <= affordable:
                self._settle(found)
                if self._unread(reader).share >= unread.share:
                    return
                continue
            if found:
                self._score(np.sort(found.rows[_largest(found.bounds, self._batch)]))
                seeded_at = reader.read
            elif reader.read > 3 * seeded_at:
                self._score(np.sort(self._posting_seeds(reader)))
                seeded_at = reader.read
            reader.read_to(reader.read * _DEEPER)

    def _sketch_seeds(self) -> RowNumbers:
        rows = self._query.by_factor["text"].candidates(self._segment, 2 * _SEEDS)
        return rows[self._open[rows]]

    def _look_seeds(self) -> RowNumbers:
        if self._looks:
            nearest = self._looks.nearest_first[:1]
            self._probe(self._looks, nearest[self._cells.cell_size[nearest] <= _SEED_CODES])
        rows, sims = self._probed
        return rows[_largest(sims, _SEEDS)]

    def _posting_seeds(self, reader: PostingsReader) -> RowNumbers:
        leaders = reader.leaders(max(_SHORTLIST, 4 * self._batch), self._open)
        rows, vis_bounds = self._with_probed(leaders)
        bounds = self._upper(reader.shown(rows), vis_bounds) * self._open[rows]
        best = _largest(bounds, self._batch)
        return rows[best[bounds[best] > 0]]

    def _unread(self, reader: PostingsReader) -> Unread:
        """The share is measured on the best pages so far, so it allows for MIDF's drift too."""
        rows, sims = map(np.concatenate, zip(*self._text_scored, strict=True))
        best = _largest(sims, self._batch)
        best = best[sims[best] > 0]
        blind = _BLIND * self._effort**0.5 * reader.unread_of_twin
        shares = (reader.shown(rows[best]) + blind) / sims[best]
        return Unread(_DRIFT * max(float(shares.min(initial=1.0)), 1e-3), blind)

    def _candidates(
        self, reader: PostingsReader, unread: Unread, affordable: float
    ) -> Candidates | None:
        """None if too many pages could be hits without a single posting read."""
        looks = self._looks
        most = self._upper(1.0, looks.of_cells if looks else np.ones(1, np.float32))
        with np.errstate(divide="ignore", over="ignore"):
            cuts = unread.least_shown((self._ranking.threshold / most) ** (1 / self._text_power))
        if looks is None:
            if cuts[0] < 0:
                return None
            rows: RowNumbers = np.flatnonzero(reader.sums >= in_steps(cuts)[0])
        else:
            blind_cells = np.flatnonzero((cuts < 0) & self._unprobed)
            if self._cells.cell_size[blind_cells].sum() > _CODES_PER_ROW * affordable:
                return None
            self._probe(looks, blind_cells)
            least = in_steps(np.where(self._unprobed, cuts, np.inf))
            rows = reader.reaching(least, self._cells.row_cell)
        rows, vis_bounds = self._with_probed(rows)
        return self._bounded(rows, unread.bounds(reader.shown(rows)), vis_bounds)

    def _probe(self, looks: LookBounds, cells: NDArray[np.intp]) -> None:
        if len(cells):
            self._unprobed[cells] = False
            rows, sims = looks.probe(cells, self._ranking.threshold ** (1 / self._vis_power))
            known_rows, known_sims = self._probed
            admitted = self._open[rows]
            self._probed = (
                np.append(known_rows, rows[admitted]),
                np.append(known_sims, sims[admitted]),
            )

    def _with_probed(self, rows: RowNumbers) -> tuple[RowNumbers, Floats | float]:
        """`rows` and all rows of the probed cells, each with the most Vis_Sim that it can have."""
        if self._looks is None:
            return rows, 1.0
        rows = rows[self._unprobed.take(self._cells.row_cell.take(rows))]
        known_rows, known_sims = self._probed
        return np.append(rows, known_rows), np.append(self._looks.of_rows(rows), known_sims)

    def _bounded(
        self, rows: RowNumbers, text_bounds: Floats, vis_bounds: Floats | float
    ) -> Candidates:
        bounds = self._upper(text_bounds, vis_bounds)
        kept = np.flatnonzero(bounds >= self._ranking.thresholds(self._segment.rows.site, rows))
        kept = kept[self._open[rows[kept]]]
        return Candidates(rows[kept], text_bounds[kept], bounds[kept])

    def _settle(self, found: Candidates) -> None:
        """The highest bounds go first, since each batch raises the threshold for the rest."""
        rows, text_bounds, bounds = found.rows, found.text_bounds, found.bounds
        size = 2 * self._batch if self._text_power else self._batch
        while len(rows):
            chosen = _largest(bounds, size)
            chosen = chosen[rows[chosen].argsort()]
            self._score(rows[chosen], text_bounds[chosen])
            if len(chosen) == len(rows):
                return
            left = bounds >= self._ranking.thresholds(self._segment.rows.site, rows)
            left[chosen] = False
            rows, text_bounds, bounds = rows[left], text_bounds[left], bounds[left]
            size = max(size, min(4 * size, BLOCK_ROWS + len(rows) // 16))

    def _score(self, rows: RowNumbers, text_bounds: Floats | None = None) -> None:
        """The look goes first: it is cheaper, and often rules a page out."""
        query, ranking = self._query, self._ranking
        self._open[rows] = False
        ranking.scored += len(rows)
        sims: dict[str, Floats] = {}
        for name in sorted(query.powers, key="vis".__ne__):
            if name == "text" and sims and text_bounds is not None:
                bounds = score({**sims, "text": text_bounds}, query.powers)
                left = bounds >= ranking.thresholds(self._segment.rows.site, rows)
                rows, sims = rows[left], {key: found[left] for key, found in sims.items()}
            sims[name] = query.by_factor[name].similarities(self._segment, rows)
        if "text" in sims:
            self._text_scored.append((rows, sims["text"]))
        ranking.offer(self._segment, rows, score(sims, query.powers))

    def _upper(self, text: Floats | float, vis: Floats | float) -> NDArray[np.float64]:
        return score({"text": text, "vis": vis}, self._query.powers) * np.ones(
            np.broadcast(text, vis).shape
        )


def _largest(values: NDArray[np.floating], count: int) -> NDArray[np.intp]:
    """The places of the largest values, in no order."""
    if len(values) <= count:
        return np.arange(len(values))
    return np.argpartition(values, -count)[-count:]
