"""A page's look: the paper's attributes, its styles, its elements and its pixels.

Nothing here reads a tag or a class name.
"""

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel, Kind
from websim.indexer.segmentation.layout import Layout
from websim.indexer.vectors.attributes import Attributes, first_name
from websim.indexer.vectors.encodings import (
    Vector,
    hashed,
    keys_of,
    name_key,
    spread,
    tally,
    unit,
)
from websim.indexer.vectors.look_elements import element_traits
from websim.indexer.vectors.look_pixels import decoded, pixel_traits
from websim.indexer.vectors.raster import CELL, Raster
from websim.indexer.vectors.traits import LATEST

_SIZES = dict(zip(LATEST.names, LATEST.sizes, strict=True))
_MASTHEAD_PIXELS = 160  # the weight of a mark falls to 1/e at this depth
_EDGE_PIXELS = 40  # the step of the grid that edges are spread over


def look_of(
    layout: Layout,
    attributes: Attributes,
    raster: Raster,
    screenshot: bytes | None,
    is_rough: bool = False,
) -> NDArray[np.float16]:
    """Without a screenshot, the traits that need one are zero. So are exact styles, if the
    boxes are rough."""
    screen = decoded(screenshot) if screenshot else None
    values = {
        "text_styles": _text_styles(layout, _SIZES["text_styles"]),
        "box_styles": _box_styles(layout.model, raster, _SIZES["box_styles"]),
        "columns": _columns(layout, raster, _SIZES["columns"]),
        "masthead": _masthead(layout, raster, _SIZES["masthead"]),
        "raw_attributes": _raw(attributes),
    }
    if is_rough:
        del values["text_styles"], values["box_styles"]
    values |= element_traits(layout, screen, _SIZES)
    return _joined(values | (pixel_traits(screen, _SIZES) if screen else {}))


def _joined(values: dict[str, Vector]) -> NDArray[np.float16]:
    look = np.zeros(LATEST.size, np.float16)
    for name, start in zip(LATEST.names, LATEST.starts, strict=True):
        if name in values:
            look[start : start + len(values[name])] = unit(values[name])
    return look


def _raw(attributes: Attributes) -> Vector:
    """As the paper has them: plain numbers, with a colour as its mean and a name as a number."""
    numbers = []
    for value in attributes.named().values():
        if isinstance(value, str):
            is_color = (
                len(value) == 7 and value[0] == "#" and set(value[1:]) <= set("0123456789abcdef")
            )
            value = sum(bytes.fromhex(value[1:])) / 3 if is_color else name_key(value) % 256
        numbers.append(max(value, 0))
    return np.array(numbers, float)


def _text_styles(layout: Layout, size: int) -> Vector:
    """The text styles that a page uses, each weighted by how much it is seen."""
    runs, typography = layout.model.runs, layout.typography
    names = np.array([name_key(first_name(name)) for name in typography.fonts], np.int64)
    styles = keys_of(names[typography.font], np.rint(runs.font_size), runs.color, typography.bold)
    # The template is at the top and the foot. What lies between changes from page to page.
    top, page = runs.rect[:, 1], layout.model.boxes.rect[0, 3]
    prominence = 0.02 + np.exp(-top.clip(0) / 400) + 0.3 * np.exp((top - page).clip(max=0) / 200)
    keys, seen = tally(styles, typography.chars * prominence)
    return hashed(keys, _saturated(seen, 12), size)


def _saturated(amounts: Vector, half: float) -> Vector:
    """That a style is there matters more than how much of it there is."""
    return np.asarray(amounts / (amounts + half))


def _box_styles(model: BoxModel, raster: Raster, size: int) -> Vector:
    boxes = model.boxes
    paints, cells = tally(keys_of(raster.background.ravel()), 1.0)
    near_top = 0.05 + np.exp(-boxes.rect[:, 1].clip(0) / 500)
    framed = boxes.borders > 0
    rounded = (boxes.radius >= 2) & (boxes.filled | framed)
    controls = boxes.is_field
    kinds = (
        (keys_of(1, boxes.border_color), framed),
        (keys_of(2, np.rint(2 * np.log2(boxes.radius.clip(1)))), rounded),
        (keys_of(3, boxes.kind), controls),
    )
    keys, lengths = tally(
        np.concatenate([keys[chosen] for keys, chosen in kinds]),
        np.concatenate([(boxes.rect[:, 2] * near_top)[chosen] for _, chosen in kinds]),
    )
    weights = np.concatenate([_saturated(cells, 40), _saturated(lengths, 60)])
    return hashed(np.concatenate([paints, keys]), weights, size)


def _columns(layout: Layout, raster: Raster, size: int) -> Vector:
    """Where blocks of text begin, and where the background changes from left to right."""
    rect = layout.blocks.rect
    lines = np.minimum(rect[:, 3] / 20, 5) * (0.1 + np.exp(-rect[:, 1].clip(0) / 1000))
    changes = (raster.background[:, 1:] != raster.background[:, :-1]).sum(axis=0)
    places = np.concatenate([rect[:, 0], CELL * np.arange(1, len(changes) + 1)]) / _EDGE_PIXELS
    is_paint = np.arange(len(places)) >= len(rect)
    amounts = np.concatenate([lines, changes / 8])
    keys, sums = tally(*spread(is_paint, places[:, None], amounts))
    return hashed(keys, _saturated(sums, 6), size)


def _masthead(layout: Layout, raster: Raster, size: int) -> Vector:
    """Where the blocks, pictures and fields at the top of the page begin."""
    boxes, rect = layout.model.boxes, layout.blocks.rect
    marks = (boxes.kind > Kind.INLINE) & (boxes.kind != Kind.BUTTON) & (boxes.rect[:, 3] >= 12)
    corners = np.vstack([rect[:, :2], boxes.rect[marks, :2]])
    what = np.concatenate([np.rint(layout.font_size), -boxes.kind[marks].astype(int)])
    depth = (corners[:, 1] - corners[:, 1].min(initial=np.inf)) / _MASTHEAD_PIXELS
    near = depth < 4
    points = corners[near] / [4 * _EDGE_PIXELS, _EDGE_PIXELS]
    keys, sums = tally(*spread(what[near], points.astype(float), np.exp(-2 * depth[near])))
    return hashed(keys, np.sqrt(sums), size)
