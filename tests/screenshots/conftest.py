import pytest

import websim
from tests.demo_fixtures import *  # noqa: F403
from tests.server.conftest import browser, serve, visit  # noqa: F401
from websim.indexer.pixels import ocr


@pytest.fixture
def bare(tmp_path):
    """An empty index whose browser cannot start."""
    with websim.Index.open(tmp_path / "index", create=True, browser="/no/browser") as index:
        yield index


@pytest.fixture(autouse=True, scope="module")
def _unread():
    """OCR takes most of a second for each picture. The tests of `match` use it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ocr, "is_installed", lambda: False)
        yield
