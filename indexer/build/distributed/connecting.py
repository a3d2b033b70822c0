"""From what a user calls a scheduler to a connection."""

import re
from typing import TYPE_CHECKING, TypeAlias

from websim.core.errors import UsageError, WebsimError

if TYPE_CHECKING:
    from distributed import Client

    from websim.indexer.build.distributed.cluster import Cluster

LOCAL = "local"
Scheduler: TypeAlias = "str | Client"  # LOCAL, an address, or a client that the caller owns

_ADDRESS = re.compile(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})")


class ClusterError(WebsimError):
    """Dask is not installed, its scheduler is out of reach, or a worker cannot do its part."""


def connect(scheduler: Scheduler, cores_per_local_worker: int, wait: float = 0.0) -> "Cluster":
    """`wait` lengthens the time for which the cluster may have no worker."""
    if isinstance(scheduler, str) and scheduler != LOCAL:
        scheduler = _checked(scheduler)
    try:
        if scheduler == LOCAL:
            import cryptography  # noqa: F401 - Dask makes the local cluster's certificate with it

        from websim.indexer.build.distributed.cluster import Cluster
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
