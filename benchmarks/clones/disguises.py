"""Synthetic clones: a real page's capture, changed as a phishing kit would change it."""

import base64
import colorsys
import io
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from PIL import Image

from benchmarks.rewriting import rewritten
from websim.core.boxes import BoxModel
from websim.core.capture import Capture, Document, Opener, Request, Resource, Resources
from websim.core.packing import unpack
from websim.core.page import Rendering
from websim.indexer.segmentation.layout import Layout

Edit = Callable[[str], str]

_NOT_TEXT = re.compile(
    r"(<!--.*?-->|<(?:script|style)\b.*?</(?:script|style)>|<[^>]*>|&#?\w+;)", re.S | re.I
)
_COLOR = re.compile(
    r"""(?<=[:\s,("])(#(?:[0-9a-f]{3}){1,2}\b(?![^{};<>]*\{)|rgb\(\d+,\s*\d+,\s*\d+\))""", re.I
)
_LOOK_ALIKES = dict(zip("aeopcyxisABEKMHOPCTX", "аеорсухіѕАВЕКМНОРСТХ", strict=True))
_FILLER = """orchard lantern gravel meadow copper violin harvest saddle thimble walnut glacier
parcel timber ribbon compass kettle marble pigeon quartz velvet oak elm fern moss reed owl"""
_NOTICE = """<div style="position:relative;z-index:99999;height:44px;padding:14px;font:16px Arial;
background:#fff3cd;color:#533f03">Your session has expired. Confirm your details to go on.
<input placeholder="Email"> <input type="password"> <button>Confirm</button></div>"""


@dataclass(frozen=True)
class _Sheets:
    resources: Resources
    edit: Edit
    scope = None

    def fetch(self, request: Request) -> Resource | None:
        found = self.resources.fetch(request)
        if found is None or "css" not in found.content_type:
            return found
        return replace(found, body=self.edit(found.body.decode("latin-1")).encode("latin-1"))


@dataclass(frozen=True)
class _Edited:
    opener: Opener
    html: Edit
    css: Edit | None

    def open(self) -> Document:
        page = self.opener.open()
        resources = _Sheets(page.resources, self.css) if self.css else page.resources
        return Document(self.html(page.html), page.address, resources)


def _edited(capture: Capture, html: Edit, css: Edit | None = None) -> Capture:
    return replace(capture, opener=_Edited(capture.opener, html, css))


def _in_text(pattern: str, change: Callable[[re.Match[str]], str]) -> Edit:
    def edit(html: str) -> str:
        pieces = _NOT_TEXT.split(html)
        pieces[::2] = [re.sub(pattern, change, text) for text in pieces[::2]]
        return "".join(pieces)

    return edit


def _atop_body(addition: str) -> Edit:
    def edit(html: str) -> str:
        shown = re.sub(r"<!--.*?-->", "", html, flags=re.S)
        changed, count = re.subn(
            r"<body\b[^>]*>", lambda tag: tag[0] + addition, shown, count=1, flags=re.I
        )
        return changed if count else shown + addition

    return edit


def _photo(original: Rendering) -> str:
    """The stored screenshot at full size, so a little softer than a fresh one."""
    image, written = Image.open(io.BytesIO(original.screenshot)), io.BytesIO()
    image.resize((2 * image.width, 2 * image.height)).save(written, "JPEG", quality=70)
    return f"data:image/jpeg;base64,{base64.b64encode(written.getvalue()).decode()}"


def markup(capture: Capture, _: Rendering, rng: random.Random) -> Capture:
    """Other tags and class names."""
    return rewritten(capture, rng.randrange(1000))


def words(capture: Capture, _: Rendering, rng: random.Random) -> Capture:
    """A third of the words replaced by others of any length, so that the lines break anew."""
    others = _FILLER.split()

    def change(word: re.Match[str]) -> str:
        return rng.choice(others) if rng.random() < 1 / 3 else word[0]

    return _edited(capture, _in_text(r"[^\W\d]{3,}", change))


