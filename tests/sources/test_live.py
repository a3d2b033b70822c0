import base64
import gzip
import pickle
import shutil
import ssl
import subprocess
import sys
import threading

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.sources.samples import Read, page, write
from websim.core.capture import Request
from websim.core.errors import SourceError, UsageError
from websim.core.settings import Limits
from websim.indexer.sources.reading import read_page

CSS = {"Content-Type": "text/css"}


def moved(target, **headers):
    return 302, {"Location": target, **headers}, b""


def test_a_live_page_is_named_by_where_it_ends_up(serve):
    def gate(request):
        return page("in") if request.headers["Cookie"] == "ok=1" else moved("/p")

    site = serve({"/": moved("/p", **{"Set-Cookie": "ok=1; Path=/"}), "/p": gate})
    capture = read_page(site.url)
    assert (capture.url, capture.requested_url) == (f"{site.url}/p", f"{site.url}/")
    assert capture.live
    assert pickle.loads(pickle.dumps(capture.opener)).open().html.encode() == page("in")


@pytest.mark.parametrize(
    ("attributes", "target", "is_sent"),
    [
        ("", "www.a.test/shop/next", True),
        ("", "www.a.test/other", False),
        ("Path=/other", "www.a.test/other/next", True),
        ("Path=/other", "www.a.test/otherwise", False),
        ("Path=/", "sub.www.a.test/next", False),
        ("Path=/", "b.test/next", False),
        ("Path=/; Domain=a.test", "cdn.a.test/next", True),
        ("Path=/; Domain=b.test", "b.test/next", False),
        ("Path=/; Max-Age=60", "www.a.test/next", True),
        ("Path=/; Max-Age=0", "www.a.test/next", False),
        ("Path=/; Expires=Wed, 01 Jan 2020 00:00:00 GMT", "www.a.test/next", False),
        ("Path=/; Secure", "www.a.test/next", False),
    ],
)
def test_a_cookie_keeps_to_its_path_domain_and_lifetime(serve, names, attributes, target, is_sent):
    host, path = target.split("/", 1)
    names[host] = names["www.a.test"] = ["127.0.0.1"]
    site, cookie = serve({f"/{path}": page("next")}), {"Set-Cookie": f"k=1; {attributes}"}
    site.routes["/shop/start"] = moved(f"http://{host}:{site.port}/{path}", **cookie)
    read = Read(f"http://www.a.test:{site.port}/shop/start", allow_private=True)
    assert read.bodies == [page("next")]
    assert site.headers[1]["Cookie"] == ("k=1" if is_sent else None)


def test_a_redirect_is_resolved_as_in_a_browser_and_loses_its_login(serve, names):
    host = "xn--i-7iq.test"  # an emoji, which only browsers take for a name
    names[host] = ["127.0.0.1"]
    site = serve({"/b/c%20d?q=[1]|%27": page("there")})
    site.routes["/"] = moved(f"//me:secret@{host}:{site.port}/a", **{"Set-Cookie": "k=1"})
    site.routes["/a"] = moved("\\b\\c d?q=[1]|'#top")
    assert Read(f"http://{host}:{site.port}/").urls == [
        f"http://{host}:{site.port}/b/c%20d?q=[1]|%27"
    ]
    assert [(h["Cookie"], h["Authorization"]) for h in site.headers[1:]] == [("k=1", None)] * 2


def test_a_scripts_headers_and_body_follow_a_redirect_only_within_their_origin(serve):
    def echo(request):
        return f"{request.command} {request.headers['X-Key']} {request.body}".encode()

    other = serve({"/echo": echo})
    targets = {
        "/kept": (307, "/echo"),
        "/seen": (303, "/echo"),
        "/left": (307, f"{other.url}/echo"),
    }
    routes = {path: (status, {"Location": to}, b"") for path, (status, to) in targets.items()}
    site = serve(routes | {"/": page("p"), "/echo": echo})
    resources = Read(site.url).documents[0].resources
    posts = (Request(site.url + path, "POST", (("x-key", "k"),), b"q", "XHR") for path in targets)
    answers = [resources.fetch(post).body for post in posts]
    assert answers == [b"POST k b'q'", b"GET k b''", b"GET None b''"]


def test_pages_of_one_reading_fetch_a_shared_resource_once(serve):
    site = serve({"/a": page("a"), "/b": page("b"), "/s.css": (200, CSS, b"p{}")})
    read = Read(f"{site.url}/a", f"{site.url}/b")
    assert [read.fetch("s.css", 0), read.fetch("s.css", 1), read.fetch("no")] == [
        b"p{}",
        b"p{}",
        None,
    ]
    assert site.requests.count("/s.css") == 1


