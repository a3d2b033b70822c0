"""The entry points: every source of a build, or the one page of a query.

The larger readers are imported when they are needed, so that a query on one file starts fast.
"""

import contextlib
import functools
import itertools
import math
import os
import threading
import uuid
from collections.abc import Collection, Container, Generator, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from websim.core.capture import Capture, Problem
from websim.core.errors import PageError, SourceError, UsageError, WebsimError
from websim.core.logins import without_logins
from websim.core.meta import Meta
from websim.core.scratch import Scratch
from websim.core.screenshot import Screenshot
from websim.indexer.sources import bodies, content, folders, screenshots, storage, url_lists
from websim.indexer.sources.formats import ARCHIVES, BUNDLES, Format
from websim.indexer.sources.inputs import Html, ReadOptions, Source, Upload, flattened
from websim.indexer.sources.memory import read_html
from websim.indexer.sources.naming import Folder, InMemory, LiveUrl, Named, as_query, identify
from websim.indexer.sources.saved_pages import File, read_saved_page
from websim.indexer.sources.selection import selected
from websim.indexer.sources.storage import Entry
from websim.indexer.sources.uploads import UploadFolder

if TYPE_CHECKING:
    from websim.indexer.sources.live.crawler import Crawler

_CONTAINERS = (*ARCHIVES, *BUNDLES, Format.FEED, Format.PICTURES)  # their pages have own URLs
_PAGES_AHEAD = 16  # of a generator, which are held while the sources among them are checked


