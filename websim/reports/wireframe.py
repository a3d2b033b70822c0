"""The paper's VisBox: a page drawn from its box model alone, with pseudo-words for its text."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from websim.core.boxes import (
    ALL_BORDERS,
    BORDER_BOTTOM,
    BORDER_LEFT,
    BORDER_RIGHT,
    BORDER_TOP,
    BoxModel,
    Kind,
    to_edges,
)
from websim.core.packing import unpack
from websim.core.page import Rendering
from websim.reports.canvas import Canvas, Line, PseudoWords, Rectangle
from websim.search.layout.pictures import screen_of

TALLEST = 16_000  # pixels; viewers refuse pictures that are much taller
_MOST_MARKS = 20_000  # of boxes, and of runs
_LETTER_WIDTH = 0.27  # of an i or a space, in font sizes
_LARGEST_FONT = 400
_IMAGE_FILL, _IMAGE_LINE, _FIELD_LINE = 0xDDE1E6, 0xB4BBC4, 0x8A929C
_CELL = 16  # pixels; at this resolution, real words and pseudo-words look the same


def wireframe(model: BoxModel, height: float | None = None) -> Canvas:
    """The first screen, or the page down to `height`."""
    boxes, runs = model.boxes, model.runs
    canvas = Canvas(
        model.width, int(min(height or model.height, TALLEST)), int(boxes.background[0])
    )
    drawn = boxes.painted | (boxes.kind > Kind.INLINE)
    drawn[0] = False
    has_text = boxes.tree.totals(np.bincount(runs.box, minlength=len(boxes))) > 0
    for box, area in _within(canvas, boxes.rect, drawn):
        canvas.marks.extend(_box_marks(model, box, area, bool(has_text[box])))
    for run, area in _within(canvas, runs.rect, np.ones(len(runs), bool)):
        size = min(max(float(runs.font_size[run]), 1), _LARGEST_FONT)
        letters = _pseudo_words(runs.text[run], (area[2] - area[0]) / (_LETTER_WIDTH * size))
        bold = bool(runs.font_weight[run] >= 600)
        canvas.marks.append(PseudoWords(area, letters, size, int(runs.color[run]), bold))
    return canvas


def wireframe_distance(rendering: Rendering) -> float | None:
    """The mean difference between the bytes of the wireframe and the screenshot, from 0 to 1.

    It is the paper's measure of how much of a page's look its boxes do not capture. An unrendered
    page has none.
    """
    if (screenshot := screen_of(rendering)) is None:
        return None
    model = unpack(BoxModel, rendering.box_model)
    cells = max(model.width // _CELL, 1), max(model.height // _CELL, 1)
    ours, theirs = (
        np.asarray(image.resize(cells, Image.Resampling.BOX), np.float32)
        for image in (wireframe(model).image(0.5), screenshot)
    )
    return float(np.abs(ours - theirs).mean() / 255)


def is_near_wireframe(rendering: Rendering, most: float) -> bool:
    distance = wireframe_distance(rendering)
    return distance is not None and distance <= most


def _within(
    canvas: Canvas, rects: NDArray[np.float32], wanted: NDArray[np.bool_]
) -> Iterator[tuple[int, list[float]]]:
    edges = to_edges(rects).clip(0, [canvas.width + 100, canvas.height + 100] * 2)
    shows = (edges[:, 2:] > edges[:, :2]).all(axis=1) & wanted
    shows &= (edges[:, :2] < [canvas.width, canvas.height]).all(axis=1)
    rows = np.flatnonzero(shows)[:_MOST_MARKS]
    return zip(rows.tolist(), edges[rows].tolist(), strict=True)


def _box_marks(
    model: BoxModel, box: int, area: list[float], has_text: bool
) -> Iterator[Rectangle | Line]:
    boxes = model.boxes
    left, top, right, bottom = area
    kind, borders, radius = boxes.kind[box], boxes.borders[box], float(boxes.radius[box])
    fill = int(boxes.background[box]) if boxes.filled[box] else None
    if kind == Kind.IMAGE or (boxes.pictured[box] and not has_text and fill is None):
        yield Rectangle(area, _IMAGE_FILL, _IMAGE_LINE, radius=radius)
        inset = 0.3 * radius
        yield Line((left + inset, top + inset, right - inset, bottom - inset), _IMAGE_LINE)
        yield Line((left + inset, bottom - inset, right - inset, top + inset), _IMAGE_LINE)
        return
    if boxes.pictured[box] and fill is None:
        yield Rectangle(area, _IMAGE_LINE, radius=radius, opacity=0.25)
    color = int(boxes.border_color[box])
    is_control = kind > Kind.IMAGE and fill is None
    stroke = color if borders == ALL_BORDERS else _FIELD_LINE if is_control else None
    if fill is not None or stroke is not None:
        yield Rectangle(area, fill, stroke, radius=radius)
    sides = {
        BORDER_TOP: (left, top, right, top),
        BORDER_RIGHT: (right, top, right, bottom),
        BORDER_BOTTOM: (left, bottom, right, bottom),
        BORDER_LEFT: (left, top, left, bottom),
    }
    if borders != ALL_BORDERS:
        yield from (Line(ends, color) for side, ends in sides.items() if borders & side)


def _pseudo_words(text: str, room: float) -> str:
    """Each word keeps its place and width, estimated from its number of letters."""
    slots = max(round(room), 1)
    step = len(text) / slots
    return "".join(" " if text[int(slot * step)].isspace() else "i" for slot in range(slots))
