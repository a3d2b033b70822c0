"""From what a user calls a page to its vectors: out of the index, or through the browser."""

import copy
import functools
import os
import re
import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypedDict

from websim.core.capture import Capture
from websim.core.errors import PageError, SourceError, UnknownPageError, UsageError
from websim.core.identity import ID_BYTES, digest_of, file_path, file_url, from_micros
from websim.core.page import Page, PageInfo
from websim.core.settings import Limits, RenderSettings
from websim.indexer.build.drift import warn_of_other_browser, warn_of_other_model
from websim.indexer.sources.inputs import Html, ReadOptions, Source
from websim.indexer.store.store import Store

if TYPE_CHECKING:
    from websim.indexer.build.producer import LocalProducer
    from websim.indexer.derive import Recipe
    from websim.indexer.rendering.renderer import Renderer

STDIN = "-"
_ID = re.compile(f"[0-9a-f]{{{2 * ID_BYTES}}}")
_PACKED = (".gz", ".zst", ".mhtml", ".mht")
_WEB_URL = re.compile("https?://", re.IGNORECASE)


# A page with its vectors can stand for its source in any number of queries.
PageRef = Source | Page


class BrowserArguments(TypedDict, total=False):
    browser: str | None
    tabs: int | None
    limits: Limits | None
    proxy: str | None
    allow_private: bool | None