class Reading(Iterator[Capture | Problem]):
    """The pages of some sources: saved pages first, then feeds, archives and live URLs.

    Close it once the pages are rendered, since their openers use its temporary files.
    """

    def __init__(
        self, sources: Iterable[object], options: ReadOptions, is_query: bool = False
    ) -> None:
        self._options, self._is_query, self._id = options, is_query, uuid.uuid4().hex
        self.resources = 0  # pictures so far that were taken for those of saved pages
        self._set_aside: dict[str, File] = {}  # those among suspects, by location
        self._holds_saved_page = functools.cache(folders.holds_saved_page)
        self.names: list[bytes] = []  # the paths and URLs that were given first
        self._named: dict[Named, None] = {}
        self._locations: set[str] = set()  # of the files and folders among them
        self._uploads: dict[str, UploadFolder] = {}
        self._feeds: dict[Entry, str] = {}
        self._archives: dict[Entry, str] = {}
        self._scratch: Scratch | None = None
        self._crawler: Crawler | None = None
        self._closed = threading.Event()
        self._counter: threading.Thread | None = None
        self._expected: dict[str, int | None] = {"saved": None, "live": 0}
        self._untaken = flattened(sources)
        self._items = self._read()
        try:
            self._is_streamed = self._take_ahead(_PAGES_AHEAD if _is_lazy(sources) else math.inf)
            if (options.crawl or options.save_warc) and not self._crawler:
                raise UsageError("crawling and saving a WARC need a live URL; name one, or a list")
        except BaseException:
            self.close()
            raise

    def __next__(self) -> Capture | Problem:
        return self._renamed(next(self._items))

    @property
    def has_set_aside(self) -> bool:
        return bool(self._set_aside)

    def unused_pictures(self, used: Container[str]) -> Iterator[Capture | Problem]:
        """The pictures beside saved suspects as screenshots, but for those at `used` locations."""
        for location, file in self._set_aside.items():
            if location not in used:
                yield from map(self._renamed, self._read_file(file))

    def _renamed(self, item: Capture | Problem) -> Capture | Problem:
        for folder in self._uploads.values():
            item = folder.renamed(item)
        if self._options.site and isinstance(item, Capture):
            return replace(item, site=self._options.site, site_is_guess=False)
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
        """About how many items there will be in all. None while that is not known."""
        if self._counter is None and not self._is_streamed:
            self._counter = threading.Thread(target=self._count_saved, daemon=True)
            self._counter.start()
            self._counter.join(0.05)
        counts = list(self._expected.values())
        return None if None in counts else sum(count or 0 for count in counts)

    def close(self) -> None:
        self._closed.set()
        self._items.close()
        if self._scratch:
            self._scratch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _folder(self) -> Path:
        self._scratch = self._scratch or Scratch()
        return self._scratch.path

    def _take_ahead(self, most_pages: float) -> bool:
        """Whether some sources may be left."""
        for source in self._untaken:
            self._named[self._identify(source)] = None
            if isinstance(source, InMemory | bytes):
                most_pages -= 1
            else:
                self.names.append(os.fsencode(source))
            if not most_pages:
                return True
        return False

    def _take_rest(self) -> Iterator[Named]:
        for named in map(self._identify, self._untaken):
            if named not in self._named:
                self._named |= {} if isinstance(named, InMemory) else {named: None}
                yield named

    def _identify(self, source: Source | bytes) -> Named:
        """Also prepares what its kind of source needs."""
        if isinstance(source, Upload):
            folder = source.folder.resolve()
            self._uploads.setdefault(folder.as_posix(), UploadFolder(folder))
        named = identify(source, self._folder, self._is_query or self._options.suspects)
        if isinstance(named, File) and self._is_query:
            return as_query(named)
        if isinstance(named, File | Folder):
            self._locations.add(named.named if isinstance(named, File) else named.root)
        if isinstance(named, LiveUrl) and named not in self._named:
            self._expect_live(1)
        elif isinstance(named, File) and named.format is Format.TEXT and named not in self._named:
            self._expect_live(url_lists.count_urls(named.named, named.source))
        return named

    def _expect_live(self, count: int) -> None:
        from websim.indexer.sources.live.crawler import Crawler

        self._crawler = self._crawler or Crawler(self._options)
        so_far = self._expected["live"] or 0
        self._expected["live"] = None if self._options.crawl else so_far + count

    def _read(self) -> Generator[Capture | Problem]:
        for named in itertools.chain(list(self._named), self._take_rest()):
            if isinstance(named, InMemory):
                yield from self._selected([self._read_in_memory(named, "memory")])
            for file in self._files(named):
                if not self._is_resource(file):
                    yield from self._read_file(file)
                elif self._options.suspects:
                    self._set_aside[file.entry.location] = file
                else:
                    self.resources += not self._is_named_too(file)
        if self._feeds:
            from websim.indexer.sources.feeds import read_feeds

            expect = functools.partial(self._expected.__setitem__, "feeds")
            yield from read_feeds(self._feeds, self._options, expect)
        if self._archives:
            yield from self._read_archives()
        if self._crawler:
            yield from self._crawler.run(self._live_urls())

    def _selected(self, items: Iterable[Capture | Problem]) -> Iterator[Capture | Problem]:
        return (item for item in items if selected(self._options, item.url))

    def _files(self, named: Named) -> Iterable[File]:
        """Those that the patterns leave, without lists of URLs."""
        if isinstance(named, Folder):
            return filter(self._is_wanted, folders.walk(named.root, self._options.suspects))
        if isinstance(named, File) and named.format is not Format.TEXT:
            return [named] if named.pipe or self._is_wanted(named) else []
        return []

    def _is_wanted(self, file: File) -> bool:
        options = self._options
        if not (options.include or options.exclude) or file.format in _CONTAINERS:
            return True
        return selected(options, file.url, file.path)

    def _is_resource(self, file: File) -> bool:
        """What a saved site uses cannot be told from what it only holds, such as the pictures that
        a script or a missing page would show. So none of them is a screenshot, unless its name
        says so."""
        return (
            file.named == file.root
            and file.is_picture
            and not screenshots.is_named_by_url(file.entry.name)
            and self._holds_saved_page(file.root)
        )

    def _is_named_too(self, file: File) -> bool:
        """Itself, or a folder between it and its root."""
        location = file.entry.location
        while len(location) > len(file.root) and location not in self._locations:
            location = storage.parent_of(location)
        return len(location) > len(file.root)

    def _read_file(self, file: File) -> Iterator[Capture | Problem]:
        kind = file.format
        if isinstance(kind, PageError):
            yield content.as_problem(kind, file.url, file.source)
        elif file.pipe and kind in (Format.PAGE, Format.PICTURE):
            yield self._read_piped(file)
        elif kind is Format.PICTURE:
            yield screenshots.read_picture(file)
        elif kind is Format.PICTURES:
            yield from self._selected(screenshots.read_zipped(file))
        elif kind is Format.DOCUMENT:
            yield file.problem(content.refusal_of("application/pdf"))
        elif kind in ARCHIVES:
            self._archives.setdefault(file.entry, file.named)
        elif kind is Format.FEED:
            self._feeds.setdefault(file.entry, file.source)
        elif kind in BUNDLES:
            from websim.indexer.sources.bundles.pages import read_bundle

            yield from read_bundle(file, self._options)
        else:
            limits = self._options.limits
            page = read_saved_page(file.entry, file.root, file.source, limits, self._id)
            yield replace(page, url=page.url + file.route)

    def _read_in_memory(self, page: InMemory, source: str) -> Capture | Problem:
        if isinstance(page, Screenshot):
            return screenshots.read_screenshot(page, source)
        return read_html(page, self._options.limits, source)

    def _read_piped(self, file: File) -> Capture | Problem:
        is_page = file.format is Format.PAGE
        limit = self._options.limits.page_bytes if is_page else screenshots.MOST_BYTES
        try:
            body = bodies.read_file(file.entry.location, limit)
        except PageError as error:
            return content.as_problem(error, file.pipe, file.pipe)
        return self._read_in_memory(Html(body) if is_page else Screenshot(body), file.pipe)

    def _read_archives(self) -> Iterator[Capture | Problem]:
        from websim.indexer.sources.archives.pages import read_archives

        expect = functools.partial(self._expected.__setitem__, "archives")
        pipes = {f.named: f.source for f in self._named if isinstance(f, File) and f.pipe}
        has_login = any(without_logins(source) != source for source in self._archives.values())
        kept = None if pipes or has_login else self._options.record_indexes
        for item in read_archives(self._archives, kept or self._folder(), self._options, expect):
            yield replace(item, source=pipes[item.source]) if item.source in pipes else item

    def _live_urls(self) -> Iterator[tuple[str, str, Meta] | Problem]:
        for named in self._named:
            if isinstance(named, LiveUrl):
                yield named.url, named.url, ()
            elif isinstance(named, File) and named.format is Format.TEXT:
                name = named.source
                for line in url_lists.read_url_list(named.entry.location, name):
                    if isinstance(line, url_lists.Listed):
                        yield line.url, name, line.meta
                    else:
                        where = f"{name}: line {line.number:,}, {line.text[:80]!r},"
                        yield Problem("", name, "bad_url", f"{where} is no URL", skipped=True)

    def _count_saved(self) -> None:
        """Archives and feeds are counted when they are scanned."""
        count = sum(isinstance(named, InMemory) for named in self._named)
        with contextlib.suppress(WebsimError):
            for file in itertools.chain.from_iterable(map(self._files, self._named)):
                if self._closed.is_set():
                    return
                if file.format in (*ARCHIVES, Format.FEED):
                    self._expected.setdefault("archives" if file.format in ARCHIVES else "feeds")
                elif self._options.suspects or not self._is_resource(file):
                    count += 1
            self._expected["saved"] = count


def _is_lazy(given: object) -> bool:
    if isinstance(given, list | tuple):
        return any(map(_is_lazy, given))
    return isinstance(given, Iterable) and not isinstance(given, Collection)


def read_sources(sources: Iterable[object], options: ReadOptions | None = None) -> Reading:
    """Checks the sources now, and raises SourceError for one that is missing or empty.

    A generator is taken only up to its first few `Html` pages. What follows those is taken, and
    checked, as the reading gets to it.
    """
    return Reading(sources, options or ReadOptions())


def read_page(page: Source | bytes, options: ReadOptions | None = None) -> Capture:
    """The one capture that a query names. Raises SourceError, or PageError if it is no page."""
    plain = replace(
        options or ReadOptions(), include=(), exclude=(), crawl=None, already_indexed=None
    )
    with Reading([page], plain, is_query=True) as reading:
        return _only_page(reading)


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
