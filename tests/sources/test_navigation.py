"""Which documents of a capture are pages."""

import json

import pytest

from tests.sources import samples
from tests.sources.samples import FORMS, Read, exchanges, page, response, write

HOME, AD, OTHER = "http://a.test/", "http://ads.test/slot", "http://b.test/story"
WORDS = "The lock keeper opens the upper sluice before dawn. " * 10
STORY = page(WORDS, "<title>Story</title>")
ADVERT = b"<!doctype html><a href='http://shop.test/'>Cheap boots</a>"
BROWSER = {"Accept": "text/html,*/*", "Accept-Language": "en", "Referer": HOME}
WGET = {"Accept": "*/*", "Referer": HOME}


def home(markup=""):
    return {"url": HOME, "body": page(WORDS + markup, "<title>Home</title>")}


def outcome(tmp_path, form, *entries, **options):
    """What became of the last document."""
    read = Read(exchanges(tmp_path, form, entries), **options)
    assert read.urls[0] == HOME and all(problem.skipped for problem in read.problems)
    return (read.reasons or ["page"] * (len(read.urls) - 1))[-1]


@pytest.mark.parametrize(
    "body",
    [
        b'show({"items": ["<b>maps</b>"]})',
        b'/**/ typeof cb === "function" && cb({"a": 1});',
        b'try{window.cb_1&&cb_1({"a": 1})}catch(e){}',
        b'\xef\xbb\xbf {"name": "guest"}\n',
        b'[{"id": 1}, {"id": 2}]',
        b")]}'\n[[1, 2], 3]",
        b'for (;;);{"a": 1}',
        b"var prices = [1, 2];",
        b"document.write('<div>Cheap boots</div>');",
        b'<?xml version="1.0"?><result><ok>1</ok></result>',
        b"ok",
    ],
)
def test_data_that_is_labelled_html_is_no_page(tmp_path, body):
    assert outcome(tmp_path, "no ids", home(), {"url": AD, "body": body}) == "not_html"


@pytest.mark.parametrize(
    "body",
    [
        b"array(1) { [0]=> int(1) }" + STORY,
        b"[1] A footnote, and some words after it.",
        b"Welcome (again) to <b>our</b> page.",
        b'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><p>Words</p></html>',
    ],
)
def test_a_page_that_starts_oddly_stays(tmp_path, body):
    assert outcome(tmp_path, "no ids", home(), {"url": OTHER, "body": body}) == "page"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"asked": {"Sec-Fetch-Dest": "iframe"}}, "frame"),
        ({"asked": {"Sec-Fetch-Dest": "empty", "Accept": "*/*"}}, "fragment"),
        ({"asked": {"X-Requested-With": "XMLHttpRequest"}}, "fragment"),
        ({"asked": BROWSER | {"Sec-Fetch-Dest": "document"}, "body": ADVERT}, "page"),
        ({"asked": BROWSER | {"Sec-Fetch-Dest": "empty"}}, "page"),
        ({"method": "POST", "posted": b"q=1"}, "not_get"),
        ({"method": "HEAD", "body": b""}, "not_get"),
        ({"asked": BROWSER, "body": ADVERT}, "frame"),
    ],
)
def test_the_request_tells_what_a_document_is(tmp_path, form, entry, expected):
    assert outcome(tmp_path, form, home(), {"url": OTHER, "body": STORY} | entry) == expected


LINK, IFRAME = f"<a href='{OTHER}'>on</a>", f"<iframe src='{OTHER}'></iframe>"
MORE_OF_HOME = {"url": HOME + "p.gif", "body": b"GIF", "media": "image/gif", "asked": BROWSER}


@pytest.mark.parametrize(
    ("markup", "entry", "later", "expected"),
    [
        (IFRAME, {"asked": BROWSER, "second": 30}, [], "frame"),
        (IFRAME, {"asked": WGET}, [], "frame"),
        (IFRAME, {"body": ADVERT}, [], "frame"),
        (IFRAME, {}, [], "page"),
        ("<iframe src=own></iframe>", {"url": HOME + "own", "asked": WGET}, [], "page"),
        ("", {"asked": BROWSER | {"Referer": AD}, "body": b"<title>App</title><div>"}, [], "page"),
        (IFRAME + LINK, {"asked": WGET}, [], "page"),
        (LINK, {"asked": BROWSER, "body": ADVERT}, [], "page"),
        (LINK, {"asked": WGET, "body": b"<p>A page of few words"}, [], "page"),
        (f"<frame src='{OTHER}'>", {"asked": WGET, "body": ADVERT}, [], "page"),
        ("", {"asked": WGET, "body": b"<li>The next ten rows"}, [], "fragment"),
        ("", {"asked": BROWSER, "second": 1}, [], "frame"),
        ("", {"asked": BROWSER, "second": 30}, [], "page"),
        ("", {"asked": BROWSER, "second": 30}, [MORE_OF_HOME | {"second": 40}], "frame"),
    ],
)
def test_without_fetch_metadata_the_referring_page_tells(tmp_path, markup, entry, later, expected):
    entries = [home(markup), {"url": OTHER, "body": STORY} | entry, *later]
    assert outcome(tmp_path, "no ids", *entries) == outcome(tmp_path, "har", *entries) == expected


def test_a_link_counts_through_its_redirects(tmp_path):
    moved = {"url": OTHER, "body": b"", "status": 302, "location": AD, "asked": BROWSER}
    last = {"url": AD, "body": ADVERT, "asked": BROWSER}
    assert outcome(tmp_path, "no ids", home(LINK), moved, last) == "page"
    assert outcome(tmp_path, "no ids", home(IFRAME), moved, last) == "frame"


@pytest.mark.parametrize("form", ["wacz", "har"])
def test_an_option_brings_back_frames_and_nothing_else(tmp_path, form):
    framed = {"url": AD, "body": ADVERT, "asked": {"Sec-Fetch-Dest": "iframe"}}
    fetched = {"url": OTHER, "body": b"<li>row", "asked": {"Sec-Fetch-Dest": "empty"}}
    source = exchanges(tmp_path, form, [home(), framed, fetched])
    assert Read(source).fetch(AD) == ADVERT
    read = Read(source, frames=True)
    assert (read.urls, read.reasons) == ([HOME, AD], ["fragment"])


def test_what_browsertrix_notes_of_a_record_counts(tmp_path):
    kinds = {HOME: "document", HOME + "rows": "fetch", HOME + "next": "fetch"}
    records = [response(url, STORY, WARC_Resource_Type=kind) for url, kind in kinds.items()]
    lines = [{"format": "json-pages-1.0"}, {"url": HOME}, {"url": HOME + "next#top"}]
    members = {"archive/a.warc": b"".join(records) + response(AD, ADVERT)}
    members["pages/pages.jsonl"] = "\n".join(map(json.dumps, lines))
    read = Read(samples.wacz(tmp_path / "x.wacz", members))
    assert (read.urls, read.reasons) == ([HOME, HOME + "next"], ["fragment", "frame"])


def test_a_saved_reply_is_no_page(tmp_path):
    read = Read(write(tmp_path, {"a.html": STORY, "top.html": b'f({"a": 1})'}))
    assert (read.bodies, read.reasons) == ([STORY], ["not_html"])
