import numpy as np
import pytest

from websim.indexer.derive import derive
from websim.indexer.vectors.traits import (
    LATEST,
    visual_vectors,
)

WORDS = "Bees visit the lime trees along the canal from June until the first cold nights. " * 5
MENU = "<a href=/a>Gardens</a><br><a href=/b>Hives</a><br><a href=/c>Honey</a>"
PAGE = "<!doctype html><body style='margin:0;font:15px Arial;color:#333'>{}"
TOP = "background:#246;color:#fff;font-size:28px;padding:20px"
SIDE = "background:#eee;padding:16px;width:200px"
TABLE = PAGE.format(
    f"""<table width=100% cellspacing=0><tr><td colspan=2 style="{TOP}"><b>Canal bees</b>
    <tr valign=top><td style="{SIDE}">{MENU}<td style="padding:16px"><h2>Lime honey</h2>
    <p>{WORDS}<p>{WORDS}</table>"""
)
DIVS = PAGE.format(
    f"""<header style="{TOP};font-weight:bold">Canal bees</header><div style="display:flex">
    <nav style="{SIDE};flex:none">{MENU}</nav><div style="padding:16px">
    <div style="font:bold 1.5em Arial;margin:.83em 0">Lime honey</div>
    <div style="margin:1em 0">{WORDS}</div><div style="margin:1em 0">{WORDS}</div></div></div>"""
)
LOGO = """<svg viewBox="0 0 90 30" width={}><circle cx=15 cy=15 r=14 fill="#e81"/>
    <path d="M34 28 46 2 58 28ZM64 2h24v9h-24z" fill="#246"/></svg>"""
OTHER_DESIGN = f"""<!doctype html><body style="background:#111;color:#dcb;font:20px/1.7 Georgia;
    width:640px;margin:90px auto"><h1>Canal bees</h1><h2>Lime honey</h2><p>{WORDS}<p>{WORDS}
    <p>{MENU}"""


@pytest.fixture(scope="module")
def look(render_html):
    def of(html):
        rendered = render_html(html)
        return derive(rendered.model, rendered.screenshot).look

    return of


@pytest.fixture(scope="module")
def vis_sim(look):
    table = visual_vectors(look(TABLE))
    return lambda html: float(table @ visual_vectors(look(html)))


def test_a_table_and_its_div_twin_look_the_same(vis_sim):
    assert vis_sim(DIVS) >= 0.98


def test_another_design_with_the_same_words_looks_different(vis_sim):
    assert vis_sim(OTHER_DESIGN) < 0.5


def test_other_words_in_the_same_design_look_alike(vis_sim):
    assert vis_sim(TABLE.replace(WORDS, "Trains leave the coast at dawn, twice a week. " * 7)) > 0.9


def test_likeness_falls_as_a_colour_moves_away(vis_sim):
    near, far = (vis_sim(TABLE.replace("#246", color)) for color in ("#254565", "#e81"))
    assert 1 > near > far


def test_the_papers_attributes_are_those_of_the_page(analysed, article):
    attributes = analysed(article).attributes
    expected = {
        "heading_font_size": 34,
        "heading_font_name": "georgia",
        "heading_left": 140,
        "main_heading_chars": len("Harbour wall to be raised"),
        "headings": 1,
        "main_font_size": 17,
        "main_font_color": "#222222",
        "main_font_background": "#ffffff",
        "page_digits": 10,
        "background_colors": 3,
        "text_colors": 4,
    }
    assert {name: attributes[name] for name in expected} == expected


def test_every_trait_is_non_negative_and_of_length_one(look, article):
    values = look(article.replace("<main>", f"<main>{LOGO.format(90)}<input>")).astype(float)
    assert values.min() >= 0
    lengths = np.add.reduceat(values**2, LATEST.starts)
    assert lengths == pytest.approx([1] * len(LATEST.names), abs=0.01)


def test_a_design_rebuilt_by_eye_is_more_alike_than_its_stylesheet_in_other_colours(vis_sim):
    by_eye = DIVS.replace("Arial", "Verdana").replace("15px", "16px").replace("28px", "30px")
    by_eye = by_eye.replace("#246", "#234568").replace("#333", "#2b2b2b").replace("200px", "220px")
    recoloured = DIVS.replace("#246", "#fc0").replace("#eee", "#402").replace("#333", "#fdd")
    assert vis_sim(by_eye) > vis_sim(recoloured.replace("margin:0;", "margin:0;background:#613;"))


def test_a_logo_is_known_at_another_place_and_size(look):
    def pictures(html):
        return visual_vectors(look(html), [name == "pictures" for name in LATEST.names])

    here = pictures(f"<p>Bees</p>{LOGO.format(180)}")
    assert here @ pictures(f"<p>Wasps<div style='margin:300px 700px'>{LOGO.format(300)}") > 0.7
    assert here @ pictures("<p>Bees</p>" + LOGO.format(180).replace("cx=15", "cx=70")) < 0.3
