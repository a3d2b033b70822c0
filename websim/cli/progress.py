"""A progress bar on a terminal, and a line now and then in a log."""

import contextlib
import logging
import sys
import time
from collections.abc import Callable, Iterator

from websim.cli import messages

Report = Callable[[int, int | None], None]

_LOG_SECONDS = 30


@contextlib.contextmanager
def progress(doing: str, unit: str = "pages", beside_results: bool = False) -> Iterator[Report]:
    """`beside_results`: stdout is written meanwhile, so a bar would garble a shared terminal."""
    if sys.stderr.isatty() and not (beside_results and sys.stdout.isatty()):
        with _bar(doing, unit) as report:
            yield report
    else:
        last = time.monotonic()

        def say(line: str) -> None:
            nonlocal last
            if time.monotonic() - last >= _LOG_SECONDS:
                last = time.monotonic()
                messages.say(line)

        with _slow_work(say):
            yield lambda done, total: say(f"{doing}: {_so_far(done, total, unit)}")


@contextlib.contextmanager
def _slow_work(show: Callable[[str], None]) -> Iterator[None]:
    """Steps with no progress of their own, such as an upgrade, tell of it in the log."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno == logging.INFO:
                show(messages.one_line(record.getMessage()))

    log, handler = logging.getLogger("websim"), Handler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextlib.contextmanager
def _bar(doing: str, unit: str) -> Iterator[Report]:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TextColumn,
        TimeElapsedColumn,
        TimeRemainingColumn,
    )

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[state]}", markup=False),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    task = bar.add_task(doing, total=None, state="")

    def report(done: int, total: int | None) -> None:
        speed = bar.tasks[0].speed
        state = _so_far(done, total, unit) + (f", {speed:,.1f}/s" if speed else "")
        bar.update(task, completed=done, total=total, state=state)

    with bar, _slow_work(lambda line: bar.update(task, state=line)):
        yield report


def _so_far(done: int, total: int | None, unit: str) -> str:
    return f"{done:,} {unit}" if total is None else f"{done:,} of {total:,} {unit}"
