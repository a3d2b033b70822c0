import io

import numpy as np
import pytest
from PIL import Image

from websim.core.boxes import Kind

HIDINGS = {
    "display": "display:none",
    "visibility": "visibility:hidden",
    "opacity": "opacity:0",
    "transparent": "color:transparent",
    "white": "color:#fefefe",
    "tiny": "font-size:1px",
    "left": "position:absolute;left:-9999px",
    "right": "position:absolute;left:9999px",
    "indent": "text-indent:-9999px",
    "clip": "position:absolute;clip:rect(0,0,0,0)",
    "clippath": "clip-path:inset(50%)",
    "pixel": "width:1px;height:1px;overflow:hidden",
    "collapsed": "height:0;overflow:hidden",
    "scaled": "transform:scale(0)",
    "drawer": "position:fixed;left:100%;top:0;width:300px",
}
SHOWINGS = {
    "scrolled": '<div style="height:20px;overflow:auto"><p style="margin-top:99px">{}</p></div>',
    "escaped": '<div style="height:0;overflow:hidden"><p style="position:absolute">{}</p></div>',
    "faded": "<style>@keyframes in{{from{{opacity:0}}}}</style>"
    '<p style="animation:in 9s 9s both">{}</p>',
    "deferred": '<div style="margin-top:9000px;content-visibility:auto"><p>{}</p></div>',
    "shadow": '<div><template shadowrootmode="open"><p>{}</p></template></div>',
    "framed": '<iframe srcdoc="<p>{}</p>"></iframe>',
    "hero": '<div style="position:relative"><img width=400 height=90 alt="">'
    '<p style="position:absolute;top:0;color:#fff">{}</p></div>',
    "gradient": '<p style="background:linear-gradient(red,blue);background-clip:text;'
    'color:transparent">{}</p>',
}


def text_of(rendered):
    return "".join(rendered.model.runs.text)


@pytest.fixture(scope="module")
def mixed(render_html):
    hidden = (f'<div style="{css}"><p>hidden{name}</p></div>' for name, css in HIDINGS.items())
    shown = (html.format(f"shown{name}") for name, html in SHOWINGS.items())
    frame = '<iframe style="display:none" srcdoc="hiddenframe"></iframe>'
    return text_of(render_html("<!doctype html>" + "".join([*hidden, *shown, frame])))


@pytest.mark.parametrize("name", [*HIDINGS, "frame"])
def test_hidden_text_is_not_counted(mixed, name):
    assert f"hidden{name}" not in mixed


@pytest.mark.parametrize("name", SHOWINGS)
def test_text_that_a_visitor_can_reach_is_counted(mixed, name):
    assert f"shown{name}" in mixed


def test_text_keeps_its_order_and_its_word_breaks(render_html):
    rendered = render_html(
        "<style>p::first-letter{font-size:2em} q{quotes:none} q::before{content:'one '}"
        "q::after{content:' three'}</style><p style='width:90px'>Un<b>break</b>able "
        "hy&shy;phen&shy;ation 😀 wraps <i>here</i> <i>and</i> <q>two</q> <br>four</p>"
    )
    assert text_of(rendered) == "Unbreakable hyphenation 😀 wraps here and one two three\nfour"


def test_a_frame_reads_where_it_stands(render_html):
    frame = '<iframe style="position:absolute;left:500px;top:300px" srcdoc="two "></iframe>'
    runs = render_html(f"<p>one</p>{frame}<p>three</p>").model.runs
    assert [text.strip() for text in runs.text] == ["one", "two", "three"]
    assert runs.rect[1, :2] == pytest.approx([508, 308], abs=4)


