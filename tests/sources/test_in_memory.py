"""Sources that Python code gives: Html with resources, generators, and open Playwright pages."""

import asyncio
import io
import itertools
import mimetypes
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image, ImageFont
from playwright.async_api import async_playwright
from playwright.sync_api import sync_playwright

from tests.sources.samples import Read, page, write
from websim.core.errors import SourceError, UsageError
from websim.core.identity import digest_of
from websim.indexer.rendering.browser import find_browser
from websim.indexer.sources.inputs import Html, as_source, flattened
from websim.indexer.sources.reading import read_page, read_sources

WORDS = "A page with enough words to count as content. " * 20


@pytest.mark.parametrize("url", ["https://a.test/d/p", "file:///d/p.html", None])
def test_html_serves_its_resources_by_url_or_relative_name(tmp_path, url):
    given = {"css/a.css": "a{content:'é'}", "/top.png": b"\x89PNG", "https://cdn.test/c.js": "c()"}
    read = Read(pickle.loads(pickle.dumps(Html(page("x"), url, resources=given))))
    assert read.fetch("css/a.css?v=2") == "a{content:'é'}".encode()
    assert (read.fetch("../top.png"), read.fetch("//cdn.test/c.js")) == (b"\x89PNG", b"c()")
    on_disk = write(tmp_path, {"b.css": b"b{}"}) / "b.css"
    assert [read.fetch(name) for name in ("b.css", str(on_disk), on_disk.as_uri())] == [None] * 3
    assert pickle.loads(pickle.dumps(read.captures[0])).opener.open().html.encode() == page("x")


def test_a_changed_resource_is_a_changed_page():
    def digest(**resources):
        return read_page(Html(page("x"), "https://a.test/", resources=resources)).digest

    assert digest() == digest_of(page("x"))
    assert digest(a="1", b="2") == digest(b=b"2", a="1")
    assert len({digest(), digest(a="1"), digest(a="2"), digest(b="1")}) == 4


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        (["a.css"], "as a dict"),
        ({"a.css": Path("a.css")}, "'a.css' is a .*Path; give its text or bytes"),
        ({"file:///a.css": ""}, "by a web URL or a relative name"),
    ],
)
def test_resources_that_cannot_be_served_are_refused(resources, message):
    with pytest.raises(UsageError, match=message):
        Html("<p>x", resources=resources)


def test_lists_and_generators_are_opened():
    html = Html("<p>x")
    nested = ["a", [Path("b"), (html,)], (name for name in "cd"), {1: "e"}.values()]
    assert list(flattened(nested)) == ["a", Path("b"), html, "c", "d", "e"]


@pytest.mark.parametrize("given", [None, {"url": "a"}, 7, io.StringIO("a")])
def test_what_is_no_source_is_named(given):
    with pytest.raises(UsageError, match=f"not {type(given).__name__}"):
        read_sources([[given]])


def test_a_generator_of_pages_is_taken_as_it_is_read():
    endless = (Html(page(number), f"https://a.test/{number}") for number in itertools.count())
    with read_sources([endless]) as reading:
        urls = [capture.url for capture in itertools.islice(reading, 100)]
        assert (urls, reading.total) == ([f"https://a.test/{n}" for n in range(100)], None)
    assert next(endless).url == "https://a.test/100"


def test_a_generator_may_give_any_source_after_its_pages(tmp_path, serve):
    site, pages = serve({"/": page("live")}), [Html(page(number)) for number in range(50)]
    rest = [site.url, write(tmp_path, {"a.html": page("file")})]
    read = Read(iter(pages + rest))
    assert (read.bodies[50:], read.reading.roots) == ([page("file"), page("live")], [str(tmp_path)])
    assert site.requests == ["/"]


def test_a_list_and_a_generator_of_paths_are_checked_before_any_page(tmp_path):
    pages, files = [Html(page(number)) for number in range(50)], [write(tmp_path, {"a": page(1)})]
    for sources in ([pages, "absent"], iter([*files * 50, "absent"])):
        with pytest.raises(SourceError, match="absent: no such file"):
            read_sources(sources)


def picture(color):
    file = io.BytesIO()
    Image.new("RGB", (8, 8), color).save(file, "PNG")
    return file.getvalue()


