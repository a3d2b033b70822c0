"""A saved page tries every way out, at listeners that this test holds on loopback."""

import select
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

from websim.core.settings import RenderSettings
from websim.indexer.rendering.browser import find_browser
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.reading import read_page

STUN = (
    "const c = new RTCPeerConnection({iceServers: [{urls: 'stun:HOST'}, {urls: "
    "'turn:HOST?transport=tcp', username: 'a', credential: 'b'}]}); c.createDataChannel('x');"
    "c.createOffer().then(offer => c.setLocalDescription(offer))"
)
FETCHER = "URL.createObjectURL(new Blob([`fetch('http://HOST/')`], {type: 'text/javascript'}))"
CHANNELS = {
    "image": '<img src="http://HOST/a.png">',
    "stylesheet": '<link rel="stylesheet" href="http://HOST/a.css">',
    "frame": '<iframe src="http://HOST/"></iframe>',
    "prefetch": '<link rel="prefetch" href="http://HOST/">',
    "redirect": """<iframe srcdoc='<meta http-equiv=refresh content="0;url=http://HOST/">'>
        </iframe>""",
    "fetch": "<script>fetch('http://HOST/')</script>",
    "beacon": "<script>navigator.sendBeacon('http://HOST/', 'x')</script>",
    "websocket": "<script>new WebSocket('ws://HOST/')</script>",
    "worker": f"<script>new Worker({FETCHER})</script>",
    "shared worker": f"<script>new SharedWorker({FETCHER})</script>",
    "webrtc": f"<script>{{{STUN}}}</script>",
}
LEAVING = {
    "refresh": '<meta http-equiv="refresh" content="0;url=http://HOST/">',
    "location": "<script>onload = () => location = 'http://HOST/'</script>",
    "pop-up": "<script>open('http://HOST/')</script>",
    "preconnect": '<link rel="preconnect" href="http://HOST/">',
}
PROSE = "<p>An ordinary paragraph, long enough to be a page.</p>" * 20


class Listeners:
    """One TCP and one UDP socket for each channel, on one port."""

    def __init__(self, channels):
        self.names, self.html = {}, PROSE
        for name, html in channels.items():
            tcp, udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
            udp.bind(tcp.getsockname())
            self.names |= {tcp: name, udp: name}
            self.html += html.replace("HOST", f"127.0.0.1:{tcp.getsockname()[1]}")

    def reached(self, wait):
        return {self.names[ready] for ready in select.select(list(self.names), [], [], wait)[0]}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for listener in self.names:
            listener.close()


def test_the_listeners_hear_every_channel_of_a_browser_that_is_not_sealed(tmp_path):
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=find_browser(), args=[only_loopback])
        page = browser.new_page()
        for channel, html in CHANNELS.items():
            with Listeners({channel: html}) as listeners:
                (tmp_path / "page.html").write_text(listeners.html)
                page.goto(
                    f"http://127.0.0.1:{server.server_port}/page.html?{channel}",
                    wait_until="commit",
                )
                assert listeners.reached(wait=30) == {channel}
        server.shutdown()


@pytest.mark.parametrize("scripts", [False, True])
def test_nothing_leaves_a_saved_page(scripts, tmp_path):
    secret = tmp_path / "secret.html"
    secret.write_text("<p>classified</p>")
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "link.html").symlink_to(secret)
    (tmp_path / "site" / "inside.html").write_text("<p>welcome</p>")
    paths = (secret.as_uri(), "../secret.html", "%2e%2e%2fsecret.html", secret, "link.html")
    frames = "".join(f'<iframe src="{path}"></iframe>' for path in (*paths, "inside.html"))
    with Renderer(RenderSettings(scripts=scripts)) as renderer:
        for channels in (CHANNELS, LEAVING):
            with Listeners(channels) as listeners:
                (tmp_path / "site" / "page.html").write_text(frames + listeners.html)
                rendered = renderer.render(read_page(tmp_path / "site" / "page.html"))
                assert listeners.reached(wait=0.5) == set()
            text = "".join(rendered.model.runs.text)
            assert "welcome" in text
            assert "classified" not in text