def test_styles_and_places_are_those_drawn(render_html):
    rendered = render_html(
        '<!doctype html><html lang="en"><title>A  title</title><body style="background:#102030">'
        '<div style="position:absolute;left:100px;top:200px;width:300px;height:50px;'
        'background:rgba(255,255,255,.5);border-left:2px solid #0f0"><a href="/next#part" '
        'style="font:italic 700 20px Georgia,serif;color:oklch(62.8% .2577 29.23)">Red</a></div>'
        '<input type="password" placeholder="Your secret" value="typed">',
        url="https://example.org/a",
    )
    model = rendered.model
    runs, boxes = model.runs, model.boxes
    div = boxes.tag.index("div")
    assert (model.title, model.language, model.prompts) == ("A title", "en", ["Your secret"])
    assert (runs.font_size[0], runs.font_weight[0], runs.font[0]) == (20, 700, "georgia,serif")
    assert (runs.color[0], runs.italic[0], boxes.link[runs.box[0]]) == (0xFF0000, True, True)
    assert boxes.rect[div].tolist() == [100, 200, 302, 50]
    assert (boxes.background[0], boxes.background[div]) == (0x102030, 0x889098)
    assert (boxes.borders[div], boxes.border_color[div]) == (8, 0x00FF00)
    assert Kind.PASSWORD in boxes.kind
    assert rendered.links == ("https://example.org/next",)
    picture = np.asarray(Image.open(io.BytesIO(rendered.screenshot)))
    assert picture.shape == (500, 640, 3)
    assert picture[400, 400] == pytest.approx([0x10, 0x20, 0x30], abs=6)


ARTICLE = "<h1>Tides</h1>" + "<p>The moon pulls the sea into two bulges each day.</p>" * 9
BACKDROP = '<div style="position:fixed;inset:0;background:rgba(0,0,0,.6)">{}</div>'
DIALOG = '<div style="position:fixed;left:440px;top:300px;width:400px;background:#fff">{}</div>'
HEADER = '<div style="position:fixed;top:0">{}</div>'
CONSENT = "<p>We use cookies to measure how the site is used.</p><button>Accept</button>"


@pytest.mark.parametrize(
    "overlay",
    [
        f'<div style="position:fixed;bottom:0;width:100%;background:#9cf">{CONSENT}</div>',
        f'<div class="cookie-banner">{CONSENT}</div>',
        BACKDROP.format("") + DIALOG.format(CONSENT),
        BACKDROP.format(DIALOG.format("<p>Get our newsletter every Friday</p><input type=email>")),
    ],
)
def test_a_banner_changes_neither_the_text_nor_the_picture(render_html, overlay):
    plain, covered = render_html(ARTICLE), render_html(overlay + ARTICLE)
    assert text_of(covered) == text_of(plain)
    assert covered.screenshot == plain.screenshot
    assert "overlay" in covered.info.flags


@pytest.mark.parametrize(
    "kept",
    [
        BACKDROP.format(DIALOG.format("Subscribers and cookies welcome here<input type=password>")),
        HEADER.format("Cookies and cakes, baked daily <a href=/s>Shop</a>"),
        HEADER.format("The weekly for subscribers<input>" + "<a href=/>Section</a> " * 9),
        DIALOG.format("<p>Sign in to manage your subscription</p><input type=email>"),
        HEADER.format("<a href=/c>Cookies</a> <a href=/n>Newsletter</a>"),
    ],
)
def test_login_dialogs_and_menus_stay(render_html, kept):
    rendered = render_html(kept + ARTICLE)
    assert "overlay" not in rendered.info.flags
    assert len(text_of(rendered)) > len(text_of(render_html(ARTICLE)))


def test_frames_and_generated_text_are_read_in_their_places(render_html):
    style = "<style>b::before { content: 'a ' } b::after { content: ' z' }</style>"
    unslotted = "<iframe srcdoc='<p>No slot of the shadow tree takes this frame.'></iframe>"
    model = render_html(
        f"{style}<div><template shadowrootmode=open>1</template>{unslotted}</div>"
        f'<b>2 <b>3</b></b><iframe srcdoc="{style}<b>4</b>"></iframe><p>5'
    ).model
    assert " ".join(model.runs.text).split() == list("1a2a3zza4z5")
    assert model.undrawn.folded == []
