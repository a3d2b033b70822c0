import pytest

import websim
from tests.demo_fixtures import *  # noqa: F403
from tests.server.conftest import browser, serve, visit  # noqa: F401


@pytest.fixture
def bare(tmp_path):
    """An empty index whose browser cannot start."""
    with websim.Index.open(tmp_path / "index", create=True, browser="/no/browser") as index:
        yield index
