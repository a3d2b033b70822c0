"""The interface in a real browser. Any console error or foreign request fails a test."""

import re
from datetime import UTC, datetime
from urllib.parse import parse_qsl

from playwright.sync_api import expect

import websim
from websim.demo import QUERY

SIGN_IN = "https://quayside-savings.example/sign-in"
HOSTILE = '<img src=x onerror="document.title=1"><script>alert(1)</script>'


def expect_hits(tab, hits):
    expect(tab.locator(".results .card-title")).to_have_text([hit.title for hit in hits])


def test_from_words_to_a_page_and_back_by_keyboard(visit, client, index):
    tab = visit(client)
    expect(tab.locator(".card")).to_have_count(20)
    tab.keyboard.press("/")
    tab.keyboard.type("spring tides\n")
    by_words = index.similar(text="spring tides", k=24)
    expect_hits(tab, by_words)

    tab.locator(".card-title").first.focus()
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab.locator("h1")).to_have_text(by_words[1].title)
    expect_hits(tab, index.similar(by_words[1].id, k=24))
    tab.go_back()
    expect_hits(tab, by_words)
    tab.get_by_label("A page at random").click()
    expect(tab).to_have_url(re.compile(r"/search\?page=[0-9a-f]{20}"))


def test_the_slider_reranks_at_once_and_then_brings_hits_that_it_had_not_seen(visit, client, index):
    tab = visit(client, "/compare")
    held = []
    tab.route(lambda url: "text_power=0&" in url, lambda route: held.append(route))
    tab.goto(f"/search?page={QUERY}&k=4&look=0")
    by_text, by_look = (
        index.similar(QUERY, k=4, vis_power=0),
        index.similar(QUERY, k=4, text_power=0),
    )
    assert {hit.id for hit in by_look} - {hit.id for hit in by_text}
    expect_hits(tab, by_text)

    tab.get_by_role("slider").press("End")
    expect_hits(tab, sorted(by_text, key=lambda hit: -hit.vis_sim))
    tab.unroute_all()
    expect_hits(tab, by_look)

    for _ in range(15):
        tab.keyboard.press("ArrowLeft")
    expect(tab).to_have_url(re.compile("look=25"))
    tab.reload()
    expect_hits(tab, index.similar(QUERY, k=4, vis_power=0.333))


def test_filters_narrow_the_hits_and_an_empty_result_says_what_to_do(visit, client, index):
    tab = visit(client, f"/search?page={QUERY}")
    tab.get_by_label("Site", exact=True).select_option("+lumen.example")
    expect_hits(tab, index.similar(QUERY, site="lumen.example"))
    tab.get_by_label("Until").fill("2001-01-01")
    expect(tab).to_have_url(re.compile("site=lumen.example&until=2001-01-01"))
    tab.get_by_role("link", name="Clear the filters").click()
    expect_hits(tab, index.similar(QUERY, k=24))


def test_an_upload_is_searched_and_compared_in_three_ways(visit, writer, demo):
    tab = visit(writer)
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("main").get_by_role("button", name="Upload a page").click()
    chooser.value.set_files(demo / "suspect.html")
    tab.get_by_role("link", name="Compare with").first.click(timeout=60_000)
    expect(tab.locator(".sides .byline span")).to_have_text(["suspect.html", SIGN_IN[8:]])

    pair = dict(parse_qsl(tab.url.partition("?")[2]))
    found = writer.json("compare", a=pair["a"], b=pair["b"])
    expect(tab.locator(".tile.look b")).to_have_text(f"{found['vis_sim']:.2f}")
    expect(tab.locator(".panel.text .bar-label").first).to_have_text(next(iter(found["terms"])))
    expect(tab.locator(".matched")).to_have_count(2 * len(found["boxes"]["pairs"]))
    tab.locator(".matched.text-box").last.hover()
    expect(tab.locator(".lit")).to_have_count(2)
    tab.get_by_text("Wireframe").click()
    tab.wait_for_function("() => document.querySelector('[alt=Wireframe]')?.naturalWidth === 1280")
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("rect[data-class=heading]").first).to_be_visible()
    tab.reload()
    expect(tab.get_by_role("radio", name="Blocks")).to_be_checked()


