import shutil

import pytest

import websim
from tests.redirects.moved_site import write_sites
from tests.server.conftest import *  # noqa: F403


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    """A folder with `old`, `new`, and an unrendered `index` of both. Tests must not change it."""
    folder = tmp_path_factory.mktemp("sites")
    write_sites(folder)
    with websim.Index.open(folder / "index", create=True) as index:
        index.add(folder / "old", folder / "new", no_render=True)
    return folder


@pytest.fixture
def both(sites, tmp_path):
    """The path of a copy of that index."""
    return shutil.copytree(sites / "index", tmp_path / "both")


@pytest.fixture
def named(sites):
    return {"old": str(sites / "old"), "new": str(sites / "new")}