# Each stripe is green only if one way of styling it survives.
STRIPES = """<!doctype html><meta charset=utf-8><link rel=stylesheet href=css/a.css>
<style>body{margin:0} body>*{display:block;width:100%;height:50px;border:0;margin:0;background:red}
#later{background:lime} #inline{background:url(green.png)} x-y:not(:defined){opacity:0}</style>
<style media=print>#later{background:red}</style><style id=inserted></style>
<div id=linked></div><div id=later></div><div id=inline></div><div id=rule></div>
<div id=adopted></div><x-y></x-y><img src=absent.png srcset="green.png 1x"><img id=blob>
<iframe src=inner/frame.html></iframe><noscript><div></div></noscript><div id=once></div>
<p>WORDS</p><form><input name=matches></form>
<script>
inserted.sheet.insertRule("#rule{background:lime}");
const sheet = new CSSStyleSheet();
sheet.replaceSync("#adopted,b{display:block;height:50px;background:lime}");
document.adoptedStyleSheets = [sheet];
customElements.define("x-y", class extends HTMLElement {});
const shadow = document.querySelector("x-y").attachShadow({mode: "open"});
shadow.innerHTML = "<b></b>";
shadow.adoptedStyleSheets = [sheet];
once.style.background = once.style.background ? "red" : "lime";
blob.src = URL.createObjectURL(new Blob([new Uint8Array(GREEN)]));
</script>""".replace("WORDS", WORDS).replace("GREEN", str(list(picture("lime"))))
FILES = {
    "d/p.html": STRIPES.encode(),
    "d/css/a.css": b"#linked{--i:url(../green.png); background:var(--i); background-size:9px}"
    b"#later{background:red}"
    b"@font-face{font-family:F;src:url(f.ttf)} p{font-family:F}",
    "d/css/f.ttf": ImageFont.load_default(9).font_bytes,
    "d/green.png": picture("lime"),
    "d/inner/frame.html": b"<style>html{background:url(also.png)}</style>",
    "d/inner/also.png": picture("lime"),
}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())


@pytest.mark.parametrize("scheme", ["http", "file"])
def test_an_open_page_renders_as_it_looks(browser, renderer, serve, tmp_path, scheme):
    def route(name, body):
        return 200, {"Content-Type": mimetypes.guess_type(name)[0] or ""}, body

    site, tab = serve({f"/{name}": route(name, b) for name, b in FILES.items()}), browser.new_page()
    tab.goto(f"{site.url if scheme == 'http' else write(tmp_path, FILES).as_uri()}/d/p.html")
    tab.evaluate("document.fonts.ready.then(() => document.querySelector('p').append('Now.'))")
    requests = list(site.requests)
    copy = as_source(tab)
    assert (copy.url, site.requests) == (tab.url, requests)
    read = Read(copy)
    assert "Now." in read.documents[0].html
    if hasattr(tab, "requests"):  # older versions of Playwright keep no fonts
        assert read.fetch("css/f.ttf") == FILES["d/css/f.ttf"]
    rendered = renderer.render(read.captures[0])
    seen = Image.open(io.BytesIO(rendered.screenshot)).convert("RGB")
    scale = seen.width / rendered.model.width
    stripes = [seen.getpixel((seen.width // 2, int((25 + 50 * n) * scale))) for n in range(10)]
    assert [green > 200 > red for red, green, _ in stripes] == [True] * 10
    tab.reload()
    tab.evaluate("document.fonts.ready.then(() => document.querySelector('p').append('Now.'))")
    assert read_page(tab).digest == read.captures[0].digest


def test_a_generator_may_give_one_tab_again_and_again(browser):
    tab = browser.new_page()

    def visits():
        for words in ("first", "second"):
            tab.set_content(f"<p>{words}")
            yield tab

    first, second = Read(visits()).documents
    assert "first" in first.html and "second" in second.html
    tab.close()
    with pytest.raises(UsageError, match="page is closed"):
        as_source(tab)


def test_an_async_page_is_awaited():
    async def copied():
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=find_browser())
            tab = await browser.new_page()
            await tab.set_content("<p>Async")
            with pytest.raises(UsageError, match=r"await websim\.Html\.from_page"):
                as_source(tab)
            return await Html.from_page(tab)

    with ThreadPoolExecutor() as threads:  # the sync API keeps an event loop in this thread
        assert "<p>Async</p>" in threads.submit(asyncio.run, copied()).result().text
