"""The entry points: every source of a build, or the one page of a query.

Each kind of reader is imported when it is needed, so that a query on one file starts fast.
"""

import dataclasses
import re
import tempfile
import threading
import uuid
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from websim.core.capture import Capture, Problem
from websim.core.errors import PageError, SourceError, UsageError, WebsimError
from websim.core.logins import without_logins
from websim.core.meta import Meta
from websim.indexer.sources import bodies, content, folders, storage
from websim.indexer.sources.formats import Format
from websim.indexer.sources.inputs import Html, ReadOptions, Source, Upload
from websim.indexer.sources.memory import read_html
from websim.indexer.sources.naming import File, Folder, LiveUrl, Named, identify
from websim.indexer.sources.saved_pages import (
    path_within,
    printable,
    read_saved_page,
    refuse_document,
)
from websim.indexer.sources.selection import selected
from websim.indexer.sources.storage import Entry
from websim.indexer.sources.uploads import UploadFolder

if TYPE_CHECKING:
    from websim.indexer.sources.live.crawler import Crawler

_ARCHIVES = (Format.ARCHIVE, Format.ZIP)
_BUNDLES = (Format.MHTML, Format.HAR)


class Reading(Iterator[Capture | Problem]):
    """The pages of some sources: saved pages first, then archives, then live URLs.

    Close it once the pages are rendered, since their openers use its temporary files.
    """

    def __init__(
        self, sources: Iterable[Source], options: ReadOptions, is_query: bool = False
    ) -> None:
        sources = list(sources)
        uploaded = {each.folder.resolve() for each in sources if isinstance(each, Upload)}
        self._uploads = {folder.as_posix(): UploadFolder(folder) for folder in uploaded}
        self._options, self._id = options, uuid.uuid4().hex
        self.pictures: dict[str, str] = {}  # in folders of suspects so far: each location's URL
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._archives: dict[Entry, str] = {}
        self._crawler: Crawler | None = None
        self._closed = threading.Event()
        self._counter: threading.Thread | None = None
        self._expected: dict[str, int | None] = {"saved": None, "archived": 0, "live": 0}
        self._items = self._read()
        try:
            self._named = list(
                dict.fromkeys(identify(each, self._folder, options.suspects) for each in sources)
            )
            self._check_live(is_query)
        except BaseException:
            self.close()
            raise

    def __next__(self) -> Capture | Problem:
        item = next(self._items)
        for folder in self._uploads.values():
            item = folder.renamed(item)
        if self._options.site and isinstance(item, Capture):
            return dataclasses.replace(item, site=self._options.site, site_is_guess=False)
        return item

    @property
    def roots(self) -> list[str]:
        """The folders among the sources, without those of uploads."""
        roots = (named.root for named in self._named if isinstance(named, Folder))
        return [root for root in roots if root not in self._uploads]

    @property
    def has_live_urls(self) -> bool:
        return self._crawler is not None

    @property
    def total(self) -> int | None:
        """About how many items there will be in all. None until they are counted."""
        if self._counter is None:
            self._counter = threading.Thread(target=self._count_saved, daemon=True)
            self._counter.start()
            self._counter.join(0.05)
        counts = list(self._expected.values())
        return None if None in counts else sum(count or 0 for count in counts)

    def close(self) -> None:
        self._closed.set()
        self._items.close()
        if self._scratch:
            self._scratch.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _folder(self) -> Path:
        if self._scratch is None:
            self._scratch = tempfile.TemporaryDirectory("", "websim-", ignore_cleanup_errors=True)
        return Path(self._scratch.name)

    def _check_live(self, is_query: bool) -> None:
        count = sum(isinstance(named, LiveUrl) for named in self._named)
        for number, named in enumerate(self._named):
            if not isinstance(named, File):
                continue
            if is_query:
                self._named[number] = _as_query(named)
            elif named.format is Format.TEXT:
                from websim.indexer.sources.url_lists import count_urls

                count += count_urls(named.entry.location, named.name)
        if count:
            from websim.indexer.sources.live.crawler import Crawler

            self._crawler = Crawler(self._options)
            self._expected["live"] = None if self._options.crawl else count
        elif self._options.crawl or self._options.save_warc:
            raise UsageError("crawling and saving a WARC need a live URL; name one, or a list")

    def _read(self) -> Generator[Capture | Problem]:
        for named in self._named:
            if isinstance(named, Html):
                page = read_html(named, self._options.limits)
                yield from [page] if selected(self._options, page.url) else []
            elif isinstance(named, File) and named.is_piped and named.format is Format.PAGE:
                yield self._read_piped(named)
            else:
                for found, root, source in self._files(named):
                    yield from self._read_file(found, root, source)
        if self._archives:
            yield from self._read_archives()
        if self._crawler:
            yield from self._read_live(self._crawler)

    def _files(self, named: Named) -> Iterator[tuple[folders.Found, str, str]]:
        """Each wanted file, with the folder that it may draw on and the source that it is from."""
        if isinstance(named, Folder):
            root, source, files = (
                named.root,
                named.root,
                folders.walk(named.root, self._options.suspects),
            )
        elif isinstance(named, File) and named.format is not Format.TEXT:
            root, source = storage.parent_of(named.entry.location), named.entry.location
            files = iter([folders.Found(named.entry, named.format)])
        else:
            return
        is_choosy = self._options.include or self._options.exclude
        for found in files:
            at = found.entry.location
            # The pages inside an archive or a bundle are chosen by their own URLs.
            if (
                not is_choosy
                or found.format in (*_ARCHIVES, *_BUNDLES)
                or selected(self._options, storage.url_of(at), path_within(root, at))
            ):
                yield found, root, source

    def _read_file(
        self, found: folders.Found, root: str, source: str
    ) -> Iterator[Capture | Problem]:
        entry, kind = found.entry, found.format
        if isinstance(kind, PageError):
            yield content.as_problem(kind, storage.url_of(entry.location), printable(source))
        elif kind is Format.PICTURE:
            uploaded = (each.picture_url(Path(entry.location)) for each in self._uploads.values())
            self.pictures[entry.location] = next(
                filter(None, uploaded), storage.url_of(entry.location)
            )
        elif kind is Format.DOCUMENT:
            yield refuse_document(entry, printable(source))
        elif kind in _ARCHIVES:
            self._archives.setdefault(entry, source)
        elif kind in _BUNDLES:
            from websim.indexer.sources.bundles.pages import read_bundle

            yield from read_bundle(entry, kind, root, printable(source), self._options)
        else:
            yield read_saved_page(entry, root, printable(source), self._options.limits, self._id)

    def _read_piped(self, file: File) -> Capture | Problem:
        limits = self._options.limits
        try:
            page = read_html(Html(bodies.read_file(file.entry.location, limits.page_bytes)), limits)
        except PageError as error:
            return content.as_problem(error, file.name, file.name)
        return dataclasses.replace(page, source=file.name)

    def _read_archives(self) -> Iterator[Capture | Problem]:
        from websim.indexer.sources.archives.pages import read_archives

        def expect(count: int) -> None:
            self._expected["archived"] = count

        is_piped = any(isinstance(named, File) and named.is_piped for named in self._named)
        has_login = any(without_logins(source) != source for source in self._archives.values())
        kept = None if is_piped or has_login else self._options.record_indexes
        return read_archives(self._archives, kept or self._folder(), self._options, expect)

    def _read_live(self, crawler: "Crawler") -> Iterator[Capture | Problem]:
        from websim.indexer.sources.url_lists import BadLine, Listed, read_url_list

        def urls() -> Iterator[tuple[str, str, Meta]]:
            for named in self._named:
                if isinstance(named, LiveUrl):
                    yield named.url, named.url, ()
                elif isinstance(named, File) and named.format is Format.TEXT:
                    for line in read_url_list(named.entry.location, named.name):
                        if isinstance(line, Listed):
                            yield line.url, named.name, line.meta

        for named in self._named:
            if isinstance(named, File) and named.format is Format.TEXT:
                for line in read_url_list(named.entry.location, named.name):
                    if isinstance(line, BadLine):
                        detail = (
                            f"{named.name}: line {line.number:,}, {line.text[:80]!r}, is no URL"
                        )
                        yield Problem("", named.name, "bad_url", detail, skipped=True)
        yield from crawler.run(urls())

    def _count_saved(self) -> None:
        count, has_archives = sum(isinstance(named, Html) for named in self._named), False
        try:
            for named in self._named:
                for found, _, _ in self._files(named):
                    if self._closed.is_set():
                        return
                    has_archives |= found.format in _ARCHIVES
                    count += found.format not in _ARCHIVES
        except WebsimError:
            return
        if has_archives and not self._expected["archived"]:
            self._expected["archived"] = None
        self._expected["saved"] = count


