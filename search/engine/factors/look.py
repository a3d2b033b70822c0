"""Vis_Sim: the cosine of two visual vectors."""

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.look_index import LEAST_LENGTH, look_lengths, look_scales, widen
from websim.indexer.store.settings import Basis
from websim.indexer.store.snapshot import Segment, Snapshot
from websim.indexer.vectors.traits import LATEST, contributions, visual_vectors
from websim.search.engine.factors.factor import (
    BLOCK_ROWS,
    Chosen,
    Evidence,
    Factor,
    Floats,
    Matrix,
    RowNumbers,
    Scorer,
)
from websim.search.engine.kernels import loops
from websim.search.engine.query import Query

# What an unrendered page, whose look is all zero, counts with: about the Vis_Sim of two strangers.
NEUTRAL_VIS_SIM = 0.3


class LookFactor(Factor):
    always_shown = True

    def __init__(self, snapshot: Snapshot, basis: Basis) -> None:
        super().__init__(snapshot, basis)
        # 0 until a query has met the row, unless its segment was built with these weights.
        self.lengths = {
            segment: segment.files.look.cells.row_length
            if segment.files and segment.look_weights == basis.look_weights
            else np.zeros(len(segment.rows), np.float32)
            for segment in snapshot.segments
        }

    def scorer(self, query: Query) -> "LookScorer | None":
        return None if query.look is None else LookScorer(self, query.look)

    def vectors(self, chosen: Chosen) -> Matrix:
        size = chosen[0][0].rows.look.shape[1] if chosen else LATEST.size
        visual, row = np.empty((sum(len(rows) for _, rows in chosen), size), np.float32), 0
        for segment, rows in chosen:
            for at in range(0, len(rows), BLOCK_ROWS):
                looks = widen(segment.rows.look[rows[at : at + BLOCK_ROWS]])
                visual[row : row + len(looks)] = visual_vectors(looks, self.basis.look_weights)
                row += len(looks)
        return visual


class LookScorer(Scorer):
    def __init__(self, factor: LookFactor, look: NDArray[np.float16]) -> None:
        self._factor = factor
        self.weights = factor.basis.look_weights
        self.visual = visual_vectors(look, self.weights)
        self._scales = look_scales(len(look), self.weights)

    def similarities(self, segment: Segment, rows: RowNumbers) -> Floats:
        return self._similarities(segment.rows.look, rows, self._factor.lengths[segment])

    def evidence(self, other: Query) -> Evidence | None:
        if other.look is None:
            return None
        sims = self._similarities(np.array([other.look]), np.array([0]), np.zeros(1, np.float32))
        return Evidence(
            float(sims[0]), contributions(self.visual, visual_vectors(other.look, self.weights))
        )

    def _similarities(self, looks: NDArray[np.float16], rows: RowNumbers, known: Floats) -> Floats:
        dots = np.empty(len(rows), np.float32)
        loops.look_dots(
            dots, np.ascontiguousarray(rows, np.int64), looks, self.visual * self._scales
        )
        lengths = known[rows]
        if not lengths.all():
            known[rows] = lengths = look_lengths(widen(looks.take(rows, axis=0)), self._scales)
        sims = np.asarray(np.minimum(np.maximum(dots / lengths, 0), 1), np.float32)
        empty = np.flatnonzero(lengths <= LEAST_LENGTH)
        sims[empty[~looks[rows[empty]].any(axis=1)]] = NEUTRAL_VIS_SIM
        return sims
