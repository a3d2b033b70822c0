"""Which captures are compared: by dates, by sources, and across the spellings of a URL."""

import os
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import websim
from tests.changes.pages import MARCH, page
from tests.sources.samples import http, record, redirect, response, sha1, write
from websim.core.addresses import address_of

EARLY, LATE = "2025-03-10T09:00:00Z", "2025-09-10T09:00:00Z"
SITE = "https://harbour.example"


def article(name, extra=""):
    words = " ".join(f"{name}{number}" for number in range(60))
    return page(extra, title=name, prose=f"<p>The {words}.</p>")


def indexed(tmp_path, *records):
    (tmp_path / "crawl.warc").write_bytes(b"".join(records))
    index = websim.Index.open(tmp_path / "i", create=True)
    index.add(tmp_path / "crawl.warc", render=False)
    return index


def outcomes(changes):
    return {row.url.rpartition("/")[2]: (row.change, row.reason) for row in changes}


@pytest.mark.parametrize(
    "url",
    [
        "http://www.a.example/x/?a=1&b=2",
        "https://a.example/x/index.html?b=2&a=1",
        "https://a.example/x;jsessionid=0F9E8D7C?a=1&b=2",
        "https://a.example/(S(lit3py55t21z5v55vlm25s55))/x?a=1&b=2",
        "https://a.example/x?utm_source=feed&a=1&PHPSESSID=7c1e4b9a02d3&b=2&fbclid=Z",
        "https://a.example/x?a=1&b=2&sid=7c1e4b9a02d35f68e1a7c4b90d2f3e56",
    ],
)
def test_spellings_share_an_address(url):
    assert address_of(url) == "a.example/x?a=1&b=2"


@pytest.mark.parametrize(
    "rest",
    [
        "www2.a.example/x",
        "a.example/X",
        "a.example/x?pk_id=1",
        "a.example/x?session_id=20250001",
        "a.example/x?sid=41",
        "a.example/x?session=2025",
        "a.example/x#/y",
    ],
)
def test_other_pages_keep_their_own(rest):
    assert address_of(f"https://{rest}") == rest


def test_only_an_answer_makes_a_page_gone(tmp_path, caplog):
    early = [
        response(f"{SITE}/{name}", article(name), date=EARLY)
        for name in ("lost", "busy", "unasked", "walled")
    ]
    late = [
        response(f"{SITE}/{name}", b"No", status=status, date=LATE)
        for name, status in (("lost", 404), ("busy", 503))
    ]
    late.append(
        response(f"{SITE}/walled", b"", status=302, headers=["Location: /login"], date=LATE)
    )
    with indexed(tmp_path, *early, *late) as index:
        changes = index.changes("2025-03")
        assert outcomes(changes) == {
            "lost": ("gone", "not_found"),
            "busy": ("unchecked", "failed"),
            "unasked": ("unchecked", "not_crawled"),
            "walled": ("unchecked", "redirected"),
        }
        assert [(row.status, row.after_at and row.after_at.month) for row in changes] == [
            (503, 9),
            (404, 9),
            (None, None),
            (302, 9),
        ]
        assert changes.notice is None
        empty = index.changes("2025-04", "2025-05")
    assert {row.change for row in empty} == {"unchecked"}
    assert "nothing was crawled between" in empty.notice and empty.notice in caplog.text


def test_a_history_goes_on_when_a_site_moves_to_https(tmp_path):
    with indexed(
        tmp_path,
        response("http://www.harbour.example/ferry", article("ferry"), date=EARLY),
        redirect("http://www.harbour.example/ferry", f"{SITE}/ferry/", date=LATE),
        response(f"{SITE}/ferry/", article("ferry", "<p>Closed in fog."), date=LATE),
        response(f"{SITE}/ferry", b"No", status=404, date="2025-09-10T09:05:00Z"),
    ) as index:
        [row] = index.changes("2025-03")
        assert (row.url, row.change) == (f"{SITE}/ferry/", "edited")
        for name in ("http://www.harbour.example/ferry", "harbour.example/ferry?utm_source=x"):
            assert [each.change for each in index.history(name)] == ["added", "edited"]
            assert index.changes(page=name) == [row]


def test_spellings_that_serve_different_pages_stay_apart(tmp_path):
    records = [
        response(f"https://{host}/", article(name, extra * (name == "shop")), date=date)
        for date, extra in ((EARLY, ""), (LATE, "<p>Sold out"))
        for host, name in (("www.a.example", "shop"), ("a.example", "mail"))
    ]
    with indexed(tmp_path, *records) as index:
        assert [(row.title[:4], row.change) for row in index.changes("2025-03")] == [
            ("mail", "unchanged"),
            ("shop", "edited"),
        ]
        assert len(index.history("https://a.example/")) == 2


