"""Searches on Dask workers. Each shard has its own workers, so only they keep it in memory."""

import functools
import logging
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from websim.core.errors import StoreError
from websim.indexer.store.store import Store
from websim.search.engine.searcher import Searcher
from websim.search.engine.shards import Answer, ShardQuestion

if TYPE_CHECKING:
    from websim.workers.cluster import Cluster

log = logging.getLogger("websim")

_OPEN_INDEXES = 4  # on one worker


class RemoteShards:
    """The `ask` of a Searcher."""

    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self._has_warned = False

    def __call__(self, questions: Sequence[ShardQuestion]) -> list[Answer]:
        cluster = self._cluster
        workers, shards = sorted(cluster.wait_for_workers()), len(questions)
        asked = [
            [
                cluster.submit(functools.partial(answer, share), prefer=worker)
                for worker, share in _shares(question, holders(question.shard, shards, workers))
            ]
            for question in questions
        ]
        try:
            return [self._joined([cluster.result(task) for task in tasks]) for tasks in asked]
        finally:
            for tasks in asked:
                for task in tasks:
                    task.cancel()

    def _joined(self, answers: list[Answer]) -> Answer:
        if None not in answers:
            return [result for part in answers for result in part or ()]
        if not self._has_warned:
            self._has_warned = True
            log.warning(
                "a worker sees another state of the index, so the search runs here; "
                "wait for the build to end, or bring the workers' copies up to date"
            )
        return None


def holders(shard: int, shards: int, workers: Sequence[str]) -> Sequence[str]:
    """With more workers than shards a shard has several, and with fewer a worker has several."""
    return workers[shard::shards] or [workers[shard % len(workers)]]


def _shares(question: ShardQuestion, workers: Sequence[str]) -> list[tuple[str, ShardQuestion]]:
    queries = question.queries
    size = max(1, -(-len(queries) // len(workers)))
    return [
        (worker, replace(question, queries=queries[start : start + size]))
        for worker, start in zip(workers, range(0, len(queries), size), strict=False)
    ]


def answer(question: ShardQuestion) -> Answer:
    """Runs on a worker. The folder may have been replaced since the worker opened it."""
    with _lock:
        known = _searchers.get(question.path)
    if known and (results := known.answer(question)) is not None:
        return results
    if not Path(question.path).exists():
        raise StoreError(
            f"there is no index at {question.path}; mount it or copy it to that path on every "
            "worker, or leave out --scheduler"
        )
    searcher = Searcher(Store.open(question.path))
    with _lock:
        _searchers[question.path] = searcher
        _searchers.move_to_end(question.path)
        if len(_searchers) > _OPEN_INDEXES:
            _searchers.popitem(last=False)
    return searcher.answer(question)


_lock = threading.Lock()
_searchers: OrderedDict[str, Searcher] = OrderedDict()
