"""One browser tab, driven over the DevTools protocol."""

import asyncio
import base64
import contextlib
import sys
from collections.abc import Awaitable
from importlib import resources
from typing import Any, Self, TypeVar

import orjson

from websim.core.capture import Document
from websim.core.errors import PageError
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.browser import CLOSING_SECONDS, Chromium
from websim.indexer.rendering.devtools import Message, ProtocolError, Session
from websim.indexer.rendering.routing import Router
from websim.indexer.rendering.styles import STYLES

T = TypeVar("T")

_IN_PAGE = resources.files(__package__).joinpath("in_page.js").read_text("utf-8")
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
# In the page's own world: forgets the last page's storage, and notes who watches the scrolling.
_WATCH_SCROLLING = """if (self === top) {
  try { name = ""; sessionStorage.clear(); } catch {}
  const note = (owner, method, counts) => owner[method] = new Proxy(owner[method], {
    apply(original, target, given) {
      if (counts(...given)) self[Symbol.for("watches")] = true;
      return Reflect.apply(original, target, given);
    }});
  note(IntersectionObserver.prototype, "observe", () => true);
  note(EventTarget.prototype, "addEventListener", type => type === "scroll");
}"""
_WATCHES_SCROLLING = """!!(self[Symbol.for("watches")] ||
  [self, document, ...document.querySelectorAll("*")].some(target => target.onscroll))"""
_LINUX_FONTS = {
    **dict.fromkeys(("standard", "serif"), "Times New Roman"),
    "fixed": "Monospace",
    "sansSerif": "Arial",
    "cursive": "Comic Sans MS",
    "fantasy": "Impact",
}
_WORLD = "websim"
_PAGES_PER_TAB = 150
_STALLED_SECONDS = 0.25
_DRAWING_SECONDS = 8.0


