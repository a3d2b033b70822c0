"""Chromium, as Playwright finds and starts it: with no network, and in its sandbox if it can be."""

import asyncio
import contextlib
import logging
import os
import re
import shutil
import sys
from collections.abc import Awaitable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import psutil
from playwright.async_api import Browser, BrowserType, Error, Playwright, async_playwright

from websim.core.errors import BrowserError
from websim.core.machine import require_temporary_room
from websim.core.scratch import Scratch

log = logging.getLogger("websim")

_HOW_TO_GET = (
    "install your system's Chromium or Chrome, run `playwright install --only-shell chromium`, "
    "or set WEBSIM_BROWSER to a browser's path"
)
# The headless shell comes first: it renders about three times as fast as the full browser.
_HEADLESS_SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_FULL_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_CHANNELS = ("chromium", "chrome", "msedge")  # Playwright knows where each system installs these
_FEATURES_OFF = (
    # Frames stay in the page's process, where one snapshot sees them.
    "IsolateOrigins,site-per-process,IsolateSandboxedIframes",
    # These build a new frame or keep the old one at each navigation, at a fifth of the rate.
    "RenderDocument,PaintHolding,BackForwardCache,ProactivelySwapBrowsingInstance",
    "HttpsUpgrades,MediaRouter,DialMediaRouteProvider,Translate,OptimizationHints",
    "AvoidCorsURLLoaderRestartOnRedirect",  # it aborts redirects that we answer
)
# These come after Playwright's switches, and so override those with the same name.
_ARGUMENTS = (
    # Request routing alone leaks prefetches, workers and WebRTC; these three close them.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--no-proxy-server",
    "--disable-quic",
    "--disable-gpu",
    # WebGL runs outside the sandbox. The first switch alone leaves it to an offscreen canvas.
    "--disable-3d-apis",
    "--disable-software-rasterizer",
    "--disable-site-isolation-trials",
    "--allow-running-insecure-content",
    "--block-new-web-contents",
    "--disable-blink-features=AutomationControlled",  # or `navigator.webdriver` gives us away
    "--disable-features=" + ",".join(_FEATURES_OFF),
    "--enable-features=NetworkServiceInProcess2",
    "--in-process-gpu",
    # A desktop with a mouse, and pictures that load wherever they stand.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,"
    "availablePointerTypes=4,lazyLoadEnabled=false",
)
_DROPPED_DEFAULTS = ("--disable-popup-blocking", "--enable-unsafe-swiftshader")  # Playwright's
_AS_NOBODY = Path(__file__).with_name("as_nobody.sh")
_SAFE_VARIABLE = re.compile(r"PATH|LANG|TZ|(LC|LD|FONTCONFIG|CHROME|XDG_DATA)_\w+")
_STDERR_LINE = re.compile(r"\[err\] (?:\[[^\]]*\] *)?(.+)")  # in Playwright's log of a start
_CANNOT_CONFINE = re.compile(r"sandbox|namespace|setpriv|chown|permission denied", re.IGNORECASE)
_LONGEST_FOLDER = 55  # bytes; a full Chromium makes a socket in it, whose path may have about 104
CLOSING_SECONDS = 5.0
_STARTING_SECONDS = 120.0


@dataclass(frozen=True)
class Confinement:
    """Without the sandbox the JIT is off, since most attacks on a browser go through it."""

    sandboxed: bool
    as_nobody: bool = False

    @classmethod
    def choices(cls) -> list[Self]:
        """The strongest first."""
        if sys.platform == "linux" and os.geteuid() == 0:
            return [cls(True, as_nobody=True), cls(False, as_nobody=True), cls(False)]
        return [cls(True), cls(False)]


def find_browser(setting: str | None = None, downloads: Path | None = None) -> str | None:
    """The browser that `setting` or WEBSIM_BROWSER names, or one on PATH or among Playwright's
    `downloads`. None leaves the search to Playwright."""
    if named := setting or os.environ.get("WEBSIM_BROWSER"):
        if found := shutil.which(str(Path(named).expanduser())):
            return str(Path(found).absolute())
        raise BrowserError(f"there is no browser at {named}; {_HOW_TO_GET}")
    downloaded = sorted(downloads.glob("chromium*/*/*"), reverse=True) if downloads else []
    for names in (_HEADLESS_SHELLS, _FULL_BROWSERS):
        for candidate in (*names, *(str(path) for path in downloaded if path.stem in names)):
            if found := shutil.which(candidate):
                return found
    return None