def test_the_map_of_clusters_opens_into_pages(visit, client, index):
    largest = index.cluster(by="look").clusters[0]
    tab = visit(client, "/clusters")
    tab.locator(".cluster").first.press("Enter", timeout=60_000)
    expect(tab.locator(".cluster-details .card")).to_have_count(largest.size)
    expect(tab.locator(".cluster-details h2")).to_have_text(largest.name)
    expect(tab).to_have_url(re.compile("cluster=[0-9a-f]{8}-"))

    # The map has flown to the cluster, whose typical page lies in the middle.
    canvas = tab.locator("canvas.open")
    for _ in range(200):
        canvas.hover()
        if canvas.get_attribute("title") == largest.title:
            break
    canvas.click()
    expect(tab).to_have_url(re.compile(f"page={largest.typical}"))


def test_two_players_agree_on_a_round(visit, serve, index_copy):
    client = serve(index_copy, allow_game=True)
    ann, bob = tabs = visit(client, "/game"), visit(client, "/game")
    expect(bob.get_by_text("1 other player here")).to_be_visible()
    for tab in tabs:
        tab.get_by_role("button", name="Play", exact=True).click()
    pages = []
    for tab in tabs:
        expect(tab.get_by_text("Pick · live partner")).to_be_visible()
        pages.append(tab.locator(".shown").get_attribute("data-id"))
        expect(tab.get_by_label("Page 3")).to_be_enabled()
        tab.keyboard.press("3")
    for tab in tabs:
        expect(tab.get_by_text("Guess · live partner")).to_be_visible()
    bob.locator(f".option[data-id='{pages[0]}']").click()
    ann.locator(f".option:not([data-id='{pages[1]}'])").first.click()

    expect(ann.locator(".reveal h2")).to_have_text(["You agree", "No agreement"])
    expect(bob.locator(".reveal h2")).to_have_text(["No agreement", "You agree"])
    expect(bob.locator(".standing b")).to_have_text("100 points")
    expect(bob.get_by_text("1 agreement in 2 rounds, from 2 players.")).to_be_visible()
    assert [row["ids"][0] for row in client.json("game/export")] == pages[:1]


def test_a_hostile_title_stays_text_and_fits_a_phone(visit, serve, index_copy):
    title = HOSTILE + "W" * 200
    body = (
        f"<title>{title.replace('<', '&lt;')}</title><p>{HOSTILE.replace('<', '&lt;')} spring tides"
    )
    url = "https://hostile.example/" + "long" * 100
    with websim.Index.open(index_copy) as index:
        index.add(websim.Html(body, url, datetime(2025, 1, 1, tzinfo=UTC)))
    tab = visit(serve(index_copy), "/compare", viewport={"width": 360, "height": 700})
    for path, place in (
        ("/search?text=onerror", ".card-title"),
        (f"/search?page={url}", "h1"),
        (f"/compare?a={url}&b={QUERY}&mode=blocks", ".sides h2"),
        ("/clusters?cluster=-1", ".card-title:has-text('onerror')"),
    ):
        tab.goto(path)
        expect(tab.locator(place).first).to_have_text(title)
        assert tab.locator("main script, [onerror]").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_token_empty_index_and_unknown_page_say_what_to_do(visit, serve, tmp_path):
    token = "a-secret-of-enough-length"
    tab = visit(serve(tmp_path / "new", allow_write=True, token=token), refusals=(401, 404))
    for typed, answer in (("wrong", "That is not the token"), (token, "Add the first pages")):
        tab.get_by_label("Token").fill(typed)
        tab.keyboard.press("Enter")
        expect(tab.get_by_text(answer)).to_be_visible()
    tab.goto("/search?page=https://lumen.example/")
    expect(tab.get_by_text("--allow-fetch")).to_be_visible()
