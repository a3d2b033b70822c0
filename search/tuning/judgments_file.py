"""Read a labels file: groups, pairs or TREC qrels."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from websim.core.errors import SourceError
from websim.indexer.sources.tables import Row, folded
from websim.search.tuning.judgments import Judgments
from websim.search.tuning.judgments_table import PageTable, Resolver

_SHAPES = "write `page,group`, `page,page`, `page,page,grade` or TREC qrels"
_GROUP_COLUMNS = ("group", "label", "cluster", "topic", "class", "category", "template")
_GRADE_COLUMNS = ("grade", "relevance", "relevant", "similar", "label")
_WORD_GRADES = {
    **dict.fromkeys(("yes", "y", "true", "similar", "same"), 1.0),
    **dict.fromkeys(("no", "n", "false", "dissimilar", "different"), 0.0),
}
_OUTLIER = "-1"  # what `websim cluster` writes for a page in no cluster


def read_judgments(path: Path, resolve: Resolver) -> Judgments:
    """Raises SourceError, with the line's number, for an unknown page or a wrong shape."""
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