def filler(capture: Capture, _: Rendering, rng: random.Random) -> Capture:
    """4,000 words that no visitor sees."""
    styles = ("display:none", "left:-9999px;width:500px", "opacity:0", "font-size:0")
    hidden = "".join(
        f'<div style="position:absolute;{style}">'
        f"{' '.join(rng.choices(_FILLER.split(), k=1000))}</div>"
        for style in styles
    )
    return _edited(capture, _atop_body(hidden))


def colours(capture: Capture, _: Rendering, rng: random.Random) -> Capture:
    """Every hue in the styles turned by 20 to 60 degrees, and every colour up to 6% darker."""
    turn, dim = rng.choice((-1, 1)) * rng.uniform(20, 60) / 360, rng.uniform(0.94, 0.99)

    def change(found: re.Match[str]) -> str:
        if found[0].startswith("#"):
            digits = found[0][1:]
            levels = list(
                bytes.fromhex(re.sub(".", r"\g<0>\g<0>", digits) if len(digits) == 3 else digits)
            )
        else:
            levels = [min(int(level), 255) for level in re.findall(r"\d+", found[0])]
        hue, saturation, value = colorsys.rgb_to_hsv(*levels)
        return (
            "#"
            + bytes(map(int, colorsys.hsv_to_rgb((hue + turn) % 1, saturation, value * dim))).hex()
        )

    def edit(text: str) -> str:
        return _COLOR.sub(change, text)

    return _edited(capture, edit, edit)


def screenshot(capture: Capture, original: Rendering, rng: random.Random) -> Capture:
    """One picture of the page, up to 5% off in size and 24 pixels in place, under two fields."""
    page = f"""<title>Welcome</title><body style="margin:{rng.randrange(25)}px">
    <img src="{_photo(original)}" width="{1280 * rng.uniform(0.95, 1.05):.0f}">
    <form style="position:absolute;left:{rng.randrange(200, 900)}px;
    top:{rng.randrange(100, 500)}px">
    <input><br><input type="password"></form>"""
    return _edited(capture, lambda _: page)


def letters(capture: Capture, _: Rendering, rng: random.Random) -> Capture:
    """Half of the letters that have a Cyrillic twin replaced by it."""

    def change(letter: re.Match[str]) -> str:
        return _LOOK_ALIKES[letter[0]] if rng.random() < 0.5 else letter[0]

    return _edited(capture, _in_text(f"[{''.join(_LOOK_ALIKES)}]", change))


def pictured_text(capture: Capture, original: Rendering, _: random.Random) -> Capture:
    """No text shows. Each block of the first screen is a picture of itself."""
    model = unpack(BoxModel, original.box_model)
    patches = "".join(
        f'<u class="patch" style="left:{x}px;top:{y}px;width:{width}px;'
        f'height:{min(height, model.height - y)}px;background-position:{-x}px {-y}px"></u>'
        for x, y, width, height in Layout(model).blocks.rect.round().astype(int).tolist()
        if y < model.height
    )
    style = f"""<style>body :not(#a#b#c),body:not(#a#b#c){{color:transparent!important;
    text-shadow:none!important}}html,body{{position:static!important}}
    .patch{{position:absolute;z-index:99999;background-image:url({_photo(original)})}}</style>"""
    return _edited(capture, _atop_body(style + patches))


def notice(capture: Capture, _: Rendering, __: random.Random) -> Capture:
    """A bar that asks for a password pushes the page 72 pixels down."""
    return _edited(capture, _atop_body(_NOTICE))


def combined(capture: Capture, original: Rendering, rng: random.Random) -> Capture:
    """Words, letters, colours, filler, the notice and markup, all at once."""
    for disguise in (words, letters, colours, filler, notice, markup):
        capture = disguise(capture, original, rng)
    return capture


TUNED_ON = {kind.__name__: kind for kind in (markup, words, filler, colours, screenshot)}
HELD_OUT = {kind.__name__: kind for kind in (letters, pictured_text, notice, combined)}
KINDS = TUNED_ON | HELD_OUT
