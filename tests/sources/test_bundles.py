import base64
import quopri
import re

import pytest

from tests.sources.samples import Read, har, har_entry, mhtml, page, write
from websim.core.settings import Limits

HEAD = '<link rel=stylesheet href="s.css"><link rel=stylesheet href="cid:css-1@mhtml.blink">'
TEXT = "Привет, это сохранённая страница"
PARTS = [
    (
        [
            "Content-Type: text/html; charset=windows-1251",
            "Content-Transfer-Encoding: quoted-printable",
            "Content-Location: https://a.test/d/p",
        ],
        quopri.encodestring(page(TEXT, HEAD).decode().encode("cp1251")).replace(b"=\n", b"= \n"),
    ),
    (["Content-Type: text/css", "Content-Location: cid:css-1@mhtml.blink"], b"b{}"),
    (["Content-Type: text/html", "Content-ID: <frame-1@mhtml.blink>"], page("frame")),
    (
        [
            "Content-Type: text/css",
            "Content-Transfer-Encoding: base64",
            "Content-Location: https://a.test/d/s.css",
        ],
        base64.encodebytes(b"p{color:red}"),
    ),
]


@pytest.mark.parametrize("header", ["", "Subject: a title that runs\r\nover two lines\r\n"])
@pytest.mark.parametrize("line_end", [b"\r\n", b"\n"])
def test_mhtml_gives_its_page_with_its_resources(tmp_path, header, line_end):
    read = Read(write(tmp_path, {"saved": mhtml(PARTS, header).replace(b"\r\n", line_end)}))
    assert (read.urls, read.problems) == (["https://a.test/d/p"], [])
    assert read.captures[0].captured_at == 1_577_836_800_000_000
    assert TEXT in read.documents[0].html
    links = re.findall('href="(.*?)"', read.documents[0].html)
    assert [read.fetch(link) for link in links] == [b"p{color:red}", b"b{}"]


def test_mhtml_of_a_local_file_is_named_by_its_own_path(tmp_path):
    parts = [
        (["Content-Type: text/html", "Content-Location: file:///C:/my%20d/p.htm"], page("x")),
        (["Content-Type: text/css", "Content-Location: file:///C:/my%20d/f/s.css"], b"p{}"),
    ]
    read = Read(write(tmp_path, {"x.mht": mhtml(parts)}))
    assert (read.urls, read.fetch("f/s.css")) == ([(tmp_path / "x.mht").as_uri()], b"p{}")


def test_mhtml_cut_short_gives_its_page_and_a_warning(tmp_path):
    read = Read(write(tmp_path, {"x.mhtml": mhtml(PARTS)[:-25]}))
    assert read.urls == ["https://a.test/d/p"]
    assert "x.mhtml: it is cut short in part 4" in read.problems[0].detail


ENTRIES = [
    har_entry("http://a.test/old", "", status=302, redirectURL="/"),
    har_entry("http://a.test/", page(TEXT, '<meta charset="windows-1251">').decode()),
    har_entry("http://ads.test/frame", "<p>ad", asked={"Referer": "http://a.test/"}),
    har_entry("http://a.test/o.css", "", "", 301, redirectURL="s.css"),
    har_entry("http://a.test/s.css", "cHt9", "text/css", encoding="base64"),
    har_entry("http://a.test/gone", "<p>gone", status=404, visit="2"),
    har_entry("http://a.test/unsaved", None, visit="3"),
]


def test_har_gives_the_page_of_each_visit_with_its_resources(tmp_path):
    read = Read(write(tmp_path, {"x.har": b"\xef\xbb\xbf" + har(ENTRIES)}))
    assert read.urls == ["http://a.test/"]
    assert read.reasons == ["frame", "http_error", "no_content"]
    assert read.captures[0].captured_at == 1_577_836_800_000_000
    assert TEXT in read.documents[0].html
    assert (read.fetch("o.css"), read.fetch("gone")) == (b"p{}", None)


def test_har_keeps_every_page_of_a_visit_that_navigates(tmp_path):
    entries = [
        har_entry(f"http://a.test/{n}", "<p>x", asked={"Referer": "/", "Sec-Fetch-Dest": kind})
        for n, kind in enumerate(["iframe", "document", "empty", "document"])
    ]
    assert Read(write(tmp_path, {"x.har": har(entries)})).urls == [
        "http://a.test/1",
        "http://a.test/3",
    ]


def test_har_goes_on_past_a_malformed_entry_and_up_to_a_cut(tmp_path):
    read = Read(write(tmp_path, {"x.har": har([{"request": 5}, *ENTRIES[:3]])[:-30]}))
    assert read.urls == ["http://a.test/"]
    assert "entry 1 is malformed" in read.problems[0].detail
    assert "entry 4 is cut short" in read.problems[1].detail


def test_a_bundle_past_its_limit_is_refused(tmp_path):
    read = Read(write(tmp_path, {"x.har": har(ENTRIES)}), limits=Limits(bundle_bytes=100))
    assert (
        "x.har: it is larger than 100 bytes; raise the limit bundle_bytes"
        in read.problems[0].detail
    )
