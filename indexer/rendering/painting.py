"""Which elements of a snapshot show, where, and on what colour."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import to_edges
from websim.core.tree import Indexes, Mask, Tree
from websim.indexer.rendering import styles
from websim.indexer.rendering.snapshot import ELEMENT, Snapshot

FAINT = 0.05  # an opacity below this counts as none
FAR = 1e7
_DARK_CANVAS = 18.0  # what the browser paints behind a page with `color-scheme: dark`
SCREENS_WIDE = 3  # wide tables run past the viewport; text further right than this is hidden
FRAME_TAGS = ("iframe", "frame")


class Painting:
    """The laid-out elements of a snapshot as a tree under box 0, the page.

    `edges` and `window` hold left, top, right and bottom. A box's `window` is the part of the
    page in which its content can be seen.
    """

    def __init__(self, snapshot: Snapshot, width: int, height: int, dark: bool = False) -> None:
        self._canvas = _DARK_CANVAS if dark else 255.0
        self.snapshot = snapshot
        self.width, self.height = width, height
        nodes, layouts = np.unique(snapshot.layout_node, return_index=True)
        is_element = snapshot.type[nodes] == ELEMENT
        self.node: Indexes = np.append([0], nodes[is_element])
        self.layout: Indexes = np.append([0], layouts[is_element])
        has_box = np.zeros(len(snapshot.tree), bool)
        has_box[self.node] = True
        self.box_of_node: Indexes = (np.cumsum(has_box) - 1)[snapshot.tree.nearest(has_box)]
        self.tree = Tree(np.append([-1], self.box_of_node[snapshot.tree.up[self.node[1:]]]))
        self.tag = snapshot.tag[self.node]
        self.attributes = [snapshot.attributes(node) for node in self.node.tolist()]
        self.position = self.style("position", str)
        self.edges = to_edges(snapshot.layout_rect[self.layout])
        self._visible = self.style("visibility", "visible".__eq__)
        self._paint()

    def style(self, name: str, read: Callable[[str], Any]) -> NDArray[Any]:
        return self.snapshot.style(self.layout, name, read)

    def _hidden_frames(self) -> Mask:
        """Boxes that lie in a frame which is not drawn."""
        snapshot = self.snapshot
        hidden = np.isin(snapshot.tag, FRAME_TAGS)
        hidden[self.node[self._visible]] = False
        return snapshot.tree.within(hidden)[self.node]

    def _paint(self) -> None:
        count = len(self.node)
        fixed, absolute = self.position == "fixed", self.position == "absolute"
        gone = self._hidden_frames() | self.style("clip-path", styles.clips_everything)
        gone |= self.style("clip", styles.clips_everything) & (fixed | absolute)
        self.opacity = np.where(gone, 0.0, self.style("opacity", styles.number))
        self.opacity[0] = 1.0

        self.paint = self.style("background-color", styles.color)
        self.paint[self.style("background-clip", "text".__eq__), 3] = 0
        self.paint[~self._visible, 3] = 0
        self.pictured = self.style("background-image", lambda value: value not in ("", "none"))
        self.background = np.full((count, 3), self._canvas)
        self._paint_canvas()

        clips, scrolls = self._overflow()
        page = np.array([0, 0, SCREENS_WIDE * self.width, FAR])
        screen = np.array([0, 0, self.width, self.height])
        self.window = np.tile(page, (count, 1))
        for_absolute = self.window.copy()  # an absolute box escapes unpositioned ancestors' clips
        holds_absolute = (self.position != "static") | np.isin(self.tag, FRAME_TAGS)
        fixed &= ~self.snapshot.in_frame[self.node]
        own = self.edges.copy()
        for level in self.tree.levels:
            up = self.tree.up[level]
            outer = np.where(absolute[level, None], for_absolute[up], self.window[up])
            outer[fixed[level]] = screen
            seen = self.edges[level] = intersect(own[level], outer)
            reachable = scrolls[level] & _has_area(seen)[:, None]
            inner = np.where(reachable, page, np.where(clips[level] | scrolls[level], seen, outer))
            self.window[level] = inner
            for_absolute[level] = np.where(holds_absolute[level, None], inner, for_absolute[up])
            self.opacity[level] *= self.opacity[up]
            alpha = self.paint[level, 3:]
            self.background[level] = alpha * self.paint[level, :3]
            self.background[level] += (1 - alpha) * self.background[up]
        self.shows = _has_area(self.edges, 1) & (self.opacity >= FAINT) & self._visible

    def _paint_canvas(self) -> None:
        """The root's background, or else the body's, covers the whole page."""
        for box in np.flatnonzero(np.isin(self.tag, ("html", "body")))[:2]:
            alpha = self.paint[box, 3]
            if alpha > 0 or self.pictured[box]:
                self.background[0] = alpha * self.paint[box, :3] + (1 - alpha) * self._canvas
                self.pictured[0], self.pictured[box] = self.pictured[box], False
                self.paint[box, 3] = 0
                return

    def _overflow(self) -> tuple[Mask, Mask]:
        """For each edge of each box: whether it clips content, and whether it scrolls."""
        axes = np.stack([self.style(f"overflow-{axis}", str) for axis in "xy"], axis=1)
        applies = ~np.isin(self.tag, ("html", "body")) & ~self.style("display", "inline".__eq__)
        clips = np.isin(axes, ("hidden", "clip")) & applies[:, None]
        scrolls = np.isin(axes, ("auto", "scroll")) & applies[:, None]
        size = self.edges[:, 2:] - self.edges[:, :2]
        is_frame = np.isin(self.tag, FRAME_TAGS)
        clips[is_frame] = True
        # A large frame scrolls. So does a wrapper of the screen's size, once its script has run.
        scrolls[:, 1] |= is_frame & (size[:, 1] >= self.height / 4)
        scrolls[:, 1] |= clips[:, 1] & (np.abs(size - [self.width, self.height]) < 20).all(axis=1)
        return np.tile(clips, 2), np.tile(scrolls, 2)


def to_rects(edges: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.hstack([edges[:, :2], np.maximum(edges[:, 2:] - edges[:, :2], 0)]).astype(np.float32)


def intersect(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.hstack([np.maximum(a[:, :2], b[:, :2]), np.minimum(a[:, 2:], b[:, 2:])])


def _has_area(edges: NDArray[np.float64], least: float = 2) -> Mask:
    return np.asarray((edges[:, 2:] - edges[:, :2] >= least).all(axis=1))


def packed_colors(colors: NDArray[np.float64]) -> NDArray[np.uint32]:
    return np.asarray(np.rint(colors).clip(0, 255) @ [1 << 16, 1 << 8, 1], np.uint32)
