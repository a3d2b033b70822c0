"""A page's first screen on a phone, taken in the tab that has just shown it on a desktop."""

import logging
from urllib.parse import urlsplit

from playwright.async_api import Error

from websim.core.boxes import BoxModel
from websim.core.capture import Capture, first_line
from websim.core.errors import PageError
from websim.core.settings import RenderSettings
from websim.indexer.rendering.tab import Tab
from websim.indexer.rendering.waiting import until_loaded

log = logging.getLogger("websim")

WIDTH, HEIGHT = 390, 844
_QUALITY = 60
_SECONDS = 5.0  # beyond the page's own time limit
_FOR_RESIZING = 0.5  # seconds of the page's own time, since scripts put off their answer to it


def is_wanted(capture: Capture, model: BoxModel) -> bool:
    if capture.phone != "if_imitable":
        return capture.phone == "always"
    url = urlsplit(capture.url)
    is_front_page = url.scheme in ("http", "https") and url.path == "/" and not url.query
    return is_front_page or model.has_password


async def first_screen(tab: Tab, desktop: RenderSettings) -> bytes:
    """A JPEG. It is empty if that fails or is slow, and the tab is then not used again."""
    try:
        return await tab.within_deadline(_first_screen(tab, desktop), _SECONDS)
    except (PageError, Error) as error:
        log.debug("a page is kept without its phone's layout: %s", first_line(error))
        return b""


async def _first_screen(tab: Tab, desktop: RenderSettings) -> bytes:
    tab.is_phone = True
    await _set_screen(tab, WIDTH, HEIGHT, mobile=True)
    if tab.scripts:
        await tab.await_frame(tab.call("nextFrame"))
        await tab.clock.run(_FOR_RESIZING)
    await tab.call("finishAndMeasure")  # the layout asks for the pictures of this width
    await tab.call("watchFirstScreen")
    await until_loaded(tab)
    if scale := await tab.call("initialScale"):  # the browser heeds it only during a load
        await tab.send("Emulation.setPageScaleFactor", pageScaleFactor=scale)
    await tab.call("finishAndMeasure")
    jpeg = await tab.screenshot(_QUALITY)
    # Clearing the emulation would clear Playwright's too, so the desktop is set again.
    await tab.send("Emulation.setPageScaleFactor", pageScaleFactor=1)
    await _set_screen(tab, desktop.width, desktop.height, mobile=False)
    tab.is_phone = False
    return jpeg


async def _set_screen(tab: Tab, width: int, height: int, mobile: bool) -> None:
    """A desktop's parameters are those that Playwright gives."""
    size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
    turned = {"type": "portraitPrimary" if mobile else "landscapePrimary", "angle": 0}
    method = "Emulation.setDeviceMetricsOverride"
    await tab.send(method, **size, deviceScaleFactor=1, mobile=mobile, screenOrientation=turned)
