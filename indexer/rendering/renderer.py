"""The renderer: captures in, box models and screenshots out, several at a time."""

import asyncio
import atexit
import hashlib
import os
import sys
import threading
import weakref
from collections.abc import Awaitable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Self, TypeVar

from playwright.async_api import Error as PlaywrightError

from websim.core.capture import Capture, Document, first_line, opened
from websim.core.errors import BrowserError, PageError
from websim.core.machine import cores, require_temporary_room
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import verdicts
from websim.indexer.rendering.browser import Chromium
from websim.indexer.rendering.collector import collecting_seldom
from websim.indexer.rendering.inputs import Digests, Watched
from websim.indexer.rendering.markup_limits import check_markup
from websim.indexer.rendering.pool import TabPool
from websim.indexer.rendering.rendered import Rendered
from websim.indexer.rendering.scripts import Scripts, is_broken, may_be_broken, scripts_of
from websim.indexer.rendering.tab import Tab
from websim.indexer.rendering.visit import Visit

__all__ = ["Rendered", "Renderer"]

T = TypeVar("T")
_MOST_TABS = 8  # one Python process cannot feed more
_ASKING_SECONDS = 30.0
_THREADS = 32  # most of them wait for a live page's resources
_MEASURE_FONTS = """(() => {
  const pen = document.createElement("canvas").getContext("2d");
  const families = ["serif", "sans-serif", "monospace", "system-ui", "Arial", "Helvetica",
    "Times New Roman", "Georgia", "Verdana", "Courier New", "Segoe UI", "Roboto"];
  return families.flatMap(family => ["Hamburgefonstiv 0123", "Пример", "例文", "مثال"].map(text => {
    pen.font = `100px ${family}`;
    return Math.round(pen.measureText(text).width);
  })).join();
})()"""


