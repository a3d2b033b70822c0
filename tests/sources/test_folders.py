import gzip
import io
import os
import pickle
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest
from ada_url import join_url

from tests.sources.samples import Read, page, response, wacz, write
from websim.core.capture import Request
from websim.core.errors import PageError, SourceError
from websim.core.settings import Limits
from websim.indexer.sources.inputs import Html, Upload
from websim.indexer.sources.reading import read_page, read_sources


def test_every_page_is_read_once_whatever_its_name(tmp_path):
    names = [
        "a.htm",
        "B.HTML",
        "c.xhtml",
        "about",
        "page.php?id=3",
        "é tu.html",
        "v1.2",
        "50%.html",
    ]
    names += ["deep/er/index.html.en", "x.php?file=a.css", "a#b.html"]
    write(tmp_path, {name: page(name) for name in names})
    write(tmp_path, {"d.html.gz": gzip.compress(page("d")), "a.htm.gz": gzip.compress(page("a"))})
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    (tmp_path / "again.html").symlink_to(tmp_path / "a.htm")
    (tmp_path / "self").symlink_to(tmp_path / "self")
    os.mkfifo(tmp_path / "pipe.html")
    read = Read(tmp_path)
    assert sorted(read.bodies) == sorted(page(name) for name in [*names, "d"])
    assert len(set(read.urls)) == len(names) + 1
    assert read.problems == []


def test_a_name_that_is_no_utf8_can_be_stored(tmp_path):
    write(tmp_path, {os.fsdecode(b"caf\xe9/p\xe9.html"): page("x")})
    write(tmp_path, {os.fsdecode(b"caf\xe9/a.css"): b"p{}"})
    read = Read(tmp_path)
    assert read.urls[0].endswith("/caf%E9/p%E9.html")
    assert read.captures[0].site == "caf\ufffd"
    assert read.fetch("a.css") == b"p{}"


def test_resource_folders_and_other_files_add_no_pages(tmp_path):
    others = ["News_files/ad.html", "Zeitung-Dateien/ad.htm", "hts-cache/x.html", "index.html"]
    others += [".git/x.html", "._News.html", "News.html.orig", "notes.txt"]
    write(tmp_path, {name: page("no") for name in others})
    write(tmp_path, {"index.jsonl": b'{"a": 1}', "LICENSE": b"MIT", "urls": b"http://a.test/"})
    wanted = ["News.html", "Zeitung.htm", "my_files/kept.html"]
    read = Read(write(tmp_path, {name: page(name) for name in wanted}))
    assert read.bodies == [page(name) for name in wanted]
    assert read.problems == []


def test_a_file_is_known_by_its_path_time_and_content(tmp_path):
    write(tmp_path, {"blog/a.html": page("one"), "may/www.shop.co.uk/b.html": page("two")})
    os.utime(tmp_path / "blog/a.html", (5, 5))
    first, second = Read(tmp_path).captures
    assert (first.url, first.captured_at) == ((tmp_path / "blog/a.html").as_uri(), 5_000_000)
    assert (first.site, second.site) == ("blog", "shop.co.uk")
    assert first.undated and first.site_is_guess
    (tmp_path / "blog/a.html").write_bytes(page("uno"))
    changed = Read(tmp_path, site="mine").captures[0]
    assert changed.digest != first.digest
    assert (changed.site, changed.site_is_guess) == ("mine", False)


@pytest.mark.parametrize(
    ("link", "saved_as"),
    [
        ("/css/a.css", "css/a.css"),
        ("/css/a.css", "host.test/css/a.css"),
        ("../_static/a.css", "host.test/_static/a.css"),
        ("a.css?v=2", "host.test/docs/a.css"),
        ("a.css?v=2", "host.test/docs/a.css?v=2"),
        ("a.css%3Fv=2", "host.test/docs/a.css?v=2"),
        ("load.php?m=a/b", "host.test/docs/load.php?m=a%2Fb.css"),
        ("my%20st%C3%BDle.css", "host.test/docs/my stýle.css"),
        ("p_files/css", "host.test/docs/p_files/css"),
        ("https://cdn.test/a.css", "cdn.test/a.css"),
        ("//www.host.test/a.css", "host.test/a.css"),
        ("http://cdn.test:8080/a.css", "cdn.test_8080/a.css"),
    ],
)
def test_a_stylesheet_is_found_where_a_mirror_puts_it(tmp_path, link, saved_as):
    write(tmp_path, {"host.test/docs/p.html": page("x"), saved_as: b"p{color:red}"})
    [document] = Read(tmp_path).documents
    found = document.resources.fetch(Request(join_url(document.address, link)))
    assert (found.body, found.content_type) == (b"p{color:red}", "text/css; charset=UTF-8")


