"""websim and the exact scans, each as a function from a query's row to the rows of its hits."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.speed.truth import Corpus, K, Rows, Task, top
from websim import Index
from websim.search.engine.query import LOWEST_EFFORT

EFFORTS = (1.0, LOWEST_EFFORT, 0.5, 2.0)
FIRST_LOOKS = (16, 200)


@dataclass(frozen=True)
class Engine:
    name: str
    setting: float | None  # what trades its speed for recall
    search: Callable[[int], Rows | list[int]]


def websim(corpus: Corpus, task: Task, effort: float) -> Engine:
    """Through `index.similar`. Unlike the peers, it looks the query up, and gives whole hits."""
    index = Index.open(corpus.store.path)  # anew, with no page's length worked out yet
    arguments = {"text_power": task.text_power, "vis_power": task.vis_power, "effort": effort}
    arguments["per_site"] = 1 if task.one_per_site else None

    def search(query: int) -> list[int]:
        hits = index.similar(corpus.ids[query], k=K, **arguments)
        return [corpus.row_of[hit.id] for hit in hits]

    return Engine("websim", effort, search)


def exact_scan(corpus: Corpus, task: Task) -> Engine:
    """Inverted postings for the text and BLAS for the look, all in memory as float32."""

    def search(query: int) -> Rows:
        factors = []
        if task.text_power:
            factors.append(corpus.text_sims(query) ** task.text_power)
        if task.vis_power:
            factors.append((corpus.visual @ corpus.visual[query]) ** task.vis_power)
        scores = functools.reduce(np.multiply, factors)
        scores[query] = 0
        return top(scores)

    return Engine("exact scan", None, search)


def pruned_scan(corpus: Corpus, task: Task, first_looks: int) -> Engine:
    """Still exact: all postings, but only the looks of pages whose text can reach the top."""

    def search(query: int) -> Rows:
        bounds = corpus.text_sims(query) ** task.text_power
        bounds[query] = 0

        def scores(rows: Rows) -> NDArray[np.float32]:
            vis_sims = corpus.visual[rows] @ corpus.visual[query]
            return np.asarray(bounds[rows] * vis_sims**task.vis_power)

        bar = np.sort(scores(top(bounds, first_looks)))[-K:][0]
        rows = np.flatnonzero(bounds >= max(bar, 1e-30))
        return rows[top(scores(rows))]

    return Engine("pruned exact scan", first_looks, search)
