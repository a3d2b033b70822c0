"""A connection to Dask that never waits for ever, and tells each failure in one line."""

import asyncio
import contextlib
import functools
import itertools
import logging
import math
import pickle
import threading
import time
import uuid
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from distributed import Client, KilledWorker, get_worker

from websim import __version__
from websim.core.errors import ClusterError, UsageError, WebsimError
from websim.workers.client import client_at, quiet_dask
from websim.workers.local import local_cluster

T = TypeVar("T")
log = logging.getLogger("websim")

SILENT_SECONDS = 60.0  # a scheduler that answers nothing for this long is lost
NO_WORKER_SECONDS = 30.0
_POLL_SECONDS = 1.0
_SAME_WEBSIM = f"install websim {__version__} with the extra `cluster` on every worker"


class WorkersDiedError(ClusterError):
    """Dask gave a task up, since each worker that held it died."""


class Cluster:
    """Thread-safe."""

    def __init__(self, scheduler: str | Client, cores_per_local_worker: int, wait: float) -> None:
        self._patience = max(wait, NO_WORKER_SECONDS)
        self._is_local = scheduler == "local"
        self._lock = threading.Lock()
        self._threads: dict[str, int] = {}
        self._asked_at = -math.inf
        self._alone_since: float | None = None
        self._token, self._numbers = uuid.uuid4().hex, itertools.count()
        with contextlib.ExitStack() as stack:
            if isinstance(scheduler, str):
                stack.enter_context(quiet_dask())
                security, self._expected = None, 1
                if self._is_local:
                    started = local_cluster(cores_per_local_worker)
                    scheduler, security, self._expected = stack.enter_context(started)
                    self._patience += SILENT_SECONDS
                self._client = stack.enter_context(client_at(scheduler, security))
            elif isinstance(scheduler, Client) and not scheduler.asynchronous:
                self._client, self._expected = scheduler, 1
            else:
                raise UsageError(
                    f"{scheduler!r} is no scheduler; give 'local', an address, "
                    "or a distributed.Client that is not asynchronous"
                )
            if not self.is_connected:
                raise ClusterError("the Dask client is closed; make a new one")
            self.address: str = self._client.scheduler.address
            self._open = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    @property
    def is_connected(self) -> bool:
        return bool(self._client.status == "running")

    def submit(self, task: "functools.partial[T]", prefer: str | None = None) -> Future[T]:
        """Runs a task on a worker, and again on another if that one is lost."""
        # The scheduler holds back what no worker has room for, if the keys begin alike.
        key = (f"websim-{task.func.__name__}-{self._token}", next(self._numbers))
        place = {"workers": [prefer], "allow_other_workers": True} if prefer else {}
        try:
            remote = self._client.submit(pickle.loads, pickle.dumps(_Call(task)), key=key, **place)
        except Exception as error:
            if self.is_connected:
                raise
            raise self._lost() from error

        async def fetch() -> Any:
            return await remote

        return asyncio.run_coroutine_threadsafe(fetch(), self._client.loop.asyncio_loop)

    def result(self, task: Future[T]) -> T:
        """Waits for as long as the cluster can still work."""
        while not (task.done() or futures.wait([task], _POLL_SECONDS).done):
            self.workers()
        try:
            return task.result()
        except WebsimError:
            raise
        except KilledWorker as error:
            raise WorkersDiedError(
                f"{error.allowed_failures + 1} workers died on one task, last "
                f"{error.last_worker.address}; see their logs, and check their memory"
            ) from error
        except (futures.CancelledError, OSError) as error:
            raise self._lost() from error
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise ClusterError(f"a worker failed ({cause}); {_SAME_WEBSIM}") from error

    def workers(self) -> dict[str, int]:
        """The threads of each worker, by address. Raises if there has long been none."""
        with self._lock:
            if time.monotonic() - self._asked_at >= _POLL_SECONDS:
                self._look()
            return self._threads

    def wait_for_workers(self) -> dict[str, int]:
        """One will do, but a local cluster gets time to start them all."""
        end = time.monotonic() + NO_WORKER_SECONDS
        while len(found := self.workers()) < (self._expected if time.monotonic() < end else 1):
            time.sleep(_POLL_SECONDS / 4)
        self._expected = 1
        return found

    def _look(self) -> None:
        if not self.is_connected:
            raise self._lost()
        try:
            threads = self._client.nthreads(callback_timeout=SILENT_SECONDS)
        except (OSError, RuntimeError, futures.CancelledError) as error:
            raise self._lost() from error
        for address in self._threads.keys() - threads.keys():
            log.warning("the worker %s is gone; what it held is done again", address)
        self._threads, self._asked_at = threads, time.monotonic()
        if threads:
            self._alone_since = None
        else:
            self._wait_alone()

    def _wait_alone(self) -> None:
        fix = f"start one with `dask worker {self.address}`"
        if self._alone_since is None:
            self._alone_since = self._asked_at
            if not self._is_local:
                log.warning("the scheduler has no worker; waiting %g s; %s", self._patience, fix)
        elif self._asked_at - self._alone_since > self._patience:
            self._alone_since = None
            if self._is_local:
                fix = "WEBSIM_TRACEBACK=1 shows what the local workers say"
            raise ClusterError(f"the scheduler has had no worker for {self._patience:g} s; {fix}")

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"lost the scheduler at {self.address}; what was finished is kept, "
            "so start it and its workers again, then run the same command"
        )


class _Call:
    """Runs a task when it is unpickled.

    Dask thus sees only bytes and `pickle.loads`. The scheduler needs no websim, and a worker that
    lacks it fails the task, where a function that it cannot import would end the worker.
    """

    def __init__(self, task: Callable[[], object]) -> None:
        self._packed = pickle.dumps(task)

    def __reduce__(self) -> tuple[Callable[[str, bytes], object], tuple[str, bytes]]:
        return _run, (__version__, self._packed)


def _run(version: str, packed: bytes) -> object:
    worker = f"the worker {get_worker().address}"
    if version != __version__:
        raise ClusterError(f"{worker} has websim {__version__}; install {version} on it")
    try:
        return pickle.loads(packed)()
    except WebsimError as error:
        raise type(error)(f"on {worker}: {error}") from error
