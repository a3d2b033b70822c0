"""One page's way through a tab: load it, follow its refresh, clear its overlays, record it."""

import asyncio
import contextlib
import io
import time
from dataclasses import replace

from PIL import Image
from playwright.async_api import Error

from websim.core.boxes import BoxModel, Elements
from websim.core.capture import Capture, Document
from websim.core.logins import url_without_login
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import phone, rendered, verdicts
from websim.indexer.rendering.box_model import box_model
from websim.indexer.rendering.elements import elements_of_snapshot, elements_of_tree
from websim.indexer.rendering.fields import form_fields
from websim.indexer.rendering.inputs import RecordedResources
from websim.indexer.rendering.markup_limits import check_markup, check_nodes, check_size
from websim.indexer.rendering.missing import is_incomplete, lacks_a_stylesheet, missing_requests
from websim.indexer.rendering.overlays import find_overlays
from websim.indexer.rendering.painting import Painting
from websim.indexer.rendering.rendered import Rendered, fetch_page
from websim.indexer.rendering.snapshot import Snapshot
from websim.indexer.rendering.tab import Tab
from websim.indexer.rendering.undrawn import undrawn_of_painting
from websim.indexer.rendering.waiting import let_scripts_finish, load_deferred

_COUNT_EVERY_SECONDS = 0.25
_LOADING_SHARE = 0.5  # of the time limit
_SCREENSHOT_QUALITY = 60
_STYLED_SHARE = 0.8
_HIDE = """function () {
  this.close?.();
  this.style?.setProperty("display", "none", "important");
}"""


