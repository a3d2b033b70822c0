"""A page's logo, and the marks on another page that may be the same logo.

Marks are cut from the screenshot, so it does not matter whether an image, a sprite or a larger
picture drew them. Only their shape is compared, as a logo is often inverted or recoloured.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from websim.core.boxes import BoxModel, Kind, to_edges

Rect = tuple[float, float, float, float]  # left, top, right and bottom, in pixels of the page

_GRID = (40, 14)
_SMALLEST, _LARGEST = (14, 12), (560, 260)  # pixels of the page
_ICON = 24  # pixels; all sites share their smaller pictures, such as arrows and magnifiers
_LEAST_CONTRAST = 40  # levels between ink and background
_FULL_INK = 0.7  # of a mark's strongest
_JOINS = ((3, 5), (3, 13), (9, 13))  # gaps that one mark may span, down and across
_MOST_MARKS = 150
LIKELY_LOGO, SAME_LOGO = 0.7, 0.85
_SAME_MARK = (0.45, 0.75)  # fits, from which two marks count as one in part, and in full
_FEW_MARKS = 8
MASTHEAD = 160  # pixels
_MOST_ASPECT_GAP = 0.22  # in log aspect ratio; past it, two marks are not compared
_LEAST_CROSSINGS = 2.2  # edges that a line through a logo crosses; a disc or a bar has two
_NEAR = 60  # pixels
_THIRD_PARTY_WORDS = re.compile(
    r"\b(with|via|using|through|accept\w*|pay\w*|powered|partner\w*|by|mit|avec|con|com|через)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Marks:
    rects: NDArray[np.float32]  # (n, 4), as Rect
    shapes: NDArray[np.float32]  # a unit vector for each

    def __len__(self) -> int:
        return len(self.rects)

    def fits(self, others: "Marks") -> NDArray[np.float32]:
        """How alike each of these is to each of the others, from 0 to 1."""
        apart = np.abs(self._log_aspects()[:, None] - others._log_aspects())
        return np.asarray((self.shapes @ others.shapes.T).clip(0, 1) * (apart < _MOST_ASPECT_GAP))

    def best_fit(self, others: "Marks") -> float:
        return float(self.fits(others).max(initial=0))

    @staticmethod
    def joined(several: Iterable["Marks"]) -> "Marks":
        every = [_stacked([]), *several]
        return Marks(np.vstack([m.rects for m in every]), np.vstack([m.shapes for m in every]))

    def shared_with(self, others: "Marks") -> float:
        fits = self.fits(others)
        found = (np.interp(fits.max(axis=axis, initial=0), _SAME_MARK, (0, 1)) for axis in (0, 1))
        both = (len(self) + _FEW_MARKS) * (len(others) + _FEW_MARKS)
        return float(min(each.sum() for each in found) / np.sqrt(both))

    def seen_among(self, marks: "Marks") -> "Marks":
        """These as another layout shows them, or as they are if it does not."""
        shown = marks.only(self.fits(marks).max(axis=0, initial=0) >= LIKELY_LOGO)
        return shown if len(shown) else self

    def only(self, kept: Iterable[bool]) -> "Marks":
        rows = np.fromiter(kept, bool, len(self))
        return Marks(self.rects[rows], self.shapes[rows])

    def _log_aspects(self) -> NDArray[np.float32]:
        width, height = (self.rects[:, 2:] - self.rects[:, :2]).T
        return np.asarray(np.log(width / height))


def logos_of(
    model: BoxModel, screen: Image.Image, marks: Marks, wordmarks: Iterable[Rect]
) -> Marks:
    """What names a page's owner: its wordmarks, its first picture, and one that heads its form."""
    boxes, finder = model.boxes, _MarkFinder(screen, model.width)
    edges, tree = to_edges(boxes.rect), boxes.tree
    # A gradient behind words is a button.
    has_text = tree.totals(np.bincount(model.runs.box, minlength=len(boxes))) > 0
    rects = {
        box: mark[0]
        for box in _pictures(model)
        if (boxes.kind[box] == Kind.IMAGE or not has_text[box])
        and (mark := finder.mark(edges[box]))
        and max(mark[0][2] - mark[0][0], mark[0][3] - mark[0][1]) > _ICON
        and not (finder.is_broken_image(mark[0]) or is_borrowed(mark[0], model))
    }
    found = sorted(rects, key=lambda box: rects[box][1] + rects[box][0] / 8)
    chosen = [box for box in found[:1] if rects[box][1] < MASTHEAD or len(found) == 1]
    named = tree.within(np.array(["logo" in names or "brand" in names for names in boxes.names]))
    chosen += [box for box in found if named[box]][:1]
    for left, top, right, _ in edges[boxes.is_field][:1]:
        heading = [b for b in found if left < (rects[b][0] + rects[b][2]) / 2 < right]
        above = [box for box in heading if rects[box][3] <= top]
        chosen += above[:1] + above[-1:]
    # On another background, the pale parts of a logo may stand out as much as the rest.
    areas = [*edges[chosen], *(np.add(rect, (-3, -3, 3, 3)) for rect in wordmarks)]
    logos = _stacked(finder.mark(area, full) for area in areas for full in (_FULL_INK, 0.3))
    # A screenshot has no boxes to cut a logo by. Nor is a name always shown with its sign.
    low, high = logos.rects[:, None, :2], logos.rects[:, None, 2:]
    shared = (np.minimum(high, marks.rects[:, 2:]) - np.maximum(low, marks.rects[:, :2])).clip(0)
    longer = np.maximum(high - low, marks.rects[:, 2:] - marks.rects[:, :2])
    return Marks.joined([logos, marks.only((shared > 0.55 * longer).all(axis=2).any(axis=0))])


