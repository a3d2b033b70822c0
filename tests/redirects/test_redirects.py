"""`redirects` in Python, on the command line and over HTTP."""

import io
import shutil

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import websim
from tests.redirects.moved_site import MOVES, page
from tests.redirects.web_servers import running

TOKEN = "a-token-of-enough-length"


def write_crawl(path, year, responses):
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for name, (status, topic) in responses.items():
            body = page(topic).encode()
            headers = StatusAndHeaders(f"{status} -", [("Content-Type", "text/html")], "HTTP/1.1")
            record = writer.create_warc_record(
                f"https://site.example/{name}",
                "response",
                io.BytesIO(body),
                len(body),
                http_headers=headers,
                warc_headers_dict={"WARC-Date": f"{year}-03-01T00:00:00Z"},
            )
            writer.write_record(record)
    return path


def test_each_file_that_the_new_folder_lacks_has_a_row(cli, sites, named):
    ran = cli("redirects", *named.values(), "--index", sites / "index", "--format", "json")
    moves = {(sites / "old" / a).as_uri(): (sites / "new" / b).as_uri() for a, b in MOVES.items()}
    moves[(sites / "old/dropped.html").as_uri()] = None
    assert ran.status == 0
    assert {row["url"]: row["to"] for row in ran.rows} == moves
    assert list(ran.rows[0])[:5] == ["url", "to", "confidence", "reason", "candidates"]


def test_two_folders_need_no_index_and_a_failed_page_is_reported(cli, sites, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBSIM_INDEX", str(tmp_path / "missing"))
    old = shutil.copytree(sites / "old", tmp_path / "old")
    (old / "lost.html").symlink_to(old / "nowhere.html")
    ran = cli("redirects", old, sites / "new", "--no-render", "--format", "nginx")
    assert ran.status == 3
    assert "1 failed: unreadable" in ran.err
    assert not (tmp_path / "missing").exists()
    assert "Rules for 3 of 4 old URLs. Left out: 1 " in ran.err
    with running("nginx", ran.out) as server:
        assert server.ask("/docs/") == (301, "/manual.html")
        assert server.ask("/%D0%BF%D1%80%D0%B8%D0%BB%D0%B8%D0%B2.html") == (301, "/tide.html")


def test_a_url_that_gave_only_an_error_has_no_row_and_no_rule(tmp_path):
    before = {"a.htm": (200, "a"), "busy.htm": (200, "busy")}
    after = {"a.htm": (404, ""), "b": (200, "a"), "busy.htm": (503, ""), "copy": (200, "busy")}
    crawls = (
        write_crawl(tmp_path / "1.warc", 2024, before),
        write_crawl(tmp_path / "2.warc", 2025, after),
    )
    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(*crawls, no_render=True)
        by_dates = index.redirects("2024")
        by_sources = index.redirects(old=crawls[0], new=crawls[1])
        assert index.redirects("2024", site="other.example") == []
    for found in (by_dates, by_sources):
        assert [row.to for row in found] == ["https://site.example/b"]
        assert found.unchecked == ["https://site.example/busy.htm"]
        rules = found.rules("netlify")
        assert (rules.count, rules.left_out) == (1, {"unchecked": 1})
        assert rules.text.endswith("\n/a.htm /b 301\n")


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ([], "Give OLD and NEW"),
        (["old"], "Give either"),
        (["old", "new", "--from", "2024"], "Give either"),
        (["old", "new", "--site", "x"], "--include"),
        (["--from", "2024", "--index", "index", "--include", "x"], "leave it out"),
        (["old", "https://other.example/", "--index", "index"], "index it first"),
    ],
)
def test_wrong_usage_names_the_fix(cli, sites, monkeypatch, arguments, fix):
    monkeypatch.chdir(sites)
    ran = cli("redirects", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert fix in ran.err


def started(client, named):
    """The job's route, and each row's number by the name of its file."""
    job = client.finished(client.post("/api/redirects", params=named))
    numbers = {row["url"].rpartition("/")[2]: n for n, row in enumerate(job["result"])}
    return f"/api/redirects/{job['id']}", numbers


def decided(path, named):
    with websim.Index.open(path) as index:
        rows = index.redirects(**named)
    return {r.url.rpartition("/")[2]: (r.to, r.confidence) for r in rows if r.reason == "decided"}


def test_decisions_are_stored_and_apply_everywhere(serve, cli, sites, both, named, tmp_path):
    client, added = serve(both, allow_write=True), (sites / "new/added.html").as_uri()
    route, numbers = started(client, named)
    for name, to in (("dropped.html", added), ("bees.html", None), ("index.html", added)):
        row = client.put(f"{route}/decisions/{numbers[name]}", json={"to": to}).json()
        assert (row["to"], row["reason"]) == (to, "decided")
    cleared = client.delete(f"{route}/decisions/{numbers['index.html']}").json()
    assert (cleared["to"], cleared["proposed"]) == ((sites / "new/manual.html").as_uri(), None)

    rules = client.get(f"{route}/rules?format=netlify").text
    assert "\n/dropped.html /added.html 301\n" in rules
    assert "bees" not in rules
    assert cli("redirects", *named.values(), "--index", both, "--format", "netlify").out == rules
    with websim.Index.open(tmp_path / "merged", create=True) as merged:
        merged.merge(both)
        merged.rebuild()
        merged.compact()
    assert decided(merged.path, named) == {"dropped.html": (added, 1), "bees.html": (None, 1)}


def test_a_read_only_server_keeps_decisions_to_itself_and_behind_its_token(serve, both, named):
    client = serve(both, token=TOKEN)
    client.headers["Authorization"] = f"Bearer {TOKEN}"
    route, numbers = started(client, named)
    decision = f"{route}/decisions/{numbers['bees.html']}"
    assert client.put(decision, json={"to": None}).status_code == 200
    again = client.finished(client.post("/api/redirects", params=named))["result"]
    assert again[numbers["bees.html"]]["reason"] == "decided"
    assert decided(both, named) == {}
    del client.headers["Authorization"]
    refused = client.delete(decision), client.get(f"{route}/rules?format=nginx")
    assert [each.status_code for each in refused] == [401, 401]


def test_the_server_takes_only_what_the_index_holds(serve, sites, both, named, tmp_path):
    client, unindexed = serve(both), shutil.copytree(sites / "new", tmp_path / "unindexed")
    job = client.finished(client.post("/api/redirects", params=named | {"new": str(unindexed)}))
    assert "is no source of the index" in job["error"]
    for name in ("", "~nobody-here", "a\0b"):
        assert client.post("/api/redirects", params=named | {"new": name}).status_code == 422
    route, _ = started(client, named)
    for to in ("https://elsewhere.example/", (sites / "old/dropped.html").as_uri()):
        assert client.put(f"{route}/decisions/0", json={"to": to}).status_code == 400
    assert client.put(f"{route}/decisions/4", json={"to": None}).status_code == 404
