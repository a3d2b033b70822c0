"""A page's schematic: the few dozen boxes that a viewer would draw from memory.

Everything here goes by position and paint. Neither the tree of boxes nor their order is read, so
a `<table>` and the `<div>`s that look like it give the same schematic.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BORDER_BOTTOM, BORDER_LEFT, BORDER_RIGHT, BORDER_TOP, BoxModel, Kind
from websim.core.packing import unpack
from websim.core.page import Rendering
from websim.core.tree import Indexes, Mask
from websim.search.layout.edges import (
    BOTTOM,
    LEFT,
    RIGHT,
    TOP,
    Edges,
    contains,
    edges_of,
    joined,
    near_pairs,
    sizes,
)

MOST_BOXES = 80
_SCREENS = 3
_HALF_WEIGHT_DEPTH = 0.6  # in screens; a box there weighs half of what it would at the top
_MOST_CANDIDATES = 2000  # of each shape, from the top down, before they are joined
_TOUCH = 3.0  # pixels
_THIN = 4.0  # a painted box no thicker than this is a rule
_SHORTEST_RULE = 40.0
_SMALLEST_SIDE = 8.0
_LINE_HEIGHT = 25.0  # paint that is lower, and narrow, only highlights some words
_WORD_GAP, _LINE_GAP, _BASELINE, _INDENT = 1.1, 0.75, 0.4, 4.0  # in font sizes
_FONT_STEP = 1.15  # lines whose fonts differ by more are not one block


class Shape(IntEnum):
    TEXT = 0
    IMAGE = 1
    FIELD = 2
    PANEL = 3
    RULE = 4


@dataclass(frozen=True)
class Schematic:
    """Boxes from the top down. Their weights say how much each is noticed, and sum to 1."""

    edges: Edges
    shape: Indexes
    weight: NDArray[np.float64]
    width: float
    height: float

    def __len__(self) -> int:
        return len(self.shape)

    @classmethod
    def of(
        cls, edges: Edges, shape: Indexes, width: float, screen: float, most: int = MOST_BOXES
    ) -> "Schematic":
        """Keeps the `most` boxes that are noticed first: the large ones near the top."""
        depth = edges[:, TOP] / (_HALF_WEIGHT_DEPTH * screen)
        weight = np.sqrt(sizes(edges).clip(2).prod(axis=1)) / (1 + depth**2)
        by_place = np.lexsort((shape, *edges.T[[RIGHT, BOTTOM, LEFT, TOP]]))
        # Rounded, so that a pixel more or less does not decide among equal boxes.
        ranks = np.argsort(-np.rint(4 * np.log2(weight[by_place])), kind="stable")
        kept = by_place[np.sort(ranks[:most])]
        height = float(edges[:, BOTTOM].max(initial=1))
        return cls(edges[kept], shape[kept], weight[kept] / weight[kept].sum(), width, height)


def schematic_of(model: BoxModel, most: int = MOST_BOXES) -> Schematic:
    boxes = model.boxes
    window = np.array([model.width, _SCREENS * model.height] * 2, float)
    edges = edges_of(boxes.rect).clip(0, window)
    thickness = sizes(edges).min(axis=1)
    shows = thickness > 0
    shows[0] = False
    runs = edges_of(model.runs.rect).clip(0, window)
    seen_runs = _topmost(runs, sizes(runs).min(axis=1) > 0)

    def chosen(mask: Mask) -> Indexes:
        return _topmost(edges, mask & shows)

    is_field, is_image = boxes.is_field, np.isin(boxes.kind, (Kind.IMAGE, Kind.FRAME))
    solid = thickness >= _SMALLEST_SIDE
    highlight = (sizes(edges) < [model.width / 4, _LINE_HEIGHT]).all(axis=1) & solid
    plain = ~is_field & ~is_image & ~highlight
    fields = edges[chosen(is_field & solid)]

    backdrops = edges[chosen(boxes.pictured & plain & solid)]
    has_text = contains(backdrops, runs[seen_runs], _TOUCH).any(axis=1)
    images = _distinct(np.vstack([edges[chosen(is_image & solid)], backdrops[~has_text]]))
    fills = chosen(boxes.filled & ~boxes.pictured & ~is_field & ~is_image & (thickness > _THIN))
    panels = _panels(edges[fills], boxes.background[fills])
    panels = panels[(sizes(panels) >= [model.width / 4, _LINE_HEIGHT]).any(axis=1)]
    panels = _distinct(np.vstack([panels, backdrops[has_text]]))

    framed = chosen((boxes.borders > 0) & plain)
    strokes = edges[chosen(boxes.filled & (thickness <= _THIN))]
    rules = _rules(np.vstack([strokes, _sides(edges[framed], boxes.borders[framed])]))
    texts = _text_blocks(runs[seen_runs], model.runs.font_size[seen_runs], panels, rules)
    outlines = _sides(np.vstack([panels, images, fields]))
    rules = rules[~contains(outlines, rules, _THIN).any(axis=0)]

    by_shape = (texts, images, fields, panels, rules)
    shape = np.repeat(np.arange(len(Shape)), list(map(len, by_shape)))
    return Schematic.of(np.vstack(by_shape), shape, model.width, model.height, most)


def _topmost(edges: Edges, mask: Mask) -> Indexes:
    rows = np.flatnonzero(mask)
    return rows[np.lexsort((edges[rows, LEFT], edges[rows, TOP]))[:_MOST_CANDIDATES]]


def _distinct(edges: Edges) -> Edges:
    a, b, _ = near_pairs(edges, 0.0)
    same = (np.abs(edges[a] - edges[b]) <= _TOUCH).all(axis=1)
    return joined(edges, a[same], b[same])[0]


def _panels(edges: Edges, colors: NDArray[np.uint32]) -> Edges:
    """Areas of one colour that share a whole side are one panel: first in rows, then columns."""
    for axis in (0, 1):
        a, b, gap = near_pairs(edges, _TOUCH)
        level = (np.abs(edges[a] - edges[b])[:, 1 - axis :: 2] <= _TOUCH).all(axis=1)
        join = level & (gap[:, axis] <= _TOUCH) & (colors[a] == colors[b])
        edges, group = joined(edges, a[join], b[join])
        colors = colors[np.unique(group, return_index=True)[1]]
    return edges


def _sides(edges: Edges, borders: NDArray[np.uint8] | None = None) -> Edges:
    """As lines: all four of each box, or those that have a border."""
    bits = {LEFT: BORDER_LEFT, TOP: BORDER_TOP, RIGHT: BORDER_RIGHT, BOTTOM: BORDER_BOTTOM}
    lines = []
    for side, bit in bits.items():
        line = edges.copy() if borders is None else edges[borders & bit > 0]
        line[:, (side + 2) % 4] = line[:, side]
        lines.append(line)
    return np.vstack(lines)


def _rules(strokes: Edges) -> Edges:
    """Strokes that continue one another are one rule, whichever boxes they belong to."""
    vertical = sizes(strokes).argmax(axis=1) == 1
    transpose = [TOP, LEFT, BOTTOM, RIGHT]
    vertical_rules = _horizontal_rules(strokes[vertical][:, transpose])[:, transpose]
    return np.vstack([_horizontal_rules(strokes[~vertical]), vertical_rules])


def _horizontal_rules(strokes: Edges) -> Edges:
    a, b, gap = near_pairs(strokes, _TOUCH)
    join = gap[:, 0] <= _TOUCH
    rules = joined(strokes, a[join], b[join])[0]
    rules[:, [TOP, BOTTOM]] = rules[:, [TOP, BOTTOM]].mean(axis=1, keepdims=True)
    return rules[sizes(rules)[:, 0] >= _SHORTEST_RULE]


def _text_blocks(runs: Edges, fonts: NDArray[np.float32], panels: Edges, rules: Edges) -> Edges:
    """Words join into lines and lines into blocks, unless something drawn lies between."""
    size = fonts.astype(np.float64).clip(1)
    walls = np.vstack([rules, _sides(panels)])
    a, b, gap = near_pairs(runs, 0.0)
    apart, font = np.abs(runs[a] - runs[b]), np.maximum(size[a], size[b])
    join = (apart[:, BOTTOM] < _BASELINE * font) & (gap[:, 0] < _WORD_GAP * font)
    join &= gap[:, 0] > -_BASELINE * font  # words that overprint others are from another column
    join[join] = ~_separated(runs[a[join]], runs[b[join]], walls, axis=0)
    lines, line = joined(runs, a[join], b[join])

    widths = sizes(runs)[:, 0]
    size = np.bincount(line, size * widths) / np.bincount(line, widths)
    a, b, gap = near_pairs(lines, _LINE_GAP * size)
    join = (gap[:, 0] < 0) & (np.abs(np.log(size[a] / size[b])) < np.log(_FONT_STEP))
    left, right = (lines[a] - lines[b])[:, [LEFT, RIGHT]].T
    flush = np.minimum(np.abs(left + right), np.abs(right)) <= _TOUCH  # centred, or to the right
    join &= flush | (np.abs(left) < _INDENT * size[a])
    join[join] = ~_separated(lines[a[join]], lines[b[join]], walls, axis=1)
    return joined(lines, a[join], b[join])[0]


def _separated(a: Edges, b: Edges, walls: Edges, axis: int) -> Mask:
    """Whether a wall crosses the way from each `a` to its `b`, which lie apart along the axis."""
    walls = walls[walls[:, axis] == walls[:, axis + 2]][:_MOST_CANDIDATES]
    middle = (np.maximum(a[:, :2], b[:, :2]) + np.minimum(a[:, 2:], b[:, 2:])) / 2
    gap = np.maximum(a[:, axis], b[:, axis]) - np.minimum(a[:, axis + 2], b[:, axis + 2])
    between = np.abs(walls[:, axis] - middle[:, axis, None]) <= gap[:, None] / 2
    across = middle[:, 1 - axis, None]
    crosses = between & (walls[:, 1 - axis] <= across) & (across <= walls[:, 3 - axis])
    return np.asarray(crosses.any(axis=1))


def schematic_from(rendering: Rendering) -> Schematic:
    return schematic_of(unpack(BoxModel, rendering.box_model))
