"""The traits of a look that outlast a rebuild by eye: no exact name, size or place enters them."""

import re

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import ALL_BORDERS, BoxModel, Kind
from websim.core.colors import oklab
from websim.indexer.segmentation.layout import Layout
from websim.indexer.vectors.encodings import Counted, Vector, keys_of, saturated, spread, tally

_FONT_CLASSES = (  # any other font is a serif, as the browser's default is
    re.compile(r"mono|courier|consol|menlo"),
    re.compile(r"sans|arial|helvet|verdana|tahoma|trebuchet|segoe|roboto|system"),
    re.compile(r"cursive|fantasy|script"),
)
_HEADLINE = 26  # pixels of font size
# Lightness and the two colour axes of Oklab, in steps that the eye tells apart at a glance.
_CONTROL_STEPS = np.array([0.14, 0.08, 0.08])
_PAINT_STEPS = np.array([0.05, 0.03, 0.03])  # a brand's colours are copied closely
_INK_STEPS, _PAPER_STEPS = np.array([0.3, 0.12, 0.12]), np.array([0.15, 0.08, 0.08])
_LEAST_PICTURE = 12  # pixels a side


def element_traits(layout: Layout) -> dict[str, Counted]:
    model = layout.model
    seen = layout.typography.chars * _prominence(model.runs.rect)
    return {
        "font_classes": _font_classes(layout, seen),
        "inks": _inks(model, seen),
        "paints": _paints(model),
        "controls": _controls(model),
        "fields": _fields(model),
        "arrangement": _arrangement(model),
        "picture_shapes": _picture_shapes(picture_rects(model)),
    }


def picture_rects(model: BoxModel) -> Vector:
    """Images, and boxes with a background image or gradient."""
    boxes = model.boxes
    large = boxes.rect[:, 2:].min(axis=1) >= _LEAST_PICTURE
    return np.asarray(boxes.rect[boxes.is_picture & large], float)


def _prominence(rects: NDArray[np.floating]) -> Vector:
    return np.asarray(0.05 + np.exp(-rects[:, 1].clip(0) / 700), float)


def _presence(counted: Counted, half: float) -> Counted:
    keys, shares = saturated(*counted, half)
    return keys, shares**0.6


def _font_class(font: str) -> int:
    return next((n for n, names in enumerate(_FONT_CLASSES, 1) if names.search(font)), 0)


def _font_classes(layout: Layout, seen: Vector) -> Counted:
    """Serif, sans, monospace or script, by weight, rough size, and light or dark."""
    runs, typography = layout.model.runs, layout.typography
    classes = np.array([_font_class(font) for font in typography.fonts], int)[typography.font]
    sizes, lightness = runs.font_size.clip(6).astype(float), oklab(runs.color.astype(int))[:, 0]
    points = np.column_stack([np.log(sizes) / 0.3, lightness])
    keys, sums = spread(2 * classes + typography.bold, points, seen * sizes)
    return keys, np.cbrt(sums)


def _inks(model: BoxModel, seen: Vector) -> Counted:
    """Which colour of text stands on which background."""
    ink, paper = model.runs.color, model.boxes.background[model.runs.box]
    pairs, amounts = tally(ink.astype(np.uint64) << np.uint64(24) | paper, seen)
    inks, papers = np.divmod(pairs.astype(np.int64), 1 << 24)
    points = np.hstack([oklab(inks) / _INK_STEPS, oklab(papers) / _PAPER_STEPS])
    keys, sums = spread(0, np.round(points, 1), amounts)
    return keys, np.cbrt(sums)


def _paints(model: BoxModel) -> Counted:
    """The colours that fill boxes, down to the foot of the page."""
    boxes = model.boxes
    filled = boxes.filled | (boxes.parent < 0)
    width, height = boxes.rect[filled, 2:].clip(0, [model.width, model.height]).T
    paints, sides = tally(boxes.background[filled].astype(np.uint64), np.sqrt(width * height))
    points = np.round(oklab(paints.astype(np.int64)) / _PAINT_STEPS, 2)
    keys, sums = spread(0, points, sides / (sides + 60))
    return keys, np.sqrt(sums)


def _controls(model: BoxModel) -> Counted:
    """The widths, corners and colours of fields, and of whatever is drawn like a button."""
    boxes = model.boxes
    width, height = boxes.rect[:, 2:].astype(float).T
    field = boxes.is_field
    drawn = (boxes.filled | (boxes.borders == ALL_BORDERS)) & (height < 80) & (width < 700)
    chosen = (field | drawn | (boxes.kind == Kind.BUTTON)) & (height >= 20) & (width >= 40)
    roundness = (2 * boxes.radius[chosen] / height[chosen]).clip(0, 1)
    shapes = np.column_stack([np.log(width[chosen]) / 0.6, roundness])
    colors = np.round(oklab(boxes.background[chosen].astype(int)) / _CONTROL_STEPS, 2)
    kinds, amounts = field[chosen], _prominence(boxes.rect[chosen])
    by_shape, shape_sums = spread(kinds, shapes, amounts)
    by_color, color_sums = spread(2 + kinds, colors, amounts)
    return _presence((np.append(by_shape, by_color), np.append(shape_sums, color_sums)), 1)


def _fields(model: BoxModel) -> Counted:
    """Where one types: a search bar at the top, a password in the middle, or nowhere."""
    boxes = model.boxes
    chosen = boxes.is_field & (boxes.rect[:, 2] > 40)
    if not chosen.any():
        return keys_of([0]), np.ones(1)
    left, top, width, _ = boxes.rect[chosen].astype(float).T
    points = np.column_stack([3 * (left + width / 2) / model.width, np.log(top.clip(0) + 100)])
    keys, sums = spread(boxes.kind[chosen], points, 1.0)
    return keys, np.sqrt(sums)


def _arrangement(model: BoxModel) -> Counted:
    """What stands how far across the page, and how wide it is. How far down is left out."""
    boxes, runs = model.boxes, model.runs
    marks = (boxes.kind > Kind.INLINE) & (boxes.rect[:, 3] >= _LEAST_PICTURE)
    rects = np.vstack([boxes.rect[marks], runs.rect]).astype(float)
    kinds = np.where(boxes.kind == Kind.PASSWORD, Kind.FIELD, boxes.kind)[marks]
    what = np.concatenate([kinds, runs.font_size >= _HEADLINE])
    middles = (rects[:, 0] + rects[:, 2] / 2) / model.width
    points = np.column_stack([5 * middles, np.log(rects[:, 2].clip(16))])
    return _presence(spread(what, points, _prominence(rects)), 2)


def _picture_shapes(rects: Vector) -> Counted:
    """A copied picture keeps its proportions, also below the first screen."""
    width, height = np.log(rects[:, 2:]).T
    points = np.column_stack([(width - height) / 0.25, (width + height) / 1.6])
    return _presence(spread(0, points, 1.0), 2)