def marks_of(screen: Image.Image, width: int) -> Marks:
    """The words, icons and small pictures of a screen. `width` is the page's, in its pixels."""
    finder = _MarkFinder(screen, width)
    return _stacked(map(finder.mark, finder.detailed_areas()))


def pictures_of(model: BoxModel, screen: Image.Image) -> Marks:
    areas = to_edges(model.boxes.rect[_pictures(model)])
    return _stacked(map(_MarkFinder(screen, model.width).mark, areas))


def in_one_place(a: Marks, b: Marks, width_a: int, width_b: int) -> NDArray[np.bool_]:
    """Whether each of `a` has about the size and place of each of `b`, from the left or middle."""
    (left, top, right, bottom), (x0, y0, x1, y1) = a.rects.T[..., None], b.rects.T
    middles = (left + right - width_a - (x0 + x1 - width_b)) / 2
    across = np.minimum(np.abs(left - x0), np.abs(middles)) < 3 * _NEAR
    down = np.abs(top - y0) < 40 + np.maximum(top, y0) / 2
    return np.asarray(across & down & (np.abs(np.log2((bottom - top) / (y1 - y0))) < 1))


def is_borrowed(rect: Rect, model: BoxModel) -> bool:
    """Whether a mark is a third party's logo, such as a payment or sign-in provider's."""
    boxes, (left, top, right, bottom) = model.boxes, rect
    edges, texts = to_edges(boxes.rect), to_edges(model.runs.rect)
    x, y = (left + right) / 2, (top + bottom) / 2
    height = boxes.rect[:, 3]
    around = (edges[:, :2] <= (x, y)).all(axis=1) & (edges[:, 2:] >= (x, y)).all(axis=1)
    if (around & (boxes.kind == Kind.BUTTON)).any():
        return True
    beside = (texts[:, 0] < right + 2 * _NEAR) & (texts[:, 2] > left - 2 * _NEAR)
    leading = beside & (texts[:, 1] < y) & (texts[:, 3] > top - 0.75 * _NEAR)
    leading &= (texts[:, 0] < left - 4) | (texts[:, 3] < y)  # not its own words
    phrases = (model.runs.text[run] for run in np.flatnonzero(leading))
    if any(len(phrase) < 60 and _THIRD_PARTY_WORDS.search(phrase) for phrase in phrases):
        return True
    in_row = (boxes.kind == Kind.IMAGE) & ~around & (np.abs(edges[:, 1] + height / 2 - y) < 8)
    in_row &= (height > 0.7 * (bottom - top)) & (height < 2 * (bottom - top))
    gaps = np.maximum(edges[:, 0] - right, left - edges[:, 2])
    if (in_row & (gaps < _NEAR)).any() and (in_row & (gaps < 4 * _NEAR)).sum() >= 2:
        return True
    fields = edges[boxes.kind == Kind.PASSWORD]
    if not len(fields):
        return False
    field = fields[fields[:, 1].argmin()]
    in_column = left < field[2] + _NEAR and right > field[0] - _NEAR
    return bool(top > field[1] + (0 if in_column else 3 * _NEAR))


def _pictures(model: BoxModel) -> list[int]:
    boxes = model.boxes
    sides = boxes.rect[:, 2:]
    sized = (sides >= _SMALLEST).all(axis=1) & (sides[:, 1] <= 2 * _LARGEST[1])
    shown = boxes.is_picture & (boxes.rect[:, 1] < model.height)
    return list(np.flatnonzero(shown & sized)[:_MOST_MARKS])


_Mark = tuple[Rect, NDArray[np.float32]]


