"""Pages as rows with a `url` and an `html` column: JSON Lines, as Scrapy writes it, and Parquet."""

import io
import itertools
import json
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime
from typing import Any, BinaryIO

from websim.core.capture import Capture, Problem
from websim.core.errors import PageError, SourceError
from websim.core.identity import from_micros
from websim.core.settings import MIB, Limits
from websim.indexer.sources import bodies, storage
from websim.indexer.sources.archives.records import parse_time
from websim.indexer.sources.archives.stream import BOMB_ALLOWANCE, BOMB_RATIO
from websim.indexer.sources.formats import PARQUET_MAGIC
from websim.indexer.sources.inputs import Html, ReadOptions
from websim.indexer.sources.memory import read_html
from websim.indexer.sources.saved_pages import printable
from websim.indexer.sources.selection import selected
from websim.indexer.sources.storage import Entry
from websim.indexer.sources.url_lists import as_url

# Not `date` or `time`, which in a scraped item are mostly those of the article.
_TIME_COLUMNS = ("captured_at", "crawled_at", "fetched_at", "scraped_at", "timestamp")
_UNIX_TIME = re.compile(r"([0-9]{9,10})(?:\.([0-9]*)|((?:[0-9]{3}){1,3})(?:\.0)?)?")
_ESCAPE_GROWTH = 3  # JSON writes a letter of two bytes with six
_BATCH_ROWS = 16
_Row = tuple[str, Html | PageError]  # its place in the file, and its page


def read_feeds(
    feeds: Mapping[Entry, str], options: ReadOptions, expect: Callable[[int], None]
) -> Iterator[Capture | Problem]:
    """`feeds` gives each file's source. `expect` is told how many rows there are.

    Of the rows of one URL that have no time, only the last is read, which takes a first pass.
    Else each run would find the earlier ones changed.
    """
    last_rows, count = dict[int, int](), 0  # by the URL's hash, since there may be millions
    for entry in feeds:
        if options.progress:
            options.progress(f"scanning {entry.name}")
        for _, page in _rows(entry, options.limits):
            count += 1
            if isinstance(page, Html) and page.captured_at is None:
                last_rows[hash(page.url)] = count
    expect(count)
    number = 0
    for entry, source in feeds.items():
        for place, page in _rows(entry, options.limits):
            number += 1
            where = f"{printable(entry.location)}{place}"
            if isinstance(page, PageError):
                yield Problem("", source, page.reason, f"{where}: {page.detail}")
            elif not selected(options, page.url or ""):
                continue
            elif page.captured_at is None and last_rows.get(hash(page.url), 0) > number:
                detail = f"{where}: a later row has its URL; add a captured_at column to keep both"
                yield Problem("", source, "duplicate", detail, skipped=True)
            else:
                yield read_html(page, options.limits, source)


def check_feed(entry: Entry, name: str) -> None:
    """Raises SourceError for a file of which no row can be read."""
    place, page = next(_rows(entry, Limits()), ("", PageError("no_pages", "it has no rows")))
    if isinstance(page, PageError) and not place:
        raise SourceError(f"{name}: {page.detail}")


def _rows(entry: Entry, limits: Limits) -> Iterator[_Row]:
    """An error of the whole file has no place."""
    try:
        with storage.open_file(entry.location, in_order=True) as stored:
            start = bodies.unpacked(stored).read(4)
            if start == PARQUET_MAGIC:
                yield from _parquet_rows(bodies.unpacked(stored), limits)
            else:
                encoding, file = json.detect_encoding(start), bodies.unpacked(stored)
                text = io.TextIOWrapper(file, encoding, "surrogateescape")
                yield from _json_rows(text, entry.size, limits)
    except PageError as error:
        yield "", error
    except (*bodies.READ_ERRORS, ValueError) as error:
        cause = " ".join(str(error).split())
        yield "", PageError("unreadable", f"it cannot be read to its end ({cause}); check the file")


