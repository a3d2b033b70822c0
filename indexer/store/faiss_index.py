"""A segment's FAISS index of folded vectors: inverted lists of 8-bit codes, whose ids are rows.

Unlike a graph, the lists are quick to build, can be filtered, and are not trapped by equal vectors.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.array_file import HUGE_PAGE
from websim.indexer.store.folding import Floats

_MOST_IN_ONE_LIST = 256
_LISTS_PER_ROOT = 3  # of the number of rows
_SAMPLE_PER_LIST = 32
_RANGE = (-0.5, 0.5)  # of every dimension, so that the codes of all segments mean the same


class OneThread:
    """Keeps FAISS to the calling thread. In a forked child it would wait for others forever."""

    def __enter__(self) -> None:
        self._threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        faiss.omp_set_num_threads(self._threads)


def write_index(path: Path, size: int, blocks: Callable[[], Iterator[Floats]]) -> None:
    """`blocks` gives the vectors of all rows, each time it is called. Those of zeros stay out."""
    with OneThread():
        index = _empty(_centroids(size, blocks))
        first = 0
        for block in blocks():
            own = np.flatnonzero(block.any(axis=1))
            index.add_with_ids(block[own], first + own)
            first += len(block)
    # Through Python's file, because FAISS only prints an error that comes as its own file closes.
    with path.open("wb", buffering=8 * HUGE_PAGE) as file:
        failures: list[OSError] = []

        def take(piece: bytes) -> int:
            try:
                return file.write(piece)
            except OSError as error:
                failures.append(error)
                return len(piece)

        faiss.write_index(index, faiss.PyCallbackIOWriter(take))  # type: ignore[attr-defined]
        if failures:
            raise failures[0]


def map_index(path: Path) -> Any:
    """Python maps the file, since FAISS on Windows opens no path with an accent."""
    data = np.memmap(path, np.uint8, "r")
    index: Any = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(data), len(data)))  # type: ignore[attr-defined]
    index.referenced_objects = [data]
    return index


def codes(vectors: Floats) -> NDArray[np.uint8]:
    """As the index holds them."""
    low, high = _RANGE
    return np.asarray((vectors.clip(low, high) - low) * (255 / (high - low)), np.uint8)


def widen(halves: NDArray[np.float16]) -> Floats:
    """Rows of float16 as float32. FAISS does this several times faster than NumPy's cast."""
    decoder = faiss.ScalarQuantizer(halves.shape[1], faiss.ScalarQuantizer.QT_fp16)
    with OneThread():
        wide: Floats = decoder.decode(halves.view(np.uint8))
    return wide


def _centroids(size: int, blocks: Callable[[], Iterator[Floats]]) -> Floats:
    rows = sum(map(len, blocks()))
    lists = round(_LISTS_PER_ROOT * math.sqrt(rows))
    if rows > _MOST_IN_ONE_LIST:
        step = max(rows // (lists * _SAMPLE_PER_LIST), 1)
        sample = np.concatenate([block[::step].copy() for block in blocks()])
        sample = sample[sample.any(axis=1)]
        if len(sample) > lists:
            means = faiss.Kmeans(size, lists, niter=10, spherical=True, min_points_per_centroid=1)
            means.train(sample)
            return np.asarray(means.centroids)
    return np.zeros((1, size), np.float32)


def _empty(centroids: Floats) -> Any:
    lists, size = centroids.shape
    index: Any = faiss.index_factory(size, f"IVF{lists}(SQ8),SQ8")
    index.by_residual = False
    ends = np.array([[end] * size for end in _RANGE], np.float32)
    index.quantizer.train(ends)
    index.quantizer.add(centroids)
    index.train(ends)
    index.nprobe = min(lists, 16)  # for other programs; a search of ours brings its own
    return index
