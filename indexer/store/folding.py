"""Folds long vectors into the few dimensions of the FAISS indexes. Angles stay about the same.

Each dimension has a 64-bit key, which for a term is its hash. A folded vector has four quarters,
and each 16 bits of the key give a place and a sign in one of them. Nothing is trained, so a query
is folded once for all segments. The kernel's folding.h does the same.
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import xxhash
from numpy.typing import NDArray

from websim.indexer.vectors.traits import visual_vectors

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # slow to import

Floats = NDArray[np.float32]

TEXT_SIZE, LOOK_SIZE = 256, 128
_QUARTERS = 4


def folded_texts(vectors: "csr_array", terms: NDArray[np.uint64], size: int = TEXT_SIZE) -> Floats:
    """`terms` are the hashes of the columns."""
    folded = (vectors @ _projection(terms, size)).toarray()
    lengths = np.linalg.norm(folded, axis=1, keepdims=True)
    return np.ascontiguousarray(folded / np.maximum(lengths, np.float32(1e-30)))


def folded_looks(looks: NDArray[np.floating], weights: Sequence[float]) -> Floats:
    """Their length is near 1. Making it 1 would stretch or shrink all distances in a template."""
    return visual_vectors(looks, weights) @ _look_projection(looks.shape[1])


@functools.cache
def look_keys(size: int) -> NDArray[np.uint64]:
    return np.array([xxhash.xxh3_64_intdigest(b"%d" % place) for place in range(size)], np.uint64)


@functools.cache
def _look_projection(size: int) -> Floats:
    return np.asarray(_projection(look_keys(size), LOOK_SIZE).toarray())


def _projection(keys: NDArray[np.uint64], size: int) -> "csr_array":
    from scipy.sparse import csr_array

    pieces, width = keys.view("<u2").reshape(-1, _QUARTERS), size // _QUARTERS
    places = pieces % width + width * np.arange(_QUARTERS)
    signs = np.where(pieces >> 15, np.float32(0.5), np.float32(-0.5))
    starts = _QUARTERS * np.arange(len(keys) + 1)
    return csr_array((signs.ravel(), places.ravel(), starts), shape=(len(keys), size))
