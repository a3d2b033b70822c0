"""Without a browser: text that a page's CSS hides, and an article that is only in its JSON."""

import json

import pytest

import websim
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.segmentation.layout import Layout
from websim.indexer.sources.reading import read_page

FIRST = "A kite flies because the wind presses on its sail, and the line holds it back."
SECOND = "Its tail adds drag at the rear, which keeps the nose turned into the wind all day."
THIRD = "Gusts near trees and houses make it dive, so an open beach is the best place to start."
PARAGRAPHS = [FIRST, SECOND, THIRD]
PROSE = "".join(f"<p>{text}</p>" for text in PARAGRAPHS)
MARKED = '<div id=d class="a b md:c"><i></i><p class=x data-k="v;}">Marker</p></div>'


def blocks(html):
    capture = read_page(websim.Html(html, "https://a.example/"))
    return Layout(estimated(capture, RenderSettings(), Limits(), selectors=True).model).blocks.text


def script(data, kind="application/json"):
    return f"<script type={kind}>{json.dumps(data)}</script>"


HIDING = [
    ".x{display:none}",
    "b, #d{DISPLAY : NONE !important}",
    "div.a.b > p{visibility:hidden}",
    'body [data-k="v;}"]{opacity:0}',
    "i + .x:not(:focus):not(.y){position:absolute;clip:rect(1px,1px,1px,1px)}",
    r".md\:c{clip-path:inset(50%)}",
    ".x{height:0} .a .x{overflow:hidden}",
    ".x{position:absolute;left:-999em}",
    ".x{font-size:0}",
    ".x{transform:scale(0)}",
    "#d .x{display:none} .x{display:block}",
    ".x{display:none!important} #d .x{display:block}",
    ".x{display:none} .a:hover .x, .other .x{display:block}",
    "@import 'a';/* } */@media screen and (min-width:48em){.y{color:red}.x{display:none}}",
    "@media print{.y{color:red}} @layer base{.x{display:none}}",
    ".x{display:none} @media (width <= 600px){.x{display:block}}",
]
SHOWING = [
    ".x{display:none} .x{display:block}",
    ".a .x{display:flex} .x{display:none}",
    ".x{display:none} i ~ p.x{display:block}",
    ".x{display:none} @media (min-width:900px){.x{display:block}}",
    "@media print{.x{display:none}} @media (max-width:600px){.a{display:none}}",
    "/* .x{display:none} */ .x::after, .x:hover, .y .x, .xx{display:none}",
    "@keyframes k{from{opacity:0}} .x{opacity:0;animation:k 1s forwards}",
    ".x{opacity:0;transition:opacity 1s}",
    ".x{height:0;overflow:hidden;padding-bottom:56%}",
    ".a{font-size:0} .x{font-size:16px;opacity:0.5;width:0}",
    "html, body{display:none}",
    "</style><style media=print>.x{display:none}",
    "}}{{ .x[{display:none}",
]


@pytest.mark.parametrize("sheet", HIDING + SHOWING)
def test_the_rules_of_a_page_decide_what_shows(sheet):
    shown = blocks(f"<style>{sheet}</style>{PROSE}{MARKED}")
    assert shown == PARAGRAPHS + ["Marker"] * (sheet in SHOWING)


@pytest.mark.parametrize(
    ("style", "shows"),
    [
        ("width:1px;height:1px;overflow:hidden", False),
        ("max-height:0;overflow:hidden", False),
        ("text-indent:-9999px", False),
        ("opacity:0", False),
        ("opacity:0;transform:translateY(20px)", True),
        ("display:none;display:block", True),
    ],
)
def test_a_style_attribute_decides_what_shows(style, shows):
    assert ("Marker" in blocks(f'{PROSE}<div style="{style}">Marker</div>')) == shows


def test_a_page_that_hides_itself_until_a_script_runs_is_read():
    page = f"<style>[cloak],.x{{display:none}}</style><p>Wait<div cloak>{PROSE}{MARKED}</div>"
    assert blocks(page) == ["Wait", *PARAGRAPHS]


def test_a_long_article_that_waits_for_a_script_is_read_beside_a_little_that_shows():
    page = f"<style>.late{{opacity:0}}</style><p>{FIRST}<div class=late>{PROSE * 15}</div>"
    assert blocks(page) == [FIRST, *PARAGRAPHS * 15]


def test_costly_selectors_end():
    chain = f".a {'div ' * 40}p{{display:none}}"
    many = "".join(f"p:not({'b,' * 150}.n{number}){{width:0}}" for number in range(300))
    page = f"<style>{chain}{many}</style><b class=a></b>{'<div>' * 400}{PROSE}"
    assert blocks(page + "<i></i>" * 2000) == PARAGRAPHS


@pytest.mark.parametrize(
    "data",
    [
        {"@graph": [{"name": "A site"}, {"articleBody": "\n".join(PARAGRAPHS)}]},
        [{"articleBody": PROSE.replace("<", "&lt;")}],
        {"props": {"post": {"content": {"rendered": PROSE}}, "messages": {"text": FIRST * 9}}},
        {"post": {"body": f"{FIRST.replace('kite', '**kite**')}\n\n[{SECOND}](b)\n\n{THIRD}"}},
        {"body": [{"children": [{"text": p[:9]}, {"text": p[9:]}]} for p in PARAGRAPHS]},
        [{"title": "Other", "html": FIRST * 9}, {"title": "Kites", "html": PROSE + "\ud800"}],
    ],
    ids=range(6),
)
def test_an_article_in_json_goes_into_the_empty_mount(data):
    page = f"<h1>Kites</h1><div id=root></div><footer>Foot</footer>{script(data)}"
    assert blocks(page) == ["Kites", *PARAGRAPHS, "Foot"]


@pytest.mark.parametrize(
    "shown", ["", f"<p>{FIRST}</p>", PROSE, PROSE.replace("e w", "e <b>w</b>")]
)
def test_each_paragraph_of_an_article_is_there_once(shown):
    data = script(
        {"headline": "Kites", "articleBody": "\n".join(PARAGRAPHS)}, "application/ld+json"
    )
    page = f"<main><h1>Kites</h1>{shown}{data}</main><footer>Foot</footer>"
    assert blocks(page) == ["Kites", *PARAGRAPHS, "Foot"]


@pytest.mark.parametrize(
    ("shown", "data"),
    [
        (1, {"description": SECOND * 6, "author": {"text": THIRD * 6}}),
        (3, {"offer": {"content": "Sign up for our letters. " * 60}}),
    ],
)
def test_json_that_is_not_the_article_stays_out(shown, data):
    page = "".join(f"<p>{text}</p>" for text in PARAGRAPHS[:shown])
    assert blocks(page + script(data)) == PARAGRAPHS[:shown]


def test_json_that_is_broken_or_too_deep_is_passed_over():
    broken = "".join(
        f"<script type=application/json>{text}</script>" for text in ("{", "[" * 10**5)
    )
    data = script({"headline": "Kites", "articleBody": PROSE})
    assert blocks(f"{broken}{data}<body>") == ["Kites", *PARAGRAPHS]
