"""`--scheduler local`: a scheduler in this process, and workers on this machine's cores."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import dask.config
import psutil
from dask.system import CPU_COUNT
from distributed import LocalCluster, Security

from websim.core.scratch import Scratch

_HOST = "127.0.0.1"
_ANY_PORT = f"{_HOST}:0"  # Dask always opens an HTTP port, even with nothing to serve on it
_ORPHAN_SECONDS = 20  # workers end by themselves if this process is killed while they start
# By default Dask watches itself many times a second, and hands each freed array back to the system.
# Both take CPU from the browser.
LEAN_SETTINGS = {
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__NANNY__PRE_SPAWN_ENVIRON": "{'MALLOC_TRIM_THRESHOLD_': None}",
    "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "1s",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}
_WORKER_SETTINGS = LEAN_SETTINGS | {"DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]"}
_SCHEDULER_SETTINGS = {
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.tick.interval": "1s",
    "distributed.scheduler.allowed-failures": 1,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@contextlib.contextmanager
def local_cluster(cores_per_worker: int) -> Iterator[tuple[str, Security, int]]:
    """The address, the key to it, and the number of workers, which are still starting.

    Whoever reaches a scheduler can run code as its user. So it listens on loopback only, and
    takes only a certificate that is made here, which keeps out the machine's other users.
    """
    security = Security.temporary()
    count = max(1, CPU_COUNT // cores_per_worker)
    with dask.config.set(_SCHEDULER_SETTINGS):
        scheduler = LocalCluster(
            n_workers=0,
            host=_HOST,
            dashboard_address=_ANY_PORT,
            scheduler_kwargs={"dashboard": False},
            security=security,
            silence_logs=False,
        )
    with scheduler, Scratch() as folder:
        workers = _start_workers(scheduler.scheduler_address, security, folder, count)
        try:
            yield scheduler.scheduler_address, security, count
        finally:
            _end(workers)


def _start_workers(address: str, security: Security, folder: Path, count: int) -> psutil.Popen:
    """Through Dask's command, as LocalCluster's own workers would run the caller's script again."""
    (folder / "cert.pem").write_text(security.tls_worker_cert)
    (folder / "key.pem").write_text(security.tls_worker_key)
    options = {
        "nworkers": count,
        "nthreads": -(-CPU_COUNT // count),
        "host": _HOST,
        "dashboard-address": _ANY_PORT,
        "death-timeout": _ORPHAN_SECONDS,
        "local-directory": folder,
        "tls-ca-file": folder / "cert.pem",
        "tls-cert": folder / "cert.pem",
        "tls-key": folder / "key.pem",
    }
    command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", address, "--no-dashboard"]
    # The same modules as here, and temporary files that go with the folder.
    paths = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(folder)}
    output = None if os.environ.get("WEBSIM_TRACEBACK") else subprocess.DEVNULL
    return psutil.Popen(
        command + [f"--{name}={value}" for name, value in options.items()],
        env=_WORKER_SETTINGS | dict(os.environ) | paths,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=output,
        process_group=0,  # so that Ctrl-C comes here only
    )


def _end(workers: psutil.Popen) -> None:
    """Workers hold nothing that is not in the index or the sources, so they need no notice."""
    with contextlib.suppress(psutil.NoSuchProcess):
        workers.suspend()  # or it might start another one meanwhile
        for process in [*workers.children(recursive=True), workers]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    workers.wait()
