"""The interface with a server that is slow, busy, stopped or no longer signed in to."""

import contextlib
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

import websim
from tests.server.dropping import drop
from websim.demo import QUERY
from websim.search.game import table
from websim.server import jobs

PROSE = "<p>" + "Lichens grow slowly on the old harbour wall, and tell its age. " * 8
PATIENT = {
    **dict.fromkeys(("allow_write", "allow_fetch", "allow_private"), True),
    "limits": websim.Limits(seconds=600),
}


@contextlib.contextmanager
def held(tab, pattern):
    """Requests that match get no answer until the block ends."""
    waiting = []
    tab.route(pattern, lambda route: waiting.append(route))
    yield waiting
    tab.unroute_all()


def menu(tab, name):
    tab.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(tab.get_by_role("navigation").locator("[aria-current]")).to_have_text(name)
    expect(tab.locator("main > .loading")).to_have_count(0)


@pytest.fixture
def stalling_site():
    """Where `/never` does not answer, and `/stuck` is a page that waits for it."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/never":
                over.wait()
            self.send_response(404 if self.path == "/robots.txt" else 200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            script = "<script src=/never></script>" * (self.path == "/stuck")
            self.wfile.write(f"{PROSE}{script}".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        over.set()
        site.shutdown()


def test_triage_keeps_up_with_brisk_keys_and_outlasts_a_silent_server(visit, serve, demo):
    client = serve(demo / "index")
    pages = [{"html": f"{PROSE} {n}", "url": f"https://{n}.test/"} for n in range(4)]
    job = client.finished(client.post("/api/match", json={"pages": pages}))
    tab = visit(client, f"/triage?job={job['id']}", refusals=("ERR_FAILED",))
    marks = tab.locator(".queue .mark")
    expect(marks).to_have_count(4)
    tab.route("**/api/**", lambda route: route.abort())
    tab.keyboard.type("rWRw")
    expect(marks).to_have_text(["right", "wrong", "right", "wrong"])
    expect(tab.locator("#notices")).to_contain_text("4 changes not saved yet")
    expect(tab.locator(".verdict")).to_contain_text("The server does not answer")
    assert tab.evaluate("[...document.images].every((image) => image.naturalWidth)")
    shown = dict(
        zip(tab.locator(".queue .name").all_inner_texts(), marks.all_inner_texts(), strict=True)
    )

    tab.unroute_all()
    menu(tab, "Pages")
    menu(tab, "Triage")
    expect(marks).to_have_text(["right", "wrong", "right", "wrong"])
    expect(tab.locator("#notices")).to_be_empty()
    assert {row["url"][8:-1]: row["mark"] for row in client.json("marks")} == shown


def test_a_mark_that_the_server_cannot_keep_does_not_look_saved(visit, serve, demo):
    client = serve(demo / "index")
    job = client.finished(client.post("/api/match", json={"pages": [{"html": PROSE}]}))
    tab = visit(client, f"/triage?job={job['id']}", refusals=(404,))
    tab.route(
        "**/marks/*", lambda route: route.continue_(url=route.request.url.replace(job["id"], "0"))
    )
    tab.get_by_role("button", name="Right").click()
    expect(tab.locator("#notices")).to_contain_text("1 change could not be saved")
    expect(tab.get_by_role("main")).to_contain_text("The server was restarted")


def test_a_late_error_and_a_late_answer_do_not_undo_a_choice(visit, client, index):
    tab = visit(client, f"/search?page={QUERY}&since=2022&k=4", refusals=(400, 422))
    titles = tab.locator(".results .card-title")
    expect(titles.first).to_be_visible()
    with held(tab, "**/similar*"):
        with tab.expect_request("**/similar*until=2001*"):
            tab.get_by_label("Until").fill("2001")
        tab.get_by_label("Until").fill("2030")
        expect(tab).to_have_url(re.compile("until=2030"))
    expect(tab.locator(".results")).to_have_attribute("aria-busy", "false")
    expect(titles).to_have_text([hit.title for hit in index.similar(QUERY, k=4, since="2022")])

    with held(tab, "**/similar*"):
        tab.get_by_role("slider").press("ArrowRight")
        titles.first.click()
        expect(tab).to_have_url(re.compile(r"page=[0-9a-f]{20}.*look=55"))
    tab.go_back()
    expect(tab.get_by_role("slider")).to_have_value("55")
    tab.get_by_label("Count shared links").check()
    expect(tab.locator(".formula")).to_contain_text("× links1")
    tab.get_by_role("button", name="Show more").press("Enter")
    expect(titles.nth(4)).to_be_focused()
    menu(tab, "Game")
    menu(tab, "Explore")
    expect(titles.nth(4)).to_be_focused()
    expect(tab.get_by_role("slider")).to_have_value("55")


def test_an_addition_shows_its_numbers_outlasts_the_menu_and_is_cancelled(
    visit, serve, index_copy, stalling_site
):
    client = serve(index_copy, **PATIENT)
    before = client.json("listing")["total"]
    tab = visit(client, "/pages")
    tab.get_by_label("URLs").fill(f"{stalling_site}/soon\n{stalling_site}/stuck")
    tab.get_by_role("button", name="Add URLs").click()
    expect(tab.locator(".job")).to_contain_text("1 of 2")
    tab.get_by_role("button", name="Remove", exact=True).first.click()
    tab.get_by_role("dialog").get_by_role("button", name="Remove").click()
    menu(tab, "Compare")
    expect(tab.locator("#notices")).to_contain_text("It waits for an earlier job.")
    menu(tab, "Pages")
    with held(tab, lambda url: "/jobs/" in url):
        tab.locator(".job").get_by_role("button", name="Cancel").click()
        expect(tab.locator(".job")).to_contain_text("Cancelling")
    expect(tab.locator(".job")).to_have_text("Cancelled. 1 page added before it stopped.")
    expect(tab.locator("#notices")).to_contain_text("Removed 1 capture")
    assert client.json("listing")["total"] == before


@pytest.mark.parametrize("route", ["pages", "match?no_sandbox=true"])
def test_a_job_is_cancelled_while_a_server_stalls(serve, index_copy, stalling_site, route):
    client = serve(index_copy, **PATIENT)
    started = client.post(f"/api/{route}", json={"urls": [f"{stalling_site}/never"]})
    while client.get(started.headers["location"]).json()["total"] is None:
        time.sleep(0.05)
    assert client.delete(started.headers["location"]).json()["stopping"]
    job = client.finished(started)
    assert (job["status"], job["done"], job["indexed"]) == ("cancelled", 0, 0)


def test_an_upload_outlasts_the_menu_a_sign_out_and_a_full_queue(
    visit, serve, tmp_path, monkeypatch
):
    token = "a-secret-of-enough-length"
    client = serve(tmp_path / "new", allow_write=True, token=token)
    tab = visit(client, "/pages", refusals=(401, 429))
    tab.get_by_label("Token").fill(token)
    tab.keyboard.press("Enter")
    (tmp_path / "Прилив и отлив.html").write_text(f"<title>Tide</title>{PROSE}")
    monkeypatch.setattr(jobs, "JOB_QUEUE", 0)
    with held(tab, "**/folders/*"):
        drop(tab, tab.locator(".intake"), tmp_path / "Прилив и отлив.html")
        expect(tab.locator(".job")).to_contain_text("Sending")
        menu(tab, "Compare")
        expect(tab.locator(".slots")).to_be_visible()
    menu(tab, "Pages")
    expect(tab.locator(".job")).to_contain_text("try again")
    menu(tab, "Compare")
    menu(tab, "Pages")
    monkeypatch.undo()
    tab.context.clear_cookies()
    tab.route("**/folders/*", lambda route: route.abort())  # the server still has the file
    tab.get_by_role("button", name="Try again").click()
    tab.get_by_label("Token").fill(token)
    tab.keyboard.press("Enter")
    expect(tab.locator(".job")).to_have_text("1 page added.")

    tab.locator(".card-title").click()
    expect(tab.locator(".query .url")).to_have_text("Прилив и отлив.html")
    menu(tab, "Compare")
    tab.get_by_role("searchbox").fill("Прилив и отлив.html")
    tab.keyboard.press("Enter")
    expect(tab.locator(".query h1")).to_have_text("Tide")


def test_no_picture_is_cached_and_a_new_rendering_shows(visit, serve, tmp_path):
    page = tmp_path / "100% sure? 潮\u3000.html"

    def render(color):
        page.write_text(f"<body style='background: {color}'>{PROSE}")
        with websim.Index.open(tmp_path / "index", create=True) as index:
            index.add(page)

    render("red")
    client = serve(tmp_path / "index")
    tab = visit(client, "/")
    first = tab.locator(".card img").get_attribute("src")
    assert client.get(first).headers["cache-control"] == "no-store"
    render("navy")
    tab.reload()
    assert tab.locator(".card img").get_attribute("src") != first
    shown = tab.locator(".card-title").inner_text()
    assert shown == str(page)
    tab.get_by_role("searchbox").last.fill(shown)
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("Like this page")).to_be_visible()


def test_a_hidden_tab_catches_up_with_the_game_when_it_is_shown(visit, serve, demo, monkeypatch):
    client = serve(demo / "index")
    ann, bob = tabs = visit(client, "/game"), visit(client, "/game")
    expect(bob.get_by_text("1 other player here")).to_be_visible()
    for tab in tabs:
        tab.get_by_role("button", name="Play", exact=True).click()
    for tab in tabs:
        expect(tab.get_by_text("Pick · live partner")).to_be_visible()
    ann.get_by_label("Page 1").click()
    expect(ann.get_by_text("Your partner is choosing")).to_be_visible()
    # Its timers stop, as those of a hidden tab nearly do.
    ann.evaluate("""() => new Promise((stopped) => {
        window.realTimeout = setTimeout;
        window.setTimeout = () => stopped();
    })""")
    monkeypatch.setattr(table, "ABSENT_SECONDS", 1)
    for _ in ("pick", "guess"):
        with bob.expect_response("**/choice"):
            bob.get_by_label("Page 1").click()
        expect(bob.get_by_text("Pick · live partner")).to_have_count(0)
    expect(bob.locator(".reveal")).to_have_count(2)

    expect(ann.get_by_text("Your partner is choosing")).to_be_visible()
    ann.evaluate("setTimeout = realTimeout, document.dispatchEvent(new Event('visibilitychange'))")
    ann.get_by_label("Page 1").click()
    expect(ann.locator(".reveal")).to_have_count(2)
