"""Meaning_Sim: the cosine of two pages' vectors from a sentence encoder, or 0 if that is less."""

import numpy as np

from websim.indexer.store.collection import Segment
from websim.indexer.store.faiss_index import widen
from websim.search.engine.factors.factor import Evidence, Factor, Floats, Matrix, Scorer
from websim.search.engine.filtering import Chosen, RowNumbers
from websim.search.engine.query import Query


class MeaningFactor(Factor):
    def scorer(self, query: Query) -> "MeaningScorer | None":
        if query.meaning is None or not len(query.meaning):
            return None
        return MeaningScorer(query.meaning.astype(np.float32))

    def vectors(self, chosen: Chosen) -> Matrix:
        return np.concatenate([widen(segment.rows.meaning[rows]) for segment, rows in chosen])


class MeaningScorer(Scorer):
    def __init__(self, vector: Floats) -> None:
        self._vector = vector

    def similarities(self, segment: Segment, rows: RowNumbers) -> Floats:
        # Not a matrix product, whose rounding would depend on the other rows.
        cosines = np.einsum("ij,j->i", widen(segment.rows.meaning[rows]), self._vector)
        return np.asarray(cosines.clip(0, 1), np.float32)

    def evidence(self, other: Query) -> Evidence | None:
        if other.meaning is None or not len(other.meaning):
            return None
        return Evidence(float(np.clip(other.meaning.astype(np.float32) @ self._vector, 0, 1)), {})
