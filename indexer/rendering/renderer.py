"""The renderer: captures in, box models and screenshots out, several at a time."""

import asyncio
import atexit
import gc
import hashlib
import os
import threading
from collections.abc import Awaitable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from websim.core.capture import Capture, Document
from websim.core.errors import BrowserError, PageError
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.collector import collecting_seldom
from websim.indexer.rendering.pool import TabPool
from websim.indexer.rendering.tab import Tab
from websim.indexer.rendering.visit import Rendered, Visit

__all__ = ["Rendered", "Renderer"]

T = TypeVar("T")
_MOST_TABS = 8  # one Python process cannot feed more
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
        self.tabs = tabs or min(_cores() + 1, _MOST_TABS)
        self._browser = browser
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._pending: set[asyncio.Task[Any]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Launches the browser now, so that a missing one is known before any work is done."""
        self._run(self._version()).result()

    def submit(self, capture: Capture) -> Future[Rendered]:
        """The future raises PageError, or BrowserError if no browser starts."""
        return self._run(self._render(capture))

    def render(self, capture: Capture) -> Rendered:
        return self.submit(capture).result()

    def fingerprint(self) -> dict[str, str]:
        """What else decides how pages come out: the browser's version and the fonts."""
        return self._run(self._fingerprint()).result()

    def sandboxed(self) -> bool:
        async def ask() -> bool:
            return (await self._pool.chromium()).sandboxed

        return self._run(ask()).result()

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
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(_THREADS, "websim-render"))
                # Calls that were cut off by a deadline fail later, with nobody left to hear it.
                self._loop.set_exception_handler(lambda loop, context: None)
                self._pool = TabPool(self._browser, self.settings, self.tabs)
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
        gc.collect()  # a driver that died at its start can close its pipes only on an open loop

    async def _version(self) -> str:
        return (await self._pool.chromium()).browser.version

    async def _fingerprint(self) -> dict[str, str]:
        async with self._pool.tab() as tab:
            widths = await tab.evaluate(_MEASURE_FONTS)
        fonts = hashlib.blake2b(str(widths).encode(), digest_size=6).hexdigest()
        return {"browser": await self._version(), "fonts": fonts}

    async def _render(self, capture: Capture) -> Rendered:
        async with self._opening:
            try:
                document = await asyncio.to_thread(capture.opener.open)
            except PageError:
                raise
            except Exception as error:
                raise PageError("unreadable", _first_line(error)) from error
            try:
                return await self._attempt(capture, document, alone=False)
            except PageError as error:
                if error.reason != "crashed":
                    raise
            # A browser's death takes every tab with it, so a crash may not be this page's fault.
            return await self._attempt(capture, document, alone=True)

    async def _attempt(self, capture: Capture, document: Document, alone: bool) -> Rendered:
        try:
            async with self._pool.tab(alone) as tab:
                return await self._within_deadline(tab, self._visit(tab, capture, document))
        except (PageError, BrowserError):
            raise
        except Exception as error:  # one bad page never stops a build
            raise PageError("crashed", _first_line(error)) from error

    async def _visit(self, tab: Tab, capture: Capture, document: Document) -> Rendered:
        return await Visit(tab, self.settings, self.limits).render(capture, document)

    async def _within_deadline(self, tab: Tab, work: Awaitable[T]) -> T:
        """A call to a crashed or busy tab never returns, so both are watched from outside."""
        task, crash = asyncio.ensure_future(work), asyncio.ensure_future(tab.crashed.wait())
        seconds = self.limits.seconds
        try:
            await asyncio.wait((task, crash), timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            if crash.done():
                raise PageError("crashed", "the browser's tab crashed")
            detail = f"the page did not render in {seconds:g} s; raise the limit `seconds`"
            raise PageError("timeout", detail)
        finally:
            task.cancel()
            crash.cancel()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with collecting_seldom():
        loop.run_forever()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:300]
