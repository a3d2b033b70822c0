"""The harness's own scores, from the exported vectors, by which every engine is judged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse._sparsetools import csc_matvec, csr_matvec

from websim.indexer.store.store import Store
from websim.search.contents.vectors import latest_vectors
from websim.search.engine.recall import count_found

K = 10
Rows = NDArray[np.integer]
_QUERIES_AT_ONCE = 50


@dataclass(frozen=True)
class Task:
    text_power: float
    vis_power: float
    one_per_site: bool = False

    def __str__(self) -> str:
        return f"({self.text_power:g},{self.vis_power:g})" + ", 1 a site" * self.one_per_site


BOTH, TEXT, LOOK = Task(1, 1), Task(1, 0), Task(0, 1)
TASKS = (BOTH, Task(1, 3), Task(3, 1), TEXT, LOOK, Task(1, 1, True), Task(0, 1, True))


class Corpus:
    """An index and its vectors in memory."""

    def __init__(self, store: Store) -> None:
        self.store = store
        vectors = latest_vectors(store.reader())
        self.ids, self.text, self.visual = vectors.ids, vectors.text, vectors.visual
        self.text.sort_indices()
        self.terms = vectors.terms
        self.tasks = TASKS if self.visual.any() else (TEXT, Task(1, 0, True))
        self.row_of = {page_id: row for row, page_id in enumerate(self.ids)}
        self.postings = self.text.T.tocsr()
        sites = {info.id: info.site for info in store.reader().infos()}
        self.site = np.unique([sites[page_id] for page_id in self.ids], return_inverse=True)[1]
        self._dense = np.zeros(self.text.shape[1], np.float32)

    def __len__(self) -> int:
        return len(self.ids)

    def draw(self, count: int, seed: int) -> list[int]:
        rng = np.random.default_rng(seed)
        return list(rng.choice(len(self), min(count, len(self)), replace=False).tolist())

    def text_vector(self, row: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        own = slice(*self.text.indptr[row : row + 2])
        return self.text.indices[own], self.text.data[own]

    def text_sims(self, row: int) -> NDArray[np.float32]:
        """By one call of SciPy's kernel on the lists in place. Its public product copies them."""
        columns, weights = self.text_vector(row)
        lists, sims = self.postings, np.zeros(len(self), np.float32)
        ends, factors = _spans(lists.indptr, columns[::-1]), weights[::-1].repeat(2)
        csc_matvec(len(self), len(factors), ends, lists.indices, lists.data, factors, sims)
        return sims

    def scores(self, query: int, rows: Rows, task: Task) -> NDArray[np.float64]:
        scores = np.ones(len(rows))
        if task.text_power:
            columns, weights = self.text_vector(query)
            self._dense[columns] = weights
            text, sims, order = self.text, np.zeros(2 * len(rows), np.float32), np.argsort(-rows)
            ends = _spans(text.indptr, rows[order])
            csr_matvec(
                len(ends) - 1, text.shape[1], ends, text.indices, text.data, self._dense, sims
            )
            scores[order] *= sims[::2].astype(float) ** task.text_power
            self._dense[columns] = 0
        if task.vis_power:
            sims = np.einsum("ij,j->i", self.visual[rows], self.visual[query])
            scores *= sims.astype(float) ** task.vis_power
        scores[rows == query] = 0
        return scores

    def truths(self, queries: Sequence[int]) -> dict[Task, list[list[float]]]:
        """The true top scores of each query, for every task."""
        truths: dict[Task, list[list[float]]] = {task: [] for task in self.tasks}
        for at in range(0, len(queries), _QUERIES_AT_ONCE):
            block = list(queries[at : at + _QUERIES_AT_ONCE])
            for query, vis_sims in zip(block, self.visual[block] @ self.visual.T, strict=True):
                text_sims = self.text_sims(query)
                for task in self.tasks:
                    scores = text_sims**task.text_power * vis_sims**task.vis_power
                    scores[query] = 0
                    if task.one_per_site:
                        tops = np.zeros(self.site.max() + 1, scores.dtype)
                        np.maximum.at(tops, self.site, scores)
                        rows = np.flatnonzero(scores == tops[self.site])
                        rows = rows[np.unique(self.site[rows], return_index=True)[1]]
                        best = rows[top(scores[rows])]
                    else:
                        best = top(scores)
                    truths[task].append(self._rescored(query, best, task))
        return truths

    def recall(
        self, task: Task, queries: Sequence[int], truths: list[list[float]], found: Sequence[Rows]
    ) -> float:
        counts = [
            count_found(truth, self._rescored(query, np.unique(rows), task), K)
            for query, truth, rows in zip(queries, truths, found, strict=False)
        ]
        hits, wanted = np.sum(counts, axis=0)
        return float(hits / wanted)

    def _rescored(self, query: int, rows: Rows, task: Task) -> list[float]:
        return sorted(self.scores(query, rows, task).tolist(), reverse=True)


def _spans(starts: Rows, falling: Rows) -> Rows:
    """The row pointers of a matrix with these rows at its even places, and no entry copied.

    The rows between them end before they begin, so SciPy's kernels take them as empty.
    """
    return starts[np.append(falling[:, None] + (0, 1), 0)]


def top(scores: NDArray[np.floating], count: int = K) -> Rows:
    """The places of the largest scores, in no order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    # Only what beats the k-th of a sample can matter, and partitioning the rest is far quicker.
    sample = scores[:: max(len(scores) // (100 * count), 1)]
    places = np.flatnonzero(scores >= np.partition(sample, -count)[-count])
    return places[np.argpartition(scores[places], -count)[-count:]]
