import itertools
import os
import time
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import websim
from benchmarks.clones.browsing import CHROMIUM, Sites, browsing
from tests.clones.sign_in_pages import sign_in
from tests.demo_fixtures import *  # noqa: F403
from websim.server.pairing import ORIGIN

expect.set_options(timeout=120_000)
_NUMBERS = itertools.count()


class User:
    """Somebody with the extension, who protects the page `sign_in(0)` at `real`."""

    def __init__(self, browser, sites, real, server, extension):
        self.browser, self.sites, self.real = browser, sites, real
        self.server, self.extension = server, extension
        self.sent = []  # the screenshots that reached `match`
        self.status = None  # if set, it replaces that of the verdicts

    def site(self, html, path="/", **headers):
        """The URL of this page on a site that nobody has seen."""
        return self.sites.put(f"site-{next(_NUMBERS)}.test", html, path, **headers)

    def open(self, url):
        tab = self.browser.new_page()
        tab.goto(url)
        return tab

    def in_worker(self, script, argument=None):
        return self.browser.service_workers[0].evaluate(script, argument)

    def until(self, condition):
        end = time.monotonic() + 120
        while not (found := condition()):
            assert time.monotonic() < end, self.in_worker("chrome.storage.session.get()")
            self.browser.pages[0].wait_for_timeout(50)
        return found

    def views(self, name):
        frames = (frame for tab in self.browser.pages for frame in tab.frames)
        return [frame for frame in frames if f"/views/{name}.html" in frame.url]

    def view(self, name):
        return self.until(lambda: self.views(name))[-1]

    def badge(self):
        return self.in_worker("""async () => {
            const [tab] = await chrome.tabs.query({active: true, lastFocusedWindow: true});
            return chrome.action.getBadgeText({tabId: tab.id});
        }""")

    def open_behind(self, url):
        with self.browser.expect_page() as opened:
            self.in_worker("url => chrome.tabs.create({url, active: false})", url)
        opened.value.wait_for_url(url)
        return opened.value

    def popup(self):
        """In a tab behind the page, since Playwright cannot click the toolbar."""
        return self.open_behind(f"{ORIGIN}/views/popup.html")


@pytest.fixture(scope="module")
def _user(tmp_path_factory):
    if not CHROMIUM and not os.environ.get("WEBSIM_CI"):
        pytest.skip("the extension needs the full `chromium`")
    assert CHROMIUM
    folder = tmp_path_factory.mktemp("extension")
    with Sites() as sites:
        real = sites.put("alderbank.test", sign_in(0), "/sign-in")
        with websim.Index.open(folder / "index", create=True) as index:
            index.add(websim.Html(sign_in(0), real), websim.Html(sign_in(1), "http://other.test/"))
        with websim.serve(folder / "index", port=0, allow_write=True) as server:
            port = int(server.url.rpartition(":")[2])
            extension = websim.extension(folder / "index", folder / "extension", port=port)
            with browsing(extension.folder, folder / "profile") as browser:
                yield User(browser, sites, real, server, extension)


@pytest.fixture
def user(_user, monkeypatch):
    match, sent = websim.Index.match, []
    _user.sent, _user.status = sent, None

    def recorded(index, *sources):
        verdicts = [replace(v, status=_user.status or v.status) for v in match(index, *sources)]
        sent.extend(source for source in sources if isinstance(source, websim.Screenshot))
        return verdicts

    monkeypatch.setattr(websim.Index, "match", recorded)
    yield _user
    for tab in _user.browser.pages[1:]:
        tab.close()
