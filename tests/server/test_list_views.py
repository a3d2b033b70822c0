"""Adding, removing, triage, parts, duplicates and changes, in a real browser."""

import csv
import io
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

import websim
from tests.server.dropping import drop

SIGN_IN = "https://quayside-savings.example/sign-in"
PROSE = "<p>" + "Lichens grow slowly on the old harbour wall, and tell its age. " * 8


@pytest.fixture
def saved(tmp_path):
    folder = tmp_path / "saved"
    (folder / "deep").mkdir(parents=True)
    (folder / "one.html").write_text(f"<title>One</title><link rel=stylesheet href=s.css>{PROSE}")
    (folder / "s.css").write_text("body { background: #036 }")
    (folder / "deep/two.html").write_text(f"<title>Two</title>{PROSE}<p>Moss is faster.")
    (folder / "deep/blank.html").write_text("<title>Blank</title>")
    return folder


def test_an_empty_index_takes_a_dropped_folder_and_asks_before_it_removes(visit, serve, saved):
    client = serve(saved.parent / "new", allow_write=True)
    tab = visit(client)
    tab.get_by_role("link", name="Add the first pages").click()
    drop(tab, tab.locator(".intake"), saved)
    expect(tab.locator(".job")).to_contain_text("2 pages added, 1 skipped.")
    expect(tab.locator(".left-out li b")).to_have_text(["saved/deep/blank.html"])
    assert "unstyled" not in client.json("page", page="upload:saved/one.html")["flags"]
    tab.reload()
    expect(tab.locator(".left-out li .tag")).to_have_text(["Blank"])

    for answer, left in (("Cancel", 2), ("Remove", 1)):
        tab.locator(".card", has_text="Two").get_by_role("button", name="Remove").click()
        tab.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(tab.locator(".card")).to_have_count(left)
    assert [page["title"] for page in client.json("pages")] == ["One"]


def test_pasted_urls_are_fetched_and_a_bad_line_is_named(visit, serve, saved):
    handler = partial(SimpleHTTPRequestHandler, directory=saved)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        allowed = {"allow_write": True, "allow_fetch": True, "allow_private": True}
        tab = visit(serve(saved.parent / "new", **allowed), "/pages")
        base = f"http://127.0.0.1:{site.server_port}"
        tab.get_by_label("URLs").fill(f"{base}/one.html\nnot a url\n{base}/deep/two.html")
        tab.get_by_role("button", name="Add URLs").click()
        expect(tab.locator(".job")).to_contain_text("2 pages added.")
        expect(tab.locator(".job")).to_contain_text("Line 2")
        site.shutdown()


def test_without_the_permission_the_flag_is_named(visit, client):
    tab = visit(client, "/pages")
    expect(tab.locator("p.note").first).to_contain_text("--allow-write")
    expect(tab.get_by_role("button", name="Remove")).to_have_count(0)


def test_triage_puts_the_likeliest_first_and_stores_marks(visit, serve, index_copy, demo, saved):
    with websim.Index.open(index_copy) as index:
        (saved.parent / "shot.jpg").write_bytes(index.screenshot(SIGN_IN))
    client = serve(index_copy, allow_write=True)
    tab = visit(client, "/triage")
    files = saved / "deep/two.html", demo / "suspect.html", saved.parent / "shot.jpg"
    drop(tab, tab.locator(".intake"), *files)
    expect(tab.locator(".queue .tag")).to_have_text(["imitation", "imitation", "clean"])
    tab.locator(".queue button").first.click()
    tab.wait_for_function("() => document.querySelector('.verdict > img').naturalWidth > 1000")
    for key, marks in (("r", ["right", "", ""]), ("w", ["right", "wrong", ""])):
        tab.keyboard.press(key)
        expect(tab.locator(".queue .mark")).to_have_text(marks)
    tab.reload()
    expect(tab.locator(".queue .mark")).to_have_text(["right", "wrong", ""])
    expect(tab.locator(".verdict h2")).to_have_text("two.html")
    expect(tab.locator(".verdict")).to_contain_text("It resembles no protected page.")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download the report").click()
    report = download.value.path().read_text("utf-8")
    assert re.findall(r"verdict as (\w+)", report) == ["right", "wrong"]
    assert (report.count("<img"), "is incomplete" in report) == (2, False)
    stored = serve(index_copy).get("/api/marks?format=csv").text
    rows = list(csv.DictReader(io.StringIO(stored)))
    assert sorted((row["mark"], row["nearest"]) for row in rows) == [
        ("right", SIGN_IN),
        ("wrong", SIGN_IN),
    ]


def test_a_part_finds_its_like_and_its_selector_is_copied(visit, serve, index_copy):
    client = serve(index_copy, allow_write=True)
    permissions = ["clipboard-read", "clipboard-write"]
    tab = visit(client, f"/search?page={SIGN_IN}", permissions=permissions)
    tab.get_by_role("link", name="Search by a part").click()
    tab.get_by_role("button", name="Store the parts").click()
    tab.locator(".part[aria-label^=form]").first.press("Enter", timeout=60_000)
    first = tab.locator(".part-hits li").first
    first.get_by_role("button", name="Copy").click(timeout=60_000)
    expect(first.get_by_role("button")).to_have_text("Copied")
    part = tab.get_by_label("CSS selector").input_value()
    [hit] = client.json("similar", page=SIGN_IN, part=part, k=1)
    assert tab.evaluate("navigator.clipboard.readText()") == hit["selector"]


def test_duplicates_and_changes_show_what_python_gives(visit, serve, two_crawls):
    with websim.Index.open(two_crawls) as index:
        dropped = [page for page in index.dedupe() if not page.keep]
        edited = [row for row in index.changes("2025-03-31") if row.change == "edited"]
    tab = visit(serve(two_crawls), "/duplicates")
    assert dropped and edited
    expect(tab.locator(".group li")).to_have_count(len(dropped))
    tab.locator(".group summary").first.click()
    expect(tab.locator(".group [open]")).to_contain_text("No word differs")
    tab.get_by_role("link", name="Changes").click()
    tab.get_by_text(f"{len(edited)} edited").click()
    tab.locator(".changes summary").first.click()
    expect(tab.locator(".passages ins").first).to_be_visible()
    tab.reload()
    expect(tab.locator(".changes [open] .screen rect")).to_have_count(2)


def test_many_pages_are_removed_by_the_start_of_their_urls(visit, serve, index_copy):
    client = serve(index_copy, allow_write=True)
    tab = visit(client, "/pages")
    tab.get_by_text("Remove many pages").click()
    tab.get_by_label("The start of the addresses").fill("https://lumen")
    tab.get_by_role("button", name="Remove all").click()
    tab.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(tab.locator("#notices")).to_contain_text("Removed")
    sites = {page["site"] for page in client.json("listing")["pages"]}
    assert sites and "lumen.example" not in sites
