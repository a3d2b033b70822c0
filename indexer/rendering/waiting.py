"""Brings a loaded page to the state in which a visitor reads it."""

import asyncio

from websim.core.capture import Document, Request
from websim.indexer.rendering.tab import Tab

# In seconds of the page's own, virtual time.
_FIRST_WAIT, _NEXT_WAIT, _WHILE_LOADING, _AT_EACH_SCREEN = 3.5, 1.0, 4.0, 0.4
_MOST_WAITS, _MOST_SCREENS = 5, 60
_POLL_SECONDS = 0.005
_WATCHES_SCROLLING = """!!(self[Symbol.for("websim.seen")].watchesScrolling ||
  [self, document, ...document.querySelectorAll("*")].some(target => target.onscroll))"""


async def let_scripts_finish(tab: Tab) -> None:
    await _until_stable(tab, _FIRST_WAIT)
    if tab.router.wanted_url or not await tab.evaluate(_WATCHES_SCROLLING):
        return
    screens = 0
    while screens < _MOST_SCREENS and await tab.await_frame(tab.call("scrollOn")):
        screens += 1
        await tab.clock.run(_AT_EACH_SCREEN)
    if screens:
        await tab.await_frame(tab.call("scrollBack"))
        await _until_stable(tab, _NEXT_WAIT)
        await tab.call("restoreWhatShowed")


async def _until_stable(tab: Tab, seconds: float) -> None:
    """Until the page stops growing; longer while it shows nothing or a spinner."""
    before = await tab.call("progress")
    for _ in range(_MOST_WAITS):
        await tab.clock.run(seconds)
        await tab.await_frame(tab.call("nextFrame"))
        now = await tab.call("progress")
        if not now or tab.router.wanted_url or (now == before and not now["waits"]):
            return
        before, seconds = now, _WHILE_LOADING if now["waits"] else _NEXT_WAIT


async def load_deferred(tab: Tab, document: Document) -> bool:
    """Switches on late stylesheets and lazy pictures. True if it also showed hidden content."""
    found = await tab.call("loadDeferred", tab.scripts)
    if not found:
        return False
    pictures = found["pictures"]
    available = await asyncio.to_thread(_available, document, pictures) if pictures else []
    if any(available):
        await tab.call("usePictures", available)
    if any(available) or found["loading"]:
        await until_loaded(tab)
    return bool(found["revealed"])


async def until_loaded(tab: Tab) -> None:
    idle_polls = 0
    while idle_polls < 2:
        await (tab.clock.jump(0.05) if tab.scripts else asyncio.sleep(_POLL_SECONDS))
        idle_polls = 0 if await tab.call("stillLoading") or tab.router.busy else idle_polls + 1


def _available(document: Document, pictures: list[list[str]]) -> list[str | None]:
    """For each picture, the first of its addresses that the source has."""

    def has(url: str) -> bool:
        found = document.resources.fetch(Request(url, kind="Image"))
        return found is not None and found.status == 200 and "html" not in found.content_type

    return [next(filter(has, urls), None) for urls in pictures]
