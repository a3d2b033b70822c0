"""The FAISS index of visual vectors: an inverted file over k-means cells, at a byte a dimension.

Thousands of equal vectors from one template trap a graph index. Here they are one cell.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from websim.indexer.vectors.traits import visual_vectors

MIXED_SITES = 0
LEAST_LENGTH = np.float32(1e-30)  # stands for 0, so that a length can be divided by
_FEWEST_ROWS_PER_CELL = 64
_CELLS_PER_ROOT = 1.5  # times the root of the number of rows
_SAMPLE_PER_CELL = 24
_ITERATIONS = 6
_BLOCK = 2048


@dataclass(frozen=True)
class Cells:
    """What bounds a page's Vis_Sim without reading its look."""

    centroids: NDArray[np.float32]
    cell_inner: NDArray[np.float32]  # the least radius of its rows
    cell_outer: NDArray[np.float32]  # and the largest
    cell_size: NDArray[np.int64]
    cell_site: NDArray[np.uint64]  # the site of all its rows, or MIXED_SITES
    row_cell: NDArray[np.int32]
    row_radius: NDArray[np.float32]  # the distance from its cell's centroid
    row_length: NDArray[np.float32]  # see `look_lengths`
    code_error: NDArray[np.float32]  # one number: how far a code can lie from its vector


class LookIndex:
    def __init__(self, index: Any, cells: Cells) -> None:
        self.index = index
        self.cells = cells
        self.centroid_squares = np.einsum("ij,ij->i", cells.centroids, cells.centroids)

    @classmethod
    def build(
        cls, looks: NDArray[np.float16], sites: NDArray[np.uint64], weights: Sequence[float]
    ) -> "LookIndex":
        count, size = looks.shape
        blocks = [slice(at, at + _BLOCK) for at in range(0, count, _BLOCK)]
        centroids = _centroids(looks, weights)
        squares = np.einsum("ij,ij->i", centroids, centroids)
        row_cell = np.empty(count, np.int32)
        row_radius = np.empty(count, np.float32)
        row_length = np.empty(count, np.float32)
        extremes = np.zeros((2, size), np.float32)
        for block in blocks:
            wide = widen(looks[block])
            vectors = visual_vectors(wide, weights)
            row_length[block] = look_lengths(wide, look_scales(size, weights))
            extremes[0] = np.minimum(extremes[0], vectors.min(axis=0))
            extremes[1] = np.maximum(extremes[1], vectors.max(axis=0))
            row_cell[block] = (vectors @ centroids.T - squares / 2).argmax(axis=1)
            vectors -= centroids[row_cell[block]]
            row_radius[block] = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))

        # The centroids stay outside FAISS: the search picks its cells by their radii as well.
        kind = faiss.ScalarQuantizer.QT_8bit
        index = faiss.IndexIVFScalarQuantizer(
            faiss.IndexFlatL2(size), size, len(centroids), kind, faiss.METRIC_L2, False
        )
        index.sq.train(extremes)
        index.is_trained = True
        for block in blocks:
            vectors = visual_vectors(widen(looks[block]), weights)
            rows = np.arange(block.start, block.start + len(vectors))
            arrays: tuple[Any, ...] = (vectors, rows, row_cell[block].astype(np.int64))
            index.add_core(len(rows), *map(faiss.swig_ptr, arrays))

        inner, outer = np.full((2, len(centroids)), [[2], [0]], np.float32)
        np.minimum.at(inner, row_cell, row_radius)
        np.maximum.at(outer, row_cell, row_radius)
        cell_site = np.zeros(len(centroids), np.uint64)
        cell_site[row_cell] = sites
        cell_site[row_cell[cell_site[row_cell] != sites]] = MIXED_SITES
        sizes = np.bincount(row_cell, minlength=len(centroids))
        error = np.linalg.norm(extremes[1] - extremes[0], axis=0, keepdims=True) / (2 * 255)
        cells = Cells(
            centroids, inner, outer, sizes, cell_site, row_cell, row_radius, row_length, error
        )
        return cls(index, cells)

    def within(
        self, vector: NDArray[np.float32], cells: NDArray[np.intp], distance: float
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The rows of `cells` whose codes lie within `distance` of `vector`, and how far."""
        lists = cells.astype(np.int64)
        unused = np.zeros(len(lists), np.float32)
        probing = faiss.SearchParametersIVF()
        probing.nprobe = len(lists)
        found = faiss.RangeSearchResult(1)
        pointer = faiss.swig_ptr
        self.index.range_search_preassigned_c(
            1, pointer(vector), distance**2, pointer(lists), pointer(unused), found, False, probing
        )
        count = int(faiss.rev_swig_ptr(found.lims, 2)[1])
        if not count:
            return np.empty(0, np.int64), np.empty(0, np.float32)
        rows = faiss.rev_swig_ptr(found.labels, count).copy()
        return rows, np.sqrt(faiss.rev_swig_ptr(found.distances, count))


def widen(looks: NDArray[np.float16]) -> NDArray[np.float32]:
    """Rows of looks as float32. FAISS does this several times faster than NumPy's cast."""
    halves = faiss.ScalarQuantizer(looks.shape[1], faiss.ScalarQuantizer.QT_fp16)
    wide: NDArray[np.float32] = halves.decode(looks.view(np.uint8))
    return wide


def look_scales(size: int, weights: Sequence[float]) -> NDArray[np.float32]:
    """What `visual_vectors` multiplies a look by, up to a factor that normalising removes."""
    return visual_vectors(np.ones(size), weights)


def look_lengths(looks: NDArray[np.float32], scales: NDArray[np.float32]) -> NDArray[np.float32]:
    """The lengths of the scaled looks, never quite 0. It scales `looks` in place."""
    looks *= scales
    return np.asarray(
        np.maximum(np.sqrt(np.einsum("ij,ij->i", looks, looks)), LEAST_LENGTH), np.float32
    )


def _centroids(looks: NDArray[np.float16], weights: Sequence[float]) -> NDArray[np.float32]:
    count, size = looks.shape
    cells = min(count // _FEWEST_ROWS_PER_CELL, int(_CELLS_PER_ROOT * math.sqrt(count)))
    drawn = np.random.default_rng(0).permutation(count)[: max(cells, 1) * _SAMPLE_PER_CELL]
    sample = visual_vectors(widen(looks[np.sort(drawn)]), weights)
    if cells <= 1:
        return np.asarray(sample.mean(axis=0, keepdims=True), np.float32)
    means = faiss.Kmeans(size, cells, niter=_ITERATIONS, seed=0, min_points_per_centroid=1)
    means.train(sample)
    return np.asarray(means.centroids, np.float32)
