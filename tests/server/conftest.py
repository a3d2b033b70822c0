import contextlib
import shutil
import time

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

import websim
from tests.demo_fixtures import *  # noqa: F403
from websim.indexer.rendering.browser import find_browser

expect.set_options(timeout=60_000)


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


@pytest.fixture(scope="session")
def two_crawls(demo, tmp_path_factory):
    """The path of an index of both demo crawls, with parts. Tests must not change its pages."""
    path = shutil.copytree(demo / "index", tmp_path_factory.mktemp("later") / "index")
    with websim.Index.open(path) as index:
        index.add(demo / "later.warc.gz", parts=True)
    return path


@pytest.fixture
def serve():
    """Starts a server for this test, and returns its client."""
    with contextlib.ExitStack() as stack:
        yield lambda path, **options: stack.enter_context(_served(path, **options))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


@pytest.fixture
def visit(browser, serve):
    """Opens a tab. `refusals` are the errors that the test provokes, which Chromium logs.

    It asks for `serve` so that tabs, which may poll, close before their servers do.
    """
    faults, contexts = [], []

    def open_tab(client, path="/", refusals=(), **options):
        base = str(client.base_url)
        contexts.append(browser.new_context(base_url=base, reduced_motion="reduce", **options))
        tab = contexts[-1].new_page()

        def logged(message):
            if not any(str(refusal) in message.text for refusal in refusals):
                faults.append(message.text)

        tab.on("console", logged)
        tab.on("pageerror", faults.append)
        tab.on("request", lambda request: base in request.url or faults.append(request))
        tab.goto(path)
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []
