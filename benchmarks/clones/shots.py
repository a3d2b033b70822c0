"""Screenshots of saved pages, taken as an analyst's tool takes them, and kept in a folder."""

import io
import json
import zlib
from collections.abc import Iterable
from dataclasses import astuple, replace
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from websim.core.page import Page
from websim.core.screenshot import Line, Screenshot
from websim.core.settings import RenderSettings
from websim.indexer.build.producer import from_pixels
from websim.indexer.derive import finish
from websim.indexer.pixels import ocr
from websim.indexer.pixels.reading import screen_of
from websim.indexer.rendering.browser import find_browser
from websim.indexer.sources.reading import read_page
from websim.search.clones.likeness import Seen

Window = tuple[int, int, float]  # width, height and density

DESKTOPS: tuple[Window, ...] = ((1280, 1000, 1), (1366, 768, 1), (1440, 900, 1), (1920, 1080, 1))
PHONES: tuple[Window, ...] = ((390, 844, 2), (360, 740, 3), (430, 932, 3))
OTHERS: tuple[Window, ...] = (
    *((768, 1024, 2), (1024, 768, 1), (1536, 864, 1.25), (1440, 900, 2), (2560, 1440, 1)),
)


def desktop_for(page: Path, turn: int = 0) -> Window:
    """The same on every machine."""
    return DESKTOPS[(zlib.crc32("/".join(page.parts[-3:]).encode()) + turn) % len(DESKTOPS)]


def place(folder: Path, page: Path, window: Window) -> Path:
    return folder / ("-".join(map(str, (*page.parts[-4:], *window))) + ".png")


def take(folder: Path, wanted: Iterable[tuple[Path, Window]]) -> None:
    """Those that the folder lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    missing = [each for each in wanted if not place(folder, *each).exists()]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_browser(), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        for window in dict.fromkeys(window for _, window in missing):
            tab = browser.new_page(
                viewport={"width": window[0], "height": window[1]},
                device_scale_factor=window[2],
                is_mobile=window in PHONES,
                java_script_enabled=False,
                offline=True,
            )
            for page in (page for page, its in missing if its == window):
                tab.goto(page.resolve().as_uri(), timeout=120_000)
                tab.screenshot(path=place(folder, page, window), timeout=120_000)
            tab.close()


def page_of(shot: Path, seen: Seen) -> Page:
    """The words that were read are kept beside the screenshot."""
    given, kept = Screenshot(shot.read_bytes(), lines=()), shot.with_suffix(".json")
    with_ocr = seen == "screenshot"
    if seen == "thumbnail":
        picture, jpeg = Image.open(shot).convert("RGB"), io.BytesIO()
        picture.thumbnail((640, 640))
        picture.save(jpeg, "JPEG", quality=60)
        given = replace(given, picture=jpeg.getvalue())
    if with_ocr and not kept.exists():
        lines = ocr.lines_in(screen_of(given, RenderSettings())[0])
        kept.write_text(json.dumps([astuple(line) for line in lines]))
    if with_ocr:
        given = replace(given, lines=[Line(*each) for each in json.loads(kept.read_text())])
    rendered = from_pixels(read_page(given), RenderSettings())
    return finish(replace(rendered, info=replace(rendered.info, url=shot.as_uri())))
