"""Read a labels file: groups, pairs or TREC qrels, as a spreadsheet or a script saves them."""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from websim.core.errors import SourceError
from websim.search.judgments import Judgments

Resolver = Callable[[str], str | None]  # from a URL, an id or a path to the indexed page's id

_SHAPES = "write `page,group`, `page,page`, `page,page,grade` or TREC qrels"
_PAGE_LIKE = re.compile(r"://|^[0-9a-f]{20}$|\.x?html?$|^[\w-]+(\.[\w-]+)+/", re.IGNORECASE)
_PAGE_COLUMNS = ("id", "url", "page", "path", "file")
_GROUP_COLUMNS = ("group", "label", "cluster", "topic", "class", "category", "template")
_GRADE_COLUMNS = ("grade", "relevance", "relevant", "similar", "label")
_WORD_GRADES = dict.fromkeys(("yes", "y", "true", "similar", "same"), 1.0) | dict.fromkeys(
    ("no", "n", "false", "dissimilar", "different"), 0.0
)
_OUTLIER = "-1"  # what `websim cluster` writes for a page in no cluster


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]


class _LineError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def read_judgments(path: Path, resolve: Resolver) -> Judgments:
    """Raises SourceError, with the line's number, for an unknown page or a wrong shape."""
    try:
        text = _decode(path.read_bytes())
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}; check the path") from None
    if "\0" in text:
        raise SourceError(f"{path} is not a text file; save the labels as CSV")

    def names_page(cell: str) -> bool:
        return bool(cell) and (bool(_PAGE_LIKE.search(cell)) or resolve(cell) is not None)

    try:
        header, rows = _table(text, names_page)
        if not rows:
            raise SourceError(f"{path} names no indexed page; {_SHAPES}")
        return _judgments(header, rows, resolve, names_page)
    except _LineError as error:
        raise SourceError(f"{path}, {error}") from None


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig").rstrip("\x1a")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _table(text: str, names_page: Callable[[str], bool]) -> tuple[list[str], list[_Row]]:
    """The header, which may be empty, and the rows from the first that names a page."""
    # URLs may hold commas and semicolons, but seldom on every line.
    splits = [_split(text, delimiter) for delimiter in "\t,;| "]
    rows = max(splits, key=lambda rows: sum(len(row.cells) > 1 for row in rows) > len(rows) // 2)
    first = next((i for i, row in enumerate(rows) if any(map(names_page, row.cells))), len(rows))
    header = [cell.lower() for cell in rows[first - 1].cells] if first else []
    body = [row for row in rows[first:] if [cell.lower() for cell in row.cells] != header]
    return header, body


def _split(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith("#"):
                rows.append(_Row(reader.line_num, cells))
    except csv.Error as error:
        raise _LineError(reader.line_num, f"{error}; look for an unclosed quote") from None
    return rows


def _judgments(
    header: list[str], rows: list[_Row], resolve: Resolver, names_page: Callable[[str], bool]
) -> Judgments:
    first = rows[0]
    pages = [column for column, cell in enumerate(first.cells) if names_page(cell)]
    rest = [column for column, cell in enumerate(first.cells) if cell and column not in pages]

    def page(row: _Row, column: int) -> str:
        found = resolve(_cell(row, column))
        if found is None:
            problem = f"the index has no page {row.cells[column]!r}; index it or remove the line"
            raise _LineError(row.line, problem)
        return found

    for row in rows:
        if len(row.cells) > max(len(first.cells), len(header)):
            raise _LineError(
                row.line, f"{len(row.cells)} fields, where line {first.line} has {len(first.cells)}"
            )

    # `websim export` names each page twice, by id and by URL.
    if len(pages) == 1 or {"id", "url"} <= set(header):
        column = _named(header, _PAGE_COLUMNS, pages)
        column = pages[0] if column is None else column
        group = _only(header, _GROUP_COLUMNS, rest, first)
        names = [unicodedata.normalize("NFC", _cell(row, group)).casefold() for row in rows]
        return Judgments.from_groups(
            (page(row, column), row.line if name == _OUTLIER else name)
            for row, name in zip(rows, names, strict=True)
        )
    if len(pages) != 2:
        raise _LineError(first.line, f"{len(pages)} pages on one line; {_SHAPES}")
    is_qrels = pages == [0, 2] and rest == [1, 3] and first.cells[1] in ("0", "Q0")
    grade = 3 if is_qrels else _only(header, _GRADE_COLUMNS, rest, first) if rest else None
    pairs = [
        (page(row, pages[0]), page(row, pages[1]), 1.0 if grade is None else _grade(row, grade))
        for row in rows
    ]
    return Judgments.from_pairs(pairs, both_ways=not is_qrels)


def _named(header: list[str], names: Sequence[str], columns: list[int]) -> int | None:
    found = (header.index(name) for name in names if name in header)
    return next((column for column in found if column in columns), None)


def _only(header: list[str], names: Sequence[str], columns: list[int], first: _Row) -> int:
    """The column with the label: the one that the header names so, or the only one left."""
    column = _named(header, names, columns)
    if column is not None:
        return column
    if not columns:
        raise _LineError(first.line, f"a page without a label; {_SHAPES}")
    if len(columns) > 1:
        raise _LineError(first.line, f"several columns could be the label; head one `{names[0]}`")
    return columns[0]


def _cell(row: _Row, column: int) -> str:
    if column >= len(row.cells) or not row.cells[column]:
        raise _LineError(row.line, f"field {column + 1} is missing; fill it in or remove the line")
    return row.cells[column]


def _grade(row: _Row, column: int) -> float:
    cell = _cell(row, column)
    try:
        grade = float(_WORD_GRADES.get(cell.lower(), cell.replace(",", ".")))
    except ValueError:
        grade = math.nan
    if not math.isfinite(grade):
        raise _LineError(row.line, f"the grade is {cell!r}; write a number, `yes` or `no`")
    return max(grade, 0.0)
