"""A search by words in the terminal, over HTTP and in the browser."""

import pytest
from playwright.sync_api import expect

from tests.words.made import FILLER, SITE, index_of, page

HOSTILE = "😀 <img src=x onerror=alert(1)> \u202eharbour fees, set in os.path"


@pytest.fixture
def folder(tmp_path):
    pages = [page(name, f"{HOSTILE} {FILLER}", title="Fees") for name in ("fees", "fees-copy")]
    index_of(tmp_path, [*pages, page("quay", f"The harbour. {FILLER}")]).close()
    return tmp_path / "index"


def test_the_terminal_shows_title_url_snippet_and_correction(cli, folder):
    ran = cli("similar", "--text", "harbur fees", "-i", folder, "--format", "table")
    title, url, snippet = ran.out.splitlines()[:3]
    assert title.startswith("1  Fees  (0.") and title.endswith("also at 1 other URL)")
    assert url.strip() == SITE + "fees"
    assert snippet.strip().startswith(HOSTILE.replace("\u202e", "\ufffd"))
    assert 'No page has "harbur". These hits are for "harbour".' in ran.err


def test_the_browser_lists_what_http_gives_as_text(visit, serve, folder):
    client = serve(folder)
    first, second = client.json("similar", text="harbur fees")
    assert first["snippet"].startswith(HOSTILE) and first["corrected"] == {"harbur": "harbour"}
    assert (first["copies"], second["weak"]) == ([SITE + "fees-copy"], True)

    tab = visit(client, "/search?text=harbur+fees", refusals=(404,))
    expect(tab.locator(".snippet")).to_have_text([first["snippet"], second["snippet"]])
    expect(tab.locator(".snippet mark")).to_have_text(["\u202eharbour", "fees", "harbour"])
    expect(tab.get_by_text("No page has “harbur”. These hits are for “harbour”.")).to_be_visible()
    expect(tab.get_by_text("site.example/fees", exact=True)).to_be_visible()
    expect(tab.get_by_text("Weak: it lacks most of the words")).to_have_count(1)
    assert tab.locator(".results img, .results .missing").count() == 0
    tab.get_by_text("Also at 1 other URL").click()
    copy = tab.get_by_text("site.example/fees-copy", exact=True)
    expect(copy).to_be_visible()
    tab.get_by_role("link", name="Compare").click()
    tab.go_back()
    expect(copy).to_be_visible()

    tab.get_by_role("searchbox").fill("os.path")
    tab.keyboard.press("Enter")
    expect(tab.locator(".snippet mark")).to_have_text(["os.path"])
    assert tab.url.endswith("/search?text=os.path")
