"""Hands captures to the workers, and takes finished pages or their parcels back."""

import functools
import logging
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue

from websim.core.capture import Capture
from websim.core.errors import PageError
from websim.indexer.build.drift import warn_of_difference
from websim.indexer.build.producer import Results
from websim.indexer.store import folder, parcels
from websim.indexer.store.shard import shard_of
from websim.indexer.store.store import Store
from websim.workers import worker
from websim.workers.cluster import Cluster, WorkersDiedError
from websim.workers.worker import Job, Reply

log = logging.getLogger("websim")

PARCEL_PAGES = 64  # enough that Dask's cost for a task hardly counts
_PARCELS_PER_THREAD = 2
_QUEUED_PER_TAB = 2 * worker.PAGES_PER_TAB  # half of them are on their way there or back
_MOST_SUSPECTS = 1000


class DaskProducer:
    """Dask gives a lost worker's task to another, and gives it up after several such losses.

    Its pages may only have shared their workers with the one to blame. So each gets another try
    with nothing beside it, which idles the cluster and is therefore left until last.
    """

    def __init__(
        self,
        cluster: Cluster,
        job: Job,
        classifier: bytes | None,
        fingerprint: dict[str, str],
        writes_to: Store | None = None,
    ) -> None:
        """`fingerprint` is the index's. If that is empty, the first page's takes its place."""
        self._cluster = cluster
        self._job = job
        self._classifier = classifier
        self._fingerprint = fingerprint
        self._writes_to = writes_to
        self._checked: set[str] = set()
        self._in_flight: dict[Future[Reply | None], Sequence[Capture]] = {}
        self._done: SimpleQueue[Future[Reply | None]] = SimpleQueue()
        self._suspects: deque[Capture] = deque()

    def produce(self, captures: Iterable[Capture]) -> Results:
        try:
            for load in self._loads(captures):
                self._submit(load)
                while not self._done.empty() or len(self._in_flight) >= self._room():
                    yield from self._collect()
                if len(self._suspects) >= _MOST_SUSPECTS:
                    yield from self._drain()
            yield from self._drain()
        finally:
            while self._in_flight:
                self._in_flight.popitem()[0].cancel()

    def fill(self, index: Path, numbers: Sequence[int], edition: int) -> Iterator[parcels.Filled]:
        """One task for each shard."""
        done: SimpleQueue[Future[parcels.Filled]] = SimpleQueue()
        tasks = [
            self._cluster.submit(functools.partial(worker.fill, index, number, edition))
            for number in numbers
        ]
        try:
            for task in tasks:
                task.add_done_callback(done.put)
            for count in range(len(tasks)):
                log.info("the workers are writing the shards: %d of %d", count, len(tasks))
                yield self._cluster.result(self._cluster.take(done))
        finally:
            for task in tasks:
                task.cancel()

    def fingerprint(self) -> dict[str, str]:
        return self._fingerprint

    def _loads(self, captures: Iterable[Capture]) -> Iterator[Sequence[Capture]]:
        """The captures of each task: one, or a parcel's worth for one shard."""
        if self._writes_to is None:
            yield from ([capture] for capture in captures)
            return
        loads: dict[int, list[Capture]] = defaultdict(list)
        for capture in captures:
            number = shard_of(capture.url, self._writes_to.shard_count)
            loads[number].append(capture)
            if len(loads[number]) == PARCEL_PAGES:
                yield loads.pop(number)
        yield from loads.values()

    def _room(self) -> int:
        """Some pages go out before any worker is there: an adaptive cluster waits for work."""
        threads = self._cluster.workers().values() or [1]
        if self._writes_to is not None:
            return _PARCELS_PER_THREAD * sum(threads)
        return _QUEUED_PER_TAB * sum(map(self._job.tabs_on, threads))

    def _submit(self, load: Sequence[Capture], classifier: bytes | None = None) -> None:
        place = None
        if (store := self._writes_to) is not None:
            place = parcels.place_of(store.path.resolve(), shard_of(load[0].url, store.shard_count))
            with folder.disk_errors(place):
                place.mkdir(parents=True, exist_ok=True)
        task = self._cluster.submit(
            functools.partial(worker.produce, self._job, load, place, classifier)
        )
        self._in_flight[task] = load
        task.add_done_callback(self._done.put)

    def _drain(self) -> Results:
        while self._in_flight:
            yield from self._collect()
        while self._suspects:
            self._submit([self._suspects.popleft()], self._classifier)
            yield from self._collect(is_alone=True)

    def _collect(self, is_alone: bool = False) -> Results:
        """What the next task to end gives: its pages, or nothing if they have to be tried again."""
        task = self._cluster.take(self._done)
        load = self._in_flight.pop(task)
        try:
            reply = self._cluster.result(task)
        except WorkersDiedError:
            if is_alone:
                detail = "each worker that took it died; see their logs, and check their memory"
                yield load[0], PageError("kills_workers", detail)
            else:
                self._suspects.extend(load)
            return
        if reply is None:
            self._submit(load, self._classifier)
            return
        self._check_browser(reply)
        if reply.parcel:
            parcels.accept(reply.parcel)
        yield from zip(load, reply.results, strict=True)

    def _check_browser(self, reply: Reply) -> None:
        self._fingerprint = self._fingerprint or reply.fingerprint
        if reply.worker not in self._checked:
            self._checked.add(reply.worker)
            where = f"on the worker {reply.worker}"
            warn_of_difference(self._fingerprint, reply.fingerprint, where)
