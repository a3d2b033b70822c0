"""A full Chromium with the extension loaded, and made-up sites for it on loopback."""

import contextlib
import shutil
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import BrowserContext, sync_playwright

# The headless shell loads no extensions. `.ci/run` unpacks a full browser into the environment.
CHROMIUM = shutil.which("chromium", path=Path(sys.prefix, "chromium/usr/lib/chromium")) or (
    shutil.which("chromium")
)


class Sites(ThreadingHTTPServer):
    """Serves pages under any host name that ends in `.test`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages: dict[str, tuple[str, dict[str, str]]] = {}
        self.for_crawlers: dict[str, str] = {}  # shown to whoever lacks the cookie `visitor`
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def put(self, host: str, html: str, path: str = "/", **headers: str) -> str:
        url = f"http://{host}:{self.server_port}{path}"
        self.pages[url] = html, {name.replace("_", "-"): value for name, value in headers.items()}
        return url


class _Handler(BaseHTTPRequestHandler):
    server: Sites

    def do_GET(self) -> None:
        url = f"http://{self.headers['Host']}{self.path.partition('?')[0]}"
        html, headers = self.server.pages.get(url, ("", {}))
        if "visitor" not in self.headers.get("Cookie", ""):
            html = self.server.for_crawlers.get(url, html)
        self.send_response(200 if html else 404)
        for header in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(*header)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(html.encode())

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def browsing(extension: Path, profile: Path, *switches: str) -> Iterator[BrowserContext]:
    if not CHROMIUM:
        sys.exit("an extension needs the full browser; put `chromium` on PATH")
    arguments = [
        f"--load-extension={extension}",
        f"--disable-extensions-except={extension}",
        "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        "--window-size=1280,900",
        *switches,
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch_persistent_context(
            profile, executable_path=CHROMIUM, args=arguments, no_viewport=True
        )
        browser.set_default_timeout(120_000)
        if not browser.service_workers:
            browser.wait_for_event("serviceworker")
        yield browser
        browser.close()
