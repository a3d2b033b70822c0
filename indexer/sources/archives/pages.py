"""Lists the pages of a set of archives."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from websim.core.capture import Capture, Problem
from websim.core.errors import PageError
from websim.core.identity import site_of
from websim.indexer.sources import content
from websim.indexer.sources.archives.collection import ArchiveOpener, Collection
from websim.indexer.sources.archives.record_index import Row
from websim.indexer.sources.archives.records import Record
from websim.indexer.sources.archives.replay import SECOND, Replay, check_response
from websim.indexer.sources.archives.scanning import stamp_of, updated_index
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.links import MOST_REDIRECTS
from websim.indexer.sources.saved_pages import printable
from websim.indexer.sources.selection import selected
from websim.indexer.sources.storage import Entry

_LISTED_TYPES = (*content.HTML_TYPES, *content.VAGUE_TYPES, "application/pdf")
_CRAWLERS_OWN = ("/robots.txt", "/favicon.ico", "/sitemap.xml")  # often answered with a page


def read_archives(
    archives: Mapping[Entry, str],
    indexes: Path,
    options: ReadOptions,
    expect: Callable[[int], None],
) -> Iterator[Capture | Problem]:
    """`archives` gives each file's source: the file itself, or the folder that it was found in.

    `expect` is told about how many items will come, once the files are scanned.
    """
    limits, sources = options.limits, tuple(sorted(set(archives.values())))
    folder = indexes.absolute() / content.digest_of(os.fsencode("\0".join(sources)))[:16]
    stamps = "\0".join(f"{entry.location} {stamp_of(entry, limits)}" for entry in archives)
    collection = Collection(sources, content.digest_of(os.fsencode(stamps)), folder, limits)
    index = updated_index(
        folder, indexes == options.record_indexes, list(archives), limits, options.progress
    )
    try:
        expect(index.count((*content.HTML_TYPES, "application/pdf")))
        replay = Replay(index, limits)
        listing = _Listing(collection, replay, options)
        for entry, source in archives.items():
            for part in index.parts_of(entry.location):
                with replay.holding(index.part(part)):
                    yield from listing.read_part(part, printable(source))
        if listing.is_empty:
            name = printable(next(iter(archives)).location)
            others = f" and {len(archives) - 1:,} more" if len(archives) > 1 else ""
            detail = f"{name}{others}: no record holds an HTML page; name an archive that has some"
            yield Problem("", printable(sources[0]), "no_pages", detail, skipped=True)
    finally:
        index.close()


class _Listing:
    def __init__(self, collection: Collection, replay: Replay, options: ReadOptions) -> None:
        self._collection, self._replay, self._options = collection, replay, options
        self.is_empty = True

    def read_part(self, part: int, source: str) -> Iterator[Capture | Problem]:
        name, pages = self._replay.index.part(part).name, 0
        for row in self._replay.index.rows_of(part):
            item: Capture | Problem | None = None
            if row.damage:
                detail = f"{printable(name)}: {row.damage}{_pages_before(pages)}"
                item = Problem("", source, "damaged", detail)
            elif _may_be_page(row):
                if selected(self._options, row.url):
                    item = self._read(row, name, source)
                else:
                    self.is_empty = False
            if item:
                self.is_empty = False
                pages += isinstance(item, Capture)
                yield item

    def _read(self, row: Row, part: str, source: str) -> Capture | Problem | None:
        time = row.time
        try:
            record = self._replay.record(row)
            time = record.captured_at or time
            if not record.is_capture or self._is_repeated(row, time):
                return None
            digest = self._page_digest(row, record)
        except PageError as error:
            return content.as_problem(error, row.url, source, time)
        if digest is None:
            return None
        opener = ArchiveOpener(self._collection, part, row.offset, row.skip)
        return Capture(row.url, time, source, digest, opener, site_of(row.url) or row.url)

    def _page_digest(self, row: Row, record: Record) -> str | None:
        """None for a record that is a resource or a redirect to another capture."""
        response, limit = record.response(), self._options.limits.page_bytes
        if response.location:
            self._check_redirect(row)
            return None
        media = content.media_type(response.content_type)
        if media not in _LISTED_TYPES:
            return None
        check_response(record, response)
        if media == "application/pdf":
            raise content.refusal_of(media)
        if media in content.VAGUE_TYPES and not self._may_hold_html(record):
            return None
        if len(record.block) < record.length:
            record = self._replay.record(row, limit)
        content_type, body = self._replay.content(record, limit, "page_bytes")
        try:
            content.check_page(body, content_type)
        except PageError as error:
            if media in content.VAGUE_TYPES and error.reason != "pdf":
                return None
            raise
        return content.digest_of(body)

    def _may_hold_html(self, record: Record) -> bool:
        """Spares reading a large download that has no type."""
        original = self._replay.original(record, 0)
        response = original.response()
        is_encoded = {"content-encoding", "transfer-encoding"} & response.headers.keys()
        if len(original.block) == original.length:
            return True
        is_small = original.length <= self._options.limits.page_bytes
        return content.looks_like_html(response.body) or (is_small and bool(is_encoded))

    def _check_redirect(self, row: Row) -> None:
        """Reports a chain that leads nowhere once: at its end, or at one fixed spot of a loop."""
        way, _, dead_end = self._replay.follow(row)
        if dead_end is None:
            return
        if len(way) > MOST_REDIRECTS:
            raise PageError("redirect_loop", f"it redirects more than {MOST_REDIRECTS} times")
        back = [step for step in way if step.url == dead_end]
        if back and back[0] == row == min(way):
            raise PageError("redirect_loop", "its redirects lead back to it")
        if not back and len(way) == 1:
            detail = f"it redirects to {dead_end[:200]}, which the archives lack"
            raise PageError("redirect", detail, skipped=True)

    def _is_repeated(self, row: Row, time: int) -> bool:
        """Whether a better record has the same URL and time, and so the same page id."""
        for other in self._replay.index.near(row.url, row.time):
            is_close = other.url == row.url and abs(other.time - row.time) < SECOND
            if is_close and _preference(other) < _preference(row):
                try:
                    if self._replay.record(other).captured_at == time:  # a CDXJ has only seconds
                        return True
                except PageError:
                    continue
        return False


def _may_be_page(row: Row) -> bool:
    if row.url.endswith(_CRAWLERS_OWN):
        return False
    return row.media in _LISTED_TYPES or 300 <= row.status < 400


def _preference(row: Row) -> tuple[bool, bool, bool, Row]:
    return row.status >= 300, row.revisit, row.media not in content.HTML_TYPES, row


def _pages_before(count: int) -> str:
    if count == 1:
        return "; the page before it was read"
    return f"; the {count:,} pages before it were read" if count else ""
