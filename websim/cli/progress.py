"""A progress bar on a terminal, and a line now and then in a log."""

import contextlib
import logging
import sys
import time
from collections.abc import Iterator

from websim.cli import messages
from websim.core.arguments import Progress

_LOG_SECONDS = 30


def progress(
    doing: str, unit: str = "pages", beside_results: bool = False
) -> contextlib.AbstractContextManager[Progress]:
    """`beside_results`: stdout is written meanwhile, so a bar would garble a shared terminal.

    Slow steps that have no progress of their own log a line instead, which is shown too.
    """
    has_bar = sys.stderr.isatty() and not (beside_results and sys.stdout.isatty())
    return _bar(doing, unit) if has_bar else _lines(doing, unit)


@contextlib.contextmanager
def _lines(doing: str, unit: str) -> Iterator[Progress]:
    last = time.monotonic()

    def say(line: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _LOG_SECONDS:
            last = time.monotonic()
            messages.say(line)

    with messages.showing_log([logging.INFO], say):
        yield lambda done, total: say(f"{doing}: {_so_far(done, total, unit)}")


@contextlib.contextmanager
def _bar(doing: str, unit: str) -> Iterator[Progress]:
    import rich.console
    import rich.progress

    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TextColumn("{task.fields[state]}", markup=False),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TimeRemainingColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    task = bar.add_task(doing, total=None, state="")

    def report(done: int, total: int | None) -> None:
        speed = bar.tasks[0].speed
        state = _so_far(done, total, unit) + (f", {speed:,.1f}/s" if speed else "")
        bar.update(task, completed=done, total=total, state=state)

    with bar, messages.showing_log([logging.INFO], lambda line: bar.update(task, state=line)):
        yield report


def _so_far(done: int, total: int | None, unit: str) -> str:
    return f"{done:,} {unit}" if total is None else f"{done:,} of {total:,} {unit}"
