"""The traits of a look that are read from the screenshot."""

import functools
import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from websim.core.arrays import distinct
from websim.core.boxes import BoxModel, to_edges
from websim.core.colors import oklab
from websim.core.tree import Indexes
from websim.indexer.vectors.encodings import Vector, hashed, keys_of, spread, tents
from websim.indexer.vectors.look_elements import picture_rects
from websim.indexer.vectors.traits import LATEST

_WIDTH = 320  # cells, each 4 pixels of a page at the default viewport
_TOP_ROWS = 8  # of the colour cells, which are twice as large: the height of a navigation bar
_COLOR_STEPS = np.array([0.2, 0.05, 0.05])  # shading moves lightness more than it moves hue
_HUES, _SHADES = 24, 3
_GREY, _VIVID = 0.04, 0.14  # chroma in Oklab
_FLAT = 4  # levels; neighbours that differ by no more are one paint
_PHOTO_WEIGHT = 0.1  # photographs change from page to page, and paint does not
_SHARP = 24  # levels; a steeper edge counts no more
_MOST_PRINTS = 40
_PRINT = (8, 4)  # cells that a picture is reduced to
_PRINT_BITS = 4
_FULL_PRINT = 5000  # square pixels; a smaller picture is an icon, and counts less


def pixel_traits(model: BoxModel, screenshot: bytes) -> dict[str, Vector]:
    """`screenshot` is of the page's first screen, at any scale."""
    with Image.open(io.BytesIO(screenshot)) as image:
        screen = image.convert("RGB")
    rows = max(round(_WIDTH / 2 * screen.height / screen.width), 2)
    fine = screen.resize((_WIDTH, 2 * rows), Image.Resampling.BOX)
    cells, grey = np.asarray(fine.reduce(2), np.int64), np.asarray(fine.convert("L"), np.float32)
    # Six bits of a channel are plenty, and leave far fewer colours to convert.
    colors = (cells[..., 0] << 16 | cells[..., 1] << 8 | cells[..., 2]) & 0xFCFCFC | 0x020202
    palette, color_of = distinct(colors)
    lab, sizes = oklab(palette), LATEST.size_of
    return {
        "pictures": _prints(model, screen, sizes["pictures"]),
        "colors": _histogram(lab, color_of, sizes["colors"]),
        "top_colors": _histogram(lab, color_of[:_TOP_ROWS], sizes["top_colors"]),
        "accents": _accents(lab, color_of, np.asarray(fine, np.int16)),
        "tones": _tones(grey[::2, ::2]),
        "detail": _detail(grey),
    }


def _histogram(lab: Vector, color_of: Indexes, size: int) -> Vector:
    """The root lets a small logo count beside a large background."""
    cells = np.bincount(color_of.ravel())
    used = np.flatnonzero(cells)
    keys, sums = spread(0, np.round(lab[used] / _COLOR_STEPS, 2), cells[used])
    return hashed(keys, sums**0.3, size)


def _accents(lab: Vector, color_of: Indexes, fine: NDArray[np.int16]) -> Vector:
    """The vivid colours by hue and shade. Greys are left out, since every page has them."""
    diagonals = fine[1::2, 1::2] - fine[::2, ::2], fine[1::2, ::2] - fine[::2, 1::2]
    red, green, blue = np.maximum(*map(np.abs, diagonals)).reshape(-1, 3).T <= _FLAT
    cells = np.bincount(color_of.ravel(), _PHOTO_WEIGHT + (red & green & blue))
    lightness, a, b = lab.T
    vivid = ((np.hypot(a, b) - _GREY) / (_VIVID - _GREY)).clip(0, 1) ** 2
    hues = tents(np.arctan2(b, a) / (2 * np.pi) % 1, _HUES + 1)
    hues[:, 0] += hues[:, -1]  # the circle closes
    shades = tents((lightness - 0.45) / 0.35, _SHADES)
    return np.asarray(np.cbrt((hues[:, :-1].T * (cells * vivid)) @ shades)).ravel()


def _tones(grey: NDArray[np.float32]) -> Vector:
    """How much of each region is dark, middling or light."""
    levels = tents((grey.ravel() / 255) ** 2, 4).reshape(*grey.shape, -1)
    return np.sqrt(_pooled(np.moveaxis(levels, 2, 0), 4, 3))


def _detail(grey: NDArray[np.float32]) -> Vector:
    """Where text and pictures are, as opposed to plain paint."""
    return _pooled(np.abs(np.diff(grey, axis=1)).clip(max=_SHARP), 8, 8) ** 0.7


def _pooled(planes: NDArray[np.floating], rows: int, columns: int) -> Vector:
    """Means over regions that overlap. They grow downwards, as shifts add up down a page."""
    height, width = planes.shape[-2:]
    down = tents(np.log1p(15 * np.linspace(0, 1, height)) / np.log(16), rows)
    across = tents(np.linspace(0, 1, width), columns)
    down, across = (shares / shares.sum(axis=0).clip(1e-9) for shares in (down, across))
    # BLAS would wake its threads for a product of this size, and they spin long after it.
    return np.asarray(np.einsum("yr,...yx->...rx", down, planes.astype(float)) @ across).ravel()


def _prints(model: BoxModel, screen: Image.Image, size: int) -> Vector:
    """Each picture of the first screen marks the few fixed patterns that it resembles most.

    So a logo sets the same entries wherever it stands, at any size, and light on dark or not.
    """
    rects = picture_rects(model)
    edges = to_edges(rects) * screen.width / model.width
    whole = (edges[:, :2] >= 0).all(axis=1) & (edges[:, 2:] <= screen.size).all(axis=1)
    grey, prints = screen.convert("L"), np.zeros(size)
    for area, rect in zip(edges[whole][:_MOST_PRINTS].tolist(), rects[whole], strict=False):
        cells = np.asarray(grey.resize(_PRINT, Image.Resampling.BILINEAR, area), float).ravel()
        if cells.std() >= 2:
            fits = np.abs(_patterns(size) @ (cells - cells.mean()))
            best = np.argsort(-fits, kind="stable")[:_PRINT_BITS]
            prints[best] += min(rect[2] * rect[3] / _FULL_PRINT, 1)
    return np.sqrt(prints)


@functools.cache
def _patterns(count: int) -> Vector:
    """From hashes, since NumPy does not promise its random numbers across versions."""
    numbers = np.arange(count * np.prod(_PRINT))
    noise = (keys_of(numbers, 1, 1) >> np.uint64(40)).astype(float).reshape(count, -1)
    noise -= noise.mean(axis=1, keepdims=True)
    return np.asarray(noise / np.linalg.norm(noise, axis=1, keepdims=True))