class Renderer:
    """Runs the browser on a thread of its own, so it works beside a running event loop."""

    def __init__(
        self,
        settings: RenderSettings | None = None,
        limits: Limits | None = None,
        browser: str | None = None,
        tabs: int | None = None,
    ) -> None:
        self.settings = settings or RenderSettings()
        self.limits = limits or Limits()
        self.tabs = tabs or min(cores() + 1, _MOST_TABS)
        self._browser = browser
        self._begin()
        _renderers.add(self)

    def _begin(self) -> None:
        """Also after a fork, where the thread and the browser are the parent's."""
        self._lock = threading.Lock()
        self._digests = Digests(self.settings)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._pending: set[asyncio.Task[Any]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Launches the browser now, so that a missing one is known before any work is done."""
        self._run(self._chromium()).result()

    def submit(self, capture: Capture) -> Future[Rendered]:
        """The future raises PageError, or BrowserError if no browser starts."""
        return self._run(self._render(capture))

    def render(self, capture: Capture) -> Rendered:
        return self.submit(capture).result()

    def fingerprint(self) -> dict[str, str]:
        """What else decides how pages come out: the browser's version and the fonts."""
        return self._run(self._fingerprint()).result()

    def browser_name(self) -> str:
        """Its path, or Playwright's name for it."""
        return self._run(self._chromium()).result().name

    def sandboxed(self) -> bool:
        return self._run(self._chromium()).result().confinement.sandboxed

    def close(self) -> None:
        """Cancels what is pending. A closed renderer starts again when it is used."""
        with self._lock:
            if self._loop is None:
                return
            loop, self._loop = self._loop, None
            atexit.unregister(self.close)
            asyncio.run_coroutine_threadsafe(self._shut_down(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            self._thread.join()
            loop.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        async def tracked() -> T:
            task = asyncio.current_task()
            assert task is not None
            self._pending.add(task)
            task.add_done_callback(self._pending.discard)
            return await work

        with self._lock:
            if self._loop is None:
                self._loop = _new_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(_THREADS, "websim-render"))
                # Calls that were cut off by a deadline fail later, with nobody left to hear it.
                self._loop.set_exception_handler(lambda loop, context: None)
                self._pool = TabPool(self._browser, self.settings, self.limits, self.tabs)
                self._opening = asyncio.Semaphore(2 * self.tabs)
                self._thread = threading.Thread(target=_serve, args=[self._loop], daemon=True)
                self._thread.start()
                atexit.register(self.close)
            return asyncio.run_coroutine_threadsafe(tracked(), self._loop)

    async def _shut_down(self) -> None:
        for task in self._pending:
            task.cancel()
        await asyncio.gather(*self._pending, return_exceptions=True)
        await self._pool.close()

    async def _chromium(self) -> Chromium:
        return await self._pool.chromium()

    async def _fingerprint(self, alone: bool = False) -> dict[str, str]:
        try:
            async with self._pool.tab(alone=alone) as tab:
                widths = await self._within_deadline(
                    tab, tab.evaluate(_MEASURE_FONTS), _ASKING_SECONDS
                )
        except (PageError, PlaywrightError, TimeoutError) as error:
            if alone:
                raise BrowserError(f"the browser does not work ({first_line(error)})") from error
            return await self._fingerprint(alone=True)
        fonts = hashlib.blake2b(str(widths).encode(), digest_size=6).hexdigest()
        return {"browser": tab.chromium.browser.version, "fonts": fonts}

    async def _render(self, capture: Capture) -> Rendered:
        async with self._opening:
            document, scripts = await asyncio.to_thread(self._open, capture)
            if scripts is None:
                wanted = capture.live if self.settings.scripts is None else self.settings.scripts
                rendered = await self._patiently(capture, document, wanted)
            else:
                rendered = await self._as_it_works(capture, document, scripts)
            if isinstance(watched := document.resources, Watched):
                inputs = await asyncio.to_thread(self._digests.of_render, document, watched)
                rendered = replace(rendered, model=replace(rendered.model, inputs=inputs))
        verdicts.refuse_non_content(rendered.model)
        return rendered

    def _open(self, capture: Capture) -> tuple[Document, Scripts | None]:
        """With its scripts, if it is for websim to say whether they run."""
        document = opened(capture)
        check_markup(document.html, self.limits)
        document = replace(document, resources=Watched(document.resources))
        is_decided = capture.live or self.settings.scripts is not None
        return document, None if is_decided else scripts_of(document)

    async def _as_it_works(self, capture: Capture, document: Document, found: Scripts) -> Rendered:
        """With scripts if the source holds them or the page needs them, unless they break it."""
        plain = None
        if not found.held:
            plain = await self._patiently(capture, document, scripts=False)
            if not (found.present and verdicts.needs_scripts(plain.model, document.html)):
                return plain
        try:
            scripted = await self._patiently(capture, document, scripts=True)
        except PageError as error:
            if error.reason == "unreadable":
                raise
            plain = plain or await self._patiently(capture, document, scripts=False)
            if verdicts.is_a_shell(plain.model):
                raise
            return plain
        if plain is None and (scripted.moved_to or may_be_broken(scripted.model, found)):
            plain = await self._patiently(capture, document, scripts=False)
        if plain is None:
            return scripted
        # A script that leads away from a full page is a paywall's or a language switch's.
        left = scripted.moved_to and not plain.moved_to and not verdicts.may_be_veiled(plain.model)
        return plain if left or is_broken(scripted.model, plain.model) else scripted

    async def _patiently(self, capture: Capture, document: Document, scripts: bool) -> Rendered:
        try:
            return await self._attempt(capture, document, scripts, alone=False)
        except PageError as error:
            if error.reason != "crashed":
                raise
        # A browser's death takes every tab with it, so a crash may not be this page's fault.
        return await self._attempt(capture, document, scripts, alone=True)

    async def _attempt(
        self, capture: Capture, document: Document, scripts: bool, alone: bool
    ) -> Rendered:
        try:
            async with self._pool.tab(scripts, alone) as tab:
                return await self._within_deadline(
                    tab, self._visit(tab, capture, document), self.limits.seconds
                )
        except BrowserError:
            raise
        except Exception as error:  # one bad page never stops a build
            require_temporary_room()
            if isinstance(error, PageError):
                raise
            raise PageError("crashed", first_line(error)) from error

    async def _visit(self, tab: Tab, capture: Capture, document: Document) -> Rendered:
        rendered = await Visit(tab, self.settings, self.limits).render(capture, document)
        if isinstance(document.resources, Watched):
            document.resources.used.update(await tab.resources())
        return rendered

    async def _within_deadline(self, tab: Tab, work: Awaitable[T], seconds: float) -> T:
        """A call to a crashed or busy tab never returns, so both are watched from outside."""
        task, crash = asyncio.ensure_future(work), asyncio.ensure_future(tab.crashed.wait())
        try:
            await asyncio.wait((task, crash), timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            if crash.done():
                raise PageError("crashed", "the browser's tab crashed")
            await tab.raise_if_frozen(seconds)
            detail = f"the page did not render in {seconds:g} s; raise the limit `seconds`"
            raise PageError("timeout", detail)
        finally:
            task.cancel()
            crash.cancel()


_renderers: "weakref.WeakSet[Renderer]" = weakref.WeakSet()
_of_the_parent: list[object] = []  # never freed, or their cleaning up would reach its browser


def _after_fork() -> None:
    for renderer in _renderers:
        _of_the_parent.append(dict(vars(renderer)))
        renderer._begin()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":  # a notebook's default loop cannot start Playwright's driver
        return asyncio.ProactorEventLoop()
    return asyncio.new_event_loop()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with collecting_seldom():
        loop.run_forever()
