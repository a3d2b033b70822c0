"""`doctor`: whether this machine can run websim, found by trying each stage."""

import platform
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from websim import __version__
from websim.core.errors import WebsimError

Verdict = Literal["ok", "warning", "failed"]

_LIBRARIES = ("faiss-cpu", "lmdb", "numpy", "playwright", "scikit-learn")
_SCRIPTS = {"en": "Latin", "ru": "Cyrillic", "ar": "Arabic", "zh-cn": "Chinese", "th": "Thai"}
_PAGE = "<h1>Tide tables</h1><p>High water follows the moon, and comes later every day.</p>"


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str


def doctor(browser: str | None = None) -> list[Finding]:
    """Look at the libraries, the browser and the fonts, then index two pages and search them.

    `browser` is the path of a Chromium. Returns a finding for each check, up to one that fails.
    """
    checks: dict[str, Callable[[], tuple[Verdict, str]]] = {
        "websim": lambda: ("ok", f"{__version__} on Python {platform.python_version()}"),
        "libraries": lambda: ("ok", ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)),
        "search loops": _loops,
        "browser": lambda: _browser(browser),
        "sandbox": lambda: _sandbox(browser),
        "fonts": _fonts,
        "ocr": _ocr,
        "index and search": lambda: _round_trip(browser),
    }
    findings = []
    for name, check in checks.items():
        try:
            findings.append(Finding(name, *check()))
        except (WebsimError, ImportError, OSError) as error:
            findings.append(Finding(name, "failed", str(error)))
            break
    return findings


def _loops() -> tuple[Verdict, str]:
    from websim.search.engine.kernels import kernel

    if kernel:
        return "ok", "compiled"
    return "warning", "not compiled, so each query scans all pages; reinstall with a C compiler"


def _browser(setting: str | None) -> tuple[Verdict, str]:
    from websim.indexer.rendering.renderer import Renderer

    with Renderer(browser=setting, tabs=1) as renderer:
        path = renderer.browser_name()
    if "headless" in path:
        return "ok", path
    return "warning", f"{path}; Chromium's headless shell is about three times as fast"


def _sandbox(browser: str | None) -> tuple[Verdict, str]:
    from websim.indexer.rendering.renderer import Renderer

    with Renderer(browser=browser, tabs=1) as renderer:
        if renderer.sandboxed():
            return "ok", "on"
    return "warning", (
        "off, and so is the JIT; it needs the kernel's user namespaces, and under root a browser "
        "that other users may run"
    )


def _fonts() -> tuple[Verdict, str]:
    if shutil.which("fc-list") is None:
        return "ok", "not checked, since this system has no fc-list"
    missing = [
        script
        for language, script in _SCRIPTS.items()
        if not subprocess.run(["fc-list", f":lang={language}"], capture_output=True).stdout
    ]
    if missing:
        return "warning", f"none for {', '.join(missing)}; for such pages install the Noto fonts"
    return "ok", ", ".join(_SCRIPTS.values())


def _ocr() -> tuple[Verdict, str]:
    from websim.indexer.pixels import ocr

    if ocr.is_installed():
        return "ok", "installed"
    return "warning", "not installed; to read the words in screenshots, install the extra `ocr`"


def _round_trip(browser: str | None) -> tuple[Verdict, str]:
    from websim.index import Index
    from websim.indexer.sources.inputs import Html

    first, second = "https://a.example/", "https://b.example/"
    with (
        tempfile.TemporaryDirectory() as folder,
        Index.open(folder, create=True, browser=browser) as index,
    ):
        report = index.add(Html(_PAGE, first), Html(_PAGE, second))
        if report.problems:
            return "failed", f"{report.problems[0].reason}: {report.problems[0].detail}"
        if [hit.url for hit in index.similar(first)] != [second]:
            return "failed", "a page does not find its copy; reinstall websim"
        return "ok", f"a page finds its copy, rendered by Chromium {index.info().browser}"
