"""Every address here is a loopback server that the test itself starts."""

import contextlib
import http.server
import io
import select
import socket
import threading

import pytest
from warcio.warcwriter import WARCWriter

from websim.demo import QUERY
from websim.indexer.sources.live import guard as addresses
from websim.server import guard, jobs
from websim.server.settings import JOB_QUEUE, RENDER_QUEUE

TOKEN = "a-secret-of-enough-length"
PAGE = "<title>Otters</title><h1>Otters</h1><p>" + "An otter keeps a stone in its pocket. " * 9


@pytest.fixture
def site():
    """Starts a site with a page at /, and a redirect at /?URL. It notes the paths asked for."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            target = self.path.partition("?")[2]
            self.send_response(302 if target else 200)
            self.send_header(*(("Location", target) if target else ("Content-Type", "text/html")))
            self.end_headers()
            self.wfile.write(PAGE.encode())

        def log_message(self, *_):
            pass

    with contextlib.ExitStack() as stack:

        def start(host="127.0.0.1"):
            server = stack.enter_context(http.server.ThreadingHTTPServer((host, 0), Handler))
            server.asked, server.url = [], f"http://{host}:{server.server_port}/"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.mark.parametrize(
    "flags",
    [("--host", "0.0.0.0"), ("--host", ""), ("--allow-host", "a.example"), ("--token", "short")],
)
def test_it_does_not_start_beyond_loopback_without_a_good_token(cli, demo, flags, monkeypatch):
    monkeypatch.delenv("WEBSIM_TOKEN", raising=False)
    ran = cli("serve", "-i", demo / "index", *flags)
    assert ran.status == 2
    assert "token" in ran.err


def test_a_token_guards_all_data_by_header_or_cookie(serve, demo):
    client = serve(demo / "index", token=TOKEN, allow_host="pages.example")
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    for path in ("/api/info", "/api/game/export", "/metrics", "/openapi.json", "/%61pi/info"):
        assert client.get(path).status_code == 401
        assert client.get(path, headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
        assert client.get(path, headers=bearer).status_code == 200
    assert client.get("/health", headers={"Host": "pages.example"}).status_code == 200
    assert client.post("/api/session").status_code == 401
    cookie = client.post("/api/session", headers=bearer).headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie
    assert client.get("/api/info").status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Host": "[oops"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert client.get("/api/info", headers=headers).status_code == status


def test_without_flags_it_fetches_nothing_and_changes_nothing(client, site, index):
    live, before = site(), index.version
    for response, flag in (
        (client.post("/api/uploads", json={"url": live.url}), "--allow-fetch"),
        (client.post("/api/match", json={"urls": [live.url]}), "--allow-fetch"),
        (client.post("/api/pages", json={"pages": [{"html": PAGE}]}), "--allow-write"),
        (client.post("/api/pages/file", content=PAGE), "--allow-write"),
        (client.delete("/api/pages", params={"page": QUERY}), "--allow-write"),
    ):
        assert response.status_code == 403
        assert flag in response.json()["error"]
    assert client.get("/api/similar", params={"page": live.url}).status_code == 404
    turn = client.post("/api/game/players/practising/ready?alone=1").json()
    client.post("/api/game/players/practising/choice", json={"option": turn["options"][0]})
    assert (live.asked, index.version, index.game_report().picks) == ([], before, 0)


def test_an_uploaded_list_of_urls_is_not_fetched(serve, site, index_copy):
    live = site()
    client = serve(index_copy, allow_write=True, allow_private=True)
    assert client.post("/api/pages", json={"urls": [live.url]}).status_code == 403
    for path in ("/api/pages/file", "/api/match/file"):
        assert client.finished(client.post(path, content=f"{live.url}\n"))["status"] == "done"
    assert live.asked == []


def test_no_request_makes_it_read_a_file(serve, index_copy, tmp_path, monkeypatch):
    client = serve(index_copy, allow_write=True, allow_fetch=True)
    monkeypatch.chdir(tmp_path)
    like_an_id, secret = "a" * 20, tmp_path / "secret.html"
    for name in (secret, like_an_id):
        (tmp_path / name).write_text(PAGE)
    (tmp_path / "https:").mkdir()
    for name in (str(secret), secret.as_uri(), secret.name, like_an_id, "-", "."):
        assert client.post("/api/uploads", json={"url": name}).status_code == 422
        for path in ("/api/pages", "/api/match"):
            assert client.post(path, json={"urls": [name]}).status_code == 422
    for name in (str(secret), secret.as_uri(), like_an_id, "-", "https://../secret.html"):
        assert client.get("/api/similar", params={"page": name}).status_code == 404
        assert client.get("/api/compare", params={"a": QUERY, "b": name}).status_code == 404
    assert client.get("/static/%2e%2e/settings.py").status_code == 404


def test_an_upload_cannot_take_the_place_of_an_indexed_page(writer, index):
    page, warc = index.get(QUERY), io.BytesIO()
    records = WARCWriter(warc, gzip=False)
    facts = {"WARC-Date": f"{page.captured_at:%Y-%m-%dT%H:%M:%SZ}"}
    payload = io.BytesIO(PAGE.encode())
    records.write_record(
        records.create_warc_record(
            QUERY, "resource", payload, len(PAGE), "text/html", warc_headers_dict=facts
        )
    )
    assert writer.post("/api/uploads/file", content=warc.getvalue()).json()["id"] == page.id
    assert writer.json("page", page=page.id)["title"] == page.title


def test_private_addresses_are_refused_also_after_a_redirect(serve, site, demo, monkeypatch):
    private, public = site(), site("127.0.0.2")
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.2")
    client = serve(demo / "index", allow_fetch=True)
    for url in (private.url, f"{public.url}?{private.url}"):
        response = client.post("/api/uploads", json={"url": url})
        assert response.status_code == 422
        assert "private address" in response.json()["error"]
    assert (len(public.asked), private.asked) == (1, [])
    fetched = client.post("/api/uploads", json={"url": public.url}).json()
    assert client.json("page", page=fetched["id"])["title"] == "Otters"


@pytest.mark.parametrize("path", ["/api/uploads/file", "/api/match"])
def test_a_body_past_the_limit_is_refused_with_or_without_a_length(client, monkeypatch, path):
    monkeypatch.setattr(guard, "BODY_BYTES", 1000)
    for body in (b"x" * 1001, iter([b"x" * 600] * 2)):
        response = client.post(path, content=body, headers={"Content-Type": "application/json"})
        assert response.status_code == 413
        assert "32 MiB" in response.json()["error"]


@pytest.mark.parametrize("trickle", [b"", b"x"])
def test_bodies_that_stall_or_trickle_lose_their_places(client, monkeypatch, trickle):
    monkeypatch.setattr(guard, "BODY_SECONDS", 0.3)
    head = b"POST /api/uploads/file HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n\r\n"
    address = client.base_url.host, client.base_url.port
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(socket.create_connection(address)) for _ in range(RENDER_QUEUE)]
        for connection in slow:
            connection.sendall(head)
        for connection in slow:
            for _ in range(1000):
                if select.select([connection], [], [], 0.05)[0]:
                    break
                connection.sendall(trickle)
            assert connection.recv(12, socket.MSG_DONTWAIT) == b"HTTP/1.1 408"
        monkeypatch.undo()
        assert "is empty" in client.post("/api/uploads/file", content=b" ").json()["error"]


def test_a_waiting_job_is_cancelled_at_once_and_frees_its_place():
    queue, release, ran = jobs.Jobs(), threading.Event(), []
    with contextlib.closing(queue), contextlib.ExitStack() as stack:
        stack.callback(release.set)
        queue.start("add", lambda _: release.wait())
        for _ in range(2 * JOB_QUEUE):
            waiting = queue.start("add", ran.append)
            waiting.cancel()
            assert (waiting.status, queue.pending()) == ("cancelled", 1)
    assert ran == []


@pytest.mark.parametrize("path", ["/", "/static/app/main.js", "/api/info", "/api/nope"])
def test_every_response_forbids_foreign_and_inline_content(client, path):
    headers = client.get(path).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"