class Tab:
    """A tab in a context of its own, so that it shares no cache or storage with another.

    It either runs scripts or does not. One that does has virtual time: its clock stands still
    while a request is open or websim looks, and otherwise jumps to the next timer.
    """

    def __init__(
        self, chromium: Chromium, context: str, frame: str, session: Session, scripts: bool
    ) -> None:
        self.chromium, self.scripts = chromium, scripts
        self._context, self._main_frame, self._session = context, frame, session
        self._loaded, self._time_is_up = asyncio.Event(), asyncio.Event()
        self._pages = 0
        self._nodes = self._nodes_before = 0
        self._scope: str | None = None
        self._world: int | None = None
        self._committed = False
        self._is_clean = True
        self.is_last_try = False
        self.crashed = session.ended
        self.router = Router(session, frame, scripts)
        session.listeners |= {
            "Page.frameNavigated": self._navigated,
            "Page.frameStoppedLoading": self._stopped,
            "Emulation.virtualTimeBudgetExpired": lambda _: self._time_is_up.set(),
            "Page.javascriptDialogOpening": lambda dialog: session.post(
                "Page.handleJavaScriptDialog", accept=dialog["type"] == "beforeunload"
            ),
        }

    @classmethod
    async def open(
        cls, chromium: Chromium, settings: RenderSettings, limits: Limits, scripts: bool
    ) -> Self:
        send = chromium.connection.send
        context = await send("Target.createBrowserContext", {})
        size = {"width": settings.width, "height": settings.height}
        await send("Browser.setDownloadBehavior", {"behavior": "deny", **context})
        target = await send("Target.createTarget", {"url": "about:blank", **size, **context})
        attached = await send("Target.attachToTarget", {"flatten": True, **target})
        session = Session(chromium.connection, attached["sessionId"])
        tab = cls(chromium, context["browserContextId"], target["targetId"], session, scripts)
        post = session.post
        post(
            "Emulation.setDeviceMetricsOverride",
            **size,
            screenWidth=settings.width,
            screenHeight=settings.height,
            deviceScaleFactor=1,
            mobile=False,
        )
        post("Emulation.setFocusEmulationEnabled", enabled=True)
        post("Emulation.setLocaleOverride", locale="en-US")
        post("Emulation.setTimezoneOverride", timezoneId="UTC")
        light = {"prefers-color-scheme": "light", "prefers-reduced-motion": "no-preference"}
        post(
            "Emulation.setEmulatedMedia",
            features=[{"name": n, "value": v} for n, v in light.items()],
        )
        agent = settings.user_agent or ""
        post("Emulation.setUserAgentOverride", userAgent=agent, acceptLanguage="en-US")
        if sys.platform == "linux":
            post("Page.setFontFamilies", fontFamilies=_LINUX_FONTS)
        post("Page.enable")
        if scripts:
            watch = f"({_WATCH_ELEMENTS})({limits.nodes})"
            post("Page.addScriptToEvaluateOnNewDocument", source=watch, worldName=_WORLD)
            post("Page.addScriptToEvaluateOnNewDocument", source=_WATCH_SCROLLING)
        post("Emulation.setScriptExecutionDisabled", value=True)
        post("Performance.enable")
        await session.send("Fetch.enable")
        if not scripts:
            # The parser of a tab's first page may not know yet that scripts are off, and would
            # take the markup in `noscript` for text.
            await tab._navigate("data:text/html,")
        return tab

    @property
    def reusable(self) -> bool:
        return self._is_clean and not self.crashed.is_set() and self._pages < _PAGES_PER_TAB

    def _navigated(self, event: Message) -> None:
        if event["frame"]["id"] == self._main_frame:
            self._committed, self._world = True, None

    def _stopped(self, event: Message) -> None:
        if event["frameId"] == self._main_frame and self._committed:
            self._loaded.set()

    async def load(self, document: Document, limits: Limits) -> None:
        """Shows a document, and returns when the browser has loaded it."""
        post = self._session.post
        if self._scope not in (None, document.resources.scope):
            for disabled in (True, False):  # disabling the cache empties it
                post("Network.setCacheDisabled", cacheDisabled=disabled)
        self._scope = document.resources.scope
        self._pages += 1
        self.chromium.pages += 1
        self._nodes_before = self._nodes
        if self.scripts:
            self._is_clean = False
            post("Emulation.setScriptExecutionDisabled", value=False)
        self.router.serve(document, limits)
        await self._navigate(document.address.partition("#")[0])

    async def _navigate(self, address: str) -> None:
        self._committed = False
        self._loaded.clear()
        reply = await self._session.send("Page.navigate", url=address)
        if reply.get("errorText"):
            raise PageError("not_loaded", f"the browser refused the page: {reply['errorText']}")
        while self.scripts and not self._loaded.is_set():
            await self.pass_time(0.1)
        await self._loaded.wait()

    @property
    def is_loaded(self) -> bool:
        return self._loaded.is_set()

    async def stop_loading(self) -> None:
        await self._session.send("Page.stopLoading")

    async def pass_time(self, seconds: float) -> None:
        """Lets the page's timers run so far ahead. Real time passes only for its requests."""
        self._time_is_up.clear()
        policy = "Emulation.setVirtualTimePolicy"
        fair = {"maxVirtualTimeTaskStarvationCount": 100}
        waits = "advance" if self.router.is_held_up else "pauseIfNetworkFetchesPending"
        self._session.post(policy, policy=waits, budget=1000 * seconds, **fair)
        while not self._time_is_up.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._time_is_up.wait(), _STALLED_SECONDS)
            # A response that no script reads, or an open stream, would stop the clock for good.
            if not self._time_is_up.is_set() and (self.router.is_held_up or not self.router.busy):
                self._session.post(policy, policy="advance", **fair)

    async def wipe(self) -> None:
        """Leaves a page that ran scripts, and drops its cookies and storage."""
        post = self._session.post
        origins = self.router.origins
        self.router.stop()
        post("Emulation.setScriptExecutionDisabled", value=True)
        await self._navigate("about:blank")
        for origin in origins:
            post(
                "Storage.clearDataForOrigin", origin=origin, storageTypes="local_storage,indexeddb"
            )
        await self._session.send("Network.clearBrowserCookies")
        self._is_clean = len(origins) <= 1  # a frame's storage is filed under the page's too

    async def evaluate(self, expression: str, world: int | None = None) -> Any:
        options = {"returnByValue": True, "awaitPromise": True, "contextId": world}
        given = {name: value for name, value in options.items() if value}
        reply = await self._session.send("Runtime.evaluate", expression=expression, **given)
        return None if "exceptionDetails" in reply else reply["result"].get("value")

    async def call(self, name: str, *arguments: object) -> Any:
        """A function of in_page.js. None if it fails, as on a document that is no HTML."""
        start = "self[Symbol.for('websim')]"
        if self._world is None:
            start = f"({start} =\n{_IN_PAGE})"
            self._world = 0
            if self.scripts:
                world = {"frameId": self._main_frame, "worldName": _WORLD}
                made = await self._session.send("Page.createIsolatedWorld", **world)
                self._world = made["executionContextId"]
        given = orjson.dumps(arguments).decode()
        return await self.evaluate(f"{start}.{name}(...{given})", self._world)

    async def drawn(self, work: Awaitable[T]) -> T:
        """For work that waits for a frame. Now and then a tab stops drawing for good."""
        try:
            return await asyncio.wait_for(work, None if self.is_last_try else _DRAWING_SECONDS)
        except TimeoutError:
            raise PageError("crashed", "the browser's tab stopped drawing") from None

    async def watches_scrolling(self) -> bool:
        return bool(await self.evaluate(_WATCHES_SCROLLING))

    async def nodes_made(self) -> int:
        """At least so many since the last load, in frames and closed shadow trees too.

        The browser answers this even while a script runs. Its count is the whole process's, with
        what is left of earlier pages.
        """
        metrics = (await self._session.send("Performance.getMetrics"))["metrics"]
        self._nodes = next((int(m["value"]) for m in metrics if m["name"] == "Nodes"), self._nodes)
        return self._nodes - self._nodes_before

    async def hide(self, backend_id: int) -> None:
        with contextlib.suppress(ProtocolError):  # a script may have removed the element already
            node = await self._session.send("DOM.resolveNode", backendNodeId=backend_id)
            call = {"objectId": node["object"]["objectId"], "functionDeclaration": _HIDE}
            await self._session.send("Runtime.callFunctionOn", **call)

    async def snapshot(self) -> Message:
        return await self._session.send("DOMSnapshot.captureSnapshot", computedStyles=STYLES)

    async def light_dom(self, document_id: int) -> Message | None:
        """The document as a nested tree, or None if it is too deep for the protocol."""
        try:
            found = await self._session.send(
                "DOM.describeNode", backendNodeId=document_id, depth=-1
            )
        except ProtocolError:
            return None
        return dict(found["node"])

    async def resources(self) -> list[tuple[str, str]]:
        """The URL and kind of all that the page and its frames use, also from the cache."""
        frames, found = [(await self._session.send("Page.getResourceTree"))["frameTree"]], []
        for frame in frames:
            frames += frame.get("childFrames", ())
            found += [(each["url"], each["type"]) for each in frame["resources"]]
        return [(url, kind) for url, kind in found if url.startswith("http")]

    async def photograph(self) -> bytes:
        options = {"format": "jpeg", "quality": 80, "optimizeForSpeed": True}
        reply = await self.drawn(self._session.send("Page.captureScreenshot", **options))
        return base64.b64decode(reply["data"])

    async def close(self) -> None:
        closing = self.chromium.connection.send(
            "Target.disposeBrowserContext", {"browserContextId": self._context}
        )
        try:
            await asyncio.wait_for(closing, CLOSING_SECONDS)
        except (ProtocolError, TimeoutError):  # a browser that cannot close a tab is past saving
            self.chromium.broken = True
