"""websim and the exact scans, each as a function from a query's row to the rows of its hits."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from benchmarks.speed.truth import Corpus, K, Rows, Task, top
from websim import Index
from websim.search.engine import indexed

EFFORTS = (0.25, 0.5, 1.0, 2.0)
_FIRST_LOOKS = 200


@dataclass(frozen=True)
class Engine:
    name: str
    setting: float | None  # what trades its speed for recall
    search: Callable[[int], Rows]


def websim(corpus: Corpus, task: Task, effort: float, name: str = "websim") -> Engine:
    """Through `index.similar`. Unlike the peers, it reads the query and its hits from LMDB."""
    index = Index.open(corpus.store.path)  # anew, with no page's length worked out yet
    arguments = {"text_power": task.text_power, "vis_power": task.vis_power, "effort": effort}
    arguments["per_site"] = 1 if task.one_per_site else None

    def search(query: int) -> Rows:
        hits = index.similar(corpus.ids[query], k=K, **arguments)
        return np.array([corpus.row_of[hit.id] for hit in hits], int)

    return Engine(name, effort, search)


def without(corpus: Corpus, task: Task, side: str) -> Engine:
    """websim as it would be without the FAISS index of one side, `text` or `look`."""
    engine = websim(corpus, task, 1.0, f"websim without the {side} index")
    prepare = indexed.kernel.prepare

    def prepare_without(segments: list[tuple[Any, ...]], *others: Any) -> Any:
        kept = [(*s[:-2], None, s[-1]) if side == "text" else (*s[:-1], None) for s in segments]
        return prepare(kept, *others)

    with patch.object(indexed.kernel, "prepare", prepare_without):
        engine.search(0)
    return engine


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
