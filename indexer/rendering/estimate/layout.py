"""A parsed page laid out, as the columns of a box model."""

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborHTMLParser

from websim.core.boxes import Boxes, Runs
from websim.indexer.rendering.estimate.defaults import Style
from websim.indexer.rendering.estimate.flow import Walk
from websim.indexer.rendering.estimate.visibility import Visibility
from websim.indexer.rendering.verdicts import DEFAULT_FONT, DEFAULT_LINK_COLOR

_WHITE = 0xFFFFFF


class FlowLayout:
    def __init__(self, tree: LexborHTMLParser, width: int, verdicts: dict[int, bool]) -> None:
        """`verdicts` says of some elements, by `mem_id`, whether their style hides them."""
        assert tree.root is not None
        visibility = Visibility(tree, verdicts)
        walk = Walk(tree.root, width, visibility)
        self.nodes, self.attributes = walk.nodes, walk.attributes  # of each box
        self.hidden_by_style = visibility.hidden_by_style  # the outermost elements that are
        self.hidden, self.closed = visibility.hidden, visibility.closed
        self.boxes, self.runs = _boxes(walk), _runs(walk)


def _boxes(walk: Walk) -> Boxes:
    count = len(walk.parents)
    return Boxes(
        rect=_rects(walk.rects).astype(np.float32).round(),
        parent=np.fromiter(walk.parents, np.int32, count),
        kind=np.frombuffer(bytes(walk.kinds), np.uint8),
        background=np.full(count, _WHITE, np.uint32),
        filled=np.zeros(count, bool),
        pictured=np.zeros(count, bool),
        borders=np.zeros(count, np.uint8),
        border_color=np.zeros(count, np.uint32),
        radius=np.zeros(count, np.float32),
        link=np.frombuffer(bytes(walk.links), bool),
        tag=walk.tags,
        names=walk.names,
    )


def _runs(walk: Walk) -> Runs:
    count = len(walk.texts)
    styles = np.array(walk.styles, np.float32).reshape(-1, len(Style._fields))
    size, bold, italic, _, link, _ = styles.T.take(np.fromiter(walk.run_styles, np.intp, count), 1)
    fonts = ["monospace" if style.monospace else DEFAULT_FONT for style in walk.styles]
    return Runs(
        rect=_rects(walk.run_rects).round().astype(np.float32),
        box=np.fromiter(walk.run_boxes, np.int32, count),
        text=walk.texts,
        font_size=size.copy(),
        font_weight=np.where(bold, 700, 400).astype(np.uint16),
        font=[fonts[style] for style in walk.run_styles],
        color=np.where(link, DEFAULT_LINK_COLOR, 0).astype(np.uint32),
        italic=italic > 0,
        underline=link > 0,
        line_height=np.zeros(count, np.float32),
    )


def _rects(numbers: list[float]) -> NDArray[np.float64]:
    return np.fromiter(numbers, np.float64, len(numbers)).reshape(-1, 4)