def _json_rows(text: io.TextIOWrapper, stored_bytes: int, limits: Limits) -> Iterator[_Row]:
    """Also of an array with one object a line, which is how Scrapy writes `.json`."""
    longest, room = _ESCAPE_GROWTH * limits.page_bytes + MIB, BOMB_RATIO * stored_bytes
    number, is_line_start = 0, True
    while piece := text.readline(longest):
        room -= len(piece)
        if room < -BOMB_ALLOWANCE:
            raise PageError("too_large", f"it unpacks to more than {BOMB_RATIO} times its size")
        number += is_line_start
        if is_line_start and len(piece) == longest:
            yield f", line {number:,}", bodies.too_large(limits.page_bytes, "page_bytes")
        elif is_line_start and (line := piece.strip().removesuffix(",")) not in ("", "[", "]"):
            yield f", line {number:,}", _page_in_json(line)
        is_line_start = piece.endswith("\n")


def _page_in_json(line: str) -> Html | PageError:
    try:
        row = json.loads(line.encode(), strict=False)
    except UnicodeError:
        return _bad_row("it is not in UTF-8; save the file in that encoding")
    except (ValueError, RecursionError):
        row = None
    return (
        _page(row)
        if isinstance(row, dict)
        else _bad_row("it is no whole JSON object; write one a line")
    )


def _parquet_rows(file: BinaryIO, limits: Limits) -> Iterator[_Row]:
    try:
        import pyarrow.parquet
    except ImportError:
        detail = "reading Parquet needs pyarrow; run: pip install 'websim[parquet]'"
        raise PageError("unknown_format", detail) from None
    table = pyarrow.parquet.ParquetFile(file, buffer_size=MIB, pre_buffer=False)
    names = {_column(name): name for name in table.schema_arrow.names}
    if not names.keys() >= {"url", "html"}:
        found = ascii(list(names))[1:-1][:200]
        raise PageError("no_pages", f"it needs the columns url and html, and has {found}")
    columns = [names[name] for name in ("url", "html", *_TIME_COLUMNS) if name in names]
    end = 0
    for number in range(table.num_row_groups):
        group = table.metadata.row_group(number)
        first, end = end + 1, end + group.num_rows
        try:
            bodies.check_size(group.total_byte_size // max(1, group.num_rows), limits.page_bytes)
            batches = table.iter_batches(_BATCH_ROWS, [number], columns, use_threads=False)
            for row in itertools.chain.from_iterable(batch.to_pylist() for batch in batches):
                yield f", row {first:,}", _page(row)
                first += 1
        except (PageError, pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            cause = " ".join(str(error).split())
            yield f", rows {first:,} to {end:,}", _bad_row(f"they cannot be read ({cause})")


def _page(row: dict[str, Any]) -> Html | PageError:
    cells = {_column(name): _single(value) for name, value in row.items()}
    url, html = cells.get("url"), cells.get("html")
    if not isinstance(url, str) or not (address := as_url(url)):
        return _bad_row("its url is missing or no web address")
    if not isinstance(html, str | bytes):
        return _bad_row(f"its html is missing or no text ({address[:200]})")
    said = next(filter(None, map(cells.get, _TIME_COLUMNS)), None)
    if said and (time := _capture_time(said)) is None:
        return _bad_row(f"its time {str(said)[:80]!r} is neither ISO 8601 nor Unix time")
    return Html(html, address, time if said else None)


def _column(name: str) -> str:
    return name.strip().lower()


def _single(value: object) -> object:
    """Scrapy's item loaders put each value in a list."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _capture_time(said: object) -> datetime | None:
    """The length of a Unix time tells its unit, from seconds to nanoseconds."""
    text = said.isoformat() if isinstance(said, date) else str(said).strip()
    if (unix := _UNIX_TIME.fullmatch(text)) and len(text.partition(".")[0]) != 12:  # 12: a date
        return from_micros(int(unix[1] + (unix[2] or unix[3] or "").ljust(6, "0")[:6]))
    micros = parse_time(text)
    return None if micros is None else from_micros(micros)


def _bad_row(detail: str) -> PageError:
    return PageError("bad_row", detail)
