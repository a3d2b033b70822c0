"""A `#/` route that the user names is a page of its own."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import sync_playwright
from warcio import ArchiveIterator

import websim
from tests.sources.samples import Read, page, write
from websim.core.errors import UnknownPageError
from websim.core.identity import page_url, url_prefixes
from websim.indexer.rendering.browser import find_browser
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.inputs import Crawl, Html, as_source
from websim.indexer.sources.reading import read_page

FERRY = "The ferry crosses every half hour from dawn until dusk. " * 4
SEALS = "Seals haul out on the sandbank at low water in summer. " * 4
START = "Choose a subject from the menu to read all about it. " * 4
# It reads the fragment only as it loads.
DRAW = b"""fetch("/views.json").then(reply => reply.json())
    .then(views => view.textContent = views[location.hash] || view.textContent)"""
APP = page(f"<span id=view>{START}</span><a href='#/seals'>Seals</a><script src=/a.js></script>")
# It holds all its views, and hides most of its text.
WHOLE_APP = page(
    f"<div id=/ferry>{FERRY}</div><div id=/seals>{SEALS}</div><div id=/>{START * 3}</div><script>"
    "for (const view of document.querySelectorAll('div'))"
    " view.hidden = view.id != (location.hash.slice(1) || '/')</script>"
)


def views(ferry=FERRY):
    body = json.dumps({"#/ferry": ferry, "#/seals": SEALS}).encode()
    return 200, {"Content-Type": "application/json"}, body


def moved(location):
    return 302, {"Location": location}, b""


@pytest.fixture
def site(serve):
    script = 200, {"Content-Type": "text/javascript"}, DRAW
    return serve({"/help": APP, "/a.js": script, "/views.json": views(), "/old": moved("/help")})


@pytest.fixture
def index(tmp_path):
    with websim.Index.open(tmp_path / "index", create=True) as opened:
        yield opened


def subjects(text):
    return [name for name in ("ferry", "sandbank", "menu") if name in text]


def shown(index):
    """By the last part of each URL's path, with its route."""
    named = ((row.url.partition("#"), row.main_text) for row in index.export())
    return {
        url.rpartition("/")[2] + mark + route: subjects(text) for (url, mark, route), text in named
    }


BOTH = {"help#/ferry": ["ferry"], "help#/seals": ["sandbank"]}


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [
        ("#/ferry", "#/ferry"),
        ("#!ferry", "#!ferry"),
        ("#!/ferry?day=1", "#!/ferry?day=1"),
        ("#/zwei Fähren", "#/zwei%20F%C3%A4hren"),
        ("#/ferry:~:text=dawn", "#/ferry"),
        *((plain, "") for plain in ("#", "#top", "#a/b", "#/", "#!", "#!/", "#:~:text=a")),
    ],
)
def test_only_a_route_stays_in_a_pages_url(fragment, kept):
    assert page_url(f"HTTP://me:secret@A.test/help{fragment}") == f"http://a.test/help{kept}"


@pytest.mark.parametrize("route", ["#/", "#/admin/"])
def test_a_prefix_with_a_route_does_not_cover_the_whole_page(route):
    assert url_prefixes(f"https://a.test/app{route}") == [f"https://a.test/app{route}"]


def test_lists_and_feeds_name_routes(site, tmp_path):
    urls = [f"{site.url}/help{each}" for each in ("#/ferry", "#!seals", "#top", "#/")]
    rows = (json.dumps({"url": url, "html": f"<p>{url}"}) for url in urls[:3])
    files = {"a.txt": urls, "a.csv": ["url,team", *(f"{url},x" for url in urls)], "a.jsonl": rows}
    for name, lines in files.items():
        write(tmp_path, {name: "\n".join(lines).encode()})
        assert sorted(Read(tmp_path / name).urls) == [f"{site.url}/help", urls[1], urls[0]]
    assert set(site.requests) == {"/help"}


@pytest.mark.parametrize(
    ("named", "location", "final"),
    [
        ("#/ferry", "/help", "#/ferry"),
        ("#/ferry", "/old", "#/ferry"),
        ("#/ferry", "/help#/seals", "#/seals"),
        ("#/ferry", "/help#top", ""),
        ("", "/help#/seals", ""),
    ],
)
def test_a_route_goes_along_with_a_redirect(site, named, location, final):
    site.routes["/go"] = moved(location)
    capture = read_page(f"{site.url}/go{named}")
    assert capture.url == f"{site.url}/help{final}"
    assert capture.requested_url == f"{site.url}/go{named}"
    assert "#" not in "".join(site.requests)


def test_a_script_may_send_a_route_on(site, renderer):
    site.routes["/go"] = page("<script>location.replace('/help' + location.hash)</script>")
    rendered = renderer.render(read_page(f"{site.url}/go#/ferry"))
    assert rendered.moved_to == f"{site.url}/help#/ferry"
    assert subjects(" ".join(rendered.model.runs.text)) == ["ferry"]


def test_a_crawl_follows_no_route_and_obeys_robots_for_a_named_one(site):
    site.routes["/robots.txt"] = 200, {}, b"User-agent: *\nDisallow: /closed$"
    read = Read(f"{site.url}/help#/ferry", f"{site.url}/closed#/a", crawl=Crawl(), delay=0)
    assert (read.urls, read.reasons) == (
        [f"{site.url}/help#/ferry", f"{site.url}/help"],
        ["robots"],
    )


