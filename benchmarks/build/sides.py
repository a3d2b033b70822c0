"""The two things to time. Each runs in a process of its own, so that its memory can be watched."""

import contextlib
import json
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import psutil

Side = Literal["bare", "build"]

_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Run:
    pages: int
    seconds: float  # the browser's start included
    steady_seconds: float  # from the first finished page to the end
    cpu_seconds: float
    peak_bytes: int


@dataclass(frozen=True)
class Watched:
    status: int
    output: bytes
    cpu_seconds: float
    peak_bytes: int


def measure(side: Side, sources: Sequence[str], pages: int) -> Run:
    done = watch([sys.executable, "-m", __name__, side, str(pages), *sources])
    if done.status:
        sys.exit(f"the {side} side failed")
    return Run(*json.loads(done.output), done.cpu_seconds, done.peak_bytes)


def watch(command: Sequence[str], stderr: int | None = None) -> Watched:
    """Memory is the proportional set size of Python and the browser together."""
    peak, cpu = 0, {}
    with (
        tempfile.TemporaryFile() as output,
        psutil.Popen(command, stdout=output, stderr=stderr) as child,
    ):
        while child.poll() is None:
            held = 0
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in [child, *child.children(recursive=True)]:
                    with contextlib.suppress(psutil.Error):
                        cpu[process.pid] = sum(process.cpu_times()[:2])
                        memory = process.memory_full_info()
                        held += getattr(memory, "pss", memory.rss)
            peak = max(peak, held)
            time.sleep(_POLL_SECONDS)
        output.seek(0)
        return Watched(child.returncode, output.read(), sum(cpu.values()), peak)


def _bare(sources: Sequence[str], pages: int) -> tuple[int, float, float]:
    from benchmarks.build.bare import bare_rate
    from websim.core.capture import Capture
    from websim.indexer.build.sampling import sampled
    from websim.indexer.sources.reading import read_sources

    with read_sources(sources) as reading:
        captures = [item for item in sampled(reading, pages) if isinstance(item, Capture)]
        seconds = len(captures) / bare_rate(captures)
    return len(captures), seconds, seconds


def _build(sources: Sequence[str], pages: int) -> tuple[int, float, float]:
    import websim
    from websim.indexer.build.report import Outcome

    first_page_at: list[float] = []

    def note(outcome: Outcome) -> None:
        if outcome.status == "indexed" and not first_page_at:
            first_page_at.append(time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with websim.Index.open(folder, create=True) as index:
            report = index.add(*sources, sample=pages, on_page=note)
        ended = time.perf_counter()
    handled = report.added + sum(report.skipped.values()) + sum(report.failed.values())
    return handled, ended - started, ended - first_page_at[0]


if __name__ == "__main__":
    name, count, *named = sys.argv[1:]
    print(json.dumps({"bare": _bare, "build": _build}[name](named, int(count))))
