"""How a line of text in a picture is spelt, and shortened to fit its room."""

import bisect
import contextlib
import functools
from collections.abc import Callable
from pathlib import Path

from PIL import ImageFont

from websim.reports.urls import readable_url

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow's own font has little beyond ASCII. These come with Linux, macOS or Windows.
_FONTS = ("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf", "arial.ttf", "msyh.ttc")
_VIEWER_SLACK = 1.1  # the font that shows an SVG may be so much wider than Pillow's
_LONGEST_LABEL = 400  # letters

_own_font = functools.lru_cache(16)(ImageFont.load_default)


def for_svg(text: str, size: int, room: float) -> str:
    """The viewer picks the font, so each letter beyond ASCII counts as a wide one."""

    def fits(cut: str) -> bool:
        return _own_font(size).getlength(_ascii(cut, "W")) * _VIEWER_SLACK <= room

    return _shortened(_readable(text), fits)


def for_png(text: str, size: int, room: float) -> tuple[str, Font]:
    """With a font that has all its letters. If there is none, a URL keeps its escapes."""
    spelt = _readable(text)
    if spelt.isascii() or not (font := _system_font(set(spelt) - {" "}, size)):
        spelt, font = _ascii(text, "?"), _own_font(size)
    return _shortened(spelt, lambda cut: font.getlength(cut) <= room), font


def _system_font(letters: set[str], size: int) -> Font | None:
    for name in _FONTS:
        # Pillow would look for a bare name in the working folder first, which may be a suspect's.
        with contextlib.suppress(OSError):
            font = ImageFont.truetype(Path(__file__).with_name(name), size)
            missing = bytes(font.getmask("\uffff"))
            if all(bytes(font.getmask(letter)) != missing for letter in letters):
                return font
    return None


def _readable(text: str) -> str:
    """XML forbids control characters."""
    return "".join(letter if letter.isprintable() else "?" for letter in readable_url(text))


def _ascii(text: str, other: str) -> str:
    return "".join(letter if " " <= letter <= "~" else other for letter in text)


def _shortened(text: str, fits: Callable[[str], bool]) -> str:
    """Most of what stays is from the start, where a URL has its host."""
    if len(text) <= _LONGEST_LABEL and fits(text):
        return text
    cuts = [
        f"{text[: 2 * n]}...{text[-n:]}" for n in range(1, min(len(text), _LONGEST_LABEL) // 3 + 1)
    ]
    fitting = bisect.bisect(cuts, False, key=lambda cut: not fits(cut))
    return cuts[fitting - 1] if fitting else ""
