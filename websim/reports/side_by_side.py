"""Two pages next to each other, as evidence: plain, or with their matched boxes."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from websim.core.boxes import BoxModel
from websim.core.colors import contrast
from websim.reports.canvas import Canvas, Label, Picture, Rectangle
from websim.reports.wireframe import wireframe
from websim.search.layout.distance import Alignment
from websim.search.layout.schematic import Shape

_PANE, _MARGIN, _HEAD, _FOOT = 640, 24, 116, 32
_MARKS = {"same region": 0x1C7ED6, "same words": 0xE8590C, "same logo": 0xC2255C}
_MOST_ZOOM = 1.5
_BACKGROUND, _TEXT, _MUTED, _FRAME, _UNMATCHED = 0xF4F5F7, 0x16191D, 0x5C6470, 0xC9CED6, 0x868E96
_GOLDEN_ANGLE = 0.381966  # of a turn; neighbours in the list get hues far apart


@dataclass(frozen=True)
class Shown:
    """A page or a part of one. `screenshot` is its top at full width, as far as there is one."""

    caption: str
    model: BoxModel
    screenshot: Image.Image | None


@dataclass(frozen=True)
class Marked:
    """Something that two pages share. Its areas on each are in shares of that page's width."""

    name: str
    a: Sequence[np.ndarray]
    b: Sequence[np.ndarray]


def screenshots(
    a: Shown, b: Shown, title: str, facts: str, shared: Sequence[Marked] = (), note: str = ""
) -> Canvas:
    heights = [a.model.height, b.model.height]
    canvas = _panes(a, b, title, facts, heights, _FOOT * bool(shared or note))
    x, y = float(_MARGIN), canvas.height - _MARGIN
    for marked in shared:
        color = _MARKS[marked.name]
        for pane, (shown, areas) in enumerate(((a, marked.a), (b, marked.b))):
            left, top, right, bottom = _area(pane, shown, heights[pane])
            for area in areas:
                placed = area * (right - left) + [left - 2, top - 2, left + 2, top + 2]
                x0, y0, x1, y1 = placed.clip([left, top] * 2, [right, bottom] * 2).tolist()
                canvas.marks.append(Rectangle((x0, y0, x1, y1), color, color, 1.5, opacity=0.1))
        canvas.marks += [
            Rectangle((x, y - 12, x + 14, y + 2), color, color, 1.5, opacity=0.1),
            Label(x + 20, y, marked.name, 14, _TEXT),
        ]
        x += 130
    canvas.marks.append(Label(x, y, note, 14, _TEXT, room=canvas.width - _MARGIN - x))
    return canvas


def matched_boxes(a: Shown, b: Shown, alignment: Alignment) -> Canvas:
    """Partners share a colour and a number. Boxes with no partner are grey."""
    costs, layouts = alignment.parts, (alignment.a, alignment.b)
    facts = (
        f"violations {costs.violations:.3f}  +  transformations {costs.transformations:.3f}  +  "
        f"missed {costs.missed:.3f}.      Partners share a colour and a number "
        f"({len(alignment.pairs)} pairs). Grey boxes have none."
    )
    heights = [layout.edges[:, 3].max(initial=100) + 8 for layout in layouts]
    title = f"Layout distance {alignment.distance:.3f}"
    if alignment.measured is None:
        title, facts = "No layout distance", "A page without boxes has none."
        heights = [a.model.height, b.model.height]
    canvas = _panes(a, b, title, facts, heights)
    for pane, (shown, layout) in enumerate(zip((a, b), layouts, strict=True)):
        numbers = np.zeros(len(layout), int)
        numbers[alignment.pairs[:, pane]] = 1 + np.arange(len(alignment.pairs))
        area = _area(pane, shown, heights[pane])
        canvas.marks.append(Rectangle(area, 0xFFFFFF, opacity=0.5))
        edges = layout.edges * _scale(shown) + [area[0], _HEAD] * 2
        _outline(canvas, edges, layout.shape, numbers.tolist())
    return canvas


def _panes(
    a: Shown, b: Shown, title: str, facts: str, heights: Sequence[float], foot: int = 0
) -> Canvas:
    areas = [_area(pane, shown, heights[pane]) for pane, shown in enumerate((a, b))]
    bottom = max(area[3] for area in areas)
    canvas = Canvas(2 * _PANE + 3 * _MARGIN, round(bottom) + _MARGIN + foot, _BACKGROUND)
    canvas.marks += [Label(_MARGIN, 34, title, 22, _TEXT), Label(_MARGIN, 63, facts, 14, _MUTED)]
    for shown, height, area in zip((a, b), heights, areas, strict=True):
        canvas.marks += [
            Label(area[0], _HEAD - 16, shown.caption, 14, _TEXT, room=_PANE),
            Picture(area, _page_image(shown, height)),
            Rectangle(area, stroke=_FRAME),
        ]
    return canvas


def _scale(shown: Shown) -> float:
    return min(_PANE / shown.model.width, _MOST_ZOOM)


def _area(pane: int, shown: Shown, height: float) -> tuple[float, float, float, float]:
    left, scale = _MARGIN + pane * (_PANE + _MARGIN), _scale(shown)
    return left, _HEAD, left + round(shown.model.width * scale), _HEAD + round(height * scale)


def _page_image(shown: Shown, height: float) -> Image.Image:
    """The wireframe continues where the screenshot ends."""
    image = wireframe(shown.model, height).image(2 * _scale(shown)).reduce(2)
    if photo := shown.screenshot:
        size = image.width, max(round(photo.height * image.width / photo.width), 1)
        image.paste(photo.resize(size, Image.Resampling.BICUBIC))
    return image


def _outline(canvas: Canvas, edges: np.ndarray, shapes: np.ndarray, numbers: list[int]) -> None:
    padding = np.outer(shapes == Shape.TEXT, [-2, -1, 2, 1])
    areas = (edges + padding).tolist()
    badges: list[Rectangle | Label] = []
    for area, shape, number in zip(areas, shapes, numbers, strict=True):
        color = _hue(number) if number else _UNMATCHED
        fill = color if number and shape != Shape.PANEL else None
        canvas.marks.append(Rectangle(area, fill, color, 1.5 if number else 1, opacity=0.16))
        if number and shape != Shape.RULE:
            # A panel often begins where its first box does, so its number goes to the right.
            x, y = area[2] - 16 if shape == Shape.PANEL else area[0] - 16, area[1]
            badges += [
                Rectangle((x, y, x + 16, y + 12), color, radius=2),
                Label(x + 8, y + 6, str(number), 10, _ink_on(color), centred=True),
            ]
    canvas.marks += badges


def _ink_on(color: int) -> int:
    """Black or white, whichever is easier to read."""
    return max((0x000000, 0xFFFFFF), key=lambda ink: float(contrast(*np.array([ink, color]))))


def _hue(number: int) -> int:
    red, green, blue = colorsys.hsv_to_rgb((0.22 + number * _GOLDEN_ANGLE) % 1, 0.85, 0.74)
    return round(255 * red) << 16 | round(255 * green) << 8 | round(255 * blue)