def read_sources(sources: Iterable[Source], options: ReadOptions | None = None) -> Reading:
    """Checks every source now, and raises SourceError for one that is missing or empty."""
    return Reading(sources, options or ReadOptions())


def read_page(page: Source, options: ReadOptions | None = None) -> Capture:
    """The one capture that a query names. Raises SourceError, or PageError if it is no page."""
    plain = dataclasses.replace(
        options or ReadOptions(), include=(), exclude=(), crawl=None, already_indexed=None
    )
    with Reading([page], plain, is_query=True) as reading:
        return _only_page(reading)


def _as_query(file: File) -> File:
    """Text in a query is a fragment of HTML, and never a list of URLs to fetch."""
    if file.is_piped and file.format in (*_ARCHIVES, *_BUNDLES):
        raise SourceError(f"{file.name}: only HTML can be piped to a query; name the file")
    if file.format is not Format.TEXT:
        return file
    with storage.open_file(file.entry.location) as opened:
        if not (file.is_piped or re.search(rb"</?[a-zA-Z][^<>]*>", opened.read(1 << 16))):
            raise SourceError(f"{file.name}: it is plain text, not a page; name an HTML file")
    return dataclasses.replace(file, format=Format.PAGE)


def _only_page(items: Iterable[Capture | Problem]) -> Capture:
    """The latest capture, if all are of one URL."""
    capture = problem = None
    for item in items:
        if isinstance(item, Problem):
            problem = problem or item
        elif capture and capture.url != item.url:
            raise SourceError(
                f"{item.source}: it holds more than one page; index it, then name a page's URL"
            )
        elif capture is None or item.captured_at > capture.captured_at:
            capture = item
    if capture:
        return capture
    if problem:
        raise PageError(problem.reason, problem.detail, problem.skipped)
    raise SourceError("the source holds no page; name an HTML file")