class Chromium:
    """One browser, with Playwright's driver. Both grow, so they are replaced in time."""

    def __init__(
        self, browser: Browser, name: str, confinement: Confinement, driver: AsyncExitStack
    ) -> None:
        self.browser, self.name, self.confinement = browser, name, confinement
        self.pages = 0
        self.tabs = 0
        self.broken = False
        self._driver = driver  # closing it stops the driver, and then deletes its folder
        self._processes: list[psutil.Process] = []  # from the browser up to the driver
        self._closing: asyncio.Task[None] | None = None

    @classmethod
    async def launch(cls, setting: str | None, choices: list[Confinement]) -> Self:
        """With the first of `choices` that this machine allows."""
        require_temporary_room()
        async with AsyncExitStack() as stack:
            folder = stack.enter_context(Scratch())
            driver = await _start_driver(folder)
            stack.push_async_callback(driver.stop)
            chromium = cls(
                *await _start(driver.chromium, setting, choices, folder), stack.pop_all()
            )
        # A browser that is broken already fails again when its first tab opens.
        with contextlib.suppress(Error, TimeoutError, psutil.Error):
            await asyncio.wait_for(chromium._find_processes(), _STARTING_SECONDS)
        return chromium

    async def _find_processes(self) -> None:
        session = await self.browser.new_browser_cdp_session()
        listed = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        main = psutil.Process(next(each["id"] for each in listed if each["type"] == "browser"))
        chain = [main, *main.parents()]
        if psutil.Process() in chain:
            self._processes = chain[: chain.index(psutil.Process())]

    @property
    def alive(self) -> bool:
        return not self.broken and self.browser.is_connected()

    async def close(self) -> None:
        """All callers wait for the same closing, which goes on if one of them is cancelled."""
        self.broken = True
        self._closing = self._closing or asyncio.create_task(self._stop())
        await asyncio.shield(self._closing)

    async def _stop(self) -> None:
        """Playwright waits long for a frozen browser and forever for a frozen driver."""
        await _finish_or_kill(self.browser.close(), self._processes[:1])
        await _finish_or_kill(self._driver.aclose(), self._processes)


async def _start_driver(folder: Path) -> Playwright:
    """With `folder` for its temporary files, among them the browser's profile.

    Playwright has no option for that, and `os.environ` is shared with other threads. So the event
    loop, which is the renderer's own and starts one driver at a time, adds the variables.
    """
    loop: Any = asyncio.get_running_loop()
    execute, temporary = loop.subprocess_exec, dict.fromkeys(("TMPDIR", "TEMP"), str(folder))
    loop.subprocess_exec = lambda *args, env, **more: execute(*args, env=env | temporary, **more)
    try:
        return await async_playwright().start()
    except Exception as error:
        raise BrowserError(f"Playwright does not start ({error}); reinstall it") from error
    finally:
        del loop.subprocess_exec


async def _start(
    chromium: BrowserType, setting: str | None, choices: list[Confinement], folder: Path
) -> tuple[Browser, str, Confinement]:
    own = Path(chromium.executable_path)
    downloads = next((up.parent for up in own.parents if up.name.startswith("chromium-")), None)
    path = find_browser(setting, downloads)
    for name in [path] if path else _CHANNELS:
        obstacle = ""
        for confinement in (each for each in choices if path or not each.as_nobody):
            try:
                browser = await chromium.launch(**_options(name, bool(path), confinement, folder))
            except Error as error:
                stderr = _STDERR_LINE.findall(error.message)
                if not path and "<launching>" not in error.message:
                    break  # it is not installed
                # Only a failure of the confinement itself justifies trying a weaker one.
                cause = next(filter(_CANNOT_CONFINE.search, stderr), None)
                if cause is None or confinement == choices[-1]:
                    require_temporary_room()
                    cause = cause or (stderr[-1] if stderr else error.message.partition("\n")[0])
                    raise BrowserError(
                        f"the browser {name} does not start ({cause[:200]}); {_HOW_TO_GET}"
                    ) from error
                obstacle = obstacle or cause
            else:
                if not confinement.sandboxed:
                    _warn_once(obstacle or "it runs as root")
                return browser, name, confinement
    raise BrowserError(f"no Chromium was found; {_HOW_TO_GET}")


def _options(name: str, is_path: bool, confinement: Confinement, folder: Path) -> dict[str, Any]:
    jit = "" if confinement.sandboxed else " --jitless"
    options: dict[str, Any] = {
        "executable_path" if is_path else "channel": name,
        "args": [*_ARGUMENTS, f"--js-flags=--max-old-space-size=512{jit}"],
        "ignore_default_args": _DROPPED_DEFAULTS,
        "chromium_sandbox": confinement.sandboxed,
        "handle_sigint": False,  # Ctrl-C is for the build, which then closes the browser
        "timeout": 1000 * _STARTING_SECONDS,
    }
    if confinement.as_nobody:
        env = {key: value for key, value in os.environ.items() if _SAFE_VARIABLE.fullmatch(key)}
        options |= {"executable_path": _AS_NOBODY, "env": env | {"WEBSIM_BROWSER": name}}
    elif len(bytes(folder)) > _LONGEST_FOLDER:
        options["env"] = dict(os.environ)  # and not the driver's
    return options


_warned: list[str] = []


def _warn_once(obstacle: str) -> None:
    if not _warned:
        _warned.append(obstacle)
        log.warning(
            "the browser has no sandbox here (%s), so it runs with its JIT off; "
            "open hostile pages only in a container or virtual machine",
            obstacle[:120].partition("!")[0],
        )


async def _finish_or_kill(ending: Awaitable[None], processes: list[psutil.Process]) -> None:
    """If `ending` takes too long, the processes are killed with their descendants."""
    task = asyncio.ensure_future(ending)
    await asyncio.wait([task], timeout=CLOSING_SECONDS)
    if task.done():
        return
    for process in processes:
        with contextlib.suppress(psutil.Error):
            for each in (*process.children(recursive=True), process):
                with contextlib.suppress(psutil.Error):
                    each.kill()
    await asyncio.wait([task], timeout=CLOSING_SECONDS)