def _stacked(marks: Iterable[_Mark | None]) -> Marks:
    once = dict(filter(None, marks))
    return Marks(
        np.array(list(once), np.float32).reshape(-1, 4),
        np.array(list(once.values()), np.float32).reshape(-1, np.prod(_GRID)),
    )


class _MarkFinder:
    def __init__(self, screen: Image.Image, width: float) -> None:
        self._screen, self._pixels = screen, np.asarray(screen, np.int16)
        self._scale = screen.width / width

    def detailed_areas(self) -> list[NDArray[np.float64]]:
        """The areas of detail that plain paint surrounds, the highest first."""
        grey = np.asarray(self._screen.convert("L"), np.int16)
        edges = np.abs(grey[1:, 1:] - grey[:-1, :-1]) + np.abs(grey[1:, :-1] - grey[:-1, 1:])
        sharp = (edges > _LEAST_CONTRAST).view(np.uint8)
        found = set()
        for join in _JOINS:
            gaps = [2 * round(gap * self._scale - 0.5) + 1 for gap in join]
            labels, _ = ndimage.label(ndimage.maximum_filter(sharp, gaps))
            down, across = (gap // 2 for gap in gaps)
            found |= {
                (x.start + across, y.start + down, x.stop - across + 1, y.stop - down + 1)
                for y, x in ndimage.find_objects(labels)
            }
        areas = np.array(sorted(found, key=lambda a: (a[1], a))).reshape(-1, 4) / self._scale
        sides = areas[:, 2:] - areas[:, :2]
        sized = (sides >= np.add(_SMALLEST, (14, 2))).all(axis=1) & (sides <= _LARGEST).all(axis=1)
        return list(areas[sized][:_MOST_MARKS])

    def is_broken_image(self, rect: Rect) -> bool:
        """The browser draws a missing image as a small green hill, and a line of text."""
        left, top, side = (round(length * self._scale) for length in (*rect[:2], 16))
        red, green, blue = self._pixels[top : top + side, left : left + side].T
        hill = (green > np.maximum(red, blue) + 6).mean()
        return bool(rect[3] - rect[1] <= _ICON and 0.03 < hill < 0.6)

    def mark(self, area: NDArray[np.floating], full: float = _FULL_INK) -> _Mark | None:
        """The ink in an area, without its margins; None if it is too plain to be a logo."""
        left, top = np.floor(area[:2] * self._scale).clip(0).astype(int)
        right, bottom = np.ceil(area[2:] * self._scale).clip(0).astype(int)
        cut = self._pixels[top:bottom, left:right]
        if min(cut.shape[:2]) < 4:
            return None
        rim = np.concatenate([cut[0], cut[-1], cut[:, 0], cut[:, -1]])
        background = np.sort(rim, axis=0)[len(rim) // 2]
        ink = np.abs(cut - background).sum(axis=2, dtype=np.float32) / 3
        if ink.max() < _LEAST_CONTRAST:
            return None
        ink = (ink / (full * ink.max())).clip(max=1)
        (x0, x1), (y0, y1) = _span(ink.max(axis=0)), _span(ink.max(axis=1))
        sides = np.array([x1 - x0, y1 - y0]) / self._scale
        if (sides < _SMALLEST).any() or (sides > _LARGEST).any():
            return None
        cells = np.asarray(
            Image.fromarray(ink).resize(_GRID, Image.Resampling.BILINEAR, (x0, y0, x1, y1))
        )
        crossings = np.abs(np.diff(cells, axis=1, prepend=0, append=0)).sum(axis=1)
        if crossings.mean() < _LEAST_CROSSINGS * cells.max():
            return None
        shape = _BLURS[0][0] @ cells @ _BLURS[0][1] - _BLURS[1][0] @ cells @ _BLURS[1][1]
        # Every line of text and every button has the same bands.
        shape = (shape - 0.7 * shape.mean(axis=1, keepdims=True)).ravel()
        rect = np.array([left + x0, top + y0, left + x1, top + y1]) / self._scale
        return tuple(rect.round().tolist()), shape / max(float(np.linalg.norm(shape)), 1e-6)


def _span(profile: NDArray[np.float32]) -> tuple[float, float]:
    """Where the ink begins and ends, to a fraction of a pixel."""
    first, last = np.flatnonzero(profile > 0.5)[[0, -1]]
    return float(first + 1 - profile[first]), float(last + profile[last])


def _blur(sigma: float) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    across, down = (ndimage.gaussian_filter1d(np.eye(n, dtype=np.float32), sigma) for n in _GRID)
    return down, across


_BLURS = _blur(0.7), _blur(3.0)  # their difference keeps strokes, and drops noise and the outline
