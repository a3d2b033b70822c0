"""The CPU time and memory of this process and all that it has started, by their part in a build."""

import contextlib
import threading
import time
from collections import Counter
from typing import Self

import psutil

from benchmarks.distributed.loopback import LoopbackCluster

_POLL_SECONDS = 0.5
_POLLS_PER_WEIGHING = 10  # reading a process's memory is slow


class Meter:
    """Parts: `command` is this process, `scheduler` and `workers` are the cluster's, with the
    workers' browsers, and `rest` is the browser or the local cluster that the command started."""

    def __init__(self, cluster: LoopbackCluster) -> None:
        self._cluster = cluster
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self.cpu_seconds: Counter[str] = Counter()
        self.peak_bytes: Counter[str] = Counter()
        self.seconds = 0.0

    def __enter__(self) -> Self:
        self._used = {pid: sum(process.cpu_times()[:2]) for pid, _, process in self._processes()}
        self._began = time.perf_counter()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._began
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        polls, is_over = 0, False
        while not is_over:
            is_over = self._stop.wait(_POLL_SECONDS)
            polls += 1
            held: Counter[str] = Counter()
            for pid, part, process in self._processes():
                with contextlib.suppress(psutil.Error):
                    used = sum(process.cpu_times()[:2])
                    self.cpu_seconds[part] += used - self._used.get(pid, 0)
                    self._used[pid] = used
                    if polls % _POLLS_PER_WEIGHING == 0:
                        memory = process.memory_full_info()
                        held[part] += getattr(memory, "pss", memory.rss)
            self.peak_bytes |= held
        self.cpu_seconds["command"] -= time.thread_time()

    def _processes(self) -> list[tuple[int, str, psutil.Process]]:
        me = psutil.Process()
        parts = {me.pid: "command", self._cluster.scheduler.pid: "scheduler"}
        parts |= {nanny.pid: "workers" for nanny in self._cluster.workers}
        found = [(me.pid, "command", me)]
        for process in me.children(recursive=True):  # parents come before their children
            with contextlib.suppress(psutil.Error):
                inherited = parts.get(process.ppid(), "command").replace("command", "rest")
                found.append((process.pid, parts.setdefault(process.pid, inherited), process))
        return found
