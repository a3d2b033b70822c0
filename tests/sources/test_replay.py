"""Which record answers a page's request."""

import pytest

from tests.sources.samples import FORMS, Read, exchanges, page, request, response, write
from websim.indexer.sources import matching

HOME, API = "http://a.test/", "http://a.test/api"
PAGE = {"url": HOME, "body": page("home")}


def data(url, body, **more):
    return {"url": url, "body": body, "media": "application/json"} | more


@pytest.mark.parametrize("form", FORMS)
def test_each_method_and_body_gets_its_own_answer(tmp_path, form):
    entries = [
        data(API, b"", method="HEAD"),
        data(API, b"allowed", method="OPTIONS"),
        data(API, b"seven", method="POST", posted=b'{"id": 7, "sent": 1577836800000}'),
        data(API, b"eight", method="POST", posted=b'{"id": 8, "sent": 1577836800001}'),
        data(API, b"got", second=9),
        data(API + "/posted", b"posted", method="POST", posted=b"a=1"),
    ]
    read = Read(exchanges(tmp_path, form, [PAGE, *entries]))
    assert read.fetch("api") == read.fetch("api", method="HEAD") == b"got"
    posts = [b'{"sent":1700000000000,"id":%d}' % number for number in (7, 8, 9)]
    assert [read.fetch("api", 0, "POST", body) for body in posts] == [b"seven", b"eight", None]
    assert read.fetch("api/posted") is read.fetch("/", 0, "POST") is None


@pytest.mark.parametrize("form", FORMS)
def test_a_redirect_keeps_or_drops_the_post_as_a_browser_does(tmp_path, form):
    post = {"method": "POST", "posted": b"a=1"}
    entries = [
        data(HOME + "kept", b"", status=307, location=API, **post),
        data(HOME + "dropped", b"", status=303, location=API, **post),
        data(API, b"posted", **post),
        data(API, b"got"),
    ]
    read = Read(exchanges(tmp_path, form, [PAGE, *entries]))
    assert [read.fetch(u, 0, "POST", b"a=1") for u in ("kept", "dropped")] == [b"posted", b"got"]


@pytest.mark.parametrize("form", ["no ids", "wacz", "har"])
def test_a_loose_match_is_the_one_for_the_same_content(tmp_path, form):
    entries = [data(f"{API}?id={n}&_=157783680000{n % 10}", b"%d" % n) for n in range(100)]
    entries += [data(API + "?callback=jq_1&id=top", b"/**/ jq_1 && jq_1({})")]
    entries += [data(HOME + "css?family=A%7CB%20C", b"p{}", media="text/css")]
    read = Read(exchanges(tmp_path, form, [PAGE, *entries]))
    assert [read.fetch(f"api?_=1&id={n}") for n in (3, 97, 100)] == [b"3", b"97", None]
    assert read.fetch("api?callback=jq_22&id=top") == b"/**/ jq_22 && jq_22({})"
    assert read.fetch("css?family=A|B+C") == b"p{}"


def multipart(boundary, value):
    part = f'--{boundary}\r\nContent-Disposition: form-data; name="page"\r\n\r\n{value}\r\n'
    return f"{part}--{boundary}--\r\n"


@pytest.mark.parametrize(
    ("recorded", "asked", "is_match"),
    [
        ("?1577836800000", "?1700000000000", True),
        ("?r=0.8444218515250481", "?r=0.13436424411240122", True),
        ("?k=news&x=k3j2h1x9", "?k=news&x=p0q8r7s6", True),
        ("?v=48213", "?v=90417", True),
        ("", "?t=1700000000", True),
        ("?url=a.jpg&w=640", "?url=a.jpg&w=1080", True),
        ("?url=a.jpg&w=640", "?url=b.jpg&w=640", False),
        ("?id=1577836800000", "?id=1700000000000", False),
        ("?articleId=k3j2h1x9", "?articleId=p0q8r7s6", False),
        ("?page=1&a=1&b=2&c=3", "?page=2&a=1&b=2&c=3", False),
        ("?k=news", "?k=sport", False),
        ("", "?k=sport", False),
        ("?q=%C9%BD", "?q=%E9%BD", False),
        (' {"query": "{ a }", "requestId": "x"}', ' {"requestId":"y","query":"{  a }"}', True),
        (' {"variables": {"slug": "a"}}', ' {"variables": {"slug": "b"}}', False),
        (" action=load&nonce=a1", " nonce=b2&action=load", True),
        (" action=load", " action=save", False),
        (" " + multipart("abc", 1), " " + multipart("xyz", 1), True),
        (" " + multipart("abc", 1), " " + multipart("abc", 2), False),
        (" ", " a body that was not logged", True),
        (" one text", " another text", False),
    ],
)
def test_a_match_may_differ_only_in_what_does_not_choose_content(recorded, asked, is_match):
    def key(text):
        query, is_post, body = text.partition(" ")
        return matching.request_key(API + query, "POST" if is_post else "GET", body.encode())

    assert (matching.distance(key(asked), key(recorded)) is not None) == is_match


@pytest.mark.parametrize("asking", [request(API, "HEAD"), b""], ids=["request", "no request"])
def test_a_head_answer_never_hides_the_body(tmp_path, asking):
    head = response(API, b"", "text/css", headers=["Content-Length: 3"])
    got = response(API, b"p{}", "text/css", date="2020-01-01T00:00:05Z")
    records = [response(HOME, page("home")), asking, head, got]
    assert Read(write(tmp_path, {"x.warc": b"".join(records)})).fetch("api") == b"p{}"


def test_a_post_to_a_page_does_not_take_the_page_with_it(tmp_path):
    records = [response(HOME, page("home")), request(HOME, "POST"), response(HOME, page("thanks"))]
    read = Read(write(tmp_path, {"x.warc": b"".join(records)}))
    assert (read.bodies, read.reasons) == ([page("home")], ["not_get"])


@pytest.mark.parametrize("form", FORMS)
def test_redirects_and_gone_urls_are_reported_with_time_status_and_target(tmp_path, form):
    entries = [
        {"url": HOME + "old", "body": b"", "status": 301, "location": "/", "second": 1},
        {"url": HOME + "old", "body": b"Gone", "status": 410, "media": "text/plain", "second": 2},
        {"url": HOME + "old", "body": page("Not found"), "status": 404, "second": 3},
        {"url": HOME + "a.png", "body": b"No", "status": 404, "media": "text/plain"},
    ]
    source = exchanges(tmp_path, form, [PAGE, *entries])
    problems = sorted(Read(source, history=True).problems, key=lambda p: p.captured_at)
    assert [(p.reason, p.status, p.target, p.history_only) for p in problems] == [
        ("redirected", 301, HOME, True),
        ("http_error", 410, None, True),
        ("http_error", 404, None, False),
    ]
    assert [p.captured_at // 10**6 % 60 for p in problems] == [1, 2, 3]
    assert Read(source).problems == problems[2:]
