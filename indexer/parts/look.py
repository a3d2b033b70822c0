"""The look of a page's parts. A part's position on the page does not count."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes
from websim.indexer.parts.marks import Mark, Marks
from websim.indexer.parts.tasks import PURPOSES
from websim.indexer.segmentation.typography import BOLD
from websim.indexer.vectors.encodings import keys_of, name_key, soft_bins
from websim.indexer.vectors.traits import PART_TRAITS

Rows = NDArray[np.float64]  # one for each part

_SIZES = PART_TRAITS.size_of
_DIGITS = re.compile(r"\d+")  # in a name, they number the element
_PRICE = re.compile(r"[$€£¥₹₽₩₺]|\d ?(?:USD|EUR|GBP|CHF|kr|zł|Kč|руб|円|元)")
_GRID = 4  # columns and rows
_LEAST_PICTURE = 24  # pixels on the longer side; a smaller image is an icon


def looks_of(
    marks: Marks, parts: Sequence[Indexes], purposes: Sequence[Counter[str]]
) -> NDArray[np.float16]:
    """A row for each part. Each is given as its marks, of which it has at least one, and a form
    also by the purposes of its fields."""
    table = _PartMarks(marks, parts)
    asked = np.array([[own[name] for name in PURPOSES] for own in purposes], float)
    values = {
        "fields": _fields(asked),
        "purposes": np.sqrt(asked),
        "contents": table.contents(),
        "size": table.size(),
        "arrangement": table.arrangement(),
        "styles": table.styles(),
        "markup": table.markup(),
    }
    return PART_TRAITS.joined(values)


def _fields(asked: Rows) -> Rows:
    """The numbers of passwords, lines and text areas, taken together."""
    password, area = PURPOSES.index("password"), PURPOSES.index("textarea")
    passwords = np.eye(3)[asked[:, password].clip(0, 2).astype(np.intp)]
    areas = np.eye(2)[asked[:, area].clip(0, 1).astype(np.intp)]
    lines = soft_bins(np.log1p(asked[:, :password].sum(axis=1)), 0, np.log(7), 5)
    joint = np.einsum("pa,pb,pc->pabc", passwords, areas, lines).reshape(len(asked), -1)
    return np.asarray(joint * asked.any(axis=1, keepdims=True))


class _PartMarks:
    """The marks of all parts in one table. A mark is there once for each part that holds it."""

    def __init__(self, marks: Marks, parts: Sequence[Indexes]) -> None:
        self._marks, self._count = marks, len(parts)
        lengths = np.array([len(part) for part in parts])
        self._part = np.repeat(np.arange(len(parts)), lengths)
        self._mark = np.concatenate(parts)
        self._kind, self._box = marks.kind[self._mark], marks.box[self._mark]
        edges, firsts = marks.edges[self._mark], lengths.cumsum() - lengths
        corner = np.minimum.reduceat(edges[:, :2], firsts)
        self._extent = (np.maximum.reduceat(edges[:, 2:], firsts) - corner).clip(1)
        self._edges = edges - np.tile(corner[self._part], 2)
        self._sides = edges[:, 2:] - edges[:, :2]

    def contents(self) -> Rows:
        marks, mark = self._marks, self._mark
        chars, pieces = self._sum(marks.chars[mark]), self._sum(marks.starts_piece[mark])
        linked = self._sum(marks.chars[mark] * marks.model.boxes.link[self._box])
        texts = marks.model.runs.text
        digits = marks.of_runs(np.array([sum(map(str.isdigit, text)) for text in texts]))
        is_price = marks.of_runs(np.array([bool(_PRICE.search(text)) for text in texts]))
        is_picture = (self._kind == Mark.IMAGE) & (self._sides.max(axis=1) >= _LEAST_PICTURE)
        return np.hstack(
            [
                soft_bins(np.log1p(chars), np.log(10), np.log(3000), 7),
                soft_bins(np.log1p(pieces), np.log(3), np.log(150), 9),
                soft_bins(linked / chars.clip(1), 0, 1, 4),
                soft_bins(self._sum(digits[mark]) / chars.clip(1), 0, 0.4, 4),
                soft_bins(np.log1p(self._sum(is_picture)), 0, np.log(9), 6),
                soft_bins(np.log1p(self._sum(self._kind == Mark.BUTTON)), 0, np.log(5), 5),
                soft_bins(np.log1p(self._sum(is_price[mark])), 0, np.log(5), 5),
            ]
        )

    def size(self) -> Rows:
        width, height = np.log(self._extent).T
        widths = soft_bins(width, np.log(60), np.log(1300), 12)
        return np.hstack([widths, soft_bins(height, np.log(16), np.log(2000), 12)])

    def arrangement(self) -> Rows:
        """How much of each cell of a grid over the part is text, image and control."""
        edges = self._edges * _GRID / np.tile(self._extent[self._part], 2)
        cover = (edges[:, :, None] - np.arange(_GRID)).clip(0, 1)
        cells = (cover[:, 2] - cover[:, 0])[:, None] * (cover[:, 3] - cover[:, 1])[:, :, None]
        cells = cells.reshape(len(edges), -1) * (self._kind != Mark.PANEL)[:, None]
        layer = (self._kind >= Mark.IMAGE) * 1 + (self._kind >= Mark.BUTTON)
        places = layer[:, None] * _GRID**2 + np.arange(_GRID**2)
        return np.asarray(np.sqrt(self._histogram(places, cells, _SIZES["arrangement"]).clip(0, 1)))

    def styles(self) -> Rows:
        """Which styles occur, alone and in sequence. Counts are damped, as cards' texts vary."""
        exact, rough = (keys[self._mark] for keys in self._style_keys())
        counted = self._marks.starts_piece[self._mark] | (self._kind == Mark.PANEL)
        starts = np.diff(self._part, prepend=-1) > 0
        before = np.where(starts, 0, np.roll(exact, 1))
        keys = np.column_stack([exact, rough, keys_of(before, exact)])
        size = _SIZES["styles"]
        buckets = (keys % np.uint64(size)).astype(np.intp)
        return np.asarray(self._histogram(buckets, counted[:, None], size) ** 0.25)

    def markup(self) -> Rows:
        """The tags and classes around its pieces, which cards of one template share."""
        boxes, up = self._marks.model.boxes, self._marks.tree.up
        names = np.array(
            [
                name_key(_DIGITS.sub("", f"{t} {n}"))
                for t, n in zip(boxes.tag, boxes.names, strict=True)
            ]
        )
        keys = keys_of(names, names[up])[self._box]
        buckets = (keys % np.uint64(_SIZES["markup"])).astype(np.intp)
        return np.asarray(self._histogram(buckets, 1.0, _SIZES["markup"]) ** 0.25)

    def _style_keys(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """For each mark of the page, its exact style and a rough one that survives a redesign."""
        marks, boxes, runs = self._marks, self._marks.model.boxes, self._marks.model.runs
        box, is_text = marks.box, marks.kind == Mark.TEXT
        size, bold = marks.of_runs(runs.font_size.round()), marks.of_runs(runs.font_weight >= BOLD)
        font = marks.of_runs(np.array([name_key(font) for font in runs.font]))
        fill = boxes.background * boxes.filled
        paint = keys_of(fill, boxes.borders, boxes.border_color, boxes.radius > 0)[box]
        ink = keys_of(font, size, marks.of_runs(runs.color), marks.of_runs(runs.italic))
        rough = keys_of(marks.kind, bold, boxes.link[box], np.digitize(size, (14, 18)))
        return keys_of(rough, np.where(is_text, ink, paint)), rough

    def _sum(self, amounts: Any) -> Rows:
        return np.bincount(self._part, amounts, self._count).astype(np.float64)

    def _histogram(self, places: Indexes, amounts: Any, size: int) -> Rows:
        """For each part, its marks' amounts summed by place. A mark may have several places."""
        cells = (places.T + self._part * size).T
        sums = np.bincount(
            cells.ravel(), np.broadcast_to(amounts, cells.shape).ravel(), self._count * size
        )
        return sums.reshape(self._count, size).astype(np.float64)
