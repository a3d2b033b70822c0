"""Finding Chromium, and starting it with no network."""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Self

from websim.core.errors import BrowserError
from websim.indexer.rendering.devtools import Connection, ProtocolError

_HOW_TO_GET = (
    "install your system's Chromium or Chrome, run `pip install playwright` and `playwright install"
    " --only-shell chromium`, or set WEBSIM_BROWSER to a browser's path"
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
    "--enable-features=NetworkServiceInProcess2",
    "--in-process-gpu",
    # A desktop with a mouse, and pictures that load wherever they stand.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,"
    "availablePointerTypes=4,lazyLoadEnabled=false",
    *("--headless", "--hide-scrollbars", "--mute-audio", "--force-color-profile=srgb"),
    *("--no-first-run", "--no-startup-window", "--password-store=basic", "--use-mock-keychain"),
    *(
        f"--disable-{name}"
        for name in (
            *("background-networking", "background-timer-throttling", "breakpad", "extensions"),
            *("backgrounding-occluded-windows", "component-update", "dev-shm-usage", "sync"),
            *("field-trial-config", "hang-monitor", "ipc-flooding-protection"),
            *("renderer-backgrounding", "client-side-phishing-detection", "default-apps"),
        )
    ),
    "--remote-debugging-pipe",
)
CLOSING_SECONDS = 5.0
_STARTING_SECONDS = 120.0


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
    """One browser process. It grows, so it is replaced in time. It ends when its pipes close."""

    def __init__(self, sandboxed: bool) -> None:
        self.connection = Connection()
        self.sandboxed = sandboxed
        self.version = ""
        self.pages = 0
        self.tabs = 0
        self.broken = False
        self._profile = tempfile.mkdtemp(prefix="websim-browser-")
        self._process: subprocess.Popen[bytes] | None = None
        self._closing: asyncio.Task[None] | None = None

    @classmethod
    async def launch(cls, path: str) -> Self:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        # The sandbox cannot run as root, nor where the kernel forbids user namespaces.
        for sandbox in (False,) if is_root else (True, False):
            chromium = cls(sandbox)
            try:
                await asyncio.wait_for(chromium._start(path), _STARTING_SECONDS)
            except (ProtocolError, OSError) as error:
                cause = chromium._last_words() or str(error) or "it does not answer"
                await chromium.close()
            else:
                return chromium
        raise BrowserError(f"the browser {path} does not start ({cause}); {_HOW_TO_GET}")

    async def _start(self, path: str) -> None:
        command = [path, *_ARGUMENTS, f"--user-data-dir={self._profile}"]
        with Path(self._profile, "errors").open("wb") as errors:
            self._process, commands, replies = _spawn(
                command if self.sandboxed else [*command, "--no-sandbox"], errors.fileno()
            )
        loop = asyncio.get_running_loop()
        await loop.connect_write_pipe(lambda: self.connection, commands)
        await loop.connect_read_pipe(lambda: self.connection, replies)
        product = (await self.connection.send("Browser.getVersion", {}))["product"]
        self.version = product.rpartition("/")[2]

    def _last_words(self) -> str:
        lines = Path(self._profile, "errors").read_text(errors="replace").strip().splitlines()
        return lines[-1][-200:] if lines else ""

    @property
    def alive(self) -> bool:
        return not self.broken and not self.connection.lost.is_set()

    async def close(self) -> None:
        """All callers wait for the same closing, which goes on if one of them is cancelled."""
        self.broken = True
        self._closing = self._closing or asyncio.create_task(self._stop())
        await asyncio.shield(self._closing)

    async def _stop(self) -> None:
        """It has nothing to save, so it is killed."""
        if self._process:
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self.connection.close()
        await asyncio.sleep(0)  # the pipes close on the loop's next turn
        shutil.rmtree(self._profile, ignore_errors=True)


def _spawn(command: list[str], errors: int) -> tuple["subprocess.Popen[bytes]", Any, Any]:
    """The process, in a group of its own that Ctrl-C misses, and the pipes to and from it."""
    if sys.platform == "win32":
        import _winapi
        from asyncio.windows_utils import PipeHandle, pipe

        their_in, our_out = pipe(overlapped=(False, True), duplex=True)
        our_in, their_out = pipe(overlapped=(True, False))
        theirs = [their_in, their_out]
        for handle in theirs:
            os.set_handle_inheritable(handle, True)
        process = subprocess.Popen(
            [*command, f"--remote-debugging-io-pipes={their_in},{their_out}"],
            stderr=errors,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": theirs}),
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
        )
        for handle in theirs:
            _winapi.CloseHandle(handle)
        return process, PipeHandle(our_out), PipeHandle(our_in)
    # Chromium wants them as descriptors 3 and 4.
    process = subprocess.Popen(
        ["/bin/sh", "-c", 'exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null', *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
        start_new_session=True,
    )
    return process, process.stdin, process.stdout
