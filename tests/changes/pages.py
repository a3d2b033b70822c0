"""Made-up pages of a harbour's site, and two crawls of them."""

import io
from datetime import UTC, datetime

from PIL import Image, ImageDraw

import websim

MARCH, SEPTEMBER = datetime(2025, 3, 10, 9, tzinfo=UTC), datetime(2025, 9, 10, 9, tzinfo=UTC)
PROSE = """<p>The office looks after the moorings on both banks, and keeps the slipway clear. A boat
that stays for more than a week needs a permit, which lasts for one season.</p><p>The warden checks
them on her morning round, and moves any other boat to the pontoon for visitors.</p>"""


def page(own="", side="", footer="", title="Permits", prose=PROSE):
    return f"""<!doctype html><html lang=en><meta charset=utf-8><title>{title} | Saltmarsh</title>
    <body style="font:17px/1.5 sans-serif"><header><b>Saltmarsh</b> <a href=/>Home</a>
    <a href=/about>About</a></header><main><h1>{title}</h1>{prose}{own}</main>
    <aside>{side}</aside><footer>Saltmarsh Harbour, Quay Road {footer}</footer>""".encode()


def crawled(path, old, new, **options):
    """`old` and `new` map URLs to HTML. Returns the open index."""
    index = websim.Index.open(path, create=True)
    captures = [
        websim.Html(html.decode(), url, time)
        for pages, time in ((old, MARCH), (new, SEPTEMBER))
        for url, html in pages.items()
    ]
    index.add(captures, **options)
    return index


def chart(bars, **options):
    image, out = Image.new("RGB", (300, 150), "white"), io.BytesIO()
    for place, height in enumerate(bars):
        ImageDraw.Draw(image).rectangle(
            (20 + 60 * place, 150 - height, 60 + 60 * place, 150), "navy"
        )
    image.save(out, "PNG", **options)
    return out.getvalue()
