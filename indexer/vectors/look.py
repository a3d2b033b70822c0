"""A page's look: the paper's attributes, its styles, its elements and its pixels.

Nothing here reads a tag or a class name.
"""

import re

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel, Kind
from websim.indexer.segmentation.layout import Layout
from websim.indexer.vectors.attributes import Attributes, first_name
from websim.indexer.vectors.encodings import (
    Counted,
    hashed,
    keys_of,
    name_key,
    saturated,
    spread,
    tally,
)
from websim.indexer.vectors.look_elements import element_traits
from websim.indexer.vectors.look_pixels import pixel_traits
from websim.indexer.vectors.raster import CELL, Raster
from websim.indexer.vectors.traits import LATEST

_COLOR = re.compile(r"#[0-9a-f]{6}")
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
    counted = element_traits(layout)
    counted |= {"columns": _columns(layout, raster), "masthead": _masthead(layout)}
    if not is_rough:
        counted["text_styles"] = _text_styles(layout)
        counted["box_styles"] = _box_styles(layout.model, raster)
    values = {name: hashed(*counts, LATEST.size_of[name]) for name, counts in counted.items()}
    values["raw_attributes"] = np.array([*map(_raw, attributes.values())], float)
    return LATEST.joined(values | (pixel_traits(layout.model, screenshot) if screenshot else {}))


def _raw(value: float | str) -> float:
    """As the paper has it: a plain number, with a colour as its mean and a name as a number."""
    if not isinstance(value, str):
        return max(value, 0)
    return sum(bytes.fromhex(value[1:])) / 3 if _COLOR.fullmatch(value) else name_key(value) % 256


def _text_styles(layout: Layout) -> Counted:
    """The text styles that a page uses, each weighted by how much it is seen."""
    runs, typography = layout.model.runs, layout.typography
    names = np.array([name_key(first_name(name)) for name in typography.fonts], np.int64)
    styles = keys_of(names[typography.font], np.rint(runs.font_size), runs.color, typography.bold)
    # The template is at the top and the foot. What lies between changes from page to page.
    top, page = runs.rect[:, 1], layout.model.boxes.rect[0, 3]
    prominence = 0.02 + np.exp(-top.clip(0) / 400) + 0.3 * np.exp((top - page).clip(max=0) / 200)
    return saturated(*tally(styles, typography.chars * prominence), 12)


def _box_styles(model: BoxModel, raster: Raster) -> Counted:
    boxes = model.boxes
    near_top = 0.05 + np.exp(-boxes.rect[:, 1].clip(0) / 500)
    framed = boxes.borders > 0
    rounded = (boxes.radius >= 2) & (boxes.filled | framed)
    kinds = (
        (keys_of(1, boxes.border_color), framed),
        (keys_of(2, np.rint(2 * np.log2(boxes.radius.clip(1)))), rounded),
        (keys_of(3, boxes.kind), boxes.is_field),
    )
    keys, lengths = tally(
        np.concatenate([keys[chosen] for keys, chosen in kinds]),
        np.concatenate([(boxes.rect[:, 2] * near_top)[chosen] for _, chosen in kinds]),
    )
    frames, widths = saturated(keys, lengths, 60)
    paints, cells = saturated(*tally(keys_of(raster.background.ravel()), 1.0), 40)
    return np.append(paints, frames), np.append(cells, widths)


def _columns(layout: Layout, raster: Raster) -> Counted:
    """Where blocks of text begin, and where the background changes from left to right."""
    rect = layout.blocks.rect
    lines = np.minimum(rect[:, 3] / 20, 5) * (0.1 + np.exp(-rect[:, 1].clip(0) / 1000))
    changes = (raster.background[:, 1:] != raster.background[:, :-1]).sum(axis=0)
    places = np.concatenate([rect[:, 0], CELL * np.arange(1, len(changes) + 1)]) / _EDGE_PIXELS
    is_paint = np.arange(len(places)) >= len(rect)
    return saturated(*spread(is_paint, places[:, None], np.append(lines, changes / 8)), 6)


def _masthead(layout: Layout) -> Counted:
    """Where the blocks, pictures and fields at the top of the page begin."""
    boxes, rect = layout.model.boxes, layout.blocks.rect
    marks = (boxes.kind > Kind.INLINE) & (boxes.kind != Kind.BUTTON) & (boxes.rect[:, 3] >= 12)
    corners = np.vstack([rect[:, :2], boxes.rect[marks, :2]])
    what = np.concatenate([np.rint(layout.font_size), -boxes.kind[marks].astype(int)])
    depth = (corners[:, 1] - corners[:, 1].min(initial=np.inf)) / _MASTHEAD_PIXELS
    near = depth < 4
    points = corners[near] / [4 * _EDGE_PIXELS, _EDGE_PIXELS]
    keys, sums = spread(what[near], points.astype(float), np.exp(-2 * depth[near]))
    return keys, np.sqrt(sums)
