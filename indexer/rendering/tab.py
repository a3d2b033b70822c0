"""One browser tab, driven over the DevTools protocol."""

import asyncio
import base64
import contextlib
from typing import TYPE_CHECKING, Any, Self

from websim.core.capture import Document
from websim.core.errors import PageError
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.browser import CLOSING_SECONDS, Chromium
from websim.indexer.rendering.routing import Router
from websim.indexer.rendering.styles import STYLES

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, CDPSession, Page

# Ends animations, so that text which fades in is there and two renders agree. Counts elements.
_COME_TO_REST = """(() => {
  scrollTo({top: 0, left: 0, behavior: "instant"});
  for (const animation of document.getAnimations()) {
    try { animation.finish(); } catch { animation.cancel(); }
  }
  return self[Symbol.for("elements")] ?? document.getElementsByTagName("*").length;
})()"""
_LAY_OUT_EVERYTHING = """for (const element of document.querySelectorAll("*")) {
  if (getComputedStyle(element).contentVisibility === "auto")
    element.style.setProperty("content-visibility", "visible", "important");
}"""
# Many pages stay hidden until a script shows them, and a saved page may lack that script.
_UNVEIL = """(() => {
  const headings = [...document.querySelectorAll("h1")].filter(h => h.textContent.trim());
  const shows = e => e.checkVisibility({opacityProperty: true, visibilityProperty: true});
  if (!document.body || headings.some(shows)) return false;
  const size = e => e.querySelectorAll("p, a, li").length;
  let changed = false;
  for (let e = headings[0] ?? document.body; e; e = e.parentElement) {
    if (size(e) < size(document.body) / 3) continue;
    const {display, opacity, visibility} = getComputedStyle(e);
    const force = (name, to) => { e.style.setProperty(name, to, "important"); changed = true };
    if (display === "none") force("display", "block");
    if (opacity === "0") force("opacity", "1");
    if (visibility === "hidden") force("visibility", "visible");
  }
  return changed;
})()"""
_PROGRESS = """[document.getElementsByTagName("*").length, document.body?.innerText.length ?? 0]"""
_NEXT_SCREEN = """(() => {
  const before = scrollY;
  scrollBy({top: innerHeight, behavior: "instant"});
  return new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, scrollY > before)));
})()"""
_HIDE = """function () {
  this.close?.();
  this.style?.setProperty("display", "none", "important");
}"""
# Laying out too many elements blocks a tab for minutes, so a script's work is taken away before.
_WATCH_ELEMENTS = """most => self === top && new MutationObserver(() => {
  const elements = document.getElementsByTagName("*").length;
  if (elements <= most) return;
  self[Symbol.for("elements")] = elements;
  document.documentElement.remove();
}).observe(document, {childList: true, subtree: true})"""
_WORLD = "websim"
_POLL_SECONDS = 0.1
_QUIET_POLLS, _QUIET_POLLS_WHILE_EMPTY = 4, 20
_EMPTY_CHARS = 40
_MOST_SCREENS = 12  # an endless scroll is cut here
_PAGES_PER_TAB = 150


