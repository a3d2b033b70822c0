"""The interface in Firefox, and behind a proxy that speaks HTTPS."""

import contextlib
import json
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from select import select

import httpx
import pytest
import trustme
from playwright.sync_api import expect

from websim.demo import QUERY

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# Whatever Firefox asks of its maker goes to a port of the test that never answers.
PREFERENCES = {
    "marionette.port": 0,
    "network.proxy.type": 1,
    **{f"network.proxy.{kind}": "127.0.0.1" for kind in ("http", "ssl")},
    "network.dns.disabled": True,
}

# Marionette cannot drag from the desktop, so the page gets the events that such a drag fires.
DROP = """
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([arguments[0]], "suspect.html"));
for (const type of ["dragenter", "dragover", "drop"]) {
  const event = new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true });
  document.querySelector("main").dispatchEvent(event);
}
"""


class Marionette:
    def __init__(self, port):
        self._stream = socket.create_connection(("127.0.0.1", port), 120).makefile("rwb")
        self._read()
        self.call("NewSession")
        self.call("SetTimeouts", implicit=60_000)

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._read()
        assert error is None, (parameters, error["message"])
        return result

    def find(self, selector):
        found = self.call("FindElement", using="css selector", value=selector)["value"]
        return next(iter(found.values()))

    def _read(self):
        return json.loads(
            self._stream.read(int(b"".join(iter(lambda: self._stream.read(1), b":"))))
        )


@pytest.fixture
def firefox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as nowhere:
        ports = {f"network.proxy.{k}_port": nowhere.getsockname()[1] for k in ("http", "ssl")}
        lines = (f"user_pref({json.dumps(pair)[1:-1]});" for pair in (PREFERENCES | ports).items())
        (tmp_path / "user.js").write_text("\n".join(lines))
        command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT
        ) as process:
            try:
                port = tmp_path / "MarionetteActivePort"
                while not (port.exists() and port.read_text()):
                    assert process.poll() is None
                    time.sleep(0.1)
                yield Marionette(int(port.read_text()))
            finally:
                process.terminate()


@pytest.mark.skipif(not FIREFOX, reason="no Firefox")
def test_every_view_and_a_drop_work_in_firefox(firefox, client, index, demo):
    firefox.call("Navigate", url=f"{client.base_url}/search?page={QUERY}")
    title = firefox.call("GetElementText", id=firefox.find(".results .card-title"))["value"]
    assert title == index.similar(QUERY)[0].title
    for link, shown in (
        (".card-action", ".stage .matched"),
        ("nav [href='/clusters']", ".cluster"),
        (".cluster", ".cluster-details .card"),
        ("nav [href='/duplicates']", ".group, .state:not(.loading, [role=alert])"),
        ("nav [href='/changes']", ".period"),
        ("nav [href='/redirects']", "[href='/redirects'][aria-current]"),
        ("nav [href='/triage']", ".intake"),
        ("nav [href='/pages']", ".heading input"),
        ("nav [href='/game']", ".intro"),
    ):
        firefox.call("ElementClick", id=firefox.find(link))
        firefox.find(shown)

    html = (demo / "suspect.html").read_text("utf-8")
    for view, shown in (("[href='/triage']", ".queue .tag.imitation"), (".brand", ".query .url")):
        firefox.call("ElementClick", id=firefox.find(view))
        firefox.find(".intake, .hero")
        firefox.call("ExecuteScript", script=DROP, args=[html], sandbox=None)
        firefox.find(shown)


@contextlib.contextmanager
def https_proxy(port):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with (
                contextlib.suppress(OSError),
                context.wrap_socket(self.request, server_side=True) as outer,
                socket.create_connection(("127.0.0.1", port)) as inner,
            ):
                while data := (ready := select([outer, inner], [], [])[0][0]).recv(1 << 20):
                    (inner if ready is outer else outer).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


def test_behind_https_the_token_s_cookie_is_secure_and_jobs_start(visit, serve, demo):
    token = "a-secret-of-enough-length"
    served = serve(demo / "index", token=token)
    with https_proxy(served.base_url.port) as url, httpx.Client(base_url=url) as client:
        tab = visit(client, "/clusters", refusals=(401,), ignore_https_errors=True)
        tab.get_by_label("Token").fill(token)
        tab.keyboard.press("Enter")
        expect(tab.locator(".cluster").first).to_be_visible()
        tab.wait_for_function("() => document.querySelector('.cluster img').naturalWidth > 0")
        [cookie] = tab.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Strict")
