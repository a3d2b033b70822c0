import asyncio
import io
import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from websim.core.packing import pack
from websim.indexer.rendering import phone
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.rendering.routing import Router
from websim.indexer.sources.reading import read_page

RED, GREEN, WHITE = (255, 0, 0), (0, 128, 0), (255, 255, 255)
VIEWPORT = '<meta name=viewport content="width=device-width, initial-scale=1">'
PAGE = """<!doctype html><style>
body { margin: 0; min-height: 2000px } div { width: 490px; height: 490px; background: red }
@media (max-width: 500px) { div { width: auto; background: url(green.png), url(lost.png) } }
@media (hover: none) { p { font-size: 40px } }
</style><div></div><p>A kite flies because the wind presses on its sail. <a href=more>More</a>"""
SHOWS_DEVICE = """<script>document.write(
[innerWidth, innerHeight, screen.width, screen.orientation.type, visualViewport.scale])</script>"""
ON_RESIZE = """<script>onresize = () => setTimeout(() => { %s }, 200)</script>"""


@pytest.fixture
def capture(tmp_path):
    Image.new("RGB", (8, 8), GREEN).save(tmp_path / "green.png")

    def capture(html, wanted="always"):
        (tmp_path / "page.html").write_text(html)
        return replace(read_page(tmp_path / "page.html"), phone=wanted)

    return capture


@pytest.fixture(scope="module")
def one_tab():
    with Renderer(tabs=1) as renderer:
        yield renderer


def shows(jpeg, place, color):
    picture = Image.open(io.BytesIO(jpeg))
    assert picture.size == (390, 844)
    return np.allclose(picture.getpixel(place), color, atol=12)


@pytest.mark.parametrize("script", ["", SHOWS_DEVICE])
def test_a_responsive_page_is_laid_out_anew_with_its_pictures(one_tab, capture, script):
    jpeg = one_tab.render(capture(PAGE + VIEWPORT + script)).phone
    assert shows(jpeg, (380, 480), GREEN)
    assert shows(jpeg, (380, 500), WHITE)


@pytest.mark.parametrize("script", ["", SHOWS_DEVICE])
def test_a_page_without_a_viewport_is_zoomed_out(one_tab, capture, script):
    jpeg = one_tab.render(capture(PAGE + script)).phone  # 490 of 980 pixels are 195 of 390
    assert shows(jpeg, (185, 185), RED)
    assert shows(jpeg, (210, 100), WHITE)


def test_a_page_that_overflows_keeps_its_initial_scale(one_tab, capture):
    jpeg = one_tab.render(capture(PAGE + VIEWPORT + "<hr width=1200>")).phone
    assert shows(jpeg, (380, 480), GREEN)


def test_scripts_get_to_answer_the_new_width(one_tab, capture):
    script = ON_RESIZE % "document.querySelector('div').style.background = 'red'"
    assert shows(one_tab.render(capture(PAGE + VIEWPORT + script)).phone, (380, 480), RED)


@pytest.mark.parametrize(
    "more", ["", VIEWPORT, SHOWS_DEVICE, VIEWPORT.replace("=1", "=2") + SHOWS_DEVICE]
)
def test_nothing_else_changes_in_the_page_or_in_the_next_one(capture, more):
    page = capture(PAGE + more, "never")
    with Renderer(tabs=1) as renderer:
        results = [renderer.render(replace(page, phone=p)) for p in ("never", "always", "never")]
    assert [bool(each.phone) for each in results] == [False, True, False]
    assert len({(r.info, pack(r.model), r.screenshot, r.links) for r in results}) == 1


def test_a_page_that_hangs_on_a_phone_is_kept_without_it(one_tab, capture, monkeypatch):
    monkeypatch.setattr(phone, "_SECONDS", 1.0)
    hanging = one_tab.render(capture(PAGE + VIEWPORT + ON_RESIZE % "for (;;);"))
    assert hanging.screenshot
    assert not hanging.phone
    assert "1280" in "".join(one_tab.render(capture(PAGE + SHOWS_DEVICE)).model.runs.text)


def test_a_tab_that_fails_as_a_phone_shows_no_further_page(one_tab, capture, monkeypatch):
    page = capture(PAGE + VIEWPORT)
    before = one_tab.render(page)
    monkeypatch.setattr(phone, "until_loaded", lambda tab: tab.send("No.suchCommand"))
    for _ in range(2):
        after = one_tab.render(page)
        assert (after.screenshot, after.phone) == (before.screenshot, b"")


def test_a_background_that_is_asked_for_late_is_waited_for(capture, monkeypatch):
    paused = Router.paused

    def later(router, event):
        asyncio.get_running_loop().call_later(0.4, paused, router, event)

    monkeypatch.setattr(Router, "paused", later)
    with Renderer(tabs=1) as renderer:
        assert shows(renderer.render(capture(PAGE + VIEWPORT)).phone, (380, 480), GREEN)


def test_a_late_request_is_not_charged_to_the_next_page(capture, monkeypatch):
    paused, held, has_asked = Router.paused, [], threading.Event()

    def hold_until_next_page(router, event):
        if event["resourceType"] == "Document":
            for each in (*held, event):
                paused(router, each)
        elif event["request"]["url"].endswith("lost.png"):
            held.append(event)
            has_asked.set()

    monkeypatch.setattr(Router, "paused", hold_until_next_page)
    far_down = PAGE.replace("margin: 0;", "padding-top: 3000px;") + VIEWPORT
    with Renderer(tabs=1) as renderer:
        assert renderer.render(capture(far_down)).phone
        assert has_asked.wait(60)
        assert renderer.render(capture(PAGE, "never")).info.missing_resources == 0
