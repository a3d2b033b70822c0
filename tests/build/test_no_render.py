"""Builds without a browser."""

import os

import pytest

import websim
from tests.sources.samples import response, write
from websim.core.boxes import Kind
from websim.core.errors import PageError
from websim.core.selectors import Selectors
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.segmentation.layout import Layout
from websim.indexer.sources.reading import read_page

NO_BROWSER = "/nowhere/chromium"
TOPICS = {
    "kite": "A kite flies because the wind presses on its sail, and the line holds it back. ",
    "bread": "Bread rises because yeast turns the sugar of the flour into gas and alcohol. ",
    "tide": "The tide comes in twice a day, since the moon pulls the ocean towards itself. ",
}
PROSE = f"<p>{TOPICS['kite'] * 3}</p>"


def article(topic):
    menu = '<nav><a href="/">Home</a> <a href="bread.html">Recipes</a></nav>'
    return f"<title>{topic}</title>{menu}<h1>On the {topic}</h1><p>{TOPICS[topic] * 4}</p>"


def estimate(html, url="https://a.example/b/"):
    return estimated(read_page(websim.Html(html, url)), RenderSettings(), Limits(), selectors=True)


def blocks(model):
    return Layout(model).blocks.text


def test_pages_are_searched_with_no_browser_and_rendered_later_under_their_ids(tmp_path):
    site = write(tmp_path / "site", {f"{t}.html": article(t).encode() for t in TOPICS})
    (site / "app.html").write_text(f"<body><script>document.write('{PROSE}')</script>")
    (site / "wall.html").write_text(
        f"<style>p{{display:none}}</style><title>Just a moment</title><h1>Wait</h1>{PROSE * 4}"
    )
    with websim.Index.open(tmp_path / "index", create=True, browser=NO_BROWSER) as index:
        report = index.add(site, no_render=True, meta={"crawl": "one"})
        assert (report.added, report.skipped) == (4, {"needs_rendering": 1})
        assert report.flags["unrendered"] == 4
        assert index.add(site, no_render=True).unchanged == 4
        assert index.get(site / "tide.html").main_text.strip() == (TOPICS["tide"] * 4).strip()
        assert index.similar(text="yeast and flour")[0].title == "bread"
        assert index.similar(websim.Html(f"<p>{TOPICS['tide']}"))[0].title == "tide"
        ids = {topic: index.get(site / f"{topic}.html").id for topic in TOPICS}
    os.utime(site / "kite.html", (1e9, 1e9))
    with websim.Index.open(tmp_path / "index") as index:
        assert index.add(site, include="kite").updated == 1
        assert index.info().flags["unrendered"] == 3
        report = index.add(site)
        assert (report.added, report.updated, report.unchanged) == (1, 2, 1)
        assert report.skipped == {"challenge": 1}
        assert index.add(site, no_render=True).unchanged == len(index) == 4
        assert "unrendered" not in index.info().flags
        for topic, page_id in ids.items():
            assert (index.get(page_id).title, index.get(page_id).meta) == (topic, {"crawl": "one"})
            assert index.screenshot(page_id).startswith(b"\xff\xd8")


def test_a_page_that_stalls_the_parser_fails_alone(tmp_path):
    stalling = b"<p>" + b"<div>" * 140_000
    records = [response(f"http://a.test/{t}", article(t).encode()) for t in TOPICS]
    records.insert(1, response("http://a.test/deep", stalling))
    crawl = write(tmp_path, {"x.warc": b"".join(records)}) / "x.warc"
    limits = Limits(nesting=10**6, seconds=5)
    with websim.Index.open(tmp_path / "index", create=True, tabs=1, limits=limits) as index:
        report = index.add(crawl, no_render=True)
    assert (report.added, report.failed) == (3, {"timeout": 1})


def test_a_merge_prefers_the_rendered_page(tmp_path, demo):
    with websim.Index.open(tmp_path / "index", create=True) as index:
        count = index.add(demo / "crawl.warc.gz", no_render=True).added
        assert index.merge(demo / "index").updated == count > 0
        assert "unrendered" not in index.info().flags


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>Kites</h1>{PROSE}<p>One <b>bo</b>ld <a href=x>link</a>,<br>and a line.</p>",
        f"<ul><li><a href=a>Home</a><li><a href=b>About us</a></ul>{PROSE}<div>Foot</div>",
        f"<table><tr><td><a href=a>Home</a><br><a href=b>News</a><td>{PROSE * 2}</table>End",
        f"{PROSE}<pre>if a:\n    b()</pre><details><summary>More</summary>Folded</details>",
        f"{PROSE}<p hidden>a<p style='DISPLAY: none'>b</p><template>c</template><dialog>d</dialog>",
        f"{PROSE}<select><option>a</select><svg><title>b</title></svg><p><ruby>漢<rt>kan</ruby>字",
    ],
)
def test_blocks_are_those_that_a_browser_finds_without_a_stylesheet(render_html, html):
    assert blocks(estimate(html).model) == blocks(render_html(html).model)


@pytest.mark.parametrize(
    ("markup", "shows"),
    [
        ('<span class="x sr-only">Marker</span>', False),
        ('<div class="hidden md:block">Marker</div>', True),
        ('<div class="overflow-hidden">Marker</div>', True),
        ('<div hidden id="S:0">Marker</div>', True),
        ('<div id="cookie-banner">Marker: we use cookies. <button>OK</button></div>', False),
        ('<div class="cookie-box">Marker: bake each cookie for ten minutes.</div>', True),
        (f'<div style="display:none"><h1>Marker</h1>{PROSE * 3}</div>', True),
        ("<div>" * 1500 + "Marker", True),
    ],
    ids=range(8),
)
def test_what_the_markup_says_of_hiding_is_followed(markup, shows):
    assert ("Marker" in " ".join(estimate(PROSE + markup).model.runs.text)) == shows


def test_links_fields_and_metadata_come_from_the_markup():
    page = estimate(
        '<html lang=DE><base href="/c/"><link rel=canonical href=d><title> A\n title</title>'
        f'{PROSE}<a href="e#f">E</a><a href>none</a><form><input type=hidden name=token>'
        "<label for=p>Secret</label><input id=p type=PASSWORD name=pw><input class type=submit>"
    )
    model = page.model
    assert (model.title, model.language) == ("A title", "de")
    assert (model.canonical, page.links) == ("https://a.example/c/d", ("https://a.example/c/e",))
    assert (model.fields.name, model.fields.label) == (["pw", ""], ["Secret", ""])
    assert model.boxes.kind[model.fields.box[0]] == Kind.PASSWORD
    assert Selectors(model).of(model.fields.box[0]) == "#p"


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        (
            "<div id=root></div><noscript>You need to enable JavaScript.</noscript>",
            "needs_rendering",
        ),
        ("<frameset><frame src=a.html></frameset>", "needs_rendering"),
        ("<title>404 Not Found</title><h1>Not Found</h1>", "error_page"),
        ("<div>" * 3000, "too_deep"),
    ],
    ids=range(4),
)
def test_markup_without_content_is_refused_by_reason(html, reason):
    with pytest.raises(PageError) as refusal:
        estimate(html)
    assert refusal.value.reason == reason
