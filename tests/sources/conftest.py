import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.sources import samples
from websim.indexer.sources.live import guard


@pytest.fixture(autouse=True)
def _close_readings():
    yield
    while samples.unclosed:
        samples.unclosed.pop().close()


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS. Only these names and loopback resolve, so no test leaves the machine."""
    table = {}

    def resolve(host):
        answer = table.get(host, [host] if host.startswith("127.") else [])
        return answer() if callable(answer) else answer

    monkeypatch.setattr(guard, "resolve", resolve)
    return table


class Site(ThreadingHTTPServer):
    """A route is a page, a tuple of status, headers and body, or a function of the handler."""

    def __init__(self, routes, address):
        super().__init__((address, 0), Handler)
        self.routes, self.requests, self.times, self.headers = routes, [], [], []
        self.port = self.server_address[1]
        self.url = f"http://{address}:{self.port}"
        self.stopping = threading.Event()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.requests.append(self.path)
        self.server.times.append(time.monotonic())
        self.server.headers.append(self.headers)
        route = self.server.routes.get(self.path, (404, {}, b"<p>Not found"))
        with contextlib.suppress(OSError):
            if callable(route) and (route := route(self)) is None:
                self.close_connection = True
                return
            status, headers, body = (200, {}, route) if isinstance(route, bytes) else route
            self.send_response(status)
            size = {} if "Transfer-Encoding" in headers else {"Content-Length": len(body)}
            for name, value in ({"Content-Type": "text/html"} | size | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    sites = []

    def start(routes, address="127.0.0.1", tls=None):
        try:
            sites.append(Site(routes, address))
        except OSError:
            pytest.skip(f"this system has no loopback address {address}")
        if tls:
            sites[-1].socket = tls.wrap_socket(sites[-1].socket, server_side=True)
        threading.Thread(target=sites[-1].serve_forever, args=(0.01,), daemon=True).start()
        return sites[-1]

    yield start
    for site in sites:
        site.stopping.set()
        site.shutdown()
        site.server_close()