def test_sites_in_one_folder_keep_their_own_stylesheets(tmp_path):
    write(tmp_path, {f"{site}/p.html": page(site) for site in "ab"})
    read = Read(write(tmp_path, {"a/s.css": b"a{}", "b/s.css": b"b{}"}))
    assert [read.fetch("/s.css", number) for number in (0, 1)] == [b"a{}", b"b{}"]
    assert read.documents[0].resources.scope != read.documents[1].resources.scope


def test_nothing_outside_the_source_is_read(tmp_path):
    write(tmp_path, {"out.css": b"out", "out.html": page("out"), "site-2/a.css": b"out"})
    site = write(tmp_path / "site", {"p.html": page("x"), "real/a.css": b"in"})
    (site / "inner").symlink_to(site / "real")
    (site / "outer").symlink_to(tmp_path)
    (site / "near").symlink_to(tmp_path / "site-2")
    (site / "q.html").symlink_to(tmp_path / "out.html")
    read = Read(site)
    assert (read.bodies, read.reasons) == ([page("x")], ["outside_source"])
    assert read.fetch("inner/a.css") == b"in"
    links = ["../out.css", "..%2Fout.css", "outer/out.css", "near/a.css", "q.html", "a%00.css"]
    links += [f"/{tmp_path}/out.css", (tmp_path / "out.css").as_uri(), "http://../out.css"]
    assert [read.fetch(link) for link in links] == [None] * len(links)


def test_a_single_file_draws_on_its_own_folder_only(tmp_path):
    write(
        tmp_path, {"up.css": b"up", "d/p.html": page("x"), "d/q.html": page("y"), "d/a.css": b"a"}
    )
    read = Read(tmp_path / "d/p.html")
    assert (read.bodies, read.fetch("a.css"), read.fetch("../up.css")) == ([page("x")], b"a", None)


def test_a_folder_may_hold_archives(tmp_path):
    write(tmp_path, {"p.html": page("file"), "w/a.warc": response("http://a.test/", page("warc"))})
    assert Read(tmp_path).bodies == [page("file"), page("warc")]


def test_what_is_no_page_is_skipped_by_reason(tmp_path):
    files = {"a.html": b"%PDF-1.4", "b.html": b"\x89PNG\r\n", "c.html": b"", "d.pdf": b"%PDF-1.4"}
    files |= {"e.html": bytes(range(256)), "f.html": page("x" * 999), "g.html": page("x")}
    read = Read(write(tmp_path, files), limits=Limits(page_bytes=500))
    assert read.reasons == ["pdf", "image", "blank", "pdf", "not_html", "too_large"]
    assert [problem.skipped for problem in read.problems] == [True] * 5 + [False]
    assert read.bodies == [page("x")]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"include": ("blog/",)}, ["blog/a.html", "blog/b.htm"]),
        ({"include": ("*.htm",)}, ["blog/b.htm"]),
        ({"include": ("blog/*",), "exclude": ("a.html",)}, ["blog/b.htm"]),
        ({"exclude": ("*/blog/*",)}, ["weblog.html"]),
        ({"exclude": ("*patterns*",)}, ["blog/a.html", "blog/b.htm", "weblog.html"]),
    ],
)
def test_patterns_choose_pages(tmp_path, options, expected):
    write(tmp_path, {name: page(name) for name in ["blog/a.html", "blog/b.htm", "weblog.html"]})
    assert Read(tmp_path, **options).bodies == [page(name) for name in expected]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "no such file or folder; check the path"),
        ("folder", "holds no page"),
        ("empty.warc", "is empty"),
        ("folder/notes.txt", "neither a page nor a list of URLs"),
        ("blob", "no known format"),
    ],
)
def test_a_bad_source_is_refused_before_any_page(tmp_path, name, message):
    write(tmp_path, {"folder/notes.txt": b"Buy milk", "empty.warc": b"", "blob": bytes(range(99))})
    with pytest.raises(SourceError, match=f"{name}: .*{message}"):
        read_sources([Html("<p>fine"), tmp_path / name])


def test_html_in_memory_keeps_its_url_and_time():
    moment = datetime(1970, 1, 1, 0, 0, 9, tzinfo=UTC)
    dated = read_page(Html("<p>é", "https://WWW.Example.org/a#top", moment))
    assert (dated.url, dated.site) == ("https://www.example.org/a", "example.org")
    assert (dated.captured_at, dated.undated) == (9_000_000, False)
    assert dated.opener.open().html == "<p>é"
    assert read_page(Html("<p>a")).url == read_page(Html("<p>a")).url != read_page(Html("b")).url


