"""A table of labels about indexed pages, as a spreadsheet or a script saves it."""

import codecs
import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from websim.core.errors import SourceError

Resolver = Callable[[str], str | None]  # from a URL, an id or a path to the indexed page's id

_DELIMITERS = "\t,;| "
_SNIFFED_ROWS = 50
_PAGE_LIKE = re.compile(r"://|^[0-9a-f]{20}$|\.x?html?$|^[\w-]+(\.[\w-]+)+/", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


class Table:
    """`rows` begin with the first that names a page. `header` is the one before, in lower case."""

    def __init__(self, path: Path, resolve: Resolver) -> None:
        self.path = path
        self._resolve = resolve
        try:
            text = _decode(path.read_bytes())
        except OSError as error:
            raise SourceError(f"cannot read {path}: {error.strerror}; check the path") from None
        if "\0" in text:
            raise SourceError(f"{path} is not a text file; save the labels as CSV")
        rows = max((self._split(text, delimiter) for delimiter in _DELIMITERS), key=self._fit)
        with_page = (i for i, row in enumerate(rows) if any(map(self.names_page, row.cells)))
        first = next(with_page, len(rows))
        self.header = _lower(rows[first - 1]) if first else []
        self.rows = [row for row in rows[first:] if _lower(row) != self.header]

    def names_page(self, cell: str) -> bool:
        return bool(cell) and (bool(_PAGE_LIKE.search(cell)) or self._resolve(cell) is not None)

    def cell(self, row: Row, column: int) -> str:
        if column >= len(row.cells) or not row.cells[column]:
            raise self.error(row.line, f"field {column + 1} is missing; fill it or remove the line")
        return row.cells[column]

    def page(self, row: Row, column: int) -> str:
        """The id of the page that a cell names."""
        name = self.cell(row, column)
        found = self._resolve(name)
        if found is None:
            raise self.error(
                row.line, f"the index has no page {name!r}; index it or remove the line"
            )
        return found

    def error(self, line: int, problem: str) -> SourceError:
        return SourceError(f"{self.path}, line {line}: {problem}")

    def _fit(self, rows: list[Row]) -> tuple[int, int]:
        """URLs and labels may hold any delimiter, but only the right one leaves pages whole."""
        split = [row for row in rows[:_SNIFFED_ROWS] if len(row.cells) > 1]
        return sum(bool(self._resolve(cell)) for row in split for cell in row.cells), len(split)

    def _split(self, text: str, delimiter: str) -> list[Row]:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows, line = [], 1
        try:
            for raw in reader:
                cells = [cell.strip() for cell in raw]
                while cells and not cells[-1]:
                    cells.pop()
                if cells and not cells[0].startswith("#"):
                    rows.append(Row(line, cells))
                line = reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}; look for an unclosed quote") from None
        return rows


def _lower(row: Row) -> list[str]:
    return [cell.lower() for cell in row.cells]


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig").rstrip("\x1a")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
