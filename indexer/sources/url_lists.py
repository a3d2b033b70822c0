"""Reads URLs from a list as people keep them: plain text, or a column of a CSV file."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import ada_url

from websim.core.errors import SourceError
from websim.core.identity import is_domain_name
from websim.core.logins import without_logins
from websim.core.meta import Meta
from websim.indexer.sources import storage
from websim.indexer.sources.formats import suffix_of
from websim.indexer.sources.links import named_url
from websim.indexer.sources.tables import Row, Table, folded

log = logging.getLogger("websim")

_MOST_TITLE_ROWS = 10
_MOST_SPELLINGS = 100_000
_LONGEST_URL = 1 << 16
_LONGEST_LABEL = 1000  # characters; every hit reads its page's labels
_SCHEME = re.compile(r"h(?:tt|xx)p(s?)(?::|\[:\])//", re.IGNORECASE)
_DEFANGED_DOT = re.compile(r"\[\.\]|\(\.\)|\[dot\]")
_HOST = re.compile(r"(?://)?(?:localhost|\[[\da-f:]+\]|[^\s/?#@:,;\\]+\.[^\s/?#@:,;\\]+)(:\d+)?")
_URL_HEADERS = (r"urls?", r".*\b(urls?|uris?)\b.*", r"links?|address|href|(web ?)?site|domain|host")
_PAGE_END = re.compile(r"(?:\.(?:x?html?|php|aspx?)|/)$", re.IGNORECASE)
_LOCAL_SUFFIXES = (".test", ".example", ".localhost", ".local", ".internal", ".lan", ".invalid")
_WRAPPING = " \t\r\n\u00a0\ufeff\u200b\"'“”<>"


@dataclass(frozen=True)
class Listed:
    url: str
    meta: Meta = ()  # from the row's other columns
    too_long: str = ""  # a column that gave no label


@dataclass(frozen=True)
class BadLine:
    number: int
    text: str


def as_url(text: str) -> str | None:
    """The URL in normal form, also if it is defanged or lacks its scheme. None for other text."""
    if len(text) > _LONGEST_URL:
        return None
    text = _DEFANGED_DOT.sub(".", text.strip(_WRAPPING))
    if scheme := _SCHEME.match(text):
        return named_url(f"http{scheme[1].lower()}://{text[scheme.end() :]}")
    found = _HOST.match(text)
    if not found or text[found.end() : found.end() + 1] not in "/?#":
        return None
    url = named_url(f"http://{text.removeprefix('//')}")
    if url is None:
        return None
    host = ada_url.URL(url).hostname
    if host.replace(".", "").isdecimal():  # the standard reads the number 1.5 as an address
        return url if host in text else None
    is_local = host == "localhost" or host.startswith("[") or host.endswith(_LOCAL_SUFFIXES)
    return url if is_local or found[1] or is_domain_name(host) else None


def count_urls(location: str, name: str) -> int:
    """Raises SourceError unless the text is mostly URLs, so that prose sends no request.

    Warns of the first label of each sort that may not do what the list's author meant.
    """
    urls = bad_lines = 0
    warnings: dict[str, str] = {}
    labels: dict[int, int] = {}  # hashes, since a list can be long
    spellings: dict[tuple[str, str], str] = {}
    warn = warnings.setdefault
    for row in read_url_list(location, name):
        if isinstance(row, BadLine):
            bad_lines += 1
            continue
        urls += 1
        if row.meta and labels.setdefault(hash(row.url), hash(row.meta)) != hash(row.meta):
            warn("twice", f"{row.url} is listed again with other labels; its first row counts")
        if row.too_long:
            warn("long", f"{row.too_long!r} has cells too long for a label, which are left out")
        for key, value in row.meta if len(spellings) < _MOST_SPELLINGS else ():
            usual = spellings.setdefault((key, folded(value).removesuffix(".")), value)
            if usual != value:
                warn("spelling", f"{key!r} has {usual!r} and {value!r}; --where tells them apart")
    if urls == 0 or bad_lines > 5 + 2 * urls:
        raise SourceError(
            f"{name}: it is text, but neither a page nor a list of URLs; write one URL a line, "
            "or JSON Lines with url and html, or name the folder that holds the pages"
        )
    for warning in warnings.values():
        log.warning("%s: %s", name, warning)
    return urls


def read_url_list(location: str, name: str) -> Iterator[Listed | BadLine]:
    """Each URL, repeats included. Title and header rows are passed over."""
    try:
        file = storage.open_file(location)
    except OSError as error:
        raise SourceError(f"{name} cannot be read ({error}); check the file") from error
    with file:
        table = Table(file, name, _url_weight, lambda cell: _header_rank(cell) is not None)
        column = _url_column(table, suffix_of(storage.name_of(location)) in ("csv", "tsv"))
        has_begun = False
        for count, row in enumerate(table.rows(split=column is not None)):
            has_begun |= count >= _MOST_TITLE_ROWS
            text = _first_word(row[0]) if column is None else row[column] or " ".join(row.cells)
            if url := as_url(text if column is None or len(row.cells) == 1 else row[column]):
                has_begun = True
                yield Listed(url) if column is None else _labelled(url, row, table.header, column)
            elif text and (has_begun or "://" in text) and _header_rank(text) in (None, 1):
                yield BadLine(row.line, _without_password(text))


def _without_password(text: str) -> str:
    """Also where the scheme is left out, as in `name:password@host`."""
    return re.sub(r"^[^\s/:@]*:(?!//)\S*@", "", without_logins(text))


def _labelled(url: str, row: Row, header: list[str], column: int) -> Listed:
    names = dict(enumerate(header))
    cells = {
        names.get(place) or f"column{place + 1}": unicodedata.normalize("NFC", without_logins(cell))
        for place, cell in enumerate(row.cells)
        if cell and place != column and len(row.cells) > 1
    }
    long = [name for name, cell in cells.items() if len(cell) > _LONGEST_LABEL]
    return Listed(url, tuple(sorted(c for c in cells.items() if c[0] not in long)), *long[:1])


def _first_word(line: str) -> str:
    """A line of a plain list, without a bullet before the URL or a remark after it."""
    line = re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip().rstrip(",;")
    if line.startswith('"'):
        return line[1:].partition('"')[0]
    if _SCHEME.match(line):
        first, *rest = line.split()
        is_spaced_name = rest and _PAGE_END.search(line) and not _PAGE_END.search(first)
        return line if is_spaced_name and "#" not in line else first.rstrip(",;")
    return re.split(r"\s+#", line)[0]


def _url_weight(cell: str) -> int:
    """A URL with a space in it has most likely swallowed the next cell."""
    return 0 if as_url(cell) is None else 1 if " " in cell else 2


def _url_column(table: Table, is_csv: bool) -> int | None:
    """None for one URL a line."""
    rows, header = table.sample, table.header
    counts = Counter(n for row in rows for n, cell in enumerate(row.cells) if as_url(cell))
    if not counts or (len(header) == 1 and _header_rank(header[0]) == 0):
        return None
    common = [n for n in sorted(counts) if 2 * counts[n] >= max(counts.values())]
    ranks = [(_header_rank(header[n]), n) for n in common if n < len(header) > 1]
    if named := [(rank, n) for rank, n in ranks if rank is not None]:
        return min(named)[1]
    column = next((n for n in common if any(_SCHEME.match(row[n]) for row in rows)), common[0])
    # Commas and semicolons occur in URLs too, so a table needs more evidence than they are.
    wide = [row for row in rows if len(row.cells) > 1]
    has_words = any(" " in "".join(row.cells[1:]) for row in wide)
    is_likely = is_csv or column > 0 or table.delimiter == "\t" or has_words
    return column if is_likely and len(wide) >= 0.8 * len(rows) else None


def _header_rank(cell: str) -> int | None:
    name = cell.strip(_WRAPPING).lower().replace("_", " ")
    if len(name) > 30:
        return None
    return next((n for n, pattern in enumerate(_URL_HEADERS) if re.fullmatch(pattern, name)), None)
