"""Searches on Dask workers. Each shard has its own workers, so only they keep it in memory."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from websim.core.errors import StoreError
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.engine.query import Options, Query, Result, Stored
from websim.search.engine.search import joined, rank, result_of

if TYPE_CHECKING:
    from websim.workers.cluster import Cluster

log = logging.getLogger("websim")

_store_at = functools.lru_cache(maxsize=4)(Store)  # the indexes that a worker keeps open


class RemoteShards:
    """The `workers` of a search's options."""

    def __init__(self, cluster: "Cluster") -> None:
        self.cluster = cluster
        self._has_warned = False

    def __call__(
        self, reader: Reader, queries: Sequence[Query | Stored], options: Options
    ) -> list[Result] | None:
        """None if a worker sees another commit, since scores from two commits must not mix."""
        workers, shards = sorted(self.cluster.wait_for_workers()), len(reader.shards)
        options = replace(options, scoring=options.scoring or reader.settings.scoring, workers=None)
        ask = functools.partial(answer, reader.shards[0].txn.path.parent, reader.commit, options)
        tasks = []
        for shard in range(shards):
            own = holders(shard, shards, workers)
            size = -(-len(queries) // len(own))
            tasks += [
                self.cluster.submit(functools.partial(ask, shard, queries[at : at + size]), worker)
                for worker, at in zip(own, range(0, len(queries), size), strict=False)
            ]
        try:
            results = [result for task in tasks for result in self.cluster.result(task)]
        finally:
            for task in tasks:
                task.cancel()
        if len(results) == shards * len(queries):
            return [joined(results[at :: len(queries)], options) for at in range(len(queries))]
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


def answer(
    path: Path, commit: str, options: Options, shard: int, queries: Sequence[Query | Stored]
) -> list[Result]:
    """Runs on a worker. It gives no result if it sees another commit."""
    if not path.exists():
        raise StoreError(
            f"there is no index at {path}; mount it or copy it to that path on every worker, or "
            "leave out --scheduler"
        )
    with _store_at(path).reader() as reader:
        rankings = rank(reader, queries, options, shard) if reader.commit == commit else []
        return [result_of(reader, ranking, options) for ranking in rankings]
