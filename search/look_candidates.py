"""How alike a page can look to the query, judged by its cell alone."""

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.look_index import LookIndex
from websim.search.scoring import Floats, RowNumbers

# The share of a code's error that may lie along the line to the query.
_ERROR_ALONG = 0.3
_SLACK = 1e-5  # for rounding


class LookBounds:
    """For unit vectors Vis_Sim is 1 - d²/2, and by the law of cosines at a cell's centroid

        d² = D² + r² - 2 D r cos,

    with D the query's distance from it and r the page's. `alignment` is the largest cosine that
    is reckoned with: 1 makes a true bound, and in many dimensions far less is enough.
    """

    def __init__(self, index: LookIndex, visual: Floats, alignment: float) -> None:
        self._index = index
        self._cells = index.cells
        self._visual = visual
        self._alignment = np.float32(alignment)
        # einsum, because BLAS would wake other threads for one short product.
        dots = np.einsum("ij,j->i", self._cells.centroids, visual)
        self.distances: Floats = np.sqrt(np.maximum(1 + index.centroid_squares - 2 * dots, 0))

    def of_rows(self, rows: RowNumbers) -> Floats:
        return self._bound(self.distances[self._cells.row_cell[rows]], self._cells.row_radius[rows])

    def of_cells(self) -> Floats:
        best_radius = np.minimum(self._alignment * self.distances, self._cells.cell_radius)
        return self._bound(self.distances, best_radius)

    def probe(self, cells: NDArray[np.intp], least_sim: float) -> tuple[NDArray[np.int64], Floats]:
        """The rows of `cells` that may reach `least_sim`, and the most that each may reach."""
        error = float(self._cells.code_error[0])
        rows, distances = self._index.within(
            self._visual, cells, (2 - 2 * least_sim + _SLACK) ** 0.5 + error
        )
        squares = distances * (distances - 2 * _ERROR_ALONG * error) - error**2
        return rows, _sims(squares)

    def _bound(self, distance: Floats, radius: Floats) -> Floats:
        return _sims(distance * distance + radius * (radius - 2 * self._alignment * distance))


def _sims(squares: NDArray[np.floating]) -> Floats:
    return np.asarray(np.minimum(np.maximum(1 + _SLACK - squares / 2, _SLACK), 1), np.float32)
