"""What the readers serve must also be what a real browser accepts."""

import io

import pytest
from PIL import Image

from tests.sources import samples
from tests.sources.samples import Read, page, redirect, response, write

WORDS = "A page with enough words to count as content. " * 20
RED = b"html{background:#f00}"
IMPORT = b'@import "red.css";'
LINKED = page(WORDS, '<link rel="stylesheet" href="/css/a.css">')
FILES = {
    "folder": {"site/d/p.html": LINKED, "site/css/a.css": IMPORT, "site/css/red.css": RED},
    "rewritten": {
        "p.html": page(WORDS, f'<link rel=stylesheet href=a.css integrity="sha256-{"A" * 43}=">'),
        "a.css": RED,
    },
    "warc": {
        "x.warc": response("https://a.test/", LINKED)
        + redirect("https://a.test/css/a.css", "https://cdn.test/v2/a.css")
        + response("https://cdn.test/v2/a.css", IMPORT, "text/css")
        + response("https://cdn.test/v2/red.css", RED, "text/plain")
    },
    "mhtml": {
        "x.mhtml": samples.mhtml(
            [
                (
                    ["Content-Type: text/html", "Content-Location: https://a.test/"],
                    page(WORDS, '<link rel="stylesheet" href="cid:css-1@mhtml.blink">'),
                ),
                (["Content-Type: text/css", "Content-Location: cid:css-1@mhtml.blink"], RED),
            ]
        )
    },
}


def is_red(rendered):
    picture = Image.open(io.BytesIO(rendered.screenshot)).convert("RGB")
    red, green, _ = picture.getpixel((picture.width // 2, picture.height - 5))
    return red > 200 and green < 60


@pytest.mark.parametrize("kind", FILES)
def test_a_saved_page_renders_with_its_css(renderer, tmp_path, kind):
    [capture] = Read(write(tmp_path, FILES[kind])).captures
    assert is_red(renderer.render(capture))


def test_a_live_page_renders_with_its_css(renderer, serve):
    site = serve({"/": LINKED, "/css/a.css": (200, {"Content-Type": "text/css"}, RED)})
    assert is_red(renderer.render(Read(site.url).captures[0]))
