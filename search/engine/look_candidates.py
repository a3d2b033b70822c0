"""How alike a page can look to the query, judged by its cell, or by its code once that is read."""

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.look_index import LookIndex
from websim.search.engine.factors.factor import Floats, RowNumbers

_ERROR_ALONG = 0.3  # the share of a code's error that may lie along the line to the query
_SLACK = 1e-5  # for rounding


class LookBounds:
    """For unit vectors Vis_Sim is 1 - d²/2, and by the law of cosines at a cell's centroid

        d² = D² + r² - 2 D r cos,

    with D the query's distance from it and r the page's. A cosine of 1 makes a true bound. In many
    dimensions only the nearest cells hold pages that come close to that. So the cosine reckoned
    with falls from 1 to `far_cosine` as the cells' rank grows, by half at the rank `near_cells`.
    """

    def __init__(
        self, index: LookIndex, visual: Floats, far_cosine: float, near_cells: float
    ) -> None:
        self._index = index
        self._cells = cells = index.cells
        self._visual = visual
        # einsum, because BLAS would wake other threads for one short product.
        dots = np.einsum("ij,j->i", cells.centroids, visual)
        squares = np.maximum(1 + index.centroid_squares - 2 * dots, 0)
        self.nearest_first = squares.argsort()
        ranks = np.empty(len(squares), np.float32)
        ranks[self.nearest_first] = np.arange(len(squares))
        cosines = far_cosine + (1 - far_cosine) / (1 + np.square(ranks / near_cells))
        self._squares = squares
        self._along = cosines * np.sqrt(squares)
        best_radius = np.minimum(np.maximum(self._along, cells.cell_inner), cells.cell_outer)
        self.of_cells = _sims(squares + best_radius * (best_radius - 2 * self._along))

    def of_rows(self, rows: RowNumbers) -> Floats:
        cells, radius = self._cells.row_cell.take(rows), self._cells.row_radius.take(rows)
        return _sims(self._squares.take(cells) + radius * (radius - 2 * self._along.take(cells)))

    def probe(self, cells: NDArray[np.intp], least_sim: float) -> tuple[NDArray[np.int64], Floats]:
        """The rows of `cells` that may reach `least_sim`, and the most that each may reach."""
        error = float(self._cells.code_error[0])
        reach = (2 - 2 * least_sim + _SLACK) ** 0.5 + error
        rows, distances = self._index.within(self._visual, cells, reach)
        return rows, _sims(distances * (distances - 2 * _ERROR_ALONG * error) - error**2)


def _sims(squares: NDArray[np.floating]) -> Floats:
    return np.asarray(np.minimum(np.maximum(1 + _SLACK - squares / 2, _SLACK), 1), np.float32)
