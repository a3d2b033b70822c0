"""A table of labels about indexed pages."""

import io
import itertools
import re
from collections.abc import Callable, Collection
from pathlib import Path

from websim.core.errors import SourceError
from websim.indexer.sources.tables import Row, Table

Resolver = Callable[[str], str | None]  # from a URL, an id or a path to the indexed page's id

_PAGE_LIKE = re.compile(r"^\w+://|^[0-9a-f]{20}$|\.x?html?$|^[\w-]+(\.[\w-]+)+/", re.IGNORECASE)
_LONGEST_NAME = 1 << 13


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
