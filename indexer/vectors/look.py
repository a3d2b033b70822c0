"""A page's look: the paper's attributes, its styles, its elements and its pixels.

Nothing here reads a tag or a class name.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from websim.core.arrays import distinct
from websim.core.boxes import BoxModel, Kind
from websim.core.colors import oklab
from websim.core.errors import UsageError
from websim.indexer.segmentation.layout import Layout
from websim.indexer.vectors.attributes import Attributes, Font, first_name
from websim.indexer.vectors.encodings import (
    Keys,
    Vector,
    color_points,
    hashed,
    keys_of,
    name_key,
    soft_bins,
    spread,
    tally,
    unit,
)
from websim.indexer.vectors.look_elements import element_traits
from websim.indexer.vectors.look_pixels import decoded, pixel_traits
from websim.indexer.vectors.raster import CELL, SCREENS, Raster
from websim.indexer.vectors.screens import first_screen, read_screenshot
from websim.indexer.vectors.traits import LATEST, PICTURE_TRAITS, TRAITS, Traits

_SIZES = dict(zip(LATEST.names, LATEST.sizes, strict=True))
_GRID = (8, 8)  # columns and rows, for each of two layers
_SCREEN_WIDTH = 640  # of a stored screenshot
_MASTHEAD_PIXELS = 160  # the weight of a mark falls to 1/e at this depth
_EDGE_PIXELS = 40  # the step of the grid that edges are spread over


def look_of(
    layout: Layout, attributes: Attributes, raster: Raster, screenshot: bytes | None, version: int
) -> NDArray[np.float16]:
    """Without a screenshot, the traits that need one are zero."""
    traits, styles = TRAITS[version], _Styles(layout)
    sizes = dict(zip(traits.names, traits.sizes, strict=True))
    values = {
        "text_styles": styles.text_styles(sizes["text_styles"]),
        "box_styles": _box_styles(layout.model, raster, sizes["box_styles"]),
        "columns": _columns(layout, raster, sizes["columns"]),
        "masthead": _masthead(layout, raster, sizes["masthead"]),
        "raw_attributes": _raw(attributes),
    }
    if version == 1:
        values |= {
            "heading_font": _font(attributes.heading_font),
            "main_font": _font(attributes.main_font),
            "positions": _positions(attributes, layout.model),
            "amounts": _amounts(attributes),
            "fonts": styles.fonts(sizes["fonts"]),
            "palette": _palette(layout, styles, raster, sizes["palette"]),
            "grid": _grid(raster),
        }
    else:
        screen = decoded(screenshot) if screenshot else None
        values |= element_traits(layout, screen, sizes)
        values |= pixel_traits(screen, sizes) if screen else {}
    return _joined(values, traits)


def look_of_screen(screen: Image.Image) -> NDArray[np.float16]:
    """The latest look of a first screen alone. All but PICTURE_TRAITS are zero."""
    return _joined(pixel_traits(screen, _SIZES), LATEST)


def look_of_picture(
    picture: bytes, traits: Traits, proportion: float = 1000 / 1280
) -> NDArray[np.float16]:
    """The look of a PNG, JPEG or WebP. `proportion` is the viewport's height over its width.

    Raises PageError if it cannot be read, and UsageError if `traits` has none that a picture has.
    """
    if not set(PICTURE_TRAITS) <= set(traits.names):
        raise UsageError(
            "this index stores no look of its screenshots; run `websim rebuild` to search by one"
        )
    return look_of_screen(first_screen(read_screenshot(picture), _SCREEN_WIDTH, proportion))


def _joined(values: dict[str, Vector], traits: Traits) -> NDArray[np.float16]:
    look = np.zeros(traits.size, np.float16)
    for name, start in zip(traits.names, traits.starts, strict=True):
        if name in values:
            look[start : start + len(values[name])] = unit(values[name])
    return look


def _font(font: Font) -> Vector:
    colors = color_points(np.array([font.color, font.background]))
    return np.concatenate(
        [
            soft_bins(np.log(max(font.size, 1)), np.log(9), np.log(64), 14),
            unit(hashed(keys_of(name_key(font.name), [0, 1]), 1.0, 16)),
            unit(hashed(*spread([0, 1], colors, [1.0, 0.6]), 18)),
        ]
    )


def _positions(attributes: Attributes, model: BoxModel) -> Vector:
    heading, main, links = attributes.heading, attributes.main, attributes.links
    across = np.array([heading.left, main.left, main.right, links.left, links.right])
    down = np.array([heading.top, main.top, main.bottom, links.top, links.bottom])
    certainty = np.repeat([1, 1, 1, 0.5, 0.5], 8)  # which blocks are Links is the least sure
    return np.concatenate(
        [
            certainty * soft_bins(across, 0, model.width, 8),
            certainty * soft_bins(np.log(down.clip(0) + 50), np.log(50), np.log(20_000), 8),
        ]
    )


def _amounts(a: Attributes) -> Vector:
    counts = (
        (a.main_chars, 100, 50_000),
        (a.heading_chars, 5, 2_000),
        (a.main_heading_chars, 4, 150),
        (a.headings, 1, 100),
        (a.link_chars, 10, 10_000),
        (a.page_chars, 100, 50_000),
        (a.page_digits, 2, 5_000),
        (a.background_colors, 1, 16),
        (a.text_colors, 1, 24),
        (a.page_height, 400, 30_000),
    )
    values, lows, highs = np.log(np.array(counts, float).clip(1)).T
    return soft_bins(values, lows, highs, 6)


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


class _Styles:
    """The text styles that a page uses, each weighted by how much it is seen."""

    def __init__(self, layout: Layout) -> None:
        self._runs, self._typography = layout.model.runs, layout.typography
        runs, fonts, font = self._runs, self._typography.fonts, self._typography.font
        self._family = np.array([name_key(name) for name in fonts], np.int64)[font]
        self._name = np.array([name_key(first_name(name)) for name in fonts], np.int64)[font]
        self._size = np.rint(runs.font_size)
        # The template is at the top and the foot. What lies between changes from page to page.
        top, page = runs.rect[:, 1], layout.model.boxes.rect[0, 3]
        prominence = (
            0.02 + np.exp(-top.clip(0) / 400) + 0.3 * np.exp((top - page).clip(max=0) / 200)
        )
        self.seen = self._typography.chars * prominence

    def text_styles(self, size: int) -> Vector:
        runs, bold = self._runs, self._typography.bold
        keys = keys_of(self._name, self._size, runs.color, bold)
        return self._histogram([keys], size)

    def fonts(self, size: int) -> Vector:
        runs, bold = self._runs, self._typography.bold
        sized = keys_of(self._name, self._size, bold)
        leading = keys_of(self._size, np.rint(runs.line_height))
        return self._histogram([keys_of(self._family), sized, leading], size)

    def _histogram(self, kinds: list[Keys], size: int) -> Vector:
        keys, seen = tally(np.concatenate(kinds), np.tile(self.seen, len(kinds)))
        return hashed(keys, _saturated(seen, 12), size)


def _saturated(amounts: Vector, half: float) -> Vector:
    """That a style is there matters more than how much of it there is."""
    return np.asarray(amounts / (amounts + half))


def _palette(layout: Layout, styles: _Styles, raster: Raster, size: int) -> Vector:
    inks, seen = tally(layout.model.runs.color.astype(np.uint64), styles.seen)
    paints, cells = tally(raster.background.ravel().astype(np.uint64), 1.0)
    points = color_points(np.concatenate([inks, paints]).astype(np.int64))
    is_paint = np.arange(len(points)) >= len(inks)
    amounts = np.concatenate([_saturated(seen, 20), _saturated(cells, 150)])
    keys, sums = tally(*spread(is_paint, points, amounts))
    return hashed(keys, np.sqrt(sums), size)


def _box_styles(model: BoxModel, raster: Raster, size: int) -> Vector:
    boxes = model.boxes
    paints, cells = tally(keys_of(raster.background.ravel()), 1.0)
    near_top = 0.05 + np.exp(-boxes.rect[:, 1].clip(0) / 500)
    framed = boxes.borders > 0
    rounded = (boxes.radius >= 2) & (boxes.filled | framed)
    controls = np.isin(boxes.kind, (Kind.FIELD, Kind.PASSWORD))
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


def _grid(raster: Raster) -> Vector:
    """The first screen: where the text is, and where it is darker or lighter than the page."""
    rows = len(raster.text) // SCREENS
    paints, which = distinct(raster.background[:rows])
    colors = oklab(paints.astype(np.int64))
    usual = colors[np.bincount(which.ravel()).argmax()]
    stands_out = np.sqrt(np.linalg.norm(colors - usual, axis=1))[which]
    painted = np.maximum(stands_out, 0.5 * (raster.picture | raster.control)[:rows])
    layers = (
        Image.fromarray(layer.astype(np.float32)).resize(_GRID, Image.Resampling.BILINEAR)
        for layer in (raster.text[:rows], painted)
    )
    return np.concatenate([np.asarray(layer, float).clip(0).ravel() ** 0.7 for layer in layers])
