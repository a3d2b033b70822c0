"""Hands captures to the workers in batches, and takes the finished pages back."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice

from websim.core.capture import Capture
from websim.core.errors import PageError
from websim.core.waiting import Heartbeat
from websim.indexer.build.drift import warn_of_other_browser
from websim.indexer.build.producer import Produced, completed
from websim.workers import worker
from websim.workers.cluster import Cluster, WorkersDiedError
from websim.workers.worker import Job, Reply

_MOST_PAGES = 32  # of one task; enough that Dask's cost for a task hardly counts
# A task grows by one page whenever so many have gone out for each tab. A small build thus keeps
# all workers busy, and a large one waits little for its last task.
_GROWTH_PAGES = 8
_TASKS_PER_TAB = 2  # one is worked on while the other is on its way there or back
_MOST_SUSPECTS = 1000
_KILLS_WORKERS = "each worker that took it died; see their logs, and check their memory"


class DaskProducer:
    """Dask gives a lost worker's task to another, and gives it up after several such losses.

    Its pages may only have shared their workers with the one to blame. So each gets another try
    with nothing beside it, which idles the cluster and is therefore left until last.
    """

    def __init__(self, cluster: Cluster, job: Job, fingerprint: dict[str, str]) -> None:
        """`fingerprint` is the index's. If that is empty, the first page's takes its place."""
        self._cluster, self._job, self._fingerprint = cluster, job, fingerprint
        self._checked: set[str] = set()  # the workers whose fingerprints were compared
        self._sent = 0

    def produce(self, captures: Iterable[Capture], heartbeat: Heartbeat) -> Iterator[Produced]:
        def watch() -> None:
            heartbeat()
            self._cluster.workers()  # which raises if the cluster can no longer work

        remaining = iter(captures)
        while True:
            suspects: list[Capture] = []
            batches = self._batches(remaining, suspects)
            for batch, task in completed(batches, self._submit, self._room, watch):
                try:
                    yield from self._results(batch, task)
                except WorkersDiedError:
                    suspects += batch
            if not suspects:
                return
            alone = ([capture] for capture in suspects)
            for batch, task in completed(alone, self._submit, lambda: 1, watch):
                try:
                    yield from self._results(batch, task)
                except WorkersDiedError:
                    yield batch[0], PageError("kills_workers", _KILLS_WORKERS)

    def fingerprint(self) -> dict[str, str]:
        return self._fingerprint

    def _batches(
        self, captures: Iterator[Capture], suspects: list[Capture]
    ) -> Iterator[Sequence[Capture]]:
        """They end early if many suspects wait."""
        while len(suspects) < _MOST_SUSPECTS:
            size = min(1 + self._sent // (_GROWTH_PAGES * self._tabs()), _MOST_PAGES)
            if not (batch := list(islice(captures, size))):
                return
            self._sent += len(batch)
            yield batch

    def _tabs(self) -> int:
        """Some pages go out before any worker is there: an adaptive cluster waits for work."""
        return sum(map(self._job.tabs_on, self._cluster.workers().values() or [1]))

    def _room(self) -> int:
        return _TASKS_PER_TAB * self._tabs()

    def _submit(self, batch: Sequence[Capture]) -> Future[Reply]:
        return self._cluster.submit(functools.partial(worker.produce, self._job, batch))

    def _results(self, batch: Sequence[Capture], task: Future[Reply]) -> Iterator[Produced]:
        reply = self._cluster.result(task)
        self._fingerprint = self._fingerprint or reply.fingerprint
        if reply.fingerprint and reply.worker not in self._checked:
            self._checked.add(reply.worker)
            where = f"on the worker {reply.worker}"
            warn_of_other_browser(self._fingerprint, reply.fingerprint, where)
        return zip(batch, reply.results, strict=True)
