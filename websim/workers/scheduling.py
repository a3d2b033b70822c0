"""`scheduler=`: a build or a search on Dask workers. Dask is imported only when one is named."""

import re
import threading
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from websim.core.errors import ClusterError, UsageError
from websim.indexer.build.report import Report
from websim.indexer.sources.inputs import Source
from websim.search.context import Context
from websim.search.engine.searcher import Searcher
from websim.workers.scheduler import LOCAL, Scheduler

if TYPE_CHECKING:
    from websim.indexer.build.run import BuildOptions
    from websim.workers.cluster import Cluster

# Of a local cluster. In a build most of the work is the browser's, and in a search it is Python's.
_CORES_PER_BUILDER = 2
_CORES_PER_SEARCHER = 1
_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})")


def connect(scheduler: Scheduler, cores_per_local_worker: int, wait: float = 0.0) -> "Cluster":
    """`wait` lengthens the time for which the cluster may have no worker."""
    if isinstance(scheduler, str) and scheduler != LOCAL:
        scheduler = _checked(scheduler)
    try:
        if scheduler == LOCAL:
            import cryptography  # noqa: F401 - Dask makes the local cluster's certificate with it

        from websim.workers.cluster import Cluster
    except ImportError as error:
        raise ClusterError(
            f"--scheduler needs a package that is missing ({error.name or error}); "
            "run: pip install 'websim[cluster]'"
        ) from error
    return Cluster(scheduler, cores_per_local_worker, wait)


def _checked(text: str) -> str:
    address = _ADDRESS.fullmatch(text.strip().removesuffix("/"))
    if address is None or not 0 < int(address[1]) < 1 << 16:
        raise UsageError(
            f"{text!r} is no scheduler; give `local`, or the address that `dask scheduler` "
            "prints, such as tcp://10.0.0.1:8786"
        )
    return address[0]


def build_on(
    context: Context,
    scheduler: Scheduler,
    sources: Sequence[Source],
    options: "BuildOptions",
    workers_write: bool,
) -> Report:
    if options.read.save_warc and scheduler != LOCAL:
        raise UsageError(
            "workers on other machines cannot append to one WARC; "
            "leave out --save-warc, or give --scheduler local"
        )
    cores = _CORES_PER_BUILDER if options.renders else _CORES_PER_SEARCHER
    with connect(scheduler, cores, options.wait) as cluster:
        from websim.indexer.build.run import build
        from websim.indexer.build.upgrade import latest_recipe
        from websim.workers.producer import DaskProducer
        from websim.workers.worker import Job

        store, loader = context.store, context.loader
        classifier = store.classifier()
        job = Job(
            uuid.uuid4().hex,
            options.render,
            loader.limits,
            loader.browser,
            loader.tabs,
            latest_recipe(store).versions.model,
            has_own_classifier=classifier is not None,
            extras=store.settings.extras,
            renders=options.renders,
        )
        fingerprint = {} if store.is_empty else store.settings.fingerprint
        producer = DaskProducer(
            cluster, job, classifier, fingerprint, store if workers_write else None
        )
        fill = producer.fill if workers_write else None
        return build(store, sources, producer, replace(options, fill=fill))


class Connections:
    """The clusters that an index has searched on. They stay connected until it closes."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lock = threading.Lock()
        self._open: dict[Scheduler, tuple[Cluster, Context]] = {}

    def searching_on(self, scheduler: "Scheduler | None") -> Context:
        """The index's context, with a searcher that asks the scheduler's workers."""
        if scheduler is None:
            return self._context
        from websim.workers.shards import RemoteShards

        with self._lock:
            if scheduler in self._open and not self._open[scheduler][0].is_connected:
                self._open.pop(scheduler)[0].close()
            if scheduler not in self._open:
                cluster = connect(scheduler, _CORES_PER_SEARCHER)
                searcher = Searcher(self._context.store, RemoteShards(cluster))
                self._open[scheduler] = cluster, replace(self._context, searcher=searcher)
            return self._open[scheduler][1]

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1][0].close()
