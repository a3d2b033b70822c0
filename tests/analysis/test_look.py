import numpy as np
import pytest

from websim.indexer.derive import derive
from websim.indexer.vectors.traits import LATEST, visual_vectors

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
OTHER_DESIGN = f"""<!doctype html><body style="background:#111;color:#dcb;font:20px/1.7 Georgia;
    width:640px;margin:90px auto"><h1>Canal bees</h1><h2>Lime honey</h2><p>{WORDS}<p>{WORDS}
    <p>{MENU}"""


@pytest.fixture(scope="module")
def vis_sim(render_html):
    def look(html):
        return visual_vectors(derive(render_html(html).model).look)

    table = look(TABLE)
    return lambda html: float(table @ look(html))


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


def test_every_part_is_non_negative_and_of_length_one(render_html, article):
    look = derive(render_html(article).model).look.astype(float)
    assert look.min() >= 0
    assert np.add.reduceat(look**2, LATEST.starts) == pytest.approx(
        [1] * len(LATEST.names), abs=0.01
    )