def test_routes_are_indexed_found_fetched_again_and_removed(site, index):
    start = f"{site.url}/help"
    ferry, seals = f"{start}#/ferry", f"{site.url}/old#/seals"
    index.add(f"{start}#top")
    with pytest.raises(UnknownPageError, match="without the route"):
        index.similar(ferry)
    with pytest.raises(UnknownPageError):
        index.remove(ferry)
    assert index.load(ferry, live=True).info.url == ferry

    assert index.add(ferry, seals).added == 2
    assert shown(index) == {"help": ["menu"], **BOTH}
    assert [index.get(start + each).url for each in ("#/", "#any")] == [start, start]
    assert index.get(ferry.removeprefix("http://")).url == ferry
    assert index.get(seals).url == f"{start}#/seals"
    assert f"{site.url}/old" not in index
    assert ferry not in [hit.url for hit in index.similar(ferry)]
    assert [verdict.url for verdict in index.match([ferry])] == [ferry]

    assert index.add(ferry).unchanged == 1
    site.routes["/views.json"] = views(FERRY.replace("half", "full"))
    index.add(ferry)
    assert [len(index.history(url)) for url in (ferry, start)] == [2, 1]

    index.remove(ferry)
    assert set(shown(index)) == {"help", "help#/seals"}


def test_one_tab_loads_each_route_in_turn():
    given = [("#/ferry", "Ferry"), ("#/seals", "Seals"), ("#/seals", "Whales"), ("", "Start")]
    with Renderer(tabs=1) as renderer:
        for route, title in given:
            html = Html(f"<title>{title}</title><p>{FERRY}", f"https://a.test/{route}")
            assert renderer.render(read_page(html)).info.title == title


def test_markup_and_files_are_shown_at_their_routes(index, tmp_path):
    folder = write(tmp_path / "site", {"app.html": WHOLE_APP})
    file = (folder / "app.html").as_uri()
    index.add([Html(WHOLE_APP, f"https://a.test/{name}") for name in BOTH], f"{file}#/ferry")
    index.add(folder)
    assert shown(index) == {**BOTH, "app.html": ["menu"], "app.html#/ferry": ["ferry"]}
    assert index.add(f"{file}#/ferry").unchanged == 1
    assert index.load(f"{file}#/seals").info.url == f"{file}#/seals"


def test_an_open_page_keeps_its_route_and_needs_no_render(site, index):
    def copied():
        with sync_playwright() as playwright:
            tab = playwright.chromium.launch(executable_path=find_browser()).new_page()
            tab.goto(f"{site.url}/help#/ferry")
            tab.get_by_text("every half hour").wait_for()
            return as_source(tab)

    with ThreadPoolExecutor() as threads:  # the sync API keeps an event loop in its thread
        index.add(threads.submit(copied).result(), no_render=True)
    assert shown(index) == {"help#/ferry": ["ferry"]}


def test_a_saved_warc_gives_the_same_routes(site, index, tmp_path):
    warc = tmp_path / "saved.warc.gz"
    index.add(f"{site.url}/help#/ferry", f"{site.url}/old#/seals", save_warc=warc)
    with warc.open("rb") as file:
        targets = [each.rec_headers.get("WARC-Target-URI", "") for each in ArchiveIterator(file)]
    assert "#" not in "".join(targets)
    with websim.Index.open(tmp_path / "again", create=True) as again:
        again.add(warc)
        assert shown(again) == BOTH
        assert {row.id for row in again.export()} == {row.id for row in index.export()}
        assert again.history(f"{site.url}/old#/seals")[0].moved_to == f"{site.url}/help#/seals"


def test_a_route_is_skipped_where_no_script_runs(site, index, tmp_path):
    ferry, warc = f"{site.url}/help#/ferry", tmp_path / "saved.warc"
    report = index.add(ferry, f"{site.url}/help", no_render=True, save_warc=warc)
    assert (report.added, report.skipped) == (1, {"needs_rendering": 1})
    assert "--no-render runs none" in next(index.failures()).detail
    assert index.add(warc).skipped == {"needs_rendering": 1}  # it lacks the script
    with websim.Index.open(tmp_path / "plain", create=True) as plain:
        assert plain.add(ferry, scripts=False).skipped == {"needs_rendering": 1}
    assert shown(index) == {"help": ["menu"]}


def test_workers_render_routes(site, index):
    index.add([f"{site.url}/{name}" for name in BOTH], scheduler="local")
    assert shown(index) == BOTH


def test_the_server_tells_routes_apart(index):
    index.add(
        [Html(page(FERRY), f"https://a.test/{name}") for name in (*BOTH, "help")], no_render=True
    )
    with (
        websim.serve(index.path, port=0) as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client,
    ):
        for typed in ("https://a.test/help#/seals", "www.a.test/help#/seals"):
            hits = client.get("/api/similar", params={"page": typed}).json()
            assert {hit["url"] for hit in hits} == {
                "https://a.test/help",
                "https://a.test/help#/ferry",
            }
