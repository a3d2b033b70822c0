"""Every view can be read: by axe's rules, on a phone, and with names in any script."""

import re
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from py3langid.langid import MODEL_FILE, LanguageIdentifier

import websim
from websim.demo import QUERY

SIGN_IN = "https://quayside-savings.example/sign-in"
PHONE = {"width": 390, "height": 800}
# A view's address, what to click there, and what then shows that it is complete.
VIEWS = [
    ("/", None, ".card"),
    (f"/search?page={QUERY}&link_power=1", None, ".extras .chips"),
    (f"/search?page={QUERY}&k=60", None, ".card.weak"),
    ("/search?text=spring tides", None, ".snippet"),
    (f"/parts?page={SIGN_IN}&part=form", None, ".part-hit"),
    ("/compare", None, ".slots"),
    (f"/compare?a={QUERY}&b={SIGN_IN}&mode=blocks", None, ".evidence"),
    ("/clusters", ".cluster", ".cluster-details .card"),
    ("/duplicates", ".group summary", ".passages"),
    ("/changes?from=&to=", ".changes summary", ".passages"),
    ("/redirects?from=2025-03", None, ".successors"),
    ("/triage?job={job}", None, ".verdict > img"),
    ("/pages", ".removal summary", ".card"),
    ("/game", None, ".intro"),
    ("/game", ".intro .button", ".option:enabled"),
    ("/search?page=https://nowhere.example/", None, ".state h1, .state h2"),
]


@pytest.mark.parametrize(
    "options", [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}], ids=str
)
def test_every_view_passes_axe_and_fits_its_window(visit, serve, two_crawls, demo, options):
    client = serve(two_crawls, allow_write=True, allow_fetch=True)
    suspect = (demo / "suspect.html").read_bytes()
    job = client.finished(client.post("/api/match/file", content=suspect))["id"]
    tab, axe, faults = visit(client, refusals=(404,), bypass_csp=True, **options), Axe(), []
    for path, clicked, shown in VIEWS:
        tab.goto(path.format(job=job))
        if clicked:
            tab.locator(clicked).first.click()
        expect(tab.locator(shown).first).to_be_attached()
        for violation in axe.run(tab).response["violations"]:
            faults += [(path, violation["id"], node["html"]) for node in violation["nodes"]]
        if tab.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append((path, "is too wide"))
    assert not faults, "\n".join(map(str, faults))
    tab.goto("/")
    for link in tab.get_by_role("navigation").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=1)


def test_names_are_decoded_and_codes_are_words(visit, client):
    tab = visit(client, "/compare")

    def named(function, values):
        script = "([f, all]) => import('/static/app/names.js').then((m) => all.map((v) => m[f](v)))"
        return tab.evaluate(script, [function, list(values)])

    urls = {
        "https://a.example/": "a.example",
        "http://a.example/": "http://a.example/",
        "https://www.a.example/b/": "www.a.example/b/",
        f"https://a.example/{quote('Волна')}?q=a%2Fb%20c": "a.example/Волна?q=a%2Fb%20c",
        f"file:///saved/{quote('潮 (1).html')}": "/saved/潮 (1).html",
        "https://a.example/%E2%80%AEfdp.exe": "a.example/%E2%80%AEfdp.exe",
        "https://a.example/caf%E9": "a.example/caf%E9",
    }
    assert named("shortUrl", urls) == list(urls.values())
    assert named("sentence", ["http_error: it is 404"]) == ["Error status: it is 404."]
    codes = LanguageIdentifier.from_model_file(MODEL_FILE).nb_classes
    assert set(named("languageOf", codes)) & set(codes) == set()


def test_changes_are_searched_and_come_back_at_a_far_row(visit, serve, tmp_path):
    def crawl(year):
        for n in range(70):
            html = f"<title>Beach {n}</title><p>" + f"At beach {n}, {year + n} seals rest. " * 9
            yield websim.Html(
                html, f"https://a.example/{quote('пляж')}-{n:02}", datetime(year, 1, 1, tzinfo=UTC)
            )

    with websim.Index.open(tmp_path / "index", create=True) as index:
        index.add(*crawl(2020), *crawl(2021), no_render=True)
        last = index.changes("2020")[-1].url
    tab = visit(serve(tmp_path / "index"), f"/changes?from=2020&url={quote(last)}")
    opened = tab.locator(".changes [open]")
    expect(opened.locator(".passages")).to_be_in_viewport()
    expect(opened.locator("summary b")).to_have_text(re.compile(r"a\.example/пляж-\d\d"))
    tab.locator(".changes summary").nth(62).click()
    expect(opened.get_by_role("link")).to_have_count(2)
    link = opened.get_by_role("link").first
    link.focus()
    top = link.bounding_box()["y"]
    tab.keyboard.press("Enter")
    expect(tab.locator(".tiles")).to_be_visible()
    tab.go_back()
    expect(link).to_be_in_viewport()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)
    tab.get_by_label("Narrow the list").fill("ПЛЯЖ-07")
    expect(tab.locator(".changes summary b")).to_have_text(["a.example/пляж-07"])


def test_a_part_is_marked_however_it_was_chosen(visit, serve, two_crawls):
    client = serve(two_crawls)
    page = client.json("page", page=SIGN_IN)["id"]
    tab = visit(client, f"/parts?page={page}", viewport=PHONE, has_touch=True, is_mobile=True)
    mark, field = tab.locator(".sheet .chosen"), tab.get_by_label("CSS selector")
    field.fill("form input")
    field.press("Enter")
    width = client.json(f"pages/{page}/box", part="form input")[2]
    expect(mark).to_have_attribute("width", f"{width:g}")
    hit = tab.locator(".part-hit").first
    expect(hit.locator(".chosen")).to_be_visible()
    expect(hit.get_by_role("link")).not_to_contain_text("/")
    field.fill("   ")
    field.press("Enter")
    expect(tab.get_by_text("Point at a part")).to_be_visible()

    tab.locator(".sheet").scroll_into_view_if_needed()
    box, session = tab.locator(".sheet").bounding_box(), tab.context.new_cdp_session(tab)
    for step in range(9):
        point = {"x": box["x"] + 20 + 36 * step, "y": box["y"] + 20 + 20 * step}
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(field).to_have_value(re.compile(r"\d+,\d+,\d+,\d+"))
    expect(hit).to_be_visible()

    lowest = max(
        client.json(f"pages/{client.json('page', page=QUERY)['id']}/parts"),
        key=lambda p: p["box"][1],
    )
    tab.goto(f"/parts?page={QUERY}&part={quote(lowest['selector'])}")
    expect(mark).to_be_in_viewport()
