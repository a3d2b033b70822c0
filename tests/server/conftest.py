import contextlib
import shutil
import time

import httpx
import pytest

import websim
from tests.demo_fixtures import *  # noqa: F403


class Client(httpx.Client):
    def json(self, path, **params):
        return self.get(f"/api/{path}", params=params).raise_for_status().json()

    def finished(self, response):
        """The job that a request started, at its end."""
        assert response.status_code == 202, response.text
        while (job := self.get(response.headers["location"]).json())["status"] in (
            "queued",
            "running",
        ):
            time.sleep(0.05)
        return job


@contextlib.contextmanager
def _served(path, **options):
    with (
        websim.serve(path, port=0, **options) as server,
        Client(base_url=server.url, timeout=120, trust_env=False) as client,
    ):
        yield client


@pytest.fixture(scope="session")
def client(demo):
    """Of a server with no flags, on the demo."""
    with _served(demo / "index") as opened:
        yield opened


@pytest.fixture(scope="session")
def writer(demo, tmp_path_factory):
    """Of a server that may change its copy of the demo. Each test keeps to pages of its own."""
    path = shutil.copytree(demo / "index", tmp_path_factory.mktemp("served") / "index")
    with _served(path, allow_write=True) as opened:
        yield opened


@pytest.fixture
def serve():
    """Starts a server for this test, and returns its client."""
    with contextlib.ExitStack() as stack:
        yield lambda path, **options: stack.enter_context(_served(path, **options))
