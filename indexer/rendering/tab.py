"""One browser tab. Playwright opens and closes it, and a DevTools session does the rest."""

import asyncio
import base64
import contextlib
import functools
import inspect
import time
from collections.abc import Awaitable
from importlib import resources
from typing import Any, Self, TypeVar

import orjson
from playwright.async_api import CDPSession, Page

from websim.core.capture import Document
from websim.core.errors import PageError
from websim.core.identity import route_of
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import device
from websim.indexer.rendering.browser import CLOSING_SECONDS, Chromium
from websim.indexer.rendering.clock import Clock
from websim.indexer.rendering.routing import Message, Router, Send
from websim.indexer.rendering.styles import STYLES

T = TypeVar("T")

_IN_PAGE = resources.files(__package__).joinpath("in_page.js").read_text("utf-8")
_WATCHING = resources.files(__package__).joinpath("watching.js").read_text("utf-8")
# Laying out too many elements blocks a tab for minutes, so such a document is emptied first.
_LIMIT_ELEMENTS = """most => self === top && new MutationObserver(() => {
  const elements = document.getElementsByTagName("*").length;
  if (elements <= most) return;
  self[Symbol.for("elements")] = elements;
  document.documentElement.remove();
}).observe(document, {childList: true, subtree: true})"""
_WORLD = "websim"
_PAGES_PER_TAB = 150
_DRAWING_SECONDS = 8.0
_FROZEN_SHARE = 0.2  # of the time limit; a tab that is silent for so long counts as frozen


