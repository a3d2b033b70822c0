"""The FAISS index of text vectors: an inverted file keyed by term, over sign-bit sketches.

A page is filed under its heaviest terms. A query probes the lists of its own heaviest terms and
ranks what they hold by Hamming distance. Nothing is trained, so it suits an index that grows.
"""

import functools
import hashlib
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

FILED_TERMS = 4
PROBED_TERMS = 16
_BUCKETS = 512  # of the count sketch
_BITS = 512
_ROWS_PER_LIST = 16
_MOST_LISTS = 8192  # opening a segment takes time for each list
_MOST_CODES = 30_000  # bounds a query whose heaviest terms head very many pages


def sketches(
    rows: NDArray[np.int64], terms: NDArray[np.uint64], weights: NDArray[np.float32], count: int
) -> NDArray[np.uint8]:
    """A count sketch of each of `count` sparse vectors, cut to the signs of a fixed projection."""
    hashes = terms.view(np.int64)
    signed = np.where(hashes & _BUCKETS, weights, -weights)
    buckets = np.bincount(rows * _BUCKETS + (hashes & (_BUCKETS - 1)), signed, count * _BUCKETS)
    projected = buckets.astype(np.float32).reshape(count, _BUCKETS) @ _projection()
    return np.packbits(projected > 0, axis=1)


class TextIndex:
    def __init__(self, index: Any) -> None:
        self.index = index

    @classmethod
    def empty(cls, capacity: int) -> "TextIndex":
        lists = min(max(capacity // _ROWS_PER_LIST, 1), _MOST_LISTS)
        index = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(_BITS), _BITS, lists)
        index.is_trained = True
        index.nprobe = min(PROBED_TERMS, lists)
        index.max_codes = _MOST_CODES
        return cls(index)

    def add(
        self,
        first_row: int,
        starts: NDArray[np.int64],
        terms: NDArray[np.uint64],
        weights: NDArray[np.float32],
    ) -> None:
        """Files the rows of a CSR matrix of text vectors."""
        count = len(starts) - 1
        lengths = np.diff(starts)
        rows = np.repeat(np.arange(count), lengths)
        codes = sketches(rows, terms, weights, count)
        remaining = weights.copy()
        filled = np.flatnonzero(lengths)
        for _ in range(FILED_TERMS if len(filled) else 0):
            heaviest = np.repeat(np.maximum.reduceat(remaining, starts[filled]), lengths[filled])
            ties = np.flatnonzero((remaining == heaviest) & (remaining > 0))
            chosen = ties[np.unique(rows[ties], return_index=True)[1]]
            remaining[chosen] = 0
            arrays: tuple[Any, ...] = (
                codes[rows[chosen]],
                rows[chosen] + first_row,
                self._lists(terms[chosen]),
            )
            self.index.add_core(len(chosen), *map(faiss.swig_ptr, arrays))

    def nearest(
        self, sketch: NDArray[np.uint8], heaviest: NDArray[np.uint64], count: int
    ) -> NDArray[np.int64]:
        """Up to `count` rows, with repeats, from the lists of a query's heaviest terms."""
        lists = list(dict.fromkeys(self._lists(heaviest[:PROBED_TERMS]).tolist()))
        probes = np.array([lists + [-1] * (self.index.nprobe - len(lists))])
        rows: NDArray[np.int64] = self.index.search_preassigned(sketch, count, probes, None)[1]
        return rows[rows >= 0]

    def _lists(self, terms: NDArray[np.uint64]) -> NDArray[np.int64]:
        return (terms % np.uint64(self.index.nlist)).astype(np.int64)


@functools.cache
def _projection() -> NDArray[np.float32]:
    # From a hash, because NumPy does not promise the same random stream in every version.
    stream = hashlib.shake_128(b"websim text sketch").digest(_BUCKETS * _BITS // 8)
    bits = np.unpackbits(np.frombuffer(stream, np.uint8)).reshape(_BUCKETS, _BITS)
    return np.asarray(bits * np.float32(2) - 1, np.float32)
