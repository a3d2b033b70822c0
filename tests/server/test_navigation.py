"""The interface keeps its user's place and input, and recovers from a server that went away."""

import re

import httpx
import pytest
from playwright.sync_api import expect

import websim
from tests.server.dropping import drop
from tests.store.made_pages import made_look, made_page, made_store
from websim.demo import QUERY

OTHER = "https://lumen.example/why-two-tides"


def test_back_restores_the_map_the_members_and_the_keyboard(visit, client):
    tab = visit(client, "/clusters")
    tab.locator(".cluster").first.click(timeout=60_000)
    member = tab.locator(".cluster-details .card-title").nth(1)
    expect(tab).to_have_title(re.compile(".+ · Clusters"))
    tab.get_by_label("Zoom in").click()
    member.press("Enter")
    expect(tab.locator(".results")).to_be_visible()
    tab.go_back()
    expect(member).to_be_focused()
    zoomed = float(tab.url.rpartition("_")[2])
    tab.go_back()
    expect(tab.get_by_label("Clusters, largest first")).to_be_visible()
    assert zoomed < 0.5


def test_a_cluster_s_address_outlasts_its_rank_and_a_restart(visit, index_copy):
    with websim.serve(index_copy, port=0) as server, httpx.Client(base_url=server.url) as client:
        tab = visit(client, "/clusters", refusals=(404,))
        tab.locator(".cluster").first.click(timeout=60_000)
        tab.get_by_label("Zoom in").click()
        expect(tab).to_have_url(re.compile("at="))
        name, address = tab.locator(".cluster-details h2").inner_text(), tab.url
        tab.get_by_role("button", name="All clusters").click()
    with websim.Index.open(index_copy) as index:
        members = [each.id for each in index.cluster(by="look") if each.cluster == 0]
        index.remove(*members[4:])
        with websim.serve(index_copy, port=client.base_url.port):
            tab.locator(".cluster").nth(1).click()
            expect(tab.locator(".cluster-details .card").first).to_be_visible()
            tab.goto(address)
            expect(tab.locator(".cluster-details h2")).to_have_text(name)
            [moved] = (each for each in index.cluster(by="look").clusters if each.name == name)
            expect(tab).to_have_url(re.compile(rf"_{moved.x:#.5g}_{moved.y:#.5g}_"))
            index.remove(*members[:4])
            tab.reload()
            expect(tab.locator(".notice")).to_contain_text("That cluster is gone")
            tab.locator(".cluster").first.click()
            expect(tab.locator(".notice")).to_have_count(0)


def test_a_cluster_of_5000_members_opens_and_lists_on(visit, serve, tmp_path):
    pages = [made_page(n, look=made_look(n // 5000, n, spread=0.02)) for n in range(5050)]
    made_store(tmp_path, pages).close()
    tab = visit(serve(tmp_path), "/clusters")
    tab.locator(".cluster").first.click(timeout=600_000)
    expect(tab.locator(".cluster-details .note")).to_contain_text("5,000 pages")
    tab.get_by_role("button", name="Show more").press("Enter")
    expect(tab.locator(".cluster-details .card-title").nth(60)).to_be_focused()
    tab.reload()
    expect(tab.locator(".cluster-details .card")).to_have_count(120)


def test_typing_in_the_header_does_not_scroll(visit, client):
    tab = visit(client, f"/search?page={QUERY}")
    tab.locator(".card").last.scroll_into_view_if_needed(timeout=60_000)
    before = tab.evaluate("scrollY")
    tab.keyboard.press("/")
    tab.keyboard.type("tides")
    assert tab.evaluate("scrollY") == before > 0


def test_a_hit_keeps_the_filters_and_its_comparison_the_slider(visit, client, index):
    tab = visit(client, f"/search?page={QUERY}&look=100&since=2022")
    expect(tab.get_by_label("Captured from")).to_have_value("2022")
    [hit] = index.similar(QUERY, k=1, text_power=0)
    tab.locator(".card-title").first.dblclick(delay=150)
    expect(tab).to_have_url(re.compile(f"page={hit.id}&since=2022&look=100"))
    tab.go_back()
    tab.get_by_role("link", name="Compare with").first.click()
    expect(tab.locator(".tile b").first).to_have_text(f"{hit.score:.2f}")
    shares = tab.locator(".panel.look .bar-figure").all_inner_texts()
    assert sum(map(float, shares)) == pytest.approx(hit.vis_sim, abs=0.005)
    tab.get_by_role("link", name="Change", exact=True).last.click()
    tab.get_by_label("of page B").fill(QUERY)
    tab.keyboard.press("Enter")
    expect(tab.locator(".tile").first.locator("small")).to_have_text("By look alone")
    expect(tab.locator(".panel.layout")).to_contain_text("They have the same arrangement.")


def test_compare_takes_both_fields_and_a_drop_on_a_slot(visit, client, demo):
    tab = visit(client, "/compare")
    tab.get_by_label("of page A").fill(QUERY)
    tab.get_by_label("of page B").fill(OTHER)
    tab.keyboard.press("Enter")
    expect(tab.locator(".sides .byline span")).to_have_text([QUERY[8:], OTHER[8:]])
    tab.go_back()
    expect(tab.get_by_label("of page A")).to_have_value(QUERY)
    drop(tab, tab.locator(".slot").last, demo / "suspect.html")
    expect(tab.locator(".sides .byline span")).to_have_text([QUERY[8:], "suspect.html"])


def test_messages_name_the_cause_and_a_failed_upload_is_tried_again(visit, client, demo):
    tab = visit(client, "/nosuch", refusals=(404, 422, "ERR_FAILED"))
    expect(tab.get_by_role("alert")).to_contain_text("no view at /nosuch")
    tab.goto("/search?text=xylophone&since=2022")
    expect(tab.get_by_text("No page has these words")).to_be_visible()
    tab.get_by_role("searchbox").fill("lumen.example")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("link", name="pages of lumen.example")).to_be_visible()
    expect(tab.get_by_role("searchbox")).to_have_value("lumen.example")
    drop(tab, tab.locator("main"), demo / "suspect.html", demo / "crawl.warc.gz")
    expect(tab.get_by_role("alert")).to_contain_text("more than one page")
    tab.route("**/uploads/file*", lambda route: route.abort(), times=1)
    drop(tab, tab.locator("main"), demo / "suspect.html")
    tab.get_by_role("button", name="Try again").click(timeout=60_000)
    expect(tab.get_by_text("Like your upload")).to_be_visible()


def test_two_servers_keep_their_own_sign_in_and_one_signs_out(visit, serve, demo):
    tokens = "a-secret-of-enough-length", "another-secret-as-long"
    clients = [serve(demo / "index", token=token) for token in tokens]
    first = visit(clients[0], refusals=(401,))
    second = first.context.new_page()
    second.goto(str(clients[1].base_url))
    for tab, token in zip((first, second), tokens, strict=True):
        tab.get_by_label("Token").fill(token)
        tab.keyboard.press("Enter")
        expect(tab.locator(".card")).to_have_count(20)
    second.get_by_label("Sign out").click()
    expect(second.get_by_label("Token")).to_be_visible()
    first.reload()
    expect(first.locator(".card")).to_have_count(20)
