"""Tables, fields and differing words, for people. A URL is kept whole, so that it can be copied."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import click

from websim.cli.messages import one_line

if TYPE_CHECKING:
    from websim.search.overlap.difference import Passage

_GAP = "  "
_PROSE = ("title", "text", "main_text")  # may be cut short
_LEAST_PROSE, _MOST_PROSE = 24, 100
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)[.\d]*Z")
# Only in upper case, which is how a copy of the decoded URL is encoded again.
_ESCAPED_LETTERS = re.compile(r"(?:%[89A-F][0-9A-F])+")
_MARKS = {"removed": ("[-", "-]", "red"), "added": ("{+", "+}", "green")}  # as in wdiff and git


def print_table(rows: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> None:
    """On a terminal that is too narrow, each URL gets a line of its own below its row."""
    from rich.cells import cell_len, set_cell_size  # only a table pays for loading it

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

    def fitted(text: str, key: str) -> str:
        if cell_len(text) > widths[key]:
            return set_cell_size(text, widths[key] - 1) + "…"
        return text.rjust(widths[key]) if key in numbers else set_cell_size(text, widths[key])

    def line(row: Mapping[str, str]) -> str:
        return _GAP.join(fitted(row[key], key) for key in widths).rstrip()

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


def print_passages(passages: Iterable["Passage"]) -> None:
    text = "\n"
    for passage in passages:
        text = "\n".join(map(one_line, passage.text.split("\n")))
        if passage.ignored and passage.kind == "removed":
            continue
        if passage.kind in _MARKS and not passage.ignored:
            opening, closing, color = _MARKS[passage.kind]
            words = text.rstrip()
            text = click.style(opening + words + closing, fg=color) + text[len(words) :]
        click.echo(text, nl=False)
    print(end="" if text.endswith("\n") else "\n")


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
        return ", ".join(f"{readable(name)} {_brief(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    if key == "captured_at":
        return _TIMESTAMP.sub(r"\1 \2", value)
    text = _short_path(value) if value.startswith("file://") else value
    return one_line(text) if key in _PROSE else readable(text)


def readable(text: str) -> str:
    """With `%D0%92` as `В`. Spaces, control and bidirectional characters stay encoded."""

    def decoded(escapes: re.Match[str]) -> str:
        letters = unquote(escapes[0], errors="surrogateescape")
        return letters if letters.isprintable() else escapes[0]

    return one_line(_ESCAPED_LETTERS.sub(decoded, text))


def _brief(value: Any) -> str:
    return f"{round(value, 3):g}" if isinstance(value, float) else cell_text(value) or "-"


def _short_path(url: str) -> str:
    """A file below the working folder as its path from there, which every command takes too."""
    path, here = Path(unquote(url.removeprefix("file://"))), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) and here.name else url


def _terminal_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
