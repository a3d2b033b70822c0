"""Reaching a scheduler, and saying why that failed."""

import contextlib
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import dask.config
from dask.utils import parse_timedelta
from distributed import Client, Security
from distributed.versions import VersionMismatchWarning

from websim.core.errors import ClusterError

_CONNECT_SECONDS = 5.0  # Dask's own 30 s are long to wait for a typo
_LOCAL_CONNECT_SECONDS = 60.0  # a local scheduler is there, however busy the machine is
_CERTIFICATES = "Dask's settings distributed.comm.tls.ca-file, .client.cert and .client.key"


@contextlib.contextmanager
def client_at(address: str, local_key: Security | None) -> Iterator[Client]:
    chosen = dask.config.get("distributed.comm.timeouts.connect", None, dask.config.collect())
    seconds = parse_timedelta(chosen or (_LOCAL_CONNECT_SECONDS if local_key else _CONNECT_SECONDS))
    try:
        with warnings.catch_warnings():
            # It comes as a table. The versions that decide a result are compared for each task.
            warnings.simplefilter("ignore", VersionMismatchWarning)
            client = _Client(address, timeout=seconds, security=local_key, set_as_default=False)
    except Exception as error:  # another kind of server may answer anything
        raise ClusterError(_why_unreachable(address, error)) from error
    try:
        yield client
    finally:
        client.hang_up()


@contextlib.contextmanager
def quiet_dask() -> Iterator[None]:
    """Dask prints to stderr, with tracebacks, what the errors here say in a line."""

    def drop(_: logging.LogRecord) -> bool:
        return False

    handlers = list(logging.getLogger("distributed").handlers)
    for handler in handlers:
        handler.addFilter(drop)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(drop)


class _Client(Client):  # type: ignore[misc]
    def start(self, **arguments: Any) -> None:
        """A client that Dask leaves half open would hold up the process's exit."""
        try:
            super().start(**arguments)
        except BaseException:
            self.hang_up(seconds=0.5)
            raise

    def hang_up(self, seconds: float = _CONNECT_SECONDS) -> None:
        with contextlib.suppress(OSError):  # a lost scheduler has nothing left to release
            self.close(timeout=seconds)
        self.status = "closed"


def _why_unreachable(address: str, error: BaseException) -> str:
    chain = [error]
    while cause := chain[-1].__cause__:
        chain.append(cause)
    said = str(chain[-1]).partition("\n")[0].rpartition(">: ")[2] or "no answer"
    if isinstance(error, TypeError):
        return f"{address} needs a certificate; give one in {_CERTIFICATES}"
    if isinstance(error, RuntimeError | FileNotFoundError | PermissionError):
        return f"cannot connect to {address} ({said}); check the address, and {_CERTIFICATES}"
    if "SSL" in said:
        return f"TLS with {address} fails ({said}); check {_CERTIFICATES}"
    return (
        f"no Dask scheduler answers at {address}; start one with `dask scheduler` and give the "
        "tcp:// or tls:// address that it prints, or give --scheduler local"
    )