def test_each_url_that_gives_no_page_has_its_reason(serve):
    routes = {
        "/http_error": (500, {}, page("oops")),
        "/pdf": (200, {"Content-Type": "application/pdf"}, b"%PDF"),
        "/image": (200, {"Content-Type": "image/png"}, b"\x89PNG"),
        "/redirect_loop": moved("/redirect_loop"),
        "/bad_redirect": moved("mailto:me@a.test"),
        "/too_large": (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 99_999)),
        "/connection": lambda _: None,
    }
    site = serve(routes)
    urls = [site.url + path for path in routes] + ["http://unknown.test/dns"]
    read = Read(*urls, limits=Limits(page_bytes=9999))
    assert {p.url: p.reason for p in read.problems} == {u: u.rpartition("/")[2] for u in urls}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_certificate_is_checked_against_the_name(serve, tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=localhost"
    subprocess.run(
        [*make.split(), "-addext", "subjectAltName=DNS:localhost"], cwd=tmp_path, check=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    site = serve({"/": page("safe")}, tls=tls)
    named, by_address = (f"https://{host}:{site.port}/" for host in ("localhost", "127.0.0.1"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))  # a process reads it once
    code = (
        "import sys; from websim.indexer.sources.reading import read_sources\n"
        "for item in read_sources(sys.argv[1:]): print(item.url, getattr(item, 'reason', 'page'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, named, by_address], text=True)
    assert dict(map(str.split, printed.splitlines())) == {named: "page", by_address: "tls"}


def test_a_request_is_sent_again_if_the_server_hangs_up(serve):
    answers = iter([None, page("second")])
    assert Read(serve({"/": lambda _: next(answers)}).url).bodies == [page("second")]


def test_a_server_that_drips_meets_the_deadline(serve):
    def drip(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while not request.server.stopping.wait(0.02):
            request.wfile.write(b"z")

    assert Read(serve({"/": drip}).url, limits=Limits(seconds=0.3)).reasons == ["timeout"]


def test_a_slow_host_does_not_hold_up_another(serve):
    other_was_asked = threading.Event()
    slow = serve({f"/{n}": lambda _: page(other_was_asked.wait(10)) for n in range(20)})
    other = serve({"/": lambda _: other_was_asked.set() or page(True)})
    assert Read(*(f"{slow.url}/{n}" for n in range(20)), other.url).bodies == [page(True)] * 21


def test_a_host_that_keeps_timing_out_is_left_alone(serve):
    site = serve(
        {f"/{n}": lambda request: request.server.stopping.wait() and None for n in range(30)}
    )
    read = Read(*(f"{site.url}/{n}" for n in range(30)), limits=Limits(seconds=0.1))
    assert read.reasons == ["timeout"] * 30
    assert len(site.requests) <= 7


def test_an_indexed_url_is_not_fetched_again(serve):
    site = serve({"/a": page("a"), "/b": page("b")})
    read = Read(f"{site.url}/a", f"{site.url}/b", already_indexed={f"{site.url}/a": ()}.get)
    assert (read.bodies, site.requests) == ([page("b")], ["/b"])


def test_requests_go_through_the_proxy_with_the_user_agent(serve):
    proxy = serve({"http://far.test/": page("far")})
    address = f"http://me:p%40ss@127.0.0.1:{proxy.port}"
    read = Read("http://far.test/", proxy=address, user_agent="Archivist/2")
    assert read.bodies == [page("far")]
    assert proxy.headers[0]["User-Agent"] == "Archivist/2"
    assert base64.b64decode(proxy.headers[0]["Proxy-Authorization"].split()[1]) == b"me:p@ss"
    with pytest.raises(UsageError, match="proxy"):
        Read("http://far.test/", proxy="ftp://proxy.test")


@pytest.mark.parametrize("name", ["saved.warc", "saved.warc.gz"])
def test_a_saved_warc_replays_with_its_css(serve, tmp_path, name):
    body = page("é", "<link rel=stylesheet href=s.css>")
    packed = gzip.compress(body)
    headers = {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}
    routes = {
        "/": moved("/p"),
        "/p": (200, headers, b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)),
    }
    routes |= {"/s.css": (200, CSS, b'@import "t.css";'), "/t.css": (200, CSS, b"p{}")}
    site = serve(routes | {"/late.css": (200, CSS, b"b{}")})
    live = Read(site.url, save_warc=tmp_path / name)
    live.fetch("late.css")
    saved = Read(tmp_path / name)
    assert (saved.bodies, saved.problems) == ([body], [])
    assert (saved.fetch("t.css"), saved.fetch("late.css")) == (b"p{}", b"b{}")
    assert (saved.captures[0].id, saved.captures[0].digest) == (
        live.captures[0].id,
        live.captures[0].digest,
    )
    with (tmp_path / name).open("rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        assert body in [record.content_stream().read() for record in records]


def test_saving_never_spoils_another_file(serve, tmp_path):
    with pytest.raises(SourceError, match="is no WARC"):
        Read(serve({}).url, save_warc=write(tmp_path, {"notes": b"mine"}) / "notes")
    assert (tmp_path / "notes").read_bytes() == b"mine"
