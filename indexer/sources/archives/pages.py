"""Lists the pages of a set of archives."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from websim.core.capture import Capture, Problem, Request
from websim.core.errors import PageError
from websim.core.identity import digest_of, site_of
from websim.indexer.sources import content, navigation, storage
from websim.indexer.sources.archives.collection import ArchiveOpener, Collection
from websim.indexer.sources.archives.record_index import IndexedPart, Row
from websim.indexer.sources.archives.records import Record, Response
from websim.indexer.sources.archives.replay import SECOND, Replay, check_response
from websim.indexer.sources.archives.scanning import UNREADABLE, stamp_of, updated_index
from websim.indexer.sources.content import StatusError
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.links import MOST_REDIRECTS, join_url
from websim.indexer.sources.navigation import PageJudge, Referrer
from websim.indexer.sources.saved_pages import printable
from websim.indexer.sources.selection import selected
from websim.indexer.sources.storage import Entry

_LISTED_TYPES = (*content.HTML_TYPES, *content.VAGUE_TYPES, "application/pdf")
_CRAWLERS_OWN = ("/robots.txt", "/favicon.ico", "/sitemap.xml")  # often answered with a page
_MOST_UNREAD = 3  # records in a row, after which a file is left to the next run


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
    folder = indexes.absolute() / digest_of(os.fsencode("\0".join(sources)))[:16]
    stamps = "\0".join(f"{entry.location} {stamp_of(entry, limits)}" for entry in archives)
    collection = Collection(sources, digest_of(os.fsencode(stamps)), folder, limits)
    index = updated_index(
        folder, indexes == options.record_indexes, list(archives), limits, options.progress
    )
    try:
        expect(index.count((*content.HTML_TYPES, "application/pdf")))
        replay = Replay(index, limits)
        lister = _PageLister(collection, replay, options)
        empty_archives: list[Problem] = []
        for entry, source in archives.items():
            parts = index.parts_of(entry.location)
            if not any(next(index.rows_of(part.number), None) for part in parts):
                empty_archives.append(_empty_archive(entry, printable(source)))
            for part in parts:
                with replay.holding(part):
                    yield from lister.read_part(part, printable(source))
        if lister.is_empty:
            name = printable(next(iter(archives)).location)
            others = f" and {len(archives) - 1:,} more" if len(archives) > 1 else ""
            detail = f"{name}{others}: no record holds an HTML page; name an archive that has some"
            yield Problem("", printable(sources[0]), "no_pages", detail, skipped=True)
        else:
            yield from empty_archives
    finally:
        index.close()


def _empty_archive(entry: Entry, source: str) -> Problem:
    detail = "this archive holds no response from the web, so neither pages nor their resources"
    return Problem(storage.url_of(entry.location), source, "no_pages", detail, skipped=True)


class _PageLister:
    def __init__(self, collection: Collection, replay: Replay, options: ReadOptions) -> None:
        self._collection, self._replay, self._options = collection, replay, options
        self._judge = PageJudge()
        self.is_empty = True

    def read_part(self, part: IndexedPart, source: str) -> Iterator[Capture | Problem]:
        pages = unread = 0
        for row in self._replay.index.rows_of(part.number):
            item: Capture | Problem | None = None
            if unread == _MOST_UNREAD:
                row = row._replace(damage=f"{UNREADABLE} further, and the next run tries it again")
            if row.damage:
                reason = "unreadable" if row.damage.startswith(UNREADABLE) else "damaged"
                detail = f"{printable(part.name)}: {row.damage}{_pages_before(pages)}"
                item = Problem("", source, reason, detail)
            elif _may_be_page(row):
                if selected(self._options, row.url):
                    item = self._read(row, part, source)
                else:
                    self.is_empty = False
            if item:
                self.is_empty &= isinstance(item, Problem) and item.history_only
                pages += isinstance(item, Capture)
                yield item
                if unread == _MOST_UNREAD:
                    return
                is_unread = isinstance(item, Problem) and item.url and item.reason == "unreadable"
                unread = unread + 1 if is_unread else 0

    def _read(self, row: Row, part: IndexedPart, source: str) -> Capture | Problem | None:
        url, time = row.url, row.time
        try:
            row = self._replay.with_request(row)
            record = self._replay.record(row)
            url, time = url + record.route, record.captured_at or time
            if record.route and not selected(self._options, url):
                return None
            if row.method != "GET":
                if row.media in content.HTML_TYPES and not record.response.location:
                    raise navigation.not_get(row.method)
                return None
            if not record.is_capture or self._is_repeated(row, time):
                return None
            response = self._replay.response(record)
            if response.location or content.media_type(response.content_type) not in _LISTED_TYPES:
                return self._no_document(row, url, response, source, time)
            body = self._document(row, record, response)
            if body is None:
                return None
            self._check_is_page(row, part, body)
        except PageError as error:
            return content.as_problem(error, url, source, time)
        opener = ArchiveOpener(self._collection, part.name, row.offset, row.skip)
        site = site_of(row.url) or row.url
        return Capture(url, time, source, digest_of(body), opener, site, status=response.status)

    def _no_document(
        self, row: Row, url: str, response: Response, source: str, time: int
    ) -> Problem | None:
        """A resource, or a redirect. Neither is a loss, but a page may have had its URL."""
        target = response.location and (join_url(row.url, response.location) or response.location)
        if target:
            self._judge.note_redirect(row.url, target)
            self._check_redirect(row, response.status, target)
        if self._options.history and navigation.may_be_page(row.url, row.asked):
            return content.as_history(url, source, time, response.status, response.location)
        return None

    def _document(self, row: Row, record: Record, response: Response) -> bytes | None:
        """The HTML, or None for a resource without a type."""
        media, limit = content.media_type(response.content_type), self._options.limits.page_bytes
        check_response(record, response)
        if media == "application/pdf":
            raise content.refusal_of(media)
        if media in content.VAGUE_TYPES and not self._may_hold_html(record):
            return None
        if len(record.block) < record.length:
            record = self._replay.record(row, limit)
        found = self._replay.content(record, limit, "page_bytes")
        try:
            content.check_page(found.body, found.content_type)
        except PageError as error:
            if media in content.VAGUE_TYPES and error.reason != "pdf":
                return None
            raise
        return found.body

    def _check_is_page(self, row: Row, part: IndexedPart, body: bytes) -> None:
        is_listed = self._replay.index.is_listed(part.package, row.key)
        referring = functools.partial(self._referring, row)
        refusal = self._judge.refusal(row.url, body, row.asked, referring, is_listed)
        if refusal and not (refusal.reason == "frame" and self._options.frames):
            raise refusal

    def _referring(self, row: Row) -> Referrer | None:
        """Read with a file of its own, so that the one being listed keeps what it read ahead."""
        replay = Replay(self._replay.index, self._options.limits)
        page = replay.best(Request(row.referrer), row.time)
        if page is None or page.media not in ("", *content.HTML_TYPES) or page.status >= 400:
            return None
        try:
            body = replay.page(page).body
        except PageError as error:
            if error.reason == "unreadable":
                raise
            return None
        kept_loading = replay.index.has_later_resource(row, row.time + SECOND)
        return Referrer(body, row.time - page.time, kept_loading)

    def _may_hold_html(self, record: Record) -> bool:
        """Spares reading a large download that has no type."""
        original = self._replay.original(record, 0)
        response = original.response
        is_encoded = {"content-encoding", "transfer-encoding"} & response.headers.keys()
        if len(original.block) == original.length:
            return True
        is_small = original.length <= self._options.limits.page_bytes
        return content.looks_like_html(response.body) or (is_small and bool(is_encoded))

    def _check_redirect(self, row: Row, status: int, target: str) -> None:
        """Reports a chain that leads nowhere once: at its end, or at one fixed spot of a loop."""
        way, _, dead_end = self._replay.follow(row)
        if dead_end is None:
            return
        if len(way) > MOST_REDIRECTS:
            detail = f"it redirects more than {MOST_REDIRECTS} times"
            raise StatusError("redirect_loop", detail).answered(status, target)
        back = [step for step in way if step.url == dead_end]
        if back and back[0] == row == min(way):
            detail = "its redirects lead back to it"
            raise StatusError("redirect_loop", detail).answered(status, target)
        if not back and len(way) == 1:
            detail = f"it redirects to {dead_end[:200]}, which the archives lack"
            raise StatusError("redirect", detail, skipped=True).answered(status, target)

    def _is_repeated(self, row: Row, time: int) -> bool:
        """Whether a better record has the same URL and time, and so the same page id."""
        for other in self._replay.index.near(row.key, row.time):
            if other.url != row.url or abs(other.time - row.time) >= SECOND or other[:3] == row[:3]:
                continue
            with contextlib.suppress(PageError):
                other = self._replay.with_request(other)
                is_better = other.method == "GET" and _preference(other) < _preference(row)
                # A CDXJ has only seconds.
                if is_better and self._replay.record(other).captured_at == time:
                    return True
        return False


def _may_be_page(row: Row) -> bool:
    if row.segment > 1 or row.url.endswith(_CRAWLERS_OWN):
        return False
    return row.media in _LISTED_TYPES or 300 <= row.status < 400 or row.status in content.GONE


def _preference(row: Row) -> tuple[tuple[bool, ...], Row]:
    is_html, is_page = row.media in content.HTML_TYPES, row.destination in ("", "document")
    return (row.status >= 300, not is_page, row.partial, row.revisit, not is_html), row


def _pages_before(count: int) -> str:
    if count == 1:
        return "; the page before it was read"
    return f"; the {count:,} pages before it were read" if count else ""
