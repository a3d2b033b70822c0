"""Hands captures to the workers, and takes finished pages back."""

import functools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue

from websim.core.capture import Capture
from websim.core.errors import PageError
from websim.indexer.build.drift import warn_of_difference
from websim.indexer.build.producer import Produced
from websim.workers import worker
from websim.workers.cluster import Cluster, WorkersDiedError
from websim.workers.worker import Job, Reply

_QUEUED_PER_TAB = 2 * worker.PAGES_PER_TAB  # half of them are on their way there or back
_MOST_SUSPECTS = 1000


class DaskProducer:
    """Dask gives a lost worker's pages to another, and gives a page up after several such losses.

    That page may only have shared its workers with the one to blame. So it gets another try with
    nothing beside it, which idles the cluster and is therefore left until last.
    """

    def __init__(
        self, cluster: Cluster, job: Job, classifier: bytes | None, fingerprint: dict[str, str]
    ) -> None:
        """`fingerprint` is the index's. If that is empty, the first page's takes its place."""
        self._cluster = cluster
        self._job = job
        self._classifier = classifier
        self._fingerprint = fingerprint
        self._checked: set[str] = set()
        self._in_flight: dict[Future[Reply | None], Capture] = {}
        self._done: SimpleQueue[Future[Reply | None]] = SimpleQueue()
        self._suspects: deque[Capture] = deque()

    def produce(self, captures: Iterable[Capture]) -> Iterator[Produced]:
        try:
            for capture in captures:
                self._submit(capture)
                while not self._done.empty() or len(self._in_flight) >= self._room():
                    yield from self._collect()
                if len(self._suspects) >= _MOST_SUSPECTS:
                    yield from self._drain()
            yield from self._drain()
        finally:
            while self._in_flight:
                self._in_flight.popitem()[0].cancel()

    def fingerprint(self) -> dict[str, str]:
        return self._fingerprint

    def _room(self) -> int:
        """Some pages go out before any worker is there: an adaptive cluster waits for work."""
        threads = self._cluster.workers().values() or [1]
        return _QUEUED_PER_TAB * sum(map(self._job.tabs_on, threads))

    def _submit(self, capture: Capture, classifier: bytes | None = None) -> None:
        task = self._cluster.submit(
            functools.partial(worker.produce, self._job, capture, classifier)
        )
        self._in_flight[task] = capture
        task.add_done_callback(self._done.put)

    def _drain(self) -> Iterator[Produced]:
        while self._in_flight:
            yield from self._collect()
        while self._suspects:
            self._submit(self._suspects.popleft(), self._classifier)
            yield from self._collect(is_alone=True)

    def _collect(self, is_alone: bool = False) -> Iterator[Produced]:
        """What the next task to end gives: its page, or nothing if that has to be tried again."""
        task = self._cluster.take(self._done)
        capture = self._in_flight.pop(task)
        try:
            reply = self._cluster.result(task)
        except WorkersDiedError:
            if is_alone:
                detail = "each worker that took it died; see their logs, and check their memory"
                yield capture, PageError("kills_workers", detail)
            else:
                self._suspects.append(capture)
            return
        if reply is None:
            self._submit(capture, self._classifier)
        else:
            self._check_browser(reply)
            yield capture, reply.result

    def _check_browser(self, reply: Reply) -> None:
        self._fingerprint = self._fingerprint or reply.fingerprint
        if reply.worker not in self._checked:
            self._checked.add(reply.worker)
            where = f"on the worker {reply.worker}"
            warn_of_difference(self._fingerprint, reply.fingerprint, where)