class Loader:
    """Owns the browser, which starts with the first page that needs it. Thread-safe."""

    def __init__(
        self,
        store: Store | None,
        given: BrowserArguments,
        settings: RenderSettings | None = None,  # None: the index's
    ) -> None:
        self._read = ReadOptions(
            limits=given.get("limits") or Limits(),
            proxy=given.get("proxy"),
            allow_private=given.get("allow_private") is True,
            strict=given.get("allow_private") is False,
        )
        self._store = store
        self.browser = given.get("browser")
        self.tabs = given.get("tabs")
        if self.tabs is not None and self.tabs < 1:
            raise UsageError(f"the number of tabs is {self.tabs}; give 1 or more")
        self._settings = settings
        self._lock = threading.Lock()
        self._renderers: dict[RenderSettings, Renderer] = {}
        self._checked_for_drift = threading.Event()

    @property
    def limits(self) -> Limits:
        return self._read.limits

    @property
    def read(self) -> ReadOptions:
        return replace(self._read, user_agent=self.settings.user_agent)

    @property
    def settings(self) -> RenderSettings:
        return self._settings or (
            RenderSettings() if self._store is None else self._store.settings.render
        )

    def load(self, page: PageRef, live: bool = False, at: int | None = None) -> Page:
        """A URL that the index lacks is fetched only if `live`, so a typo sends no request."""
        if isinstance(page, Page):
            return self._as_indexed(page)
        info = self.find(page, at)
        if info is not None and self._store is not None:
            return self._store.page(info.id)
        if isinstance(page, str) and page.startswith("file:"):
            page = file_path(page)
        if not (isinstance(page, Html) or page == STDIN or _exists(page)):
            self._check_fetchable(os.fspath(page), live, at)
        return self._render(page)

    def find(self, page: PageRef, at: int | None = None) -> PageInfo | None:
        """The indexed page of an id, a URL, or a file that has not changed since."""
        if self._store is None or isinstance(page, Html | Page) or page == STDIN:
            return None
        if not _exists(page):
            return self.lookup(page, at)
        path = Path(page)
        info = self._store.find(file_url(path)) if path.is_file() else None
        if info is None or path.stat().st_size > self.limits.page_bytes:
            return None
        if path.suffix.lower() in _PACKED:  # the digest is of the page inside
            return info if abs(path.stat().st_mtime_ns // 1000 - info.captured_at) <= 1 else None
        return info if digest_of(path.read_bytes()) == info.digest else None

    def lookup(self, name: str | os.PathLike[str], at: int | None = None) -> PageInfo | None:
        """The indexed page of an id, a URL with or without its scheme, or a path."""
        name = os.fspath(name)
        if self._store is None or not name or "\0" in name:
            return None
        if found := self._store.find(name, at):
            return found
        refs = []
        if "://" not in name:
            refs += [file_url(Path(name)), f"https://{name}", f"http://{name}"]
        elif name.startswith("file:"):
            refs.append(name.replace("?", "%3F"))
        return next(filter(None, (self._store.find(ref, at) for ref in refs)), None)

    def get(self, name: str | os.PathLike[str]) -> PageInfo:
        info = self.lookup(name)
        if info is None:
            raise UnknownPageError(f"{name} is not in the index; `websim export` lists its pages")
        return info

    def renderer(self, settings: RenderSettings | None = None) -> "Renderer":
        from websim.indexer.rendering.renderer import Renderer

        settings = settings or self.settings
        with self._lock:
            if settings not in self._renderers:
                renderer = Renderer(settings, self.limits, self.browser, self.tabs)
                self._renderers[settings] = renderer
            return self._renderers[settings]

    def on(self, store: Store) -> "Loader":
        """With the same browser, for one state of the index."""
        loader = copy.copy(self)
        loader._store = store
        return loader

    @property
    def recipe(self) -> "Recipe":
        """How the index's pages were derived, and so how a query has to be."""
        from websim.indexer.derive import LATEST

        return (
            LATEST if self._store is None else _recipe(self._store.model, self._store.classifier())
        )

    def producer(self) -> "LocalProducer":
        """For pages that are compared with those of the index."""
        from websim.indexer.build.producer import LocalProducer

        producer = LocalProducer(self.renderer(), self.recipe)
        if self._store is not None and not self._checked_for_drift.is_set():
            self._checked_for_drift.set()
            warn_of_other_browser(self._store, producer.fingerprint())
            warn_of_other_model(self._store, producer.recipe.versions)
        return producer

    def close(self) -> None:
        with self._lock:
            while self._renderers:
                self._renderers.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_fetchable(self, name: str, live: bool, at: int | None) -> None:
        if at is not None and self.lookup(name):
            raise UnknownPageError(
                f"{name} has no capture by {from_micros(at):%Y-%m-%d}; "
                "`websim history` lists its captures"
            )
        if _ID.fullmatch(name):
            fix = "give --index" if self._store is None else "`websim export` lists the ids"
            raise UnknownPageError(f"no indexed page has the id {name}; {fix}")
        if not _WEB_URL.match(name):
            kind = "file" if self._store is None else "file or indexed page"
            raise SourceError(f"{name}: no such {kind}; check the path, or give a full URL")
        if not live:
            problem = "is a live URL" if self._store is None else "is not in the index"
            raise UnknownPageError(f"{name} {problem}; to fetch it add --live (Python: live=True)")

    def _render(self, page: Source) -> Page:
        from websim.indexer.sources.reading import read_page

        capture = read_page(page, self.read)
        finished = self._parsed(capture) or self.producer().one(capture)
        if isinstance(finished, PageError):
            raise finished
        return finished

    def _parsed(self, capture: Capture) -> Page | PageError | None:
        """For an index that never saw a browser, a query is made as its pages were."""
        if self._store is None or not self._store.is_unrendered:
            return None
        from websim.indexer.build.parsing import Parser
        from websim.indexer.rendering.estimate.page import NEEDS_RENDERING

        parsed = Parser(self.settings, self.limits, self.recipe, selectors=True).one(capture)
        return (
            None if isinstance(parsed, PageError) and parsed.reason == NEEDS_RENDERING else parsed
        )

    def _as_indexed(self, page: Page) -> Page:
        """It may have been loaded by another index, or before an upgrade."""
        if self._store is None or self._store.model in (None, page.derived.model):
            return page
        from websim.indexer.derive import derive_again

        return replace(page, derived=derive_again(page, self.recipe))


@functools.lru_cache(maxsize=4)
def _recipe(model: str | None, classifier: bytes | None) -> "Recipe":
    from websim.indexer.derive import Recipe

    return Recipe.of(model, classifier)


def _exists(page: str | os.PathLike[str]) -> bool:
    """An id or a web URL never names a file, so a server can pass on what a request gave."""
    if isinstance(page, str) and (_ID.fullmatch(page) or _WEB_URL.match(page)):
        return False
    return os.path.exists(page)  # noqa: PTH110 - Path.exists raises on a URL too long for a name
