"""A drawing that is made once and written as SVG or as PNG."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape

import numpy as np
from PIL import Image, ImageDraw

from websim.reports import lettering

Area = Sequence[float]  # left, top, right, bottom

_OVERSAMPLING = 2  # Pillow draws shapes without antialiasing
_OVERSAMPLED_PIXELS = 6_000_000


@dataclass(frozen=True)
class Rectangle:
    area: Area
    fill: int | None = None
    stroke: int | None = None
    thickness: float = 1.0
    radius: float = 0.0
    opacity: float = 1.0  # of the fill

    def svg(self) -> str:
        paint = f'fill="{_hex(self.fill)}"'
        if self.opacity < 1:
            paint += f' fill-opacity="{self.opacity:g}"'
        if self.stroke is not None:
            paint += f' stroke="{_hex(self.stroke)}" stroke-width="{self.thickness:g}"'
        corners = f' rx="{self.radius:.0f}"' if self.radius >= 1 else ""
        return f"<rect {_svg_position(self.area)}{corners} {paint}/>"

    def draw(self, image: Image.Image, scale: float) -> None:
        left, top, right, bottom = _pixels(self.area, scale)
        ImageDraw.Draw(image, "RGBA").rounded_rectangle(
            (left, top, max(right - 1, left), max(bottom - 1, top)),
            int(self.radius * scale),
            None if self.fill is None else (*_rgb(self.fill), round(255 * self.opacity)),
            None if self.stroke is None else _rgb(self.stroke),
            max(round(self.thickness * scale), 1),
        )


@dataclass(frozen=True)
class Line:
    ends: Area
    color: int

    def svg(self) -> str:
        x1, y1, x2, y2 = self.ends
        return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{_hex(self.color)}"/>'

    def draw(self, image: Image.Image, scale: float) -> None:
        ImageDraw.Draw(image).line(_pixels(self.ends, scale), _rgb(self.color), round(scale) or 1)


@dataclass(frozen=True)
class PseudoWords:
    """Words of the letter i, as in the paper, stretched to fill their area."""

    area: Area
    letters: str  # of "i" and " "
    size: float
    color: int
    bold: bool

    def svg(self) -> str:
        left, top, right, bottom = self.area
        weight = ' font-weight="bold"' if self.bold else ""
        return (
            f'<text x="{left:.1f}" y="{(top + bottom) / 2 + 0.35 * self.size:.1f}" '
            f'font-size="{self.size:.0f}" textLength="{right - left:.1f}"{weight} '
            f'fill="{_hex(self.color)}">{self.letters}</text>'
        )

    def draw(self, image: Image.Image, scale: float) -> None:
        left, top, right, bottom = self.area
        middle, half = (top + bottom) / 2, 0.36 * self.size
        left, top, right, bottom = _pixels((left, middle - half, right, middle + half), scale)
        if right > left and bottom > top:
            inked = np.frombuffer(self.letters.encode(), np.uint8) == ord("i")
            stem = np.array([0, 1, 1, 1, 0] if self.bold else [0, 1, 0], np.uint8)
            rows = np.array([255, 0, 255, 255, 255, 255, 255], np.uint8)  # a dot and a stem
            mask = Image.fromarray(np.outer(rows, np.outer(inked, stem)))
            mask = mask.resize((right - left, bottom - top), Image.Resampling.BOX)
            image.paste(_rgb(self.color), (left, top), mask)


@dataclass(frozen=True)
class Label:
    """One line of text. `y` is its middle. What is wider than `room` loses its middle."""

    x: float
    y: float
    text: str
    size: float
    color: int
    room: float = math.inf
    centred: bool = False

    def svg(self) -> str:
        anchor = ' text-anchor="middle"' if self.centred else ""
        text = lettering.for_svg(self.text, round(self.size), self.room)
        return (
            f'<text x="{self.x:.1f}" y="{self.y + 0.35 * self.size:.1f}" font-size="{self.size:g}"'
            f'{anchor} fill="{_hex(self.color)}">{escape(text)}</text>'
        )

    def draw(self, image: Image.Image, scale: float) -> None:
        place, anchor = (self.x * scale, self.y * scale), "mm" if self.centred else "lm"
        text, font = lettering.for_png(self.text, round(self.size * scale), self.room * scale)
        ImageDraw.Draw(image).text(place, text, _rgb(self.color), font, anchor)


@dataclass(frozen=True)
class Picture:
    area: Area
    image: Image.Image

    def svg(self) -> str:
        jpeg = base64.b64encode(encoded(self.image, "JPEG")).decode()
        return f'<image {_svg_position(self.area)} href="data:image/jpeg;base64,{jpeg}"/>'

    def draw(self, image: Image.Image, scale: float) -> None:
        left, top, right, bottom = _pixels(self.area, scale)
        size = max(right - left, 1), max(bottom - top, 1)
        image.paste(self.image.resize(size, Image.Resampling.BICUBIC), (left, top))


@dataclass
class Canvas:
    width: int
    height: int
    background: int
    marks: list[Rectangle | Line | PseudoWords | Label | Picture] = field(default_factory=list)

    def svg(self) -> str:
        page = Rectangle((0, 0, self.width, self.height), self.background)
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}" '
                f'height="{self.height}" viewBox="0 0 {self.width} {self.height}" '
                'font-family="Helvetica, Arial, sans-serif" xml:space="preserve">',
                *(mark.svg() for mark in (page, *self.marks)),
                "</svg>\n",
            ]
        )

    def image(self, scale: float = 1.0) -> Image.Image:
        size = max(round(self.width * scale), 1), max(round(self.height * scale), 1)
        image = Image.new("RGB", size, _rgb(self.background))
        for mark in self.marks:
            mark.draw(image, scale)
        return image

    def png(self) -> bytes:
        if self.width * self.height > _OVERSAMPLED_PIXELS:
            return encoded(self.image(), "PNG")
        return encoded(self.image(_OVERSAMPLING).reduce(_OVERSAMPLING), "PNG")


def encoded(image: Image.Image, format_: str) -> bytes:
    written = io.BytesIO()
    image.save(written, format_, quality=80, compress_level=4)
    return written.getvalue()


def _svg_position(area: Area) -> str:
    """A rectangle without width or height would not show its outline."""
    left, top, right, bottom = area
    width, height = max(right - left, 0.1), max(bottom - top, 0.1)
    return f'x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}"'


def _pixels(area: Area, scale: float) -> list[int]:
    return [round(side * scale) for side in area]


def _hex(color: int | None) -> str:
    return "none" if color is None else f"#{color:06x}"


def _rgb(color: int) -> tuple[int, int, int]:
    return color >> 16, color >> 8 & 0xFF, color & 0xFF
