"""Reads a table as people save or type it: in any encoding, with any delimiter, below a title."""

import csv
import io
import itertools
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from websim.core.errors import SourceError
from websim.core.settings import MIB
from websim.indexer.sources import bodies, charsets, content

Line = tuple[int, str]

_ROW_CHARACTERS = 64 * MIB  # `export` writes a page's whole text in one cell
_SAMPLE_ROWS = 100
_MOST_EMPTY_LINES = 1 << 20  # a spreadsheet can end with this many
_PADDING = " \t\r\n\u00a0\u3000\ufeff\u200b\x1a"
# A lone # heads a column that numbers the rows.
_COMMENT = re.compile(r'(?!"?#\d*"?[,;\t])[\s"]*(?:#|```|//\s|sep=.\s*$)|\s*;\s[^;]*$')
_TOTAL = re.compile(r"\W*(?:(?:grand )?total|sum|summe|gesamt)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    line: int  # its first
    cells: list[str]  # without padding, and without the empty ones at the end

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Table:
    """Its shape is told by its keys: the cells that name what the rows are about, such as URLs.

    `sample` has the first rows that hold a key, and `header` the columns' names in lower case.
    """

    def __init__(
        self,
        file: BinaryIO,
        name: str,
        key_weight: Callable[[str], int],
        is_heading: Callable[[str], bool],
        delimiters: str = "\t;,|",
    ) -> None:
        """`key_weight` is 0 for a cell that is no key, and higher the surer it is a whole one.
        `is_heading` knows some of the names that a header may have."""
        csv.field_size_limit(max(csv.field_size_limit(), _ROW_CHARACTERS))
        self.name, self._key_weight, self._is_heading = name, key_weight, is_heading
        self._lines, *copies = itertools.tee(_lines(file, name), 1 + len(delimiters))
        samples = {
            delimiter: list(itertools.islice(_rows(lines, delimiter), _SAMPLE_ROWS))
            for delimiter, lines in zip(delimiters, copies, strict=True)
        }
        self.delimiter = max(samples, key=lambda delimiter: self._fit(samples[delimiter]))
        self.sample = list(filter(self.has_key, samples[self.delimiter]))
        self.header = self._header(samples[self.delimiter])

    def has_key(self, row: Row) -> bool:
        return any(map(self._key_weight, row.cells))

    def rows(self, split: bool = True) -> Iterator[Row]:
        """Once only. Titles come too, but no header, comment or total. Without `split`, each line
        is one cell."""
        for row in _rows(self._lines, self.delimiter if split else None):
            is_total = any(map(_TOTAL.fullmatch, row.cells[:2])) and not self.has_key(row)
            is_header = len(row.cells) == len(self.header) and _names(row) == self.header
            if not (is_total or is_header):
                yield row

    def error(self, line: int, problem: str) -> SourceError:
        return SourceError(f"{self.name}, line {line:,}: {problem}")

    def _fit(self, rows: list[Row]) -> tuple[bool, int]:
        """Any delimiter may occur in a cell, but only the right one leaves the keys whole."""
        header = self._header(rows)
        cells = (cell for row in rows if len(row.cells) > 1 for cell in row.cells)
        is_headed = len(header) > 1 and any(map(self._is_heading, header))
        weight = sum(map(self._key_weight, cells))
        return is_headed and weight > 0, weight

    def _header(self, rows: list[Row]) -> list[str]:
        """Titles and groups of columns may stand above it, and units below."""
        above = list(itertools.takewhile(lambda row: not self.has_key(row), rows))
        for names in map(_names, reversed(above)):
            if any(map(self._is_heading, names)):
                return names
        if 0 < len(above) < len(rows):
            last, first = above[-1], rows[len(above)]
            fits = last.line + 1 == first.line and len(last.cells) >= len(first.cells) > 1
            if fits and not any("/" in cell for cell in last.cells):  # as in a mistyped URL
                return _names(last)
        return []


def folded(cell: str) -> str:
    """The same for a word however it was typed."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def _names(row: Row) -> list[str]:
    return list(map(folded, row.cells))


def _lines(raw: BinaryIO, name: str) -> Iterator[Line]:
    try:
        start = bodies.unpacked(raw).read(MIB)
        if content.is_binary(start[: content.SNIFF_BYTES]):
            raise SourceError(f"{name} is not a text file; save it as CSV")
        text = io.TextIOWrapper(bodies.unpacked(raw), charsets.text_codec(start), errors="replace")
        empty = 0
        for number, line in enumerate(iter(lambda: text.readline(_ROW_CHARACTERS), ""), 1):
            if len(line) == _ROW_CHARACTERS:
                raise SourceError(f"{name}: line {number:,} is too long for a table")
            empty = 0 if line.strip(" \t\n,;|") else empty + 1
            if empty > _MOST_EMPTY_LINES:
                raise SourceError(f"{name}: it has over a million empty lines; remove them")
            yield number, line.replace("\0", "").lstrip("\ufeff")
    except bodies.READ_ERRORS as error:
        raise SourceError(f"{name} cannot be read ({error}); check the file") from error


def _rows(lines: Iterable[Line], delimiter: str | None) -> Iterator[Row]:
    """A quoted cell may span lines, but a stray quote costs no row."""
    source, put_back = iter(lines), deque[Line]()

    def take() -> Line | None:
        return put_back.popleft() if put_back else next(source, None)

    def further(taken: list[Line]) -> Iterator[str]:
        for line in iter(take, None):
            taken.append(line)
            yield line[1]

    for number, text in iter(take, None):
        if _COMMENT.match(text) or not text.strip(f"{_PADDING},;|"):
            continue
        cells, taken = [text], list[Line]()
        if delimiter:
            try:
                cells = _cells(itertools.chain([text], further(taken)), delimiter, strict=True)
            except csv.Error:
                put_back.extendleft(reversed(taken))
                whole = text.replace('"', "") if text.count('"') % 2 else text
                cells = _cells([whole], delimiter, strict=False)
        cells = [cell.strip(_PADDING) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells)


def _cells(lines: Iterable[str], delimiter: str, strict: bool) -> list[str]:
    return next(csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True), [])
