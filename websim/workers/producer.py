"""Hands captures to the workers in batches, and takes the finished pages back."""

import functools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice
from queue import SimpleQueue

from websim.core.capture import Capture
from websim.core.errors import PageError
from websim.indexer.build.drift import warn_of_other_browser
from websim.indexer.build.producer import Produced
from websim.indexer.store.waiting import Heartbeat, no_heartbeat
from websim.workers import worker
from websim.workers.cluster import Cluster, WorkersDiedError
from websim.workers.worker import Job, Reply

_MOST_PAGES = 32  # of one task; enough that Dask's cost for a task hardly counts
# A task grows by one page whenever so many have gone out for each tab. A small build thus keeps
# all workers busy, and a large one waits little for its last task.
_GROWTH_PAGES = 8
_TASKS_PER_TAB = 2  # one is worked on while the other is on its way there or back
_MOST_SUSPECTS = 1000


class DaskProducer:
    """Dask gives a lost worker's task to another, and gives it up after several such losses.

    Its pages may only have shared their workers with the one to blame. So each gets another try
    with nothing beside it, which idles the cluster and is therefore left until last.
    """

    def __init__(self, cluster: Cluster, job: Job, fingerprint: dict[str, str]) -> None:
        """`fingerprint` is the index's. If that is empty, the first page's takes its place."""
        self._cluster = cluster
        self._job = job
        self._fingerprint = fingerprint
        self._checked: set[str] = set()
        self._in_flight: dict[Future[Reply], Sequence[Capture]] = {}
        self._done: SimpleQueue[Future[Reply]] = SimpleQueue()
        self._suspects: deque[Capture] = deque()
        self._heartbeat: Heartbeat = no_heartbeat

    def produce(self, captures: Iterable[Capture], heartbeat: Heartbeat) -> Iterator[Produced]:
        self._heartbeat = heartbeat
        remaining, sent = iter(captures), 0
        try:
            while batch := list(islice(remaining, self._batch_size(sent))):
                self._submit(batch)
                sent += len(batch)
                while (
                    not self._done.empty() or len(self._in_flight) >= _TASKS_PER_TAB * self._tabs()
                ):
                    yield from self._collect()
                if len(self._suspects) >= _MOST_SUSPECTS:
                    yield from self._drain()
            yield from self._drain()
        finally:
            while self._in_flight:
                self._in_flight.popitem()[0].cancel()

    def fingerprint(self) -> dict[str, str]:
        return self._fingerprint

    def _batch_size(self, sent: int) -> int:
        return min(1 + sent // (_GROWTH_PAGES * self._tabs()), _MOST_PAGES)

    def _tabs(self) -> int:
        """Some pages go out before any worker is there: an adaptive cluster waits for work."""
        return sum(map(self._job.tabs_on, self._cluster.workers().values() or [1]))

    def _submit(self, batch: Sequence[Capture]) -> None:
        task = self._cluster.submit(functools.partial(worker.produce, self._job, batch))
        self._in_flight[task] = batch
        task.add_done_callback(self._done.put)

    def _drain(self) -> Iterator[Produced]:
        while self._in_flight:
            yield from self._collect()
        while self._suspects:
            self._submit([self._suspects.popleft()])
            yield from self._collect(is_alone=True)

    def _collect(self, is_alone: bool = False) -> Iterator[Produced]:
        """What the next task to end gives: its pages, or nothing if they have to be tried again."""
        task = self._cluster.take(self._done, self._heartbeat)
        batch = self._in_flight.pop(task)
        try:
            reply = self._cluster.result(task)
        except WorkersDiedError:
            if is_alone:
                detail = "each worker that took it died; see their logs, and check their memory"
                yield batch[0], PageError("kills_workers", detail)
            else:
                self._suspects.extend(batch)
            return
        self._fingerprint = self._fingerprint or reply.fingerprint
        if reply.fingerprint and reply.worker not in self._checked:
            self._checked.add(reply.worker)
            where = f"on the worker {reply.worker}"
            warn_of_other_browser(self._fingerprint, reply.fingerprint, where)
        yield from zip(batch, reply.results, strict=True)
