"""A real `dask scheduler` and real `dask worker`s, each a process that listens on loopback only."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Self

import psutil

from websim.workers.local import LEAN_SETTINGS

_LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
_PATIENCE_SECONDS = 180


class LoopbackCluster:
    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        """`folder` takes the logs. `env` may hold Dask's settings, such as those for TLS."""
        self._folder = folder
        self._env = {**LEAN_SETTINGS, **os.environ, "TMPDIR": str(folder), **(env or {})}
        self.workers: list[psutil.Popen] = []
        self.start_scheduler()

    def start_scheduler(self, port: int = 0) -> None:
        card = self._folder / "scheduler.json"
        card.unlink(missing_ok=True)
        self.scheduler = self._start("scheduler", f"--port={port}", f"--scheduler-file={card}")
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        self.address: str = json.loads(card.read_text())["address"]

    def start_workers(
        self, count: int, env: Mapping[str, str] | None = None, nanny: bool = True
    ) -> None:
        """Each has one thread. A nanny starts its worker again when that dies."""
        options = ("--nthreads=1", "--nanny" if nanny else "--no-nanny")
        wanted = self._joined() + count
        for _ in range(count):
            self.workers.append(self._start("worker", self.address, *options, env=env))
        wait_until(lambda: self._joined() >= wanted)

    def kill_a_worker(self) -> None:
        """SIGKILL for the process that runs the tasks, which is the nanny's child."""
        children = self.workers[0].children()
        [worker] = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
        worker.kill()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """An idle cluster uses some CPU, which must not count against what it is compared with."""
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def log(self, role: str) -> str:
        return (self._folder / f"{role}.log").read_text()

    def close(self) -> None:
        self._signal(signal.SIGKILL)
        for root in [self.scheduler, *self.workers]:
            root.wait()
        self.workers = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _signal(self, number: signal.Signals) -> None:
        for root in [self.scheduler, *self.workers]:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [root, *root.children(recursive=True)]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.send_signal(number)

    def _joined(self) -> int:
        return self.log("scheduler").count("Register worker")

    def _start(self, role: str, *args: str, env: Mapping[str, str] | None = None) -> psutil.Popen:
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *_LOOPBACK, *args]
        with (self._folder / f"{role}.log").open("a") as log:
            return psutil.Popen(
                command, env={**self._env, **(env or {})}, stdout=log, stderr=subprocess.STDOUT
            )


def wait_until(condition: Callable[[], object]) -> None:
    end = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError(f"nothing came of it in {_PATIENCE_SECONDS} s")
        time.sleep(0.05)
