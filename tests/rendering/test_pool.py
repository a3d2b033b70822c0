import time

import psutil
import pytest

import websim
from websim.indexer.rendering import pool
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
