"""Tables for people. A terminal gets them fitted to its width, and a pipe gets whole lines."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from websim.cli.messages import one_line

_PIPE_WIDTH = 100_000
_GAP = 2
_PROSE = ("title", "text", "main_text")  # may be cut short; all else is shown whole
_PROSE_WIDTHS = (16, 100)
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)[.\d]*Z")


def print_table(rows: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> None:
    console = _console()
    cells = {key: [shown(row.get(key), key) for row in rows] for key in keys}
    widths = {key: max(map(cell_len, [key, *cells[key]])) for key in keys}
    spare = console.width - sum(_GAP + (key not in _PROSE) * widths[key] for key in keys)
    prose_width = min(max(spare, _PROSE_WIDTHS[0]), _PROSE_WIDTHS[1])

    table = Table(box=None, pad_edge=False, header_style="bold")
    for key in keys:
        if key in _PROSE:
            table.add_column(key, max_width=prose_width, no_wrap=True)
        elif any(isinstance(row.get(key), int | float) for row in rows):
            table.add_column(key, justify="right", no_wrap=True, style=_style(key))
        else:
            table.add_column(key, overflow="fold", no_wrap=widths[key] <= 20, style=_style(key))
    for row in zip(*cells.values(), strict=True):
        table.add_row(*map(Text, row))
    _print(console, table)


def print_fields(fields: Mapping[str, Any]) -> None:
    table = Table(box=None, pad_edge=False, show_header=False)
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for key, value in fields.items():
        table.add_row(Text(key), Text(shown(value, key) or "-"))
    _print(_console(), table)


def print_heading(line: str) -> None:
    _print(_console(), Text(one_line(line), style="bold"))


def shown(value: Any, key: str = "") -> str:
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
        return ", ".join(map(shown, value))
    if key == "captured_at":
        return _TIMESTAMP.sub(r"\1 \2", value)
    return one_line(_short_path(value) if value.startswith("file://") else value)


def _brief(value: Any) -> str:
    return f"{round(value, 3):g}" if isinstance(value, float) else shown(value)


def _short_path(url: str) -> str:
    """A file below the working folder as its path from there, which every command takes too."""
    from urllib.parse import unquote

    here = os.getcwd().rstrip("/") + "/"  # noqa: PTH109
    path = unquote(url.removeprefix("file://"))
    return path.removeprefix(here) if path.startswith(here) and here != "/" else url


def _style(key: str) -> str:
    return {"score": "bold", "url": "cyan"}.get(key, "")


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH, highlight=False)


def _print(console: Console, content: Table | Text) -> None:
    # Written here and not by rich, which pads lines and ends the process on a closed pipe.
    with console.capture() as capture:
        console.print(content)
    sys.stdout.writelines(f"{line.rstrip()}\n" for line in capture.get().splitlines())