def test_a_query_names_exactly_one_page(tmp_path, monkeypatch):
    write(tmp_path, {"a.html": page("a"), "b.html": page("b"), "c.txt": b"http://a.test/"})
    assert read_page((tmp_path / "a.html").as_uri()).opener.open().html.encode() == page("a")
    with pytest.raises(SourceError, match="more than one page"):
        read_page(tmp_path)
    with pytest.raises(SourceError, match="plain text"):
        read_page(tmp_path / "c.txt")
    with pytest.raises(PageError, match="pdf"):
        read_page(Html(b"%PDF-1.4"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Only <i>words</i>")))
    assert read_page("-").opener.open().html == "Only <i>words</i>"


def test_xhtml_is_parsed_as_xml_only_where_that_is_needed_and_safe(tmp_path):
    start = b'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><title/>'
    write(tmp_path, {"a.xhtml": start + b"<p>a</p></html>", "b.xhtml": start + b"<p>b</html>"})
    assert [document.xhtml for document in Read(tmp_path).documents] == [True, False]


def test_the_total_is_counted_meanwhile(tmp_path):
    with read_sources([write(tmp_path, {f"{n}.html": page(n) for n in range(7)})]) as reading:
        while reading.total is None:
            time.sleep(0.01)
        assert reading.total == 7


def test_another_process_can_open_a_page(tmp_path):
    write(tmp_path, {"p.html": page("file"), "a.warc": response("http://a.test/", page("warc"))})
    with read_sources([tmp_path]) as reading:
        pickled = pickle.dumps([capture.opener for capture in reading])
    code = "import pickle, sys\nfor o in pickle.load(sys.stdin.buffer): print(o.open().html)"
    printed = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True)
    assert printed.stdout.splitlines() == [page("file"), page("warc")]
    assert len(pickled) < 2000


@pytest.mark.parametrize(
    "piped",
    [response("http://a.test/", page("a")), b'{"url": "http://a.test/", "html": "<p>Moss"}\n'],
    ids=["archive", "feed"],
)
def test_a_piped_page_has_the_pipe_as_its_source(piped, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    assert [(each.url, each.source) for each in Read("-").captures] == [("http://a.test/", "stdin")]


def test_piped_input_does_not_outlast_a_killed_process(tmp_path):
    code = (
        "import os; from websim.indexer.sources.reading import read_sources\n"
        "reading = read_sources(['-']); print(*os.listdir(os.environ['TMPDIR']), flush=True)\n"
        "os._exit(1)"
    )
    env = os.environ | {"TMPDIR": str(tmp_path)}
    ran = subprocess.run(
        [sys.executable, "-c", code], input=page("x"), capture_output=True, env=env
    )
    assert ran.stdout.startswith(b"websim-")
    deadline = time.monotonic() + 60
    while any(tmp_path.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_uploaded_page_is_named_by_its_place_and_not_by_the_temporary_folder(tmp_path):
    write(tmp_path, {"a.html": page("a"), "news/b c.html": page("b"), "c.pdf": b"%PDF-1.4"})
    read = Read(Upload(tmp_path))
    assert sorted(url.partition("/")[2] for url in read.urls) == ["a.html", "news/b%20c.html"]
    assert [problem.url.partition("/")[2] for problem in read.problems] == ["c.pdf"]
    named = [(c.site, c.source) for c in read.captures], read.problems
    assert tmp_path.name not in repr(named)
    [alone] = Read(Upload(tmp_path, "a.html")).urls
    assert alone.startswith("upload:") and alone in read.urls


def test_uploads_of_one_name_are_one_page_only_if_page_and_resources_agree(tmp_path):
    def url(name, words, data):
        return Read(Upload(write(tmp_path / name, {"i.html": page(words), "d.json": data}))).urls[0]

    first, *others = url("a", "x", b"1"), url("b", "y", b"1"), url("c", "x", b"2")
    assert first == url("d", "x", b"1") and first not in others


def test_a_packed_file_that_may_hold_pages_is_reported(tmp_path):
    write(tmp_path, {"a.html": page("a"), "kit.7z": b"7z\xbc\xaf\x27\x1c\0\4" * 9})
    wacz(tmp_path / "saved.zip", {"site/index.html": page("b")})
    wacz(tmp_path / "fonts.zip", {"a.woff": b"wOFF"})
    told = [(p.url.rpartition("/")[2], p.reason) for p in Read(tmp_path).problems]
    assert told == [("kit.7z", "packed"), ("saved.zip", "packed")]
