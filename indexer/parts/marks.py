"""A page's marks as one table. A mark is one thing drawn: a text run, panel, image or control.

A part is described by its own marks. Of its surroundings, only what introduces a form counts.
"""

import functools
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel, Kind, to_edges
from websim.core.tree import Indexes, Mask

_CHECKBOX_SIZE = 26  # pixels; a field no larger is a checkbox or a radio button
_WORD_GAP = 0.15  # in font sizes
_SLACK = 4.0  # pixels by which a frame may stick out of a rectangle that holds it


class Mark(IntEnum):
    TEXT = 0
    PANEL = 1  # a box with a background or a border
    IMAGE = 2
    BUTTON = 3
    LINE = 4  # a field for one line of text
    PASSWORD = 5
    TEXTAREA = 6
    SELECT = 7
    CHECKBOX = 8  # or a radio button


@dataclass(frozen=True)
class Region:
    """An element or a rectangle of a page, with the marks in it."""

    box: int | None  # None for a rectangle
    edges: NDArray[np.float64]  # left, top, right and bottom
    marks: Indexes

    @property
    def rectangle(self) -> tuple[int, int, int, int]:
        """X, y, width and height in whole pixels."""
        left, top, right, bottom = self.edges.tolist()
        return round(left), round(top), round(right - left), round(bottom - top)


class Marks:
    """A page's runs and drawn boxes, ordered by box, so that an element's marks are one range."""

    def __init__(self, model: BoxModel) -> None:
        boxes, runs = model.boxes, model.runs
        self.model, self.tree = model, boxes.tree
        shows = (boxes.painted | (boxes.kind > Kind.INLINE)) & (boxes.rect[:, 2:] >= 1).all(axis=1)
        drawn = np.flatnonzero(shows[1:]) + 1
        box = np.concatenate([drawn, runs.box])
        order = np.argsort(box, kind="stable")
        self.box: Indexes = box[order].astype(np.intp)
        self.run: Indexes = np.append(np.full(len(drawn), -1), np.arange(len(runs)))[order]
        self.kind: Indexes = np.where(self.run < 0, self._kinds()[self.box], Mark.TEXT)
        self.edges = to_edges(np.vstack([boxes.rect[drawn], runs.rect])[order].astype(np.float64))
        self.chars = self.of_runs(runs.chars)
        self._starts = self.box.searchsorted(np.arange(len(boxes) + 1))
        self.chars_in = self.totals(self.chars)  # for each box
        self.fields_in = self.totals(self.kind > Mark.BUTTON)

    def of_box(self, box: int) -> Indexes:
        """The marks of a box and of all that it holds."""
        return np.arange(self._starts[box], self._starts[self.tree.end[box]])

    def element(self, box: int) -> Region:
        """Its edges are widened to its marks, since a box of floats has no height itself."""
        x, y, width, height = self.model.boxes.rect[box].tolist()
        marks = self.of_box(box)
        own = [[x, y, x + width, y + height]] if (width and height) or not len(marks) else []
        return Region(box, bounding_edges(np.vstack([self.edges[marks], *own])), marks)

    def spanning(self, boxes: Indexes) -> Region:
        """The element that has these boxes, which with `display: contents` has none of its own."""
        first = int(boxes.min())
        if boxes.max() < self.tree.end[first]:
            return self.element(first)
        marks = np.arange(self._starts[first], self._starts[self.tree.end[boxes].max()])
        return (
            Region(None, bounding_edges(self.edges[marks]), marks)
            if len(marks)
            else self.element(first)
        )

    def area(self, edges: NDArray[np.float64]) -> Region:
        """A rectangle holds the marks whose middle lies in it, and the panels wholly inside."""
        middle = (self.edges[:, :2] + self.edges[:, 2:]) / 2
        inside = ((middle >= edges[:2]) & (middle <= edges[2:])).all(axis=1)
        held = (self.edges[:, :2] >= edges[:2] - _SLACK) & (self.edges[:, 2:] <= edges[2:] + _SLACK)
        inside &= (self.kind != Mark.PANEL) | held.all(axis=1)
        return Region(None, edges, np.flatnonzero(inside))

    def of_runs(self, values: NDArray[np.generic]) -> Indexes:
        """Maps a value for each run to one for each mark. Marks that are not text get 0."""
        return np.append(values, [0]).astype(np.intp)[self.run]

    def totals(self, values: NDArray[np.number] | Mask) -> NDArray[np.float64]:
        """For each box, the sum of a column over its marks."""
        sums = np.append([0], np.cumsum(values, dtype=np.float64))
        return np.asarray(sums[self._starts[self.tree.end]] - sums[self._starts[:-1]])

    def text(self, marks: Indexes) -> str:
        """The words of some marks, in reading order."""
        runs = np.sort(self.run[marks])
        return "".join([self._spaced[run] for run in runs[runs >= 0].tolist()]).strip()

    @functools.cached_property
    def starts_piece(self) -> Mask:
        """Whether each mark starts a piece: an image, a control, or the text of one box."""
        text = self.kind == Mark.TEXT
        follows = np.append([False], text[:-1] & (np.diff(self.box) == 0))[: len(text)]
        return np.asarray(np.where(text, ~follows, self.kind != Mark.PANEL))

    @functools.cached_property
    def _spaced(self) -> list[str]:
        """The runs' texts, with a space wherever only the layout separates two words."""
        boxes, runs = self.model.boxes, self.model.runs
        x, y, width, height = runs.rect.T
        starts_link = self.tree.outermost(boxes.link)
        holder = self.tree.nearest((boxes.kind != Kind.INLINE) | starts_link)[runs.box]
        gap = np.abs(x[1:] - x[:-1] - width[:-1]) > _WORD_GAP * runs.font_size[1:]
        gap |= y[1:] >= y[:-1] + height[:-1]
        apart = (np.diff(holder) != 0) | (gap & (np.diff(runs.box) != 0))
        texts = [text.replace("\n", " ") for text in runs.text]
        for run in np.flatnonzero(apart).tolist():
            texts[run] = texts[run].rstrip() + " "
        return texts

    def _kinds(self) -> Indexes:
        boxes, fields = self.model.boxes, self.model.fields
        by_kind = {
            Kind.IMAGE: Mark.IMAGE,
            Kind.FRAME: Mark.IMAGE,
            Kind.BUTTON: Mark.BUTTON,
            Kind.FIELD: Mark.LINE,
            Kind.PASSWORD: Mark.PASSWORD,
        }
        kinds = np.array([by_kind.get(kind, Mark.PANEL) for kind in Kind], np.intp)[boxes.kind]
        # Format 1 stored no field types, so there the size decides.
        is_checkbox = np.asarray((boxes.rect[:, 2:] <= _CHECKBOX_SIZE).all(axis=1))
        is_checkbox[fields.box] = [kind in ("checkbox", "radio") for kind in fields.type]
        is_field = kinds == Mark.LINE
        kinds[is_field & is_checkbox] = Mark.CHECKBOX
        kinds[is_field & boxes.tagged("textarea")] = Mark.TEXTAREA
        kinds[is_field & boxes.tagged("select")] = Mark.SELECT
        return kinds


def bounding_edges(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.append(edges[:, :2].min(axis=0), edges[:, 2:].max(axis=0))
