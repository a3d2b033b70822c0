"""Tables for people. A URL is never cut or folded, so that it can be copied."""

import re
import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import click
from rich.cells import cell_len, set_cell_size

from websim.cli.messages import one_line

_GAP = "  "
_PROSE = ("title", "text", "main_text")  # may be cut short
_LEAST_PROSE, _MOST_PROSE = 24, 100
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)[.\d]*Z")


def print_table(rows: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> None:
    """On a terminal that is too narrow, each URL gets a line of its own below its row."""
    cells = [{key: cell_text(row.get(key), key) for key in keys} for row in rows]
    widths = {key: max(cell_len(key), *(cell_len(row[key]) for row in cells)) for key in keys}
    numbers = {key for key in keys if any(isinstance(row.get(key), int | float) for row in rows)}

    def room_for_prose() -> int:
        taken = sum(len(_GAP) + (key not in _PROSE) * width for key, width in widths.items())
        return _terminal_width() - taken

    has_prose = any(key in _PROSE for key in keys)
    url_below = "url" in keys and has_prose and room_for_prose() < _LEAST_PROSE
    if url_below:
        del widths["url"]
    for key in widths.keys() & _PROSE:
        widths[key] = min(widths[key], max(room_for_prose(), _LEAST_PROSE), _MOST_PROSE)

    def line(row: Mapping[str, str]) -> str:
        return _GAP.join(_fit(row[key], widths[key], key in numbers) for key in widths).rstrip()

    print_heading(line({key: key for key in keys}))
    for row in cells:
        print(line(row))
        if url_below:
            click.secho(" " * (widths[next(iter(widths))] + len(_GAP)) + row["url"], fg="cyan")


def print_fields(fields: Mapping[str, Any]) -> None:
    indent = max(map(len, fields), default=0) + len(_GAP)
    width = max(_terminal_width() - indent, _LEAST_PROSE)
    for key, value in fields.items():
        text = cell_text(value, key)
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
        name = click.style(key.ljust(indent), bold=True)
        click.echo(name + f"\n{' ' * indent}".join(lines or ["-"]))


def print_heading(line: str) -> None:
    click.secho(one_line(line), bold=True)


def cell_text(value: Any, key: str = "") -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.3f}" if value >= 0.001 or value <= 0 else f"{value:.1e}"
    if isinstance(value, Mapping):
        return ", ".join(f"{one_line(name)} {_brief(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    if key == "captured_at":
        return _TIMESTAMP.sub(r"\1 \2", value)
    return one_line(_short_path(value) if value.startswith("file://") else value)


def _brief(value: Any) -> str:
    return f"{round(value, 3):g}" if isinstance(value, float) else cell_text(value) or "-"


def _short_path(url: str) -> str:
    """A file below the working folder as its path from there, which every command takes too."""
    path, here = Path(unquote(url.removeprefix("file://"))), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) and here.name else url


def _fit(text: str, width: int, right: bool) -> str:
    if cell_len(text) > width:
        return set_cell_size(text, width - 1) + "…"
    return text.rjust(width) if right else set_cell_size(text, width)


def _terminal_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
