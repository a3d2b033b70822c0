import os
from pathlib import Path

import pytest

from websim.indexer.build import phones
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


@pytest.fixture(autouse=True, scope="module")
def _without_what_only_match_needs(request):
    """OCR and a phone's layout take time for each page, so only their own tests have them."""
    is_of_match = request.path.parent.name == "clones"
    with pytest.MonkeyPatch.context() as patch:
        if not is_of_match:
            patch.setattr(ocr, "is_installed", lambda: False)
        if not (is_of_match or request.path.name == "test_phones.py"):
            patch.setattr(phones, "FIRST_PAGES", 0)
        yield


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
