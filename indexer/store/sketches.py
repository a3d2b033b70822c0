"""The FAISS indexes of text and look: for each row, the signs of 512 random projections.

The share of bits in which two sketches differ estimates the angle between their vectors. Nothing
is trained, so equal vectors trap nothing and an index may grow in any direction.
"""

import functools
import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.rows import widen
from websim.indexer.vectors.traits import visual_vectors

BITS = 512
_WIDTH = 2048  # a text vector is folded to this many dimensions first


class Sketches:
    def __init__(self, index: Any = None) -> None:
        self.index: Any = faiss.IndexBinaryFlat(BITS) if index is None else index

    @classmethod
    def of_looks(
        cls, blocks: Iterable[NDArray[np.float16]], weights: Sequence[float]
    ) -> "Sketches":
        sketches = cls()
        for looks in blocks:
            sketches._add(visual_vectors(widen(looks), weights))
        return sketches

    def add_texts(
        self,
        rows: NDArray[np.int64],
        terms: NDArray[np.uint64],
        weights: NDArray[np.float32],
        count: int,
    ) -> None:
        """The entries of `count` text vectors, each with its row among them."""
        hashes = terms.view(np.int64)
        signed = np.where(hashes & _WIDTH, weights, -weights)
        folded = np.bincount(rows * _WIDTH + (hashes & (_WIDTH - 1)), signed, count * _WIDTH)
        self._add(folded.astype(np.float32).reshape(count, _WIDTH))

    @property
    def codes(self) -> NDArray[np.uint8]:
        """FAISS's own memory, valid as long as this object is."""
        codes: NDArray[np.uint8] = faiss.rev_swig_ptr(self.index.xb.data(), self.index.xb.size())
        return codes

    def _add(self, vectors: NDArray[np.float32]) -> None:
        projected = vectors @ _projection()[: vectors.shape[1]]
        self.index.add(np.packbits(projected > 0, axis=1, bitorder="little"))


@functools.cache
def signs() -> NDArray[np.float32]:
    # From a hash, because NumPy does not promise the same random stream in every version.
    stream = hashlib.shake_128(b"websim sketch").digest(2 * _WIDTH // 8)
    return np.asarray(np.unpackbits(np.frombuffer(stream, np.uint8)) * 2.0 - 1, np.float32)


@functools.cache
def _projection() -> NDArray[np.float32]:
    """Two Hadamard transforms with random signs, which the kernel applies without this matrix."""
    from scipy.linalg import hadamard

    first, second = signs().reshape(2, _WIDTH)
    mixed = first[:, None] * hadamard(_WIDTH, np.float32) * second
    folded = mixed.reshape(_WIDTH, -1, BITS).sum(axis=1)
    return np.asarray(folded @ hadamard(BITS, np.float32), np.float32)
