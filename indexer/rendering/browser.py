"""Finding Chromium, and starting it with no network."""

import asyncio
import contextlib
import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Self

from websim.core.errors import BrowserError

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

_HOW_TO_GET = (
    "run `playwright install chromium-headless-shell`, install your system's Chromium,"
    " or set WEBSIM_BROWSER to its path"
)
# The headless shell comes first: it renders about three times as fast as the full browser.
_SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_FULL = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_MAC_APPS = (
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_FEATURES_OFF = (
    # Frames stay in the page's process, where one snapshot sees them.
    "IsolateOrigins,site-per-process,IsolateSandboxedIframes",
    # These build a new frame or keep the old one at each navigation, at a fifth of the rate.
    "RenderDocument,PaintHolding,BackForwardCache,ProactivelySwapBrowsingInstance",
    "HttpsUpgrades,MediaRouter,DialMediaRouteProvider,Translate,OptimizationHints",
)
_ARGUMENTS = (
    # Request routing alone leaks prefetches, workers and WebRTC; these three close them.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--no-proxy-server",
    "--disable-quic",
    "--disable-gpu",
    "--disable-site-isolation-trials",
    "--allow-running-insecure-content",
    "--block-new-web-contents",
    "--js-flags=--max-old-space-size=512",
    "--disable-features=" + ",".join(_FEATURES_OFF),
)
CLOSING_SECONDS = 5.0


def find_browser(setting: str | None = None) -> str:
    """The browser's path: from `setting`, WEBSIM_BROWSER, PATH or Playwright's cache."""
    if named := setting or os.environ.get("WEBSIM_BROWSER"):
        if found := shutil.which(str(Path(named).expanduser())):
            return found
        raise BrowserError(f"there is no browser at {named}; {_HOW_TO_GET}")
    for names in (_SHELLS, _FULL):
        for candidate in (*names, *_cached(names)):
            if found := shutil.which(candidate):
                return found
    if found := next(filter(shutil.which, _MAC_APPS), None):
        return found
    raise BrowserError(f"no Chromium was found; {_HOW_TO_GET}")


def _cached(names: tuple[str, ...]) -> list[str]:
    homes = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA", "~")}
    home = homes.get(sys.platform, os.environ.get("XDG_CACHE_HOME", "~/.cache"))
    cache = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{home}/ms-playwright")
    paths = (path for path in cache.expanduser().glob("chromium*/*/*") if path.stem in names)
    return sorted(map(str, paths), reverse=True)


class Chromium:
    """One browser process with its Playwright driver. Both grow, so they are replaced in time."""

    def __init__(self, driver: "Playwright", browser: "Browser", sandboxed: bool) -> None:
        self._driver = driver
        self.browser = browser
        self.sandboxed = sandboxed
        self.pages = 0
        self.tabs = 0
        self.broken = False
        self._closing: asyncio.Task[None] | None = None

    @classmethod
    async def launch(cls, path: str) -> Self:
        from playwright.async_api import Error, async_playwright

        driver = await async_playwright().start()
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        # The sandbox cannot run as root, nor where the kernel forbids user namespaces.
        for sandbox in (False,) if is_root else (True, False):
            try:
                browser = await driver.chromium.launch(
                    executable_path=path,
                    args=_ARGUMENTS,
                    ignore_default_args=["--disable-popup-blocking"],
                    chromium_sandbox=sandbox,
                    handle_sigint=False,
                )
            except Error as error:
                cause = error.message.splitlines()[0].rpartition(": ")[2]
            else:
                return cls(driver, browser, sandbox)
        await driver.stop()
        raise BrowserError(f"the browser {path} does not start ({cause}); {_HOW_TO_GET}")

    @property
    def alive(self) -> bool:
        return not self.broken and self.browser.is_connected()

    async def close(self) -> None:
        """All callers wait for the same closing, which goes on if one of them is cancelled."""
        self.broken = True
        self._closing = self._closing or asyncio.create_task(self._stop())
        await asyncio.shield(self._closing)

    async def _stop(self) -> None:
        for step in (self.browser.close, self._driver.stop):
            # A dead driver raises plain exceptions. A stopping one kills its browser.
            with contextlib.suppress(Exception):
                await asyncio.wait_for(step(), CLOSING_SECONDS)
