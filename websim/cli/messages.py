"""What a command tells beside its results: lines for people on stderr, and its exit status."""

import contextlib
import logging
import re
import sys
from collections.abc import Callable, Container, Iterator
from enum import IntEnum
from typing import NoReturn

import click

from websim.core.logins import without_logins

# Control characters, and those that reorder the rest of a line or end it.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    WRONG_USAGE = 2
    SOME_PAGES_FAILED = 3
    IMITATION_FOUND = 4
    INTERRUPTED = 130  # as a shell reports SIGINT and SIGPIPE
    PIPE_CLOSED = 141

    def exit(self) -> NoReturn:
        raise click.exceptions.Exit(self)


def one_line(text: str) -> str:
    """For whatever may quote a page: control characters are replaced."""
    return _UNSAFE.sub(lambda found: " " if found[0] in "\t\n\r" else "\ufffd", text)


def say(line: str = "") -> None:
    print(one_line(without_logins(line)), file=sys.stderr, flush=True)


def warn(line: str) -> None:
    say(f"warning: {line}")


def error(line: str) -> None:
    say(f"error: {line}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextlib.contextmanager
def showing_log(levels: Container[int], show: Callable[[str], None]) -> Iterator[None]:
    """Meanwhile, `show` gets what websim logs at these levels."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno in levels:
                show(one_line(record.getMessage()))

    log, handler = logging.getLogger("websim"), Handler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