class Visit:
    """With or without scripts, as its tab is."""

    def __init__(self, tab: Tab, settings: RenderSettings, limits: Limits) -> None:
        self._tab, self._settings, self._limits = tab, settings, limits
        self._flags = {"scripted"} if tab.scripts else set()

    async def render(
        self, capture: Capture, document: Document, resources: RecordedResources
    ) -> Rendered:
        """`resources` are the document's. The result may not be content; see `verdicts`."""
        tab, seconds = self._tab, self._limits.seconds
        page = await tab.within_deadline(self._on_desktop(capture, document, resources), seconds)
        if "cut" in page.info.flags:
            return page
        if phone.is_wanted(capture, page.model):
            tab.router.fetch_from(resources.unrecorded)  # what only a phone asks for is no input
            page = replace(page, phone=await phone.first_screen(tab, self._settings))
        if tab.scripts and not (capture.live or tab.is_lost):
            await tab.within_deadline(tab.clear_storage(), seconds)
        return page

    async def _on_desktop(
        self, capture: Capture, document: Document, resources: RecordedResources
    ) -> Rendered:
        address = document.address
        document, painting, model = await self._follow_redirects(document)
        if verdicts.is_thin(model) and await self._tab.call("revealHiddenPage"):
            self._flags.add("unveiled")
            painting, model = await self._read_boxes()
        if overlays := find_overlays(painting, model):
            self._flags.add("overlay")
            for backend_id in painting.snapshot.backend_id[painting.node[overlays]].tolist():
                await self._hide(backend_id)
            painting, model = await self._read_boxes()
        screenshot = await self._tab.screenshot()
        if self._tab.router.source_error:  # the page is not what it should be
            raise self._tab.router.source_error
        snapshot, failed = painting.snapshot, self._tab.router.missing
        if lacks_a_stylesheet(failed, document.address) and await self._looks_unstyled(model):
            self._flags.add("unstyled")
        model = replace(
            model,
            elements=await self._elements(painting),
            fields=form_fields(painting, model.boxes),
            canonical=rendered.canonical_url(snapshot.tags("link"), snapshot.base_url),
            generator=rendered.generator_of(snapshot.tags("meta")),
            missing=missing_requests(failed),
            undrawn=await asyncio.to_thread(
                undrawn_of_painting, painting, model.boxes, address, resources.picture_digest
            ),
        )
        if is_incomplete(model, document.address):
            self._flags.add("incomplete")
        info = rendered.info_of(capture, model, {*self._flags, *document.flags}, len(failed))
        base = capture.url if snapshot.base_url == address else snapshot.base_url
        moved_to = document.address if "redirected" in self._flags else None
        hrefs = (a.get("href", "") for a in snapshot.tags("a"))
        links = rendered.absolute_links(hrefs, base)
        sharp = screenshot if verdicts.may_speak_in_pictures(model) else b""
        resources.add_cached(await self._used_resources())
        return Rendered(info, model, _halved(screenshot), links, moved_to, sharp_screen=sharp)

    async def _hide(self, backend_id: int) -> None:
        with contextlib.suppress(Error):  # a script may have removed the element already
            node = await self._tab.send("DOM.resolveNode", backendNodeId=backend_id)
            call = {"objectId": node["object"]["objectId"], "functionDeclaration": _HIDE}
            await self._tab.send("Runtime.callFunctionOn", **call)

    async def _used_resources(self) -> list[tuple[str, str]]:
        """The URL and kind of all that the page and its frames use, also from the cache."""
        frames, found = [(await self._tab.send("Page.getResourceTree"))["frameTree"]], []
        for frame in frames:
            frames += frame.get("childFrames", ())
            found += frame["resources"]
        return [
            (url_without_login(each["url"]), each["type"])
            for each in found
            if each["url"].startswith("http") and not (each.get("failed") or each.get("canceled"))
        ]

    async def _looks_unstyled(self, model: BoxModel) -> bool:
        """A design may keep the browser's font or link colour. Then its CSS names its classes."""
        defaults = verdicts.browser_defaults(model)
        if not any(defaults) or (all(defaults) and not model.boxes.filled.any()):
            return any(defaults)
        return (await self._tab.call("styledShare") or 0) < _STYLED_SHARE

    async def _elements(self, painting: Painting) -> Elements:
        snapshot = painting.snapshot
        if not (snapshot.in_shadow & ~snapshot.in_frame).any():
            return elements_of_snapshot(painting)
        # A snapshot reorders a shadow host's children, and lacks those that no slot takes.
        root = int(snapshot.backend_id[0])
        try:
            found = await self._tab.send("DOM.describeNode", backendNodeId=root, depth=-1)
        except Error:  # it is too deep for the protocol
            return Elements()
        return elements_of_tree(painting, found["node"])

    async def _follow_redirects(self, document: Document) -> tuple[Document, Painting, BoxModel]:
        """Shows the document, or the one that it sends its visitors on to."""
        for _ in range(rendered.MOST_REFRESHES + 1):
            await self._load(document)
            painting, model = await self._read_boxes()
            metas = painting.snapshot.tags("meta", not_in="noscript")
            wanted = self._tab.scripts and self._tab.router.wanted_url
            target = wanted or rendered.refresh_target(metas, painting.snapshot.base_url)
            following = await asyncio.to_thread(fetch_page, document, target) if target else None
            if following is None:
                return document, painting, model
            self._flags.add("redirected")
            document = following
            check_markup(document.html, self._limits)
        raise rendered.refresh_loop()

    async def _load(self, document: Document) -> None:
        """Counts nodes meanwhile, since a script may never stop making them.

        After half of its time, a page that still waits for its source is taken as it is.
        """
        tab, loading = self._tab, asyncio.create_task(self._settle(document))
        cut_at = time.monotonic() + _LOADING_SHARE * self._limits.seconds
        try:
            while not loading.done():
                await asyncio.wait([loading], timeout=_COUNT_EVERY_SECONDS)
                if not (loading.done() and loading.exception()):
                    check_nodes(await tab.nodes_created(), self._limits)
                is_late = time.monotonic() > cut_at and not loading.done()
                if is_late and (tab.router.busy or tab.loaded.is_set()):
                    await tab.raise_if_frozen(self._limits.seconds)
                    self._flags.add("cut")
                    await tab.send("Page.stopLoading")
                    return
            loading.result()
        finally:
            loading.cancel()

    async def _settle(self, document: Document) -> None:
        await self._tab.load(document, self._limits)
        if self._tab.scripts:
            check_nodes(await self._tab.nodes_created(), self._limits)
            await let_scripts_finish(self._tab)
        if await load_deferred(self._tab, document):
            self._flags.add("unveiled")

    async def _read_boxes(self) -> tuple[Painting, BoxModel]:
        state = await self._tab.call("finishAndMeasure") or {"elements": 0, "dark": False}
        check_size(state["elements"], 0, self._limits)
        snapshot = Snapshot(await self._tab.snapshot())
        if snapshot.has_style("content-visibility", "auto"):
            await self._tab.call("layOutEverything")
            snapshot = Snapshot(await self._tab.snapshot())
        check_size(0, int(snapshot.tree.depth.max()), self._limits)
        size = self._settings.width, self._settings.height
        painting = await asyncio.to_thread(Painting, snapshot, *size, state["dark"])
        return painting, await asyncio.to_thread(box_model, painting)


def _halved(jpeg: bytes) -> bytes:
    with Image.open(io.BytesIO(jpeg)) as image:
        image.draft("RGB", (image.width // 2, image.height // 2))
        small = io.BytesIO()
        image.save(small, "JPEG", quality=_SCREENSHOT_QUALITY, optimize=True)
    return small.getvalue()
