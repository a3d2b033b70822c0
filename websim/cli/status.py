"""Exit statuses."""

from enum import IntEnum
from typing import NoReturn

import click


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
