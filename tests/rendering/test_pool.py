import asyncio
import contextlib
import time

import psutil
import pytest

import websim
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering import pool, tab
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.reading import read_page


def test_replaced_browsers_all_end(monkeypatch):
    monkeypatch.setattr(pool, "_PAGES_PER_BROWSER", 4)
    before = set(psutil.Process().children())
    pages = [read_page(websim.Html(f"<h1>Page {number}</h1>")) for number in range(20)]
    with Renderer(tabs=3) as renderer:
        futures = [renderer.submit(page) for page in pages]
        texts = ["".join(future.result().model.runs.text).strip() for future in futures]
        assert len(set(psutil.Process().children()) - before) <= 2
    assert texts == [f"Page {number}" for number in range(20)]
    assert not psutil.wait_procs(set(psutil.Process().children()) - before, timeout=10)[1]


@pytest.mark.parametrize("seconds", [0.1, 0.5, 0.9])
def test_closing_during_the_launch_leaves_no_driver(seconds):
    before = set(psutil.Process().children())
    with Renderer(tabs=1) as renderer:
        renderer.submit(read_page(websim.Html("<h1>Page</h1>")))
        time.sleep(seconds)
    assert not psutil.wait_procs(set(psutil.Process().children()) - before, timeout=10)[1]


def test_a_page_that_kills_every_browser_takes_no_other_page_with_it(monkeypatch):
    before = set(psutil.Process().children(recursive=True))
    visit = Renderer._visit

    async def deadly_visit(self, tab, capture, document):
        if "Deadly" in document.html:
            await asyncio.sleep(0.5)
            for process in set(psutil.Process().children(recursive=True)) - before:
                with contextlib.suppress(psutil.NoSuchProcess):
                    if "node" not in process.name():
                        process.kill()
        await asyncio.sleep(1)
        return await visit(self, tab, capture, document)

    monkeypatch.setattr(Renderer, "_visit", deadly_visit)
    with Renderer(tabs=2) as renderer:
        pages = [read_page(websim.Html(f"<h1>{word}</h1>")) for word in ("Deadly", "Harmless")]
        deadly, harmless = [renderer.submit(page) for page in pages]
        assert deadly.exception().reason == "crashed"
        assert "Harmless" in "".join(harmless.result().model.runs.text)


@pytest.mark.parametrize("lost", ["captureScreenshot", ".nextFrame("])
def test_a_tab_that_stops_drawing_costs_no_page(monkeypatch, lost):
    send, stalled = tab.Tab._send, []

    async def stalling(self, method, /, **parameters):
        if lost in f"{method} {parameters}" and self in (stalled or [self]):
            stalled.append(self)
            await asyncio.Event().wait()
        return await send(self, method, **parameters)

    monkeypatch.setattr(tab.Tab, "_send", stalling)
    page = websim.Html("<script>document.write('<h1>Written by a script</h1>')</script>")
    with Renderer(RenderSettings(scripts=True), Limits(seconds=120)) as renderer:
        rendered = renderer.render(read_page(page))
    assert "Written by a script" in "".join(rendered.model.runs.text)
    assert rendered.screenshot
    assert len(stalled) == 1


def test_the_first_page_of_a_tab_is_parsed_as_later_ones_are(monkeypatch):
    monkeypatch.setattr(tab, "_PAGES_PER_TAB", 2)
    html = "<noscript><b>Shown without scripts</b></noscript>"
    with Renderer(RenderSettings(scripts=False), tabs=1) as renderer:
        models = [renderer.render(read_page(websim.Html(html))).model for _ in range(6)]
    assert {"".join(model.runs.text).strip() for model in models} == {"Shown without scripts"}
