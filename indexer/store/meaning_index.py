"""The FAISS index of meanings: every row at a byte a dimension, so a search misses none."""

from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.rows import widen

_BLOCK = 4096


class MeaningIndex:
    def __init__(self, index: Any) -> None:
        self.index = index
        # After the least value of each dimension come the spans; a code is off by half a step.
        self._errors = faiss.vector_to_array(index.sq.trained)[index.d :] / (2 * 255)

    @classmethod
    def build(cls, meanings: NDArray[np.float16]) -> "MeaningIndex":
        blocks = [meanings[at : at + _BLOCK] for at in range(0, len(meanings), _BLOCK)]
        kind = faiss.ScalarQuantizer.QT_8bit
        index = faiss.IndexScalarQuantizer(meanings.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        extremes = [(wide.min(axis=0), wide.max(axis=0)) for wide in map(widen, blocks)]
        index.train(np.concatenate(extremes))
        for block in blocks:
            index.add(widen(block))
        return cls(index)

    def nearest(self, vector: NDArray[np.float32], count: int) -> tuple[NDArray[np.int64], float]:
        """The best rows, and an upper bound of the cosine of any other."""
        products, rows = self.index.search(vector[None], min(count, self.index.ntotal))
        return rows[0], float(products[0, -1] + np.abs(vector) @ self._errors) + 1e-5
