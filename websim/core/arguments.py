"""Checks and readings of the arguments that many calls share."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from websim.core.errors import UsageError
from websim.core.identity import to_micros

Progress = Callable[[int, int | None], None]  # how many are done, and of how many if known
When = str | int | date  # a datetime, a day, a year, or one of them as text
Part = int | str | Sequence[float]  # of a page: blocks, an element, some words or a rectangle
Name = str | os.PathLike[str]  # of a page, a file or a folder
Names = str | Iterable[str]

_PERIOD = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d))?)?")


def check_names(given: Mapping[str, Any], accepted: Any) -> None:
    """`**arguments` would swallow a misspelt name in silence."""
    unknown = sorted(given.keys() - accepted.__annotations__.keys())
    if unknown:
        known = ", ".join(accepted.__annotations__)
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}; the options are {known}")


def as_tuple(names: Names | None) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names or ())


def micros_of(moment: When | None, end: bool) -> int | None:
    """A year, a month or a day is a period, and `end` picks its last instant over its first."""
    if moment is None:
        return None
    if isinstance(moment, datetime):
        return to_micros(moment)
    text = str(moment).strip()
    try:
        if period := _PERIOD.fullmatch(text):
            first = datetime(*(int(part or 1) for part in period.groups()))  # type: ignore[arg-type]
            return to_micros(_after(first, period.lastindex)) - 1 if end else to_micros(first)
        if len(text) == 14 and text.isdecimal():  # as in a web archive's URLs
            text = f"{text[:8]}T{text[8:]}"
        instant = datetime.fromisoformat(text)
        return to_micros(instant) + (999_999 if end and not instant.microsecond else 0)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text!r} is not a date; write 2024, 2024-03, 2024-03-31 or 2024-03-31T12:00:00Z"
        ) from None


def _after(first: datetime, parts: int | None) -> datetime:
    if parts == 1:
        return first.replace(year=first.year + 1)
    if parts == 2:
        return (first + timedelta(days=31)).replace(day=1)
    return first + timedelta(days=1)
