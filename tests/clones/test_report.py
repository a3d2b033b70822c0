import io
import shutil
import weakref

import pytest
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

import websim
from tests.clones.sign_in_pages import clone
from tests.clones.test_match import CHALLENGE, RECIPE, protecting, suspects, url_of
from websim.cli.commands import match as command
from websim.search.clones import report
from websim.search.clones.verdicts import Verdict, defang

HOSTILE = '<input placeholder="<a href=https://evil.test/>PIN</a>">'


@pytest.fixture(scope="module")
def brand(tmp_path_factory):
    with protecting(tmp_path_factory.mktemp("brand") / "index", [8]) as opened:
        yield opened


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report.html"


def texts(html, selector):
    return [node.text() for node in LexborHTMLParser(html).css(selector)]


def test_the_likeliest_come_first_in_plain_words_and_nothing_links_or_loads(brand, out):
    list(brand.match(*suspects(RECIPE + HOSTILE, CHALLENGE, clone(8)), html=out, defang=True))
    html = out.read_text("utf-8")
    assert texts(html, "h3") == [f"hxxps://suspect{n}[.]test/" for n in (2, 1, 0)]
    imitation, unjudged, clean = texts(html, "article")
    assert all(words in imitation for words in (url_of(8), "the protected page", "password"))
    assert "bot check" in unjudged
    assert "<a href=hxxps://evil[.]test/>PIN</a>" in clean
    assert not any(code in html for code in ("same_", "is incomplete", "<script"))
    nodes = LexborHTMLParser(html).css("[href], [src]")
    targets = [(node.attrs.get("href") or node.attrs["src"]).partition(";")[0] for node in nodes]
    assert targets == ["#imitation", "#unjudged", "#clean", "data:image/jpeg"]


def test_people_get_decoded_urls_and_words_on_a_page_that_fits_a_phone(brand, out, browser):
    path = f"/Вход/ログイン/{'w' * 300}"
    pages = [
        websim.Html(html, f"https://xn--80ak6aa92e.test{path}/{number}\u202e")
        for number, html in enumerate((clone(8), RECIPE))
    ]
    verdicts = brand.match(*pages, html=out)
    cards = verdicts._repr_html_()
    list(verdicts)
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        tab = context.new_page()
        for html in (out.read_text("utf-8"), cards):
            tab.set_content(html)
            text = tab.inner_text("body")
            assert f"https://xn--80ak6aa92e.test{path}/0%E2%80%AE" in text
            assert "It resembles no protected page." in text and "unlike" not in text
            assert tab.evaluate("document.documentElement.scrollWidth") == 390


def test_a_url_within_a_url_is_defanged_too():
    assert defang("http://a.test/%20http://b.test") == "hxxp://a[.]test/%20hxxp://b[.]test"


def test_a_resumed_run_reports_the_earlier_verdicts_with_their_pictures(brand, out, tmp_path):
    def run():
        pages = suspects(clone(8), RECIPE)
        verdicts = list(brand.match(*pages, html=out, resume=tmp_path / "run.jsonl"))
        return verdicts[0].png() is None, out.read_text("utf-8")

    run()
    is_recalled, html = run()
    assert (is_recalled, len(texts(html, "article")), html.count("<img")) == (True, 2, 1)
    shutil.rmtree(tmp_path / "run.jsonl.evidence")
    assert "picture was not kept" in run()[1]


def test_an_interrupted_command_writes_what_it_has_and_says_so(cli, demo, out, monkeypatch):
    def interrupted(verdicts, *_):
        next(verdicts)
        raise KeyboardInterrupt

    monkeypatch.setattr(command, "print_rows", interrupted)
    ran = cli(
        "match", demo / "suspect.html", demo / "crawl.warc.gz", "-i", demo / "index", "--html", out
    )
    html = out.read_text("utf-8")
    assert (ran.status, len(texts(html, "article"))) == (130, 1)
    assert "is incomplete" in html


@pytest.mark.parametrize("name", ["missing/report.html", "suspect.html", "run.jsonl", "."])
def test_a_file_that_cannot_take_the_report_is_refused_before_the_work(brand, tmp_path, name):
    (suspect := tmp_path / "suspect.html").write_text(RECIPE)
    with pytest.raises(websim.UsageError, match="the report"):
        brand.match(suspect, html=tmp_path / name, resume=tmp_path / "run.jsonl")
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(suspect, RECIPE)]


def test_of_many_it_keeps_no_page_and_only_the_likeliest_pictures(monkeypatch):
    monkeypatch.setattr(report, "MOST_PICTURES", 2)
    Image.new("RGB", (4, 4)).save(png := io.BytesIO(), "PNG")
    collected, drawings = report.MatchReport(), weakref.WeakSet()
    for likeness in (0.6, 0.5, 0.9, 0.55, 0.7):
        drawings.add(drawing := lambda: png.getvalue())
        verdict = Verdict(
            f"{likeness}", None, "imitation", "new_reason", likeness=likeness, drawing=drawing
        )
        collected.add(verdict)
    del drawing, verdict
    assert not drawings
    html = collected.html(is_complete=True).decode()
    assert texts(html, "h3") == ["0.9", "0.7", "0.6", "0.55", "0.5"]
    assert texts(html, "article:has(img) h3") == ["0.9", "0.7"]
    assert html.count("New reason.") == 5
