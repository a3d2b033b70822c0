"""A user's labels, from a file or from memory, as judgments about indexed pages."""

import functools
import io
import itertools
import math
import os
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path

from websim.core.arguments import Name
from websim.core.errors import SourceError, UsageError
from websim.indexer.sources.tables import Row, Table, folded
from websim.indexer.store.reader import Reader
from websim.search.tuning.judgments import Judgments

Pair = tuple[str, str] | tuple[str, str, float]
Labels = Name | Mapping[str, Hashable] | Iterable[Pair]
Resolver = Callable[[str], str | None]  # from a URL, an id or a path to the indexed page's id

_PAGE_LIKE = re.compile(r"^\w+://|^[0-9a-f]{20}$|\.x?html?$|^[\w-]+(\.[\w-]+)+/", re.IGNORECASE)
_LONGEST_NAME = 1 << 13
_SHAPES = "write `page,group`, `page,page`, `page,page,grade` or TREC qrels"
_GROUP_COLUMNS = ("group", "label", "cluster", "topic", "class", "category", "template")
_GRADE_COLUMNS = ("grade", "relevance", "relevant", "similar", "label")
_WORD_GRADES = {
    **dict.fromkeys(("yes", "y", "true", "similar", "same"), 1.0),
    **dict.fromkeys(("no", "n", "false", "dissimilar", "different"), 0.0),
}
_OUTLIER = "-1"  # what `websim cluster` writes for a page in no cluster


def judgments_of(reader: Reader, labels: Labels) -> Judgments:
    if isinstance(labels, str | os.PathLike):
        return read_judgments(Path(labels), resolver(reader, Path(labels)))
    if isinstance(labels, Mapping):
        return Judgments.from_groups((reader.get(page).id, group) for page, group in labels.items())
    pairs = []
    for number, pair in enumerate(labels, 1):
        if isinstance(pair, str) or len(pair) not in (2, 3):
            raise UsageError(
                f"label {number} is {pair!r}; give (page, page) or (page, page, grade)"
            )
        grade = float(pair[2]) if len(pair) == 3 else 1.0
        pairs.append((reader.get(pair[0]).id, reader.get(pair[1]).id, grade))
    return Judgments.from_pairs(pairs, both_ways=True)


def resolver(reader: Reader, labels: Path) -> Resolver:
    """A path in a labels file may start from the working folder, or from the file's own."""

    @functools.cache
    def resolve(name: str) -> str | None:
        info = reader.lookup(name) or reader.lookup(labels.parent / name)
        return info.id if info else None

    return resolve


class PageTable:
    """`rows` begin with the first that names a page. In `header`, `_` stands between words."""

    def __init__(self, path: Path, resolve: Resolver, headings: Collection[str]) -> None:
        self.path = path
        self._resolve = resolve
        try:
            file = io.BytesIO(path.read_bytes())  # it may be a pipe
        except OSError as error:
            raise SourceError(f"cannot read {path}: {error.strerror}; check the path") from None
        known = {"url", "id", "page", "query", *headings}
        table = Table(file, str(path), self._weight, lambda name: _joined(name) in known, "\t,;| ")
        self.error = table.error
        self.header = list(map(_joined, table.header))
        self.rows = list(itertools.dropwhile(lambda row: not table.has_key(row), table.rows()))

    def names_page(self, cell: str) -> bool:
        return self._weight(cell) > 0

    def cell(self, row: Row, column: int) -> str:
        if not row[column]:
            raise self.error(row.line, f"field {column + 1} is missing; fill it or remove the line")
        return row[column]

    def page(self, row: Row, column: int) -> str:
        """The id of the page that a cell names."""
        name = self.cell(row, column)
        found = self._resolve(name)
        if found is None:
            raise self.error(
                row.line, f"the index has no page {name[:200]!r}; index it or remove the line"
            )
        return found

    def _weight(self, cell: str) -> int:
        if not cell or "\n" in cell or len(cell) > _LONGEST_NAME:
            return 0
        return 2 if self._resolve(cell) else int(bool(_PAGE_LIKE.search(cell)))


def _joined(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name))


def read_judgments(path: Path, resolve: Resolver) -> Judgments:
    """Groups, pairs or TREC qrels. An unknown page or a wrong shape raises SourceError."""
    table = PageTable(path, resolve, _GROUP_COLUMNS + _GRADE_COLUMNS)
    if not table.rows:
        raise SourceError(f"{path} names no indexed page; {_SHAPES}")
    first, header = table.rows[0], table.header
    for row in table.rows:
        if len(row.cells) > max(len(first.cells), len(header)):
            problem = f"{len(row.cells)} fields, where line {first.line} has {len(first.cells)}"
            raise table.error(row.line, f"{problem}; put a field with a delimiter in quotes")

    pages = [column for column, cell in enumerate(first.cells) if table.names_page(cell)]
    rest = [column for column, cell in enumerate(first.cells) if cell and column not in pages]
    if {"id", "url"} <= set(header):  # websim's own tables name each page twice
        pages = [header.index(name) for name in ("query", "id") if name in header]
    if len(pages) == 1:
        return _groups(table, pages[0], _label_column(table, _GROUP_COLUMNS, rest))
    if len(pages) != 2:
        raise table.error(first.line, f"{len(pages)} pages on one line; {_SHAPES}")

    is_qrels = pages == [0, 2] and rest == [1, 3] and first.cells[1] in ("0", "Q0")
    if is_qrels:
        rest = [3]
    has_grades = bool(rest) or any(name in header for name in _GRADE_COLUMNS)
    grade = _label_column(table, _GRADE_COLUMNS, rest) if has_grades else None
    pairs = [
        (table.page(row, pages[0]), table.page(row, pages[1]), _grade(table, row, grade))
        for row in table.rows
    ]
    return Judgments.from_pairs(pairs, both_ways=not is_qrels)


def _groups(table: PageTable, page: int, group: int) -> Judgments:
    def group_of(row: Row) -> str | int:
        name = folded(table.cell(row, group)).removesuffix(".")
        name = re.sub(r"^(-?\d+)[.,]0+$", r"\1", name)  # as pandas writes a whole number
        return row.line if name == _OUTLIER else name

    return Judgments.from_groups((table.page(row, page), group_of(row)) for row in table.rows)


def _label_column(table: PageTable, names: Sequence[str], spare: list[int]) -> int:
    """The column that the header gives one of the names, or else the only one left."""
    for name in names:
        if name in table.header:
            return table.header.index(name)
    line = table.rows[0].line
    if not spare:
        raise table.error(line, f"a page without a label; {_SHAPES}")
    if len(spare) > 1:
        raise table.error(line, f"several columns could be the label; head one `{names[0]}`")
    return spare[0]


def _grade(table: PageTable, row: Row, column: int | None) -> float:
    if column is None:
        return 1.0
    cell = table.cell(row, column)
    try:
        word = folded(cell).removesuffix(".")
        grade = float(_WORD_GRADES.get(word, word.replace(",", ".")))
    except ValueError:
        grade = math.nan
    if not math.isfinite(grade):
        raise table.error(row.line, f"the grade is {cell[:80]!r}; write a number, `yes` or `no`")
    return max(grade, 0.0)