def test_two_folders_pair_by_path_and_need_no_index(tmp_path, cli):
    links = "<p>See <a href=../a.html>a</a>, <a href=/b.html>b</a> and <a href=../../../c>c</a>."
    same = {"docs/same.html": article("same", links)}
    write(tmp_path / "v1", same | {"edit.html": article("edit"), "lost.html": article("lost")})
    write(tmp_path / "v1", {"tides.html": article("tides")})
    write(
        tmp_path / "deep/v2",
        same | {"edit.html": article("edit", "<p>More"), "fresh.html": article("fresh")},
    )
    write(tmp_path / "deep/v2", {"sea/tide.html": article("tides")})
    folders, report = (tmp_path / "v1", tmp_path / "deep/v2"), tmp_path / "report.html"
    ran = cli("changes", *folders, "--no-render", "--format", "json", "--html", report)
    assert {row["url"].rpartition("/")[2]: row["change"] for row in ran.rows} == {
        "same.html": "unchanged",
        "edit.html": "edited",
        "lost.html": "gone",
        "fresh.html": "added",
        "tides.html": "moved",
    }
    assert ran.status == 0 and "<ins>More" in report.read_text()
    missing = cli("changes", folders[0], tmp_path / "v3")
    assert missing.status != 0 and "v3" in missing.err and "Indexed" not in missing.err


@pytest.mark.parametrize(
    ("words", "expected"), [("kites", ["moved"]), ("bread", ["added", "unchecked"])]
)
def test_the_only_two_pages_need_more_in_common_than_their_folder(tmp_path, words, expected):
    folder = f"{SITE}/town/services/leisure/guides"
    old = response(f"{folder}/kites", article("kites"), date=EARLY)
    with indexed(tmp_path, old, response(f"{folder}/b", article(words), date=LATE)) as index:
        assert [row.change for row in index.changes("2025-03")] == expected


def test_two_archives_may_have_the_same_dates_and_records(tmp_path):
    same = response(f"{SITE}/same", article("same"))
    for name, extra in (("a.warc", ""), ("b.warc", "<p>More")):
        (tmp_path / name).write_bytes(same + response(f"{SITE}/edit", article("edit", extra)))
    changes = websim.changes(tmp_path / "a.warc", tmp_path / "b.warc", render=False)
    assert outcomes(changes) == {"edit": ("edited", "words"), "same": ("unchanged", None)}


def test_the_new_archive_may_refer_to_the_old_one(tmp_path):
    body = article("same")
    (tmp_path / "a.warc").write_bytes(response(f"{SITE}/same", body, date=EARLY))
    again = record(f"{SITE}/same", http(), "revisit", LATE, WARC_Payload_Digest=sha1(body))
    (tmp_path / "b.warc").write_bytes(again)
    [row] = websim.changes(tmp_path / "a.warc", tmp_path / "b.warc", render=False)
    assert (row.change, row.after_at.month) == ("unchanged", 9)


def test_a_live_page_that_fails_is_unchecked_at_that_time(tmp_path):
    statuses = iter([200, 503, 200])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(next(statuses))
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(article("ferry"))

    server, times = ThreadingHTTPServer(("127.0.0.1", 0), Handler), []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/ferry"
    with server, websim.Index.open(tmp_path / "i", create=True) as index:
        for _ in range(3):
            index.add(url, render=False)
            times.append(datetime.now(UTC))
        server.shutdown()
        for [row] in (index.changes(*times[:2]), index.changes(to=times[1], page=url)):
            assert (row.change, row.reason, row.status) == ("unchecked", "failed", 503)
        assert [row.change for row in index.changes(times[0])] == ["unchanged"]


def test_a_file_is_unchanged_only_if_its_folder_was_read_again(tmp_path):
    write(tmp_path / "site", {"a.html": article("a")})
    os.utime(tmp_path / "site/a.html", (MARCH.timestamp(),) * 2)
    with websim.Index.open(tmp_path / "i", create=True) as index:
        index.add(tmp_path / "site", render=False)
        then = datetime.now(UTC)
        assert [row.change for row in index.changes(then)] == ["unchecked"]
        index.add(tmp_path / "site", render=False)
        for [row] in (index.changes(then), index.changes(then, page=tmp_path / "site/a.html")):
            assert row.change == "unchanged" and row.before_at == MARCH and row.after_at > then
        assert not list(index.failures())
        write(tmp_path / "site", {"b.html": article("b")})
        os.utime(tmp_path / "site/b.html", (MARCH.timestamp(),) * 2)
        index.add(tmp_path / "site", render=False)
        assert [row.change for row in index.changes(then)] == ["unchanged", "added"]
