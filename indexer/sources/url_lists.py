"""Reads URLs from a list as people keep them: plain text, or a column of a CSV file."""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import ada_url

from websim.core.errors import SourceError
from websim.indexer.sources import bodies, charsets, storage
from websim.indexer.sources.formats import suffix_of
from websim.indexer.sources.links import is_domain_name, join_url

_LINE_CHARACTERS = 1 << 16
_SAMPLE_LINES = 200
_LINES_OF_A_ROW = 20
_MOST_TITLE_ROWS = 10
_MOST_EMPTY_LINES = 1 << 20  # a spreadsheet can end with this many
_SAMPLE_BYTES = 1 << 20
_SCHEME = re.compile(r"h(?:tt|xx)p(s?)(?::|\[:\])//", re.IGNORECASE)
_DEFANGED_DOT = re.compile(r"\[\.\]|\(\.\)|\[dot\]")
_HOST = re.compile(r"(?://)?(?:localhost|\[[\da-f:]+\]|[^\s/?#@:,;\\]+\.[^\s/?#@:,;\\]+)(:\d+)?")
_URL_HEADERS = (r"urls?", r".*\b(urls?|uris?)\b.*", r"links?|address|href|(web ?)?site|domain|host")
_PAGE_END = re.compile(r"(?:\.(?:x?html?|php|aspx?)|/)$", re.IGNORECASE)
_LOCAL_SUFFIXES = (".test", ".example", ".localhost", ".local", ".internal", ".lan", ".invalid")
_WRAPPING = " \t\r\n\u00a0\ufeff\u200b\"'“”<>"


@dataclass(frozen=True)
class BadLine:
    number: int
    text: str


def as_url(text: str) -> str | None:
    """The URL in normal form, also if it is defanged or lacks its scheme. None for other text."""
    text = _DEFANGED_DOT.sub(".", text.strip(_WRAPPING))
    if scheme := _SCHEME.match(text):
        return join_url("http://base", f"http{scheme[1].lower()}://{text[scheme.end() :]}")
    found = _HOST.match(text)
    if not found or text[found.end() : found.end() + 1] not in "/?#":
        return None
    url = join_url("http://base", f"http://{text.removeprefix('//')}")
    if url is None:
        return None
    host = ada_url.URL(url).hostname
    if host.replace(".", "").isdecimal():  # the standard reads the number 1.5 as an address
        return url if host in text else None
    is_local = host == "localhost" or host.startswith("[") or host.endswith(_LOCAL_SUFFIXES)
    return url if is_local or found[1] or is_domain_name(host) else None


def count_urls(location: str, name: str) -> int:
    """Raises SourceError unless the text is mostly URLs, so that prose sends no request."""
    kinds = Counter(isinstance(line, str) for line in read_url_list(location, name))
    if kinds[True] == 0 or kinds[False] > 5 + 2 * kinds[True]:
        raise SourceError(
            f"{name}: it is text, but neither a page nor a list of URLs; "
            "write one URL a line, or name the folder that holds the pages"
        )
    return kinds[True]


def read_url_list(location: str, name: str) -> Iterator[str | BadLine]:
    """Each URL, repeats included. Title and header rows are passed over."""
    lines = _lines(location, name)
    sample = list(itertools.islice(lines, _SAMPLE_LINES))
    is_table = suffix_of(storage.name_of(location)) in ("csv", "tsv")
    layout = _layout([text for _, text in sample], is_table)
    every = itertools.chain(sample, lines)
    cells = _column(every, *layout) if layout else ((n, _first_word(text)) for n, text in every)
    has_begun = False
    for count, (number, text) in enumerate(cells):
        has_begun |= count >= _MOST_TITLE_ROWS
        if url := as_url(text):
            has_begun = True
            yield url
        elif text.strip() and (has_begun or "://" in text) and _header_rank(text) is None:
            yield BadLine(number, text.strip())


