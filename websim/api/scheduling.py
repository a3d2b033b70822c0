"""`scheduler=`: a build or a search on Dask workers. Dask is imported only when one is named."""

import contextlib
import threading
import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from websim.api.parts import Parts
from websim.core.errors import UsageError
from websim.indexer.build.distributed.connecting import LOCAL, Scheduler, connect
from websim.search.searcher import Searcher

if TYPE_CHECKING:
    from websim.indexer.build.distributed.cluster import Cluster
    from websim.indexer.build.producer import Producer
    from websim.indexer.build.run import BuildOptions

# Of a local cluster. In a build most of the work is the browser's, and in a search it is Python's.
_CORES_PER_BUILDER = 2
_CORES_PER_SEARCHER = 1


@contextlib.contextmanager
def producer_on(
    scheduler: Scheduler, parts: Parts, options: "BuildOptions"
) -> Iterator["Producer"]:
    if options.read.save_warc and scheduler != LOCAL:
        raise UsageError(
            "workers on other machines cannot append to one WARC; "
            "leave out --save-warc, or give --scheduler local"
        )
    with connect(scheduler, _CORES_PER_BUILDER, options.wait) as cluster:
        from websim.indexer.build.distributed.producer import DaskProducer
        from websim.indexer.build.distributed.worker import Job
        from websim.indexer.derive import model_version

        store, loader = parts.store, parts.loader
        classifier = store.classifier()
        job = Job(
            uuid.uuid4().hex,
            options.render,
            loader.limits,
            loader.browser,
            loader.tabs,
            model_version(loader.classifier()),
            has_own_classifier=classifier is not None,
        )
        yield DaskProducer(
            cluster, job, classifier, store.settings.fingerprint if len(store) else {}
        )


class Connections:
    """The clusters that an index has searched on. They stay connected until it closes."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._lock = threading.Lock()
        self._open: dict[Scheduler, tuple[Cluster, Parts]] = {}

    def searching_on(self, scheduler: "Scheduler | None") -> Parts:
        """The index's parts, with a searcher that asks the scheduler's workers."""
        if scheduler is None:
            return self._parts
        from websim.search.remote import RemoteShards

        with self._lock:
            if scheduler in self._open and not self._open[scheduler][0].is_connected:
                self._open.pop(scheduler)[0].close()
            if scheduler not in self._open:
                cluster = connect(scheduler, _CORES_PER_SEARCHER)
                searcher = Searcher(self._parts.store, RemoteShards(cluster))
                self._open[scheduler] = cluster, replace(self._parts, searcher=searcher)
            return self._open[scheduler][1]

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1][0].close()
