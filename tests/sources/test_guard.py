"""Both servers are on loopback. The guard is told that 127.0.0.1 is public, and 127.0.0.2 not."""

import pytest

from tests.sources.samples import Read, page
from websim.indexer.sources.inputs import Crawl
from websim.indexer.sources.live import guard
from websim.indexer.sources.live.guard import is_public


@pytest.fixture
def inner(serve, names, monkeypatch):
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.1")
    names["inner.test"] = ["127.0.0.2"]
    names["mixed.test"] = ["127.0.0.1", "127.0.0.2"]
    return serve(
        {"/": page("inner"), "/s.css": (200, {"Content-Type": "text/css"}, b"p{}")}, "127.0.0.2"
    )


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "::", "::1", "fe80::1%eth0", "fd00::1", "fec0::1", "ff02::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_special_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"])
def test_ordinary_addresses_are_public(address):
    assert is_public(address)


@pytest.mark.parametrize("host", ["127.0.0.2", "inner.test", "mixed.test", "0x7f000002"])
def test_a_public_page_cannot_lead_to_a_private_address(serve, inner, host):
    target = f"http://{host}:{inner.port}/"
    outer = serve({"/": page(f"<a href={target}>in</a>"), "/go": (302, {"Location": target}, b"")})
    read = Read(outer.url, f"{outer.url}/go", crawl=Crawl(same_site=False), delay=0)
    assert read.reasons == ["private_address"] * 2
    assert "--allow-private" in read.problems[0].detail
    assert (read.fetch(f"{target}s.css"), read.fetch("go"), inner.requests) == (None, None, [])


def test_the_user_may_allow_private_addresses(serve, inner):
    outer = serve({"/": (302, {"Location": inner.url}, b"")})
    assert Read(outer.url, allow_private=True).bodies == [page("inner")]


def test_a_named_host_may_be_private_but_lends_that_to_no_other_page(serve, inner):
    outer = serve({"/": page("outer")})
    read = Read(inner.url, outer.url)
    sheets = {
        url: read.fetch(f"{inner.url}/s.css", n) for n, url in reversed(list(enumerate(read.urls)))
    }
    assert sheets == {f"{inner.url}/": b"p{}", f"{outer.url}/": None}


def test_trust_ends_at_the_first_public_host(serve, inner):
    outer = serve({"/": (302, {"Location": inner.url}, b"")})
    inner.routes["/out"] = (302, {"Location": outer.url}, b"")
    assert (Read(f"{inner.url}/out").reasons, inner.requests) == (["private_address"], ["/out"])


def test_strict_mode_refuses_even_a_named_private_url(inner):
    assert Read(inner.url).bodies == [page("inner")]  # leaves a connection that could be reused
    assert (Read(inner.url, strict=True).reasons, inner.requests) == (["private_address"], ["/"])


def test_a_name_that_turns_private_is_refused(inner, names):
    answers = iter([["127.0.0.1"], ["127.0.0.2"]])
    names["turning.test"] = lambda: next(answers)
    read = Read(f"http://turning.test:{inner.port}/")
    assert (read.reasons, inner.requests) == (["private_address"], [])


def test_the_connection_goes_to_the_address_that_was_checked(serve, inner, names):
    outer, answers = serve({"/": page("outer")}), iter([["127.0.0.1"], ["127.0.0.2"]])
    names["turning.test"] = lambda: next(answers)
    assert Read(f"http://turning.test:{outer.port}/", strict=True).bodies == [page("outer")]
    assert outer.headers[0]["Host"] == f"turning.test:{outer.port}"


def test_a_proxy_is_not_asked_for_a_private_address(serve, inner):
    proxy = serve(
        {"http://far.test/": (302, {"Location": f"http://inner.test:{inner.port}/"}, b"")}
    )
    read = Read("http://far.test/", proxy=proxy.url)
    assert (read.reasons, proxy.requests) == (["private_address"], ["http://far.test/"])
