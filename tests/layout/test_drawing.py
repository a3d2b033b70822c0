import io
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from websim.reports import lettering
from websim.reports.canvas import Canvas, Label, Rectangle
from websim.reports.urls import readable_url


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://a.test/%D0%92%d1%85/?q=%E6%97%A5", "https://a.test/Вх/?q=日"),
        ("file:///%D0%AF.html", "file:///Я.html"),
        ("https://a.test/%D0%AF%E2%80%AE%C2%85%0A%2F", "https://a.test/Я%E2%80%AE%C2%85%0A%2F"),
        ("https://a.test/%C2%F5%D0", None),
        ("https://xn--80ak6aa92e.test/", None),
        ("https://%D0%B0pple.test/", None),
    ],
)
def test_a_url_is_decoded_except_for_its_host_and_what_cannot_be_read(url, shown):
    assert readable_url(url) == (shown or url)


@pytest.mark.parametrize(
    "name", ["W" * 60, quote("Ж" * 900), quote("日本語" * 20), "\x00\ud800" * 90]
)
def test_a_long_label_stays_in_its_room(name):
    label = Label(0, 15, f"https://a.test/{name}.html", 14, 0x000000, room=400)
    canvas = Canvas(800, 30, 0xFFFFFF, [label])
    inked = np.asarray(Image.open(io.BytesIO(canvas.png())).convert("L")).min(axis=0) < 200
    assert 300 < np.flatnonzero(inked).max() <= 400
    text = ElementTree.fromstring(canvas.svg()).find("{*}text").text
    assert text.startswith("https://a.test/") and text.endswith(".html")
    assert "..." in text and "%" not in text


def test_without_a_font_for_its_letters_a_url_keeps_its_escapes(monkeypatch):
    monkeypatch.setattr(lettering, "_FONTS", ("no such font.ttf",))
    assert lettering.for_png("https://a.test/%D0%AF", 14, 400)[0] == "https://a.test/%D0%AF"


def test_a_rule_shows_in_svg_though_it_has_no_height():
    rule = ElementTree.fromstring(Rectangle((10, 20, 90, 20), stroke=0x000000).svg())
    assert float(rule.get("height")) > 0
