"""One page's way through a tab: load it, follow its refresh, clear its overlays, record it."""

import asyncio
import dataclasses
import io
import re
from dataclasses import dataclass

import ada_url
from PIL import Image

from websim.core.boxes import BoxModel, Elements
from websim.core.capture import Capture, Document, Request
from websim.core.errors import PageError
from websim.core.identity import normal_url, site_of
from websim.core.page import PageInfo
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import verdicts
from websim.indexer.rendering.box_model import box_model
from websim.indexer.rendering.elements import elements_of_snapshot, elements_of_tree
from websim.indexer.rendering.fields import form_fields
from websim.indexer.rendering.markup_limits import check_markup, check_nodes, check_size
from websim.indexer.rendering.overlays import find_overlays
from websim.indexer.rendering.painting import Painting
from websim.indexer.rendering.snapshot import Snapshot
from websim.indexer.rendering.tab import Tab

_REFRESH = re.compile(r"""\s*([\d.]+)\s*[;, ]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_LONGEST_REFRESH_SECONDS = 5  # after a longer wait a visitor has read the page itself
_MOST_REFRESHES = 5
_MADE_UP = re.compile(r"http://[0-9a-f]+\.invalid(?=/)")  # the origin of a file
_LONGEST_URL = 2000
_MOST_LINKS = 1000
_COUNT_EVERY_SECONDS = 0.25
_SCREENSHOT_QUALITY = 60


@dataclass(frozen=True)
class Rendered:
    info: PageInfo
    model: BoxModel
    screenshot: bytes  # the first screen at half size, as JPEG
    links: tuple[str, ...]
    moved_to: str | None = None  # where a refresh or a script sent the browser


class Visit:
    def __init__(self, tab: Tab, settings: RenderSettings, limits: Limits) -> None:
        self._tab, self._settings, self._limits = tab, settings, limits
        self._flags: set[str] = set()

    async def render(self, capture: Capture, document: Document) -> Rendered:
        scripts = capture.live if self._settings.scripts is None else self._settings.scripts
        document, painting, model = await self._arrive(document, scripts)
        may_retry = self._settings.scripts is None and not scripts
        if may_retry and verdicts.needs_scripts(model, document.html):
            document, painting, model = await self._arrive(document, scripts=True)
        if verdicts.may_be_veiled(model) and await self._tab.unveil():
            self._flags.add("unveiled")
            painting, model = await self._look()
        if overlays := find_overlays(painting, model):
            self._flags.add("overlay")
            for backend_id in painting.snapshot.backend_id[painting.node[overlays]].tolist():
                await self._tab.hide(backend_id)
            painting, model = await self._look()
        verdicts.refuse_non_content(model)
        screenshot = await asyncio.to_thread(_halved, await self._tab.photograph())
        snapshot, missing = painting.snapshot, self._tab.router.missing
        if "Stylesheet" in missing.values() and verdicts.looks_unstyled(model):
            self._flags.add("unstyled")
        model = dataclasses.replace(
            model,
            elements=await self._elements(painting),
            fields=form_fields(painting, model.boxes),
            canonical=_canonical(snapshot),
        )
        info = PageInfo(
            url=capture.url,
            captured_at=capture.captured_at,
            title=model.title,
            site=(capture.site_is_guess and site_of(model.canonical)) or capture.site,
            source=capture.source,
            digest=capture.digest,
            flags=tuple(sorted({*self._flags, *document.flags})),
            missing_resources=len(missing),
        )
        base = capture.url if snapshot.base_url == document.address else snapshot.base_url
        moved_to = document.address if "redirected" in self._flags else None
        return Rendered(info, model, screenshot, _links(snapshot, base), moved_to)

    async def _elements(self, painting: Painting) -> Elements:
        snapshot = painting.snapshot
        if not (snapshot.in_shadow & ~snapshot.in_frame).any():
            return elements_of_snapshot(painting)
        # A snapshot reorders a shadow host's children, and lacks those that no slot takes.
        document = await self._tab.light_dom(int(snapshot.backend_id[0]))
        return elements_of_tree(painting, document) if document else Elements()

    async def _arrive(
        self, document: Document, scripts: bool
    ) -> tuple[Document, Painting, BoxModel]:
        """Shows the document, or the one that it sends its visitors on to."""
        if scripts:
            self._flags.add("scripted")
        for _ in range(_MOST_REFRESHES + 1):
            await asyncio.to_thread(check_markup, document.html, self._limits)
            if not await self._load(document, scripts):
                self._flags.add("cut")
            painting, model = await self._look()
            target = (scripts and self._tab.router.wanted_url) or _refresh(painting.snapshot)
            following = await asyncio.to_thread(_fetch_page, document, target) if target else None
            if following is None:
                return document, painting, model
            self._flags.add("redirected")
            document = following
        raise PageError("redirect_loop", f"the page refreshes over {_MOST_REFRESHES} times")

    async def _load(self, document: Document, scripts: bool) -> bool:
        """Counts nodes meanwhile, since a script may never stop making them."""
        loading = asyncio.create_task(self._tab.load(document, scripts, self._limits))
        try:
            while not loading.done():
                await asyncio.wait([loading], timeout=_COUNT_EVERY_SECONDS)
                if not (loading.done() and loading.exception()):
                    check_nodes(await self._tab.nodes_made(), self._limits)
            return loading.result()
        finally:
            loading.cancel()

    async def _look(self) -> tuple[Painting, BoxModel]:
        check_size(await self._tab.come_to_rest(), 0, self._limits)
        snapshot = Snapshot(await self._tab.snapshot())
        if snapshot.has_style("content-visibility", "auto"):
            await self._tab.lay_out_everything()
            snapshot = Snapshot(await self._tab.snapshot())
        check_size(0, int(snapshot.tree.depth.max()), self._limits)
        size = self._settings.width, self._settings.height
        painting = await asyncio.to_thread(Painting, snapshot, *size)
        return painting, await asyncio.to_thread(box_model, painting)


def _refresh(snapshot: Snapshot) -> str | None:
    for node, meta in snapshot.elements("meta"):
        found = _REFRESH.match(meta.get("content", ""))
        if meta.get("http-equiv", "").lower() == "refresh" and found:
            soon = int(found[1].partition(".")[0][:9] or 0) <= _LONGEST_REFRESH_SECONDS
            if soon and snapshot.tag[snapshot.tree.up[node]] != "noscript":
                return _resolve(snapshot.base_url, found[2])
    return None


def _fetch_page(document: Document, url: str) -> Document | None:
    if normal_url(url) == normal_url(document.address) or not url.startswith("http"):
        return None
    found = document.resources.fetch(Request(normal_url(url)))
    if found is None or "html" not in found.content_type:
        return None
    html = found.body.decode(errors="replace")
    return dataclasses.replace(document, html=html, address=found.url, xhtml=False, flags=())


def _canonical(snapshot: Snapshot) -> str:
    for _, link in snapshot.elements("link"):
        if "canonical" in link.get("rel", "").lower().split() and link.get("href", "").strip():
            href = link["href"].strip()
            if href.startswith("//") and _MADE_UP.match(snapshot.base_url):
                href = f"https:{href}"
            url = _resolve(snapshot.base_url, href) or ""
            is_web = url.startswith(("http:", "https:")) and not _MADE_UP.match(url)
            return url if is_web and len(url) <= _LONGEST_URL else ""
    return ""


def _links(snapshot: Snapshot, base: str) -> tuple[str, ...]:
    written = dict.fromkeys(a.get("href", "").partition("#")[0] for _, a in snapshot.elements("a"))
    urls = (_resolve(base, href) for href in list(written)[:_MOST_LINKS] if href)
    return tuple(dict.fromkeys(u for u in urls if u and u.startswith(("http:", "https:", "file:"))))


def _resolve(base: str, reference: str) -> str | None:
    try:
        return str(ada_url.join_url(base, reference.strip()))
    except ValueError:
        return None


def _halved(jpeg: bytes) -> bytes:
    with Image.open(io.BytesIO(jpeg)) as image:
        image.draft("RGB", (image.width // 2, image.height // 2))
        small = io.BytesIO()
        image.save(small, "JPEG", quality=_SCREENSHOT_QUALITY, optimize=True)
    return small.getvalue()
