"""Vis_Sim: the cosine of two visual vectors."""

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.collection import Segment
from websim.indexer.store.faiss_index import widen
from websim.indexer.vectors.traits import LATEST, contributions, visual_vectors
from websim.search.engine.factors.factor import BLOCK_ROWS, Evidence, Factor, Floats, Matrix, Scorer
from websim.search.engine.filtering import Chosen, RowNumbers
from websim.search.engine.query import Query

# What an unrendered page, whose look is all zero, counts with: about the Vis_Sim of two strangers.
NEUTRAL_VIS_SIM = 0.3
_NEUTRAL = np.float32(NEUTRAL_VIS_SIM)
_TINY = 1e-30


class LookFactor(Factor):
    def scorer(self, query: Query) -> "LookScorer | None":
        return None if query.look is None else LookScorer(query.look, self.weights.look)

    def vectors(self, chosen: Chosen) -> Matrix:
        size = chosen[0][0].rows.look.shape[1] if chosen else LATEST.size
        visual, row = np.empty((sum(len(rows) for _, rows in chosen), size), np.float32), 0
        for segment, rows in chosen:
            for at in range(0, len(rows), BLOCK_ROWS):
                looks = widen(segment.rows.look[rows[at : at + BLOCK_ROWS]])
                visual[row : row + len(looks)] = visual_vectors(looks, self.weights.look)
                row += len(looks)
        return visual


class LookScorer(Scorer):
    def __init__(self, look: NDArray[np.float16], weights: tuple[float, ...]) -> None:
        self._weights = weights
        self._visual = visual_vectors(look, weights)
        self._squares = dimension_weights(len(look), weights)
        self._query = look * self._squares
        self._query /= max(float(self._query @ look) ** 0.5, _TINY)

    def similarities(self, segment: Segment, rows: RowNumbers) -> Floats:
        looks = widen(segment.rows.look[rows])
        return np.where(looks.any(axis=1), self._cosines(looks), _NEUTRAL)

    def evidence(self, other: Query) -> Evidence | None:
        if other.look is None:
            return None
        shares = contributions(self._visual, visual_vectors(other.look, self._weights))
        return Evidence(float(self._cosines(widen(np.array([other.look])))[0]), shares)

    def _cosines(self, looks: Floats) -> Floats:
        """In double precision, as the kernel's look.h sums, so that both round alike."""
        wide = looks.astype(np.float64)
        lengths = np.maximum(np.sqrt((wide * wide) @ self._squares), _TINY)
        return np.asarray((wide @ self._query / lengths).clip(0, 1), np.float32)


def dimension_weights(size: int, weights: tuple[float, ...]) -> NDArray[np.float64]:
    return visual_vectors(np.ones(size), weights).astype(np.float64) ** 2