def _lines(location: str, name: str) -> Iterator[tuple[int, str]]:
    try:
        with storage.open_file(location) as raw:
            is_packed = raw.read(3) == bodies.GZIP_MAGIC
            raw.seek(0)
            file = gzip.GzipFile(fileobj=raw) if is_packed else raw
            codec = charsets.text_codec(file.read(_SAMPLE_BYTES))
            file.seek(0)
            text = io.TextIOWrapper(file, codec, errors="replace")
            last_used = 0
            for number in itertools.count(1):
                line = text.readline(_LINE_CHARACTERS)
                if not line:
                    return
                if len(line) == _LINE_CHARACTERS:
                    raise SourceError(f"{name}: line {number:,} is too long for a list of URLs")
                line = line.replace("\0", "").lstrip("\ufeff").rstrip("\n\x1a")
                if line.strip(" \t,;|") and not _is_comment(line):
                    last_used = number
                    yield number, line
                elif number - last_used > _MOST_EMPTY_LINES:
                    raise SourceError(f"{name}: it has over a million empty lines; remove them")
    except (OSError, EOFError, zlib.error) as error:
        raise SourceError(f"{name}: the list cannot be read ({error}); check the file") from error


def _is_comment(line: str) -> bool:
    is_header = re.match(r'"?#"?[,;\t]', line)  # of a column that numbers the rows
    return not is_header and re.match(r'[\s"]*(#|```|//\s|;\s|sep=.$)', line) is not None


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


def _layout(lines: list[str], is_table: bool) -> tuple[str, int] | None:
    """The delimiter and the column of the URLs, or None for one URL a line."""
    best: tuple[tuple[bool, int], str, int] | None = None
    for delimiter in "\t;,|":
        rows = [cells for _, cells in _rows(enumerate(lines), delimiter)]
        hits = [[n for n, cell in enumerate(row) if as_url(cell)] for row in rows]
        data = [row for row, columns in zip(rows, hits, strict=True) if columns]
        if not data:
            continue
        counts = Counter(column for columns in hits for column in columns)
        common = [n for n in sorted(counts) if 2 * counts[n] >= max(counts.values())]
        above = rows[: rows.index(data[0])]
        if above and len(above[-1]) == 1 and _header_rank(above[-1][0]) == 0:
            continue  # the header says that there is one column
        headers = [row for row in above if len(row) > 1]
        column = _named_column(headers, common)
        wide = [row for row in data if len(row) > 1]
        is_named = column is not None
        if column is None:
            whole = (n for n in common if any(_SCHEME.match(c) for r in data for c in r[n : n + 1]))
            column = next(whole, common[0])
        # Commas and semicolons occur in URLs too, so a table needs more evidence than they are.
        has_words = any(" " in "".join(row[1:]) for row in wide)
        is_likely = is_table or column > 0 or delimiter == "\t" or has_words
        if is_named or (len(wide) >= 0.8 * len(data) and is_likely):
            merit = is_named, counts[column]
            if best is None or merit > best[0]:
                best = merit, delimiter, column
    return best[1:] if best else None


def _named_column(headers: list[list[str]], columns: list[int]) -> int | None:
    ranked = [
        (rank, column)
        for row in headers
        for column in columns
        if column < len(row) and (rank := _header_rank(row[column])) is not None
    ]
    return min(ranked)[1] if ranked else None


def _header_rank(cell: str) -> int | None:
    name = cell.strip(_WRAPPING).lower().replace("_", " ")
    if len(name) > 30:
        return None
    return next((n for n, pattern in enumerate(_URL_HEADERS) if re.fullmatch(pattern, name)), None)


def _column(
    lines: Iterable[tuple[int, str]], delimiter: str, column: int
) -> Iterator[tuple[int, str]]:
    for number, cells in _rows(lines, delimiter):
        yield number, cells[column] if column < len(cells) else delimiter.join(cells)


def _rows(lines: Iterable[tuple[int, str]], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Rows by their first line. A quoted cell may span lines, but a stray quote costs no row."""
    source, ahead = iter(lines), list[tuple[int, str]]()
    while True:
        ahead += itertools.islice(source, _LINES_OF_A_ROW - len(ahead))
        if not ahead:
            return
        reader = csv.reader(
            (text for _, text in ahead), delimiter=delimiter, strict=True, skipinitialspace=True
        )
        try:
            cells, used = next(reader), reader.line_num
        except csv.Error:
            cells, used = ahead[0][1].split(delimiter), 1
        yield ahead[0][0], cells
        del ahead[:used]
