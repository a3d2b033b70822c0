"""websim and the exact scans, each as a function from a query's row to the rows of its hits."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.speed.truth import Corpus, K, Rows, Task, top
from websim.search.engine.query import Filters, Options
from websim.search.engine.searcher import Searcher

EFFORTS = (0.25, 0.5, 0.7, 1.0, 2.0)
_FIRST_LOOKS = 200


@dataclass(frozen=True)
class Engine:
    name: str
    setting: float | None  # what trades its speed for recall
    search: Callable[[int], Rows]


def options_for(searcher: Searcher, task: Task, effort: float = 1.0) -> Options:
    filters = Filters(per_site=1 if task.one_per_site else None)
    powered = searcher.store.settings.scoring.by(text=task.text_power, vis=task.vis_power)
    return Options(K, powered, filters, effort=effort)


def websim(corpus: Corpus, task: Task, effort: float) -> Engine:
    """Unlike the peers, it also reads the query page and its hits' records from LMDB."""
    searcher = Searcher(corpus.searcher.store)  # a new one, with no page's length worked out yet
    options = options_for(searcher, task, effort)

    def search(query: int) -> Rows:
        matches = searcher.search(corpus.ids[query], options).hits
        return np.array([corpus.row_of[match.info.id] for match in matches], int)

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


def pruned_scan(corpus: Corpus, task: Task) -> Engine:
    """Still exact: all postings, but only the looks of pages whose text can reach the top."""

    def search(query: int) -> Rows:
        bounds = corpus.text_sims(query) ** task.text_power
        bounds[query] = 0

        def scores(rows: Rows) -> NDArray[np.float32]:
            vis_sims = corpus.visual[rows] @ corpus.visual[query]
            return np.asarray(bounds[rows] * vis_sims**task.vis_power)

        bar = np.sort(scores(top(bounds, _FIRST_LOOKS)))[-K:][0]
        rows = np.flatnonzero(bounds >= max(bar, 1e-30))
        return rows[top(scores(rows))]

    return Engine("pruned exact scan", None, search)
