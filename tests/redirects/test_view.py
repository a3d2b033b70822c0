"""The view of redirects, in a real browser."""

from urllib.parse import urlencode

from playwright.sync_api import expect

import websim
from tests.redirects.moved_site import MARKUP
from websim.search.successors.deciding import SURE


def opened(visit, client, named, **options):
    tab = visit(client, f"/redirects?{urlencode(named)}", **options)
    expect(tab.locator(".queue li")).to_have_count(4)
    return tab


def test_keys_act_before_the_server_answers_and_the_rules_wait_for_it(visit, serve, both, named):
    tab = opened(visit, serve(both, allow_write=True), named)
    names, held = tab.locator(".queue .name").all_inner_texts(), []
    tab.route("**/decisions/*", lambda route: held.append(route))
    tab.keyboard.type("nNcUnJu")
    expect(tab.locator(".move h2")).to_have_text(names[2])
    expect(tab.locator(".counts")).to_contain_text("2 decided")
    tab.get_by_text("Netlify").click()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download the rules").click()
        expect(tab.get_by_text("Writing the rules")).to_be_visible()
        held[0].continue_()
        tab.unroute("**/decisions/*")
    assert download.value.suggested_filename == "_redirects"
    with websim.Index.open(both) as index:
        rows = index.redirects(**named)
    assert [row.to for row in rows if row.proposed] == [None, None]
    assert download.value.path().read_text() == rows.rules("netlify").text
    expect(tab.get_by_text(rows.rules("netlify").summary)).to_be_visible()


def test_any_new_page_can_be_chosen_and_the_view_comes_back_as_left(visit, serve, both, named):
    tab = visit(serve(both), "/redirects")
    tab.get_by_text("Sources", exact=True).click()
    tab.get_by_label("Old site").fill(named["old"])
    tab.get_by_label("New site").fill(named["new"])
    tab.get_by_role("button", name="Find redirects").click()
    tab.locator(".queue button", has_text="/прилив.html").click()
    tab.keyboard.type("fadded.html")
    expect(tab.locator(".found .note")).to_have_text(["/added.html"])
    tab.locator(".found button").click()
    tab.locator(".queue button", has_text="/прилив.html").click()
    chosen = tab.locator(".successors [aria-pressed=true]")
    expect(chosen).to_contain_text("/added.html")
    tab.get_by_role("link", name="Triage").click()
    tab.get_by_role("link", name="Redirects").click()
    expect(chosen).to_contain_text("/added.html")
    tab.reload()
    expect(chosen).to_contain_text("/added.html")
    tab.keyboard.press("x")
    expect(chosen).to_contain_text("/tide.html")
    tab.keyboard.press("1")
    expect(tab.locator(".counts")).to_contain_text("1 decided")


def test_on_a_phone_it_fits_and_a_page_stays_text(visit, serve, both, named):
    tab = opened(visit, serve(both), named, viewport={"width": 390, "height": 800})
    tab.locator(".queue button", has_text="/bees.html").click()
    expect(tab.locator(".successors b").first).to_contain_text(MARKUP)
    expect(tab.locator(".opening").first).not_to_be_empty()
    expect(tab.locator(".move img")).to_have_count(0)
    expect(tab.locator(".move h2")).to_be_in_viewport()
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    assert tab.evaluate("import('/static/views/review.js').then((view) => view.SURE)") == SURE