class Tab:
    """A tab in a context of its own, so that it shares no cache or storage with another."""

    def __init__(
        self, chromium: Chromium, context: "BrowserContext", page: "Page", session: "CDPSession"
    ) -> None:
        self.chromium = chromium
        self._context, self._session = context, session
        self._loaded = asyncio.Event()
        self._pages = 0
        self._nodes = self._nodes_before = 0
        self._scope: str | None = None
        self._scripts = False
        self._committed = False
        self._main_frame = ""
        self.crashed = asyncio.Event()
        self.router: Router
        page.on("crash", lambda _: self.crashed.set())
        page.on("close", lambda _: self.crashed.set())

    @classmethod
    async def open(cls, chromium: Chromium, settings: RenderSettings) -> Self:
        context = await chromium.browser.new_context(
            viewport={"width": settings.width, "height": settings.height},
            user_agent=settings.user_agent,
            locale="en-US",
            timezone_id="UTC",
            accept_downloads=False,
            service_workers="block",
        )
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        tab = cls(chromium, context, page, session)
        tab._main_frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        tab.router = Router(session, tab._main_frame)
        session.on("Page.frameNavigated", tab._navigated)
        session.on("Page.frameStoppedLoading", tab._stopped)
        await session.send("Page.enable")
        await session.send("Fetch.enable")
        await session.send("Performance.enable")
        await session.send("Emulation.setScriptExecutionDisabled", {"value": True})
        return tab

    @property
    def reusable(self) -> bool:
        """Scripts leave timers and storage behind, so a tab that ran them is not used again."""
        return not self._scripts and not self.crashed.is_set() and self._pages < _PAGES_PER_TAB

    def _navigated(self, event: dict[str, Any]) -> None:
        if event["frame"]["id"] == self._main_frame:
            self._committed = True

    def _stopped(self, event: dict[str, Any]) -> None:
        if event["frameId"] == self._main_frame and self._committed:
            self._loaded.set()

    async def load(self, document: Document, scripts: bool, limits: Limits) -> bool:
        """Shows a document. False if it was still loading after half of its time."""
        if scripts and not self._scripts:
            self._scripts = True
            await self._session.send("Emulation.setScriptExecutionDisabled", {"value": False})
            watch = {"source": f"({_WATCH_ELEMENTS})({limits.nodes})", "worldName": _WORLD}
            await self._session.send("Page.addScriptToEvaluateOnNewDocument", watch)
        if self._scope not in (None, document.resources.scope):
            for disabled in (True, False):  # disabling the cache empties it
                await self._session.send("Network.setCacheDisabled", {"cacheDisabled": disabled})
        self._scope = document.resources.scope
        self._pages += 1
        self.chromium.pages += 1
        self._nodes_before = self._nodes
        self._committed = False
        self._loaded.clear()
        self.router.serve(document, limits)
        address = document.address.partition("#")[0]
        reply = await self._session.send("Page.navigate", {"url": address})
        if reply.get("errorText"):
            raise PageError("not_loaded", f"the browser refused the page: {reply['errorText']}")
        try:
            async with asyncio.timeout(limits.seconds / 2):
                await self._loaded.wait()
                if scripts:
                    await self._let_scripts_finish()
        except TimeoutError:
            if not self.router.busy and not self._loaded.is_set():
                await self._loaded.wait()  # nothing to give up on: the page itself is slow
                return True
            await self._session.send("Page.stopLoading")
            return False
        return True

    async def _let_scripts_finish(self) -> None:
        await self._quiet()
        screens = 0
        while screens < _MOST_SCREENS and await self.evaluate(_NEXT_SCREEN):
            screens += 1
        if screens:
            await self._quiet()

    async def _quiet(self) -> None:
        """Waits until the page stops asking and growing; longer while it shows nothing."""
        before, calm = None, 0
        for _ in range(2 * _QUIET_POLLS_WHILE_EMPTY):
            elements, chars = await self.evaluate(_PROGRESS) or (0, 0)
            now = (elements, chars, self.router.requests)
            calm = calm + 1 if now == before and not self.router.busy else 0
            enough = _QUIET_POLLS if chars >= _EMPTY_CHARS else _QUIET_POLLS_WHILE_EMPTY
            if calm >= enough or self.router.wanted_url:
                return
            before = now
            await asyncio.sleep(_POLL_SECONDS)

    async def evaluate(self, expression: str) -> Any:
        """Runs beside the page's scripts, in a world where they cannot redefine anything."""
        options: dict[str, Any] = {"returnByValue": True, "awaitPromise": True}
        if self._scripts:
            world = {"frameId": self._main_frame, "worldName": _WORLD}
            made = await self._session.send("Page.createIsolatedWorld", world)
            options["contextId"] = made["executionContextId"]
        reply = await self._session.send("Runtime.evaluate", {"expression": expression, **options})
        return reply["result"].get("value")

    async def come_to_rest(self) -> int:
        """Stops what moves, and gives the number of elements."""
        return int(await self.evaluate(_COME_TO_REST) or 0)

    async def nodes_made(self) -> int:
        """At least so many since the last load, in frames and closed shadow trees too.

        The browser answers this even while a script runs. Its count is the whole process's, with
        what is left of earlier pages.
        """
        metrics = (await self._session.send("Performance.getMetrics"))["metrics"]
        self._nodes = next((int(m["value"]) for m in metrics if m["name"] == "Nodes"), self._nodes)
        return self._nodes - self._nodes_before

    async def lay_out_everything(self) -> None:
        await self.evaluate(_LAY_OUT_EVERYTHING)

    async def unveil(self) -> bool:
        """Shows the wrapper around a hidden main heading. False if there is none."""
        return bool(await self.evaluate(_UNVEIL))

    async def hide(self, backend_id: int) -> None:
        from playwright.async_api import Error

        with contextlib.suppress(Error):  # a script may have removed the element already
            node = await self._session.send("DOM.resolveNode", {"backendNodeId": backend_id})
            call = {"objectId": node["object"]["objectId"], "functionDeclaration": _HIDE}
            await self._session.send("Runtime.callFunctionOn", call)

    async def snapshot(self) -> dict[str, Any]:
        return await self._session.send("DOMSnapshot.captureSnapshot", {"computedStyles": STYLES})

    async def light_dom(self, document_id: int) -> dict[str, Any] | None:
        """The document as a nested tree, or None if it is too deep for the protocol."""
        from playwright.async_api import Error

        try:
            options = {"backendNodeId": document_id, "depth": -1}
            return dict((await self._session.send("DOM.describeNode", options))["node"])
        except Error:
            return None

    async def photograph(self) -> bytes:
        options = {"format": "jpeg", "quality": 80, "optimizeForSpeed": True}
        reply = await self._session.send("Page.captureScreenshot", options)
        return base64.b64decode(reply["data"])

    async def close(self) -> None:
        try:
            await asyncio.wait_for(self._context.close(), CLOSING_SECONDS)
        except Exception:  # a browser that cannot close a tab is past saving
            self.chromium.broken = True
