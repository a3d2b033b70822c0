"""The renderer: captures in, box models and screenshots out, several at a time."""

import asyncio
import atexit
import functools
import hashlib
import os
import threading
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Self, TypeVar

from websim.core.capture import Capture, first_line, opened
from websim.core.errors import BrowserError, PageError
from websim.core.machine import cores, require_temporary_room
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import verdicts
from websim.indexer.rendering.browser import Chromium
from websim.indexer.rendering.inputs import Digests, RecordedResources
from websim.indexer.rendering.loop import BackgroundLoop
from websim.indexer.rendering.markup_limits import check_markup
from websim.indexer.rendering.pool import TabPool
from websim.indexer.rendering.rendered import Rendered
from websim.indexer.rendering.scripts import choose_scripts
from websim.indexer.rendering.tab import Tab
from websim.indexer.rendering.visit import Visit

T = TypeVar("T")
_MOST_TABS = 8  # one Python process cannot feed more
_FINGERPRINT_SECONDS = 30.0
_MEASURE_FONTS = """(() => {
  const pen = document.createElement("canvas").getContext("2d");
  const families = ["serif", "sans-serif", "monospace", "system-ui", "Arial", "Helvetica",
    "Times New Roman", "Georgia", "Verdana", "Courier New", "Segoe UI", "Roboto"];
  return families.flatMap(family => ["Hamburgefonstiv 0123", "Пример", "例文", "مثال"].map(text => {
    pen.font = `100px ${family}`;
    return Math.round(pen.measureText(text).width);
  })).join();
})()"""


def tabs_for(core_count: int) -> int:
    return min(core_count + 1, _MOST_TABS)


class Renderer:
    """Renders `tabs` pages at a time. The browser is replaced after `pages_per_browser` pages."""

    def __init__(
        self,
        settings: RenderSettings | None = None,
        limits: Limits | None = None,
        browser: str | None = None,
        tabs: int | None = None,
        pages_per_browser: int = 900,
    ) -> None:
        self.settings = settings or RenderSettings()
        self.limits = limits or Limits()
        self.tabs = tabs or tabs_for(cores())
        self._browser, self._pages_per_browser = browser, pages_per_browser
        self._digests = Digests(self.settings)
        self._lock = threading.Lock()
        self._loop: BackgroundLoop | None = None
        _renderers.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> Chromium:
        """Launches the browser now, so that a missing one is known before any work is done."""
        return self._run(lambda: self._pool.chromium()).result()

    def submit(self, capture: Capture) -> Future[Rendered]:
        """The future raises PageError, or BrowserError if no browser starts."""
        return self._run(lambda: self._render(capture))

    def render(self, capture: Capture) -> Rendered:
        return self.submit(capture).result()

    def fingerprint(self) -> dict[str, str]:
        """What else decides how pages come out: the browser's version and the fonts."""
        work = self._run(lambda: self._retry_after_crash(_fingerprint))
        try:
            return work.result()
        except PageError as error:
            raise BrowserError(f"the browser does not work ({first_line(error)})") from error

    def browser_name(self) -> str:
        """Its path, or Playwright's name for it."""
        return self.start().name

    def sandboxed(self) -> bool:
        return self.start().confinement.sandboxed

    def close(self) -> None:
        """Cancels what is pending. A closed renderer starts again when it is used."""
        with self._lock:
            loop, self._loop = self._loop, None
            if loop:
                atexit.unregister(self.close)
                loop.close(self._pool.close)

    def _run(self, work: Callable[[], Awaitable[T]]) -> Future[T]:
        with self._lock:
            if self._loop is None:
                self._pool = TabPool(
                    self._browser, self.settings, self.limits, self.tabs, self._pages_per_browser
                )
                self._open_documents = asyncio.Semaphore(2 * self.tabs)
                self._loop = BackgroundLoop()
                atexit.register(self.close)
            return self._loop.submit(work)

    async def _render(self, capture: Capture) -> Rendered:
        def visit(tab: Tab) -> Awaitable[Rendered]:
            return Visit(tab, self.settings, self.limits).render(capture, document, resources)

        async with self._open_documents:
            document = await asyncio.to_thread(opened, capture)
            await asyncio.to_thread(check_markup, document.html, self.limits)
            resources = RecordedResources(document.resources)
            document = replace(document, resources=resources)
            render = functools.partial(self._retry_after_crash, visit)
            rendered = await choose_scripts(capture, document, self.settings.scripts, render)
            inputs = await asyncio.to_thread(self._digests.of_render, document, resources)
        if error := verdicts.non_content(rendered.model):
            raise error
        return replace(rendered, model=replace(rendered.model, inputs=inputs))

    async def _retry_after_crash(
        self, work: Callable[[Tab], Awaitable[T]], scripts: bool = False
    ) -> T:
        """A browser's death takes every tab with it, so a crash may be another page's fault."""

        async def attempt(alone: bool) -> T:
            try:
                async with self._pool.tab(scripts, alone) as tab:
                    return await work(tab)
            except BrowserError:
                raise
            except Exception as error:  # one bad page never stops a build
                require_temporary_room()
                if isinstance(error, PageError):
                    raise
                raise PageError("crashed", first_line(error)) from error

        try:
            return await attempt(alone=False)
        except PageError as error:
            if error.reason != "crashed":
                raise
        return await attempt(alone=True)


async def _fingerprint(tab: Tab) -> dict[str, str]:
    widths = await tab.within_deadline(tab.evaluate(_MEASURE_FONTS), _FINGERPRINT_SECONDS)
    fonts = hashlib.blake2b(str(widths).encode(), digest_size=6).hexdigest()
    return {"browser": tab.chromium.browser.version, "fonts": fonts}


_renderers: "weakref.WeakSet[Renderer]" = weakref.WeakSet()
_inherited: list[object] = []  # never freed, or their finalizers would reach the parent's browser


def _after_fork() -> None:
    """The thread and the browser are the parent's, so the child starts its own."""
    for renderer in _renderers:
        _inherited.append(dict(vars(renderer)))
        renderer._lock, renderer._loop = threading.Lock(), None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