class Tab:
    """A tab in a context of its own, so that it shares no cache or storage with another.

    It either runs scripts or does not. One that does has virtual time: its clock stands still
    while a request is open or websim reads the page, and otherwise jumps to the next timer.
    """

    def __init__(
        self, chromium: Chromium, page: Page, session: CDPSession, frame: str, scripts: bool
    ) -> None:
        self.chromium, self.scripts = chromium, scripts
        self._page, self._command, self._main_frame = page, _sender(session), frame
        self.loaded = asyncio.Event()
        self._pages = 0
        self._nodes = self._nodes_before = 0
        self._scope: str | None = None
        self._world: int | None = None
        self._committed = False
        self._shows_a_page = False
        self._is_clean = True
        self.is_phone = False
        self._answered_at, self._silence = time.monotonic(), 0.0
        self.is_last_try = False
        self._crashed = asyncio.Event()  # or closed, with its browser
        self.router = Router(self.send, frame, scripts)
        self.clock = Clock(page, self.send, self.evaluate, self.router)
        page.on("crash", lambda _: self._crashed.set())
        page.on("close", lambda _: self._crashed.set())
        session.on("Fetch.requestPaused", self.router.paused)
        session.on("Page.frameNavigated", self._navigated)
        session.on("Page.frameStoppedLoading", self._stopped)
        session.on("Emulation.virtualTimeBudgetExpired", lambda _: self.clock.budget_expired.set())

    @classmethod
    async def open(
        cls, chromium: Chromium, settings: RenderSettings, limits: Limits, scripts: bool
    ) -> Self:
        context = await chromium.browser.new_context(
            viewport={"width": settings.width, "height": settings.height},
            has_touch=device.has_touch(settings.user_agent),
            timezone_id="UTC",
            color_scheme="light",
            reduced_motion="no-preference",
            accept_downloads=False,
        )
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        tab = cls(chromium, page, session, frame, scripts)
        send = tab.send
        await send("Emulation.setLocaleOverride", locale="en-US")
        agent = device.user_agent_override(settings.user_agent)
        await send("Emulation.setUserAgentOverride", **agent)
        await send("Page.enable")
        if scripts:
            watch = f"({_LIMIT_ELEMENTS})({limits.nodes})"
            await send("Page.addScriptToEvaluateOnNewDocument", source=watch, worldName=_WORLD)
            await send("Page.addScriptToEvaluateOnNewDocument", source=_WATCHING)
        await send("Emulation.setScriptExecutionDisabled", value=True)
        await send("Performance.enable")
        await send("Fetch.enable")
        if not scripts:
            # The parser of a tab's first page may not know yet that scripts are off, and would
            # take the markup in `noscript` for text.
            await tab._navigate("data:text/html,")
        return tab

    async def send(self, method: str, /, **parameters: Any) -> Message:
        reply = await self._command(method, parameters)
        self._answered_at, self._silence = time.monotonic(), self._longest_silence()
        return reply

    def _longest_silence(self) -> float:
        """The most seconds for which it has answered nothing, since its page began to load."""
        return max(self._silence, time.monotonic() - self._answered_at)

    async def raise_if_frozen(self, limit: float) -> None:
        """For a page that is out of time. A tab answers even while a script runs, so after a long
        silence the browser or the machine may be to blame. That counts as a crash."""
        if self._longest_silence() < _FROZEN_SHARE * limit:
            return
        if self.is_last_try:  # a huge layout silences a tab too, but not its browser
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.send("Browser.getVersion"), CLOSING_SECONDS)
                return
        raise PageError("crashed", "the browser stopped answering")

    async def within_deadline(self, work: Awaitable[T], seconds: float) -> T:
        """A call to a crashed or busy tab never returns, so both are watched for from outside."""
        task, crash = asyncio.ensure_future(work), asyncio.ensure_future(self._crashed.wait())
        try:
            await asyncio.wait((task, crash), timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
            if crash.done():
                raise PageError("crashed", "the browser's tab crashed")
            await self.raise_if_frozen(seconds)
            detail = f"the page did not render in {seconds:g} s; raise the limit `seconds`"
            raise PageError("timeout", detail)
        finally:
            task.cancel()
            crash.cancel()

    @property
    def reusable(self) -> bool:
        return self._is_clean and not self.is_lost and self._pages < _PAGES_PER_TAB

    @property
    def is_lost(self) -> bool:
        """It has crashed, or never came back from a phone's screen."""
        return self.is_phone or self._crashed.is_set()

    def _navigated(self, event: Message) -> None:
        if event["frame"]["id"] == self._main_frame:
            self._committed, self._world = True, None
            self._shows_a_page = event["frame"]["url"].startswith("http")

    def _stopped(self, event: Message) -> None:
        if event["frameId"] == self._main_frame and self._committed:
            self.loaded.set()

    async def load(self, document: Document, limits: Limits) -> None:
        """Shows a document, and returns when the browser has loaded it."""
        self._answered_at, self._silence = time.monotonic(), 0.0
        if self._shows_a_page and route_of(document.address):
            await self._leave_page()  # for the same URL, the browser would only change the fragment
        if self._scope not in (None, document.resources.scope):
            for disabled in (True, False):  # disabling the cache empties it
                await self.send("Network.setCacheDisabled", cacheDisabled=disabled)
        self._scope = document.resources.scope
        self._pages += 1
        self.chromium.pages += 1
        self._nodes_before = self._nodes
        if self.scripts:
            self._is_clean = False
            await self.clock.begin_page()
            await self.send("Emulation.setScriptExecutionDisabled", value=False)
        self.router.serve(document, limits)
        await self._navigate(document.address)

    async def _leave_page(self) -> None:
        self.router.stop()
        await self.send("Emulation.setScriptExecutionDisabled", value=True)
        await self._navigate("about:blank")

    async def _navigate(self, address: str) -> None:
        self._committed = False
        self.loaded.clear()
        reply = await self.send("Page.navigate", url=address)
        if reply.get("errorText"):
            raise PageError("not_loaded", f"the browser refused the page: {reply['errorText']}")
        while self.scripts and not self.loaded.is_set():
            await self.clock.jump(0.1)
        await self.loaded.wait()

    async def clear_storage(self) -> None:
        """Leaves a page that ran scripts, and drops its cookies and all that it stored."""
        origins = self.router.origins
        await self._leave_page()
        for origin in origins:
            await self.send("Storage.clearDataForOrigin", origin=origin, storageTypes="all")
        await self.send("Network.clearBrowserCookies")
        self._is_clean = len(origins) <= 1  # a frame's storage is also keyed by the page's origin

    async def evaluate(self, expression: str, world: int | None = None) -> Any:
        options: Message = {"returnByValue": True, "awaitPromise": True}
        options |= {"contextId": world} if world else {}
        reply = await self.send("Runtime.evaluate", expression=expression, **options)
        return None if "exceptionDetails" in reply else reply["result"].get("value")

    async def call(self, name: str, *arguments: object) -> Any:
        """A function of in_page.js. None if it fails, as on a document that is not HTML."""
        start = "self[Symbol.for('websim')]"
        if self._world is None:
            start = f"({start} =\n{_IN_PAGE})"
            self._world = 0
            if self.scripts:
                world = {"frameId": self._main_frame, "worldName": _WORLD}
                made = await self.send("Page.createIsolatedWorld", **world)
                self._world = made["executionContextId"]
        given = orjson.dumps(arguments).decode()
        return await self.evaluate(f"{start}.{name}(...{given})", self._world)

    async def await_frame(self, work: Awaitable[T]) -> T:
        """Awaits work that needs a frame. Occasionally a tab stops drawing permanently."""
        ticking = asyncio.ensure_future(self.clock.keep_ahead()) if self.scripts else None
        try:
            return await asyncio.wait_for(work, None if self.is_last_try else _DRAWING_SECONDS)
        except TimeoutError:
            raise PageError("crashed", "the browser's tab stopped drawing") from None
        finally:
            if ticking and not ticking.cancel():
                ticking.exception()  # it ended with the tab, as the work did

    async def nodes_created(self) -> int:
        """A lower bound of the nodes since the last load, in frames and closed shadow trees too.

        The browser answers this even while a script runs. Its count is the whole process's, with
        what is left of earlier pages.
        """
        metrics = (await self.send("Performance.getMetrics"))["metrics"]
        self._nodes = next((int(m["value"]) for m in metrics if m["name"] == "Nodes"), self._nodes)
        return self._nodes - self._nodes_before

    async def snapshot(self) -> Message:
        return await self.send("DOMSnapshot.captureSnapshot", computedStyles=STYLES)

    async def screenshot(self, quality: int = 80) -> bytes:
        options = {"format": "jpeg", "quality": quality, "optimizeForSpeed": True}
        reply = await self.await_frame(self.send("Page.captureScreenshot", **options))
        return base64.b64decode(reply["data"])

    async def close(self) -> None:
        try:
            await asyncio.wait_for(self._page.context.close(), CLOSING_SECONDS)
        except Exception:  # a browser that cannot close a tab must be replaced
            self.chromium.broken = True


def _sender(session: CDPSession) -> Send:
    """Playwright's public `send` copies each number of a snapshot in Python, which costs a
    twentieth of a page's CPU time. So the method that it wraps is taken, if that is there."""
    send: Send = getattr(getattr(session, "_impl_obj", session), "send", session.send)
    return functools.partial(send, **dict.fromkeys(list(inspect.signature(send).parameters)[2:]))
