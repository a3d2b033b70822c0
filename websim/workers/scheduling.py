"""`scheduler=`: a build or a search on Dask workers. Dask is imported only when one is named."""

import re
import threading
import uuid
from typing import TYPE_CHECKING, TypeAlias

from websim.core.errors import ClusterError, UsageError
from websim.indexer.build.loading import Loader
from websim.indexer.build.report import Report
from websim.indexer.sources.inputs import Sources
from websim.indexer.store.store import Store

if TYPE_CHECKING:
    from distributed import Client

    from websim.indexer.build.run import BuildOptions
    from websim.workers.cluster import Cluster
    from websim.workers.shards import RemoteShards

Scheduler: TypeAlias = "str | Client"  # "local", an address, or a client that the caller owns

# Of a local cluster. In a build most of the work is the browser's, and in a search it is Python's.
_CORES_PER_BUILDER = 2
_CORES_PER_SEARCHER = 1
_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})")


def connect(scheduler: Scheduler, cores_per_local_worker: int, wait: float = 0.0) -> "Cluster":
    """`wait` lengthens the time for which the cluster may have no worker."""
    if isinstance(scheduler, str) and scheduler != "local":
        scheduler = _checked(scheduler)
    try:
        if scheduler == "local":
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
    store: Store,
    loader: Loader,
    scheduler: Scheduler,
    sources: Sources,
    options: "BuildOptions",
) -> Report:
    if options.read.save_warc and scheduler != "local":
        raise UsageError(
            "workers on other machines cannot append to one WARC; "
            "leave out --save-warc, or give --scheduler local"
        )
    cores = _CORES_PER_BUILDER if options.renders else _CORES_PER_SEARCHER
    with connect(scheduler, cores, options.wait) as cluster:
        from websim.indexer.build.deriving import recipe_of
        from websim.indexer.build.run import build
        from websim.workers.producer import DaskProducer
        from websim.workers.worker import Job

        with store.reader() as reader:
            job = Job(
                uuid.uuid4().hex,
                options.render,
                loader.limits,
                loader.browser,
                loader.tabs,
                recipe_of(reader).versions.model,
                reader.classifier(),
                reader.settings.extras,
                options.renders,
            )
            fingerprint = reader.settings.fingerprint if reader.capture_count else {}
        return build(store, sources, DaskProducer(cluster, job, fingerprint), options)


class Connections:
    """The clusters that an index has searched on. They stay connected until it closes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[Scheduler, RemoteShards] = {}

    def to(self, scheduler: Scheduler) -> "RemoteShards":
        from websim.workers.shards import RemoteShards

        with self._lock:
            if scheduler in self._open and not self._open[scheduler].cluster.is_connected:
                self._open.pop(scheduler).cluster.close()
            if scheduler not in self._open:
                self._open[scheduler] = RemoteShards(connect(scheduler, _CORES_PER_SEARCHER))
            return self._open[scheduler]

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].cluster.close()
