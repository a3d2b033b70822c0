"""From what a user calls a page to its vectors: out of the index, or through the browser."""

import os
import re
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypedDict

from websim.core.arguments import Name
from websim.core.capture import Capture
from websim.core.errors import PageError, SourceError, UnknownPageError, UsageError
from websim.core.identity import (
    ID_BYTES,
    digest_of,
    file_path,
    file_url,
    from_micros,
    route_of,
    without_route,
)
from websim.core.page import Page, PageInfo
from websim.core.screenshot import Screenshot
from websim.core.settings import Limits, RenderSettings
from websim.indexer.build.drift import warn_of_other_browser
from websim.indexer.sources.inputs import Html, OpenPage, ReadOptions, Source, as_source
from websim.indexer.store.reader import Reader

if TYPE_CHECKING:
    from websim.indexer.build.producer import LocalProducer
    from websim.indexer.rendering.renderer import Renderer

STDIN = "-"
_ID = re.compile(f"[0-9a-f]{{{2 * ID_BYTES}}}")
_PACKED = (".gz", ".zst", ".mhtml", ".mht")
_WEB_URL = re.compile("https?://", re.IGNORECASE)


# A page with its vectors can stand for its source in any number of queries.
PageRef = Source | OpenPage | Page | bytes


class BrowserArguments(TypedDict, total=False):
    browser: str | None
    tabs: int | None
    limits: Limits | None
    proxy: str | None
    allow_private: bool | None


class Loader:
    """Owns the browser, which starts with the first page that needs it. Thread-safe."""

    def __init__(self, given: BrowserArguments) -> None:
        self.limits = given.get("limits") or Limits()
        self._read = ReadOptions(
            limits=self.limits,
            proxy=given.get("proxy"),
            allow_private=given.get("allow_private") is True,
            strict=given.get("allow_private") is False,
        )
        self.browser, self.tabs = given.get("browser"), given.get("tabs")
        if self.tabs is not None and self.tabs < 1:
            raise UsageError(f"the number of tabs is {self.tabs}; give 1 or more")
        self._lock = threading.Lock()
        self._renderers: dict[RenderSettings, Renderer] = {}
        self._has_checked_browser = False

    def read_options(self, settings: RenderSettings) -> ReadOptions:
        return replace(self._read, user_agent=settings.user_agent)

    def resolve(
        self, reader: Reader, page: PageRef, live: bool = False, at: int | None = None
    ) -> PageInfo | Page:
        """An indexed page is only named, since a search reads little of it.

        A URL that the index lacks is fetched only if `live`, so a typo sends no request.
        """
        if isinstance(page, Page):
            return _derived_for(reader, page)
        page = page if isinstance(page, str) else as_source(page)
        if isinstance(page, Html | Screenshot | bytes):
            return self._render(reader, page)
        if info := self._find(reader, page, at):
            return info
        place = file_path(page) if isinstance(page, str) and page.startswith("file:") else page
        if not (place == STDIN or _exists(place)):
            _check_fetchable(reader, os.fspath(place), live, at)
        return self._render(reader, page if isinstance(page, str) and route_of(page) else place)

    def load(self, reader: Reader, page: PageRef, live: bool = False) -> Page:
        return reader.whole(self.resolve(reader, page, live))

    def renderer(self, settings: RenderSettings) -> "Renderer":
        from websim.indexer.rendering.renderer import Renderer

        with self._lock:
            if settings not in self._renderers:
                self._renderers[settings] = Renderer(settings, self.limits, self.browser, self.tabs)
            return self._renderers[settings]

    def producer(self, reader: Reader) -> "LocalProducer":
        """For pages that are compared with those of the index."""
        from websim.indexer.build.deriving import recipe_of
        from websim.indexer.build.producer import LocalProducer

        settings = reader.settings
        renderer = self.renderer(settings.render)

        def check_browser() -> None:
            if settings.fingerprint and not self._has_checked_browser:
                self._has_checked_browser = True
                warn_of_other_browser(settings.fingerprint, renderer.fingerprint())

        return LocalProducer(renderer, recipe_of(reader, for_query=True), check_browser)

    def close(self) -> None:
        with self._lock:
            while self._renderers:
                self._renderers.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _find(self, reader: Reader, page: Name, at: int | None) -> PageInfo | None:
        """The indexed page of an id, a URL, or a file that has not changed since."""
        if page == STDIN:
            return None
        if not _exists(page):
            return reader.lookup(page, at)
        path = Path(page)
        info = reader.find(file_url(path)) if path.is_file() else None
        if info is None or path.stat().st_size > self.limits.page_bytes:
            return None
        if path.suffix.lower() in _PACKED:  # the digest is of the page inside
            return info if abs(path.stat().st_mtime_ns // 1000 - info.captured_at) <= 1 else None
        return info if digest_of(path.read_bytes()) == info.digest else None

    def _render(self, reader: Reader, page: Source | bytes) -> Page:
        from websim.indexer.sources.reading import read_page

        capture = read_page(page, self.read_options(reader.settings.render))
        finished = self._parsed(reader, capture) or self.producer(reader).one(capture)
        if isinstance(finished, PageError):
            raise finished
        if capture.is_screenshot and capture.undated:
            finished = replace(finished, has_time=False)
        return _derived_for(reader, finished)

    def _parsed(self, reader: Reader, capture: Capture) -> Page | PageError | None:
        """For an index that never saw a browser, a query is made as its pages were."""
        if not reader.is_unrendered:
            return None
        from websim.indexer.build.deriving import recipe_of
        from websim.indexer.build.parsing import Parser
        from websim.indexer.rendering.scripts import NEEDS_RENDERING

        recipe = recipe_of(reader, for_query=True)
        parsed = Parser(reader.settings.render, self.limits, recipe, selectors=True).one(capture)
        return (
            None if isinstance(parsed, PageError) and parsed.reason == NEEDS_RENDERING else parsed
        )


def _derived_for(reader: Reader, page: Page) -> Page:
    """With this index's recipe and template. It may have been loaded by another index."""
    if not reader.model:
        return page
    if page.derived.model == reader.model and (
        not page.derived.design or reader.find(page.info.id)
    ):
        return page
    from websim.indexer.build.deriving import as_query

    return as_query(reader, page)


def _check_fetchable(reader: Reader, name: str, live: bool, at: int | None) -> None:
    if at is not None and reader.lookup(name):
        raise UnknownPageError(
            f"{name} has no capture by {from_micros(at):%Y-%m-%d}; "
            "`websim history` lists its captures"
        )
    if _ID.fullmatch(name):
        fix = "`websim export` lists the ids" if reader.shards else "give --index"
        raise UnknownPageError(f"no indexed page has the id {name}; {fix}")
    if not _WEB_URL.match(name):
        kind = "file or indexed page" if reader.shards else "file"
        raise SourceError(f"{name}: no such {kind}; check the path, or give a full URL")
    if not live:
        problem = "is not in the index" if reader.shards else "is a live URL"
        if route_of(name) and reader.lookup(start := without_route(name)):
            problem += f", which has {start} without the route"
        raise UnknownPageError(f"{name} {problem}; to fetch it add --live (Python: live=True)")


def _exists(page: str | os.PathLike[str]) -> bool:
    """An id or a web URL never names a file, so a server can pass on what a request gave."""
    if isinstance(page, str) and (_WEB_URL.match(page) or _ID.fullmatch(page)):
        return False
    return os.path.exists(page)  # noqa: PTH110 - Path.exists raises on a URL too long for a name
