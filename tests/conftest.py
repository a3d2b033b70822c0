import os
from pathlib import Path

import pytest

from websim.indexer.pixels import ocr
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.inputs import Html
from websim.indexer.sources.reading import read_page


@pytest.fixture(scope="session")
def renderer():
    with Renderer() as started:
        yield started


@pytest.fixture(scope="session")
def render_html(renderer):
    return lambda html, url=None: renderer.render(read_page(Html(html, url=url)))


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets, which are not part of the project."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("WEBSIM_DATA", beside))
    if not folder.is_dir():
        pytest.skip("set WEBSIM_DATA to the folder of the public data sets")
    return folder


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
