"""What is drawn on a screen: boxes of paint, lines of text, and pictures.

All lengths are pixels of the page. The constants were set by eye, on screenshots of `imitations`.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops
from scipy import ndimage

from websim.core.tree import Indexes

Edges = tuple[int, int, int, int]  # left, top, right and bottom

_FLAT, _SHARP = 4, 32  # levels between neighbours: of one paint at most, and of ink at least
_LEAST_BOX = (28, 14)
_LEAST_COVER = 0.86  # of its bounds; a pill covers 0.91 or more, and a disc 0.79
_BACKDROP = 0.04  # of the screen; so large a paint is a box, whatever stands on its edges
_GRADIENT = 12  # levels between the ends of one box
_MOST_BOXES, _MOST_LINES = 300, 600
_LOWEST_LINE, _HIGHEST_LINE = 5, 130
_CELL = 4


@dataclass(frozen=True)
class Paint:
    region: int  # its number among the screen's stretches of one colour
    edges: Edges
    color: int
    radius: float
    is_gradient: bool
    rim: int  # the colour next to it, which is its border's if it has one
    around: int  # the colour a little further out


@dataclass(frozen=True)
class Ink:
    """A line of text, cut to its letters."""

    edges: Edges
    color: int
    size: float  # of its font
    is_bold: bool
    is_clear: bool  # it has one colour and a calm background, so it is text even if unread


def levels_apart(a: int, b: int) -> int:
    return max(abs(x - y) for x, y in zip(a.to_bytes(3), b.to_bytes(3), strict=True))


class Shapes:
    def __init__(self, screen: Image.Image) -> None:
        self.pixels = np.asarray(screen)
        self._height, self._width = self.pixels.shape[:2]
        moved = (ImageChops.offset(screen, *by) for by in ((-1, 0), (0, -1)))
        steps = reduce(ImageChops.lighter, (ImageChops.difference(screen, each) for each in moved))
        self._steps = np.array(reduce(ImageChops.lighter, steps.split()))
        self._steps[-1], self._steps[:, -1] = self._steps[-2], self._steps[:, -2]
        self._regions, self._count = ndimage.label(self._steps <= _FLAT)

    @cached_property
    def paints(self) -> list[Paint]:
        """The largest first."""
        sizes = np.bincount(self._regions.ravel())[1:]
        places = ndimage.find_objects(self._regions)
        largest = np.argsort(-sizes, kind="stable")[:_MOST_BOXES]
        found = (self._paint(n + 1, *places[n]) for n in largest.tolist() if sizes[n] > 150)
        return sorted(filter(None, found), key=lambda paint: -area(paint.edges))

    def _paint(self, region: int, rows: slice, columns: slice) -> Paint | None:
        mask = self._regions[rows, columns] == region
        height, width = mask.shape
        if width < _LEAST_BOX[0] or height < _LEAST_BOX[1]:
            return None
        # What it holds leaves holes, so it is measured from its outline.
        cover = min(_spanned(mask), _spanned(mask.T))
        step = max(min(height, width) // 24, 1)
        colors = self.pixels[rows, columns][::step, ::step][mask[::step, ::step]]
        if not len(colors):
            return None
        low, middle, high = np.sort(colors, axis=0)[np.array([1, 10, 19]) * len(colors) // 20]
        is_gradient = bool((high - low).max() > _GRADIENT)
        if cover < _LEAST_COVER and (is_gradient or mask.sum() < _BACKDROP * self._regions.size):
            return None
        edges = columns.start, rows.start, columns.stop + 1, rows.stop + 1
        corner = np.sqrt((1 - cover) * mask.size / (4 - np.pi))
        radius = min(corner, height / 2) if cover >= _LEAST_COVER and corner >= 2 else 0
        rim, around = (self.color_around(edges, gap) for gap in (1, 5))
        return Paint(region, edges, _packed(middle), float(radius), is_gradient, rim, around)

    @cached_property
    def lines(self) -> list[Ink]:
        """Strokes of about one height that stand in a row."""
        edges = _patches(self._steps > _SHARP, np.ones((3, 3)))
        width, height = (edges[:, 2:] - edges[:, :2]).T
        edges = edges[(height >= _LOWEST_LINE) & (height <= _HIGHEST_LINE) & (width < 12 * height)]
        outlines = np.array([paint.edges for paint in self.paints]).reshape(-1, 4)
        edges = edges[~(np.abs(edges[:, None] - outlines).max(axis=2) <= 4).any(axis=1)]
        joined = np.zeros(self._steps.shape, bool)
        for left, top, right, bottom in edges.tolist():
            gap, third = min((bottom - top) // 3 + 2, 16), (bottom - top) // 3
            joined[top + third : bottom - third, max(left - gap, 0) : right + gap] = True
        rows, count = ndimage.label(joined)
        of_stroke = rows[(edges[:, 1] + edges[:, 3]) // 2, edges[:, 0]] - 1
        bounds = np.tile([self._width, self._height, 0, 0], (count, 1))
        np.minimum.at(bounds[:, :2], of_stroke, edges[:, :2])
        np.maximum.at(bounds[:, 2:], of_stroke, edges[:, 2:])
        width, height = (bounds[:, 2:] - bounds[:, :2]).T
        bounds = bounds[(width > 1.5 * height) & (height <= _HIGHEST_LINE)][:_MOST_LINES]
        return [ink for each in bounds.tolist() if (ink := self.ink(tuple(each))) and ink.is_clear]

    def ink(self, edges: Edges) -> Ink | None:
        """The text within the edges, if anything stands out there."""
        left, top, right, bottom = np.clip(edges, 0, (self._width, self._height) * 2).tolist()
        if min(right - left, bottom - top) < 3:
            return None
        ring = self._ring((left, top, right, bottom), 1)
        paper = np.median(ring, axis=0).astype(np.float32)
        apart = self.pixels[top:bottom, left:right] - paper
        strength = np.sqrt(np.einsum("yxc,yxc->yx", apart, apart))
        full = float(strength.max())
        if full < _SHARP:
            return None
        inked = strength > full / 2
        color = apart[strength > 0.9 * full].mean(axis=0)
        rows, columns = (np.flatnonzero(inked.any(axis=axis)) for axis in (1, 0))
        inked = inked[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        height, width = inked.shape
        by_row = inked.mean(axis=1)
        body = by_row >= by_row.max() / 2  # the rows of the small letters
        size = np.clip(body.sum() / 0.54, height / 0.95, height / 0.72)
        strokes = (inked[:, 1:] & ~inked[:, :-1])[body].sum(axis=1).mean() + 1
        is_clear = (
            strokes >= max(3, 0.9 * width / height)
            and np.abs(ring - paper).max(axis=1).mean() < 0.1 * full
            and (apart @ color).sum() > 0.9 * strength.sum() * np.linalg.norm(color)
        )
        is_bold = by_row[body].mean() * width / strokes > 0.135 * size
        x, y = left + int(columns[0]), top + int(rows[0])
        found = x, y, x + width, y + height
        return Ink(found, _packed(paper + color), float(size), bool(is_bold), bool(is_clear))

    def pictures(self, lines: list[Ink]) -> list[Edges]:
        """What is neither plain paint nor one of the lines."""
        is_paint = np.zeros(self._count + 1, bool)
        is_paint[[paint.region for paint in self.paints]] = True
        rest = ~is_paint[self._regions]
        for left, top, right, bottom in (line.edges for line in lines):
            rest[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2] = False
        cells = np.asarray(Image.fromarray(rest.view(np.uint8) * 255).reduce(_CELL)) > 160
        # Rules and borders are thinner than two cells.
        solid = ndimage.maximum_filter(ndimage.binary_opening(cells, np.ones((2, 2))), 3)
        found = (_patches(solid) + np.array([1, 1, -1, -1])) * _CELL
        is_large = (found[:, 2:] - found[:, :2]).min(axis=1) >= 16
        return [tuple(each) for each in found[is_large].tolist()]

    def color_around(self, edges: Edges, gap: int) -> int:
        return _packed(np.median(self._ring(edges, gap), axis=0))

    def _ring(self, edges: Edges, gap: int) -> NDArray[np.uint8]:
        """The pixels that lie `gap` outside of the edges, or at the screen's."""
        left, top, right, bottom = np.clip(
            np.add(edges, (-gap, -gap, gap - 1, gap - 1)),
            0,
            (self._width - 1, self._height - 1) * 2,
        ).tolist()
        (left, right), (top, bottom) = sorted((left, right)), sorted((top, bottom))
        across, down = self.pixels[:, left : right + 1], self.pixels[top : bottom + 1]
        return np.concatenate([across[top], across[bottom], down[:, left], down[:, right]])


def area(edges: Edges) -> int:
    return (edges[2] - edges[0]) * (edges[3] - edges[1])


def _patches(mask: NDArray[np.bool_], neighbours: NDArray[np.float64] | None = None) -> Indexes:
    """The edges of each connected patch."""
    places = ndimage.find_objects(ndimage.label(mask, neighbours)[0])
    return np.array([(x.start, y.start, x.stop, y.stop) for y, x in places], int).reshape(-1, 4)


def _spanned(mask: NDArray[np.bool_]) -> float:
    """The share of its bounds that lies between the first and the last pixel of each row."""
    return 1 - float((mask.argmax(axis=1) + mask[:, ::-1].argmax(axis=1)).sum()) / mask.size


def _packed(color: NDArray[np.number]) -> int:
    return int.from_bytes(bytes(np.clip(color, 0, 255).round().astype(np.uint8)))
