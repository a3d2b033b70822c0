"""A parsed page laid out, as the columns of a box model."""

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborHTMLParser

from websim.core.boxes import Boxes, Kind, Runs
from websim.core.settings import Limits
from websim.indexer.rendering.estimate.defaults import Style
from websim.indexer.rendering.estimate.embedded import embedded_article
from websim.indexer.rendering.estimate.flow import Walk
from websim.indexer.rendering.estimate.hiding import verdicts_of_sheets
from websim.indexer.rendering.estimate.mounting import mount
from websim.indexer.rendering.estimate.visibility import Visibility
from websim.indexer.rendering.verdicts import DEFAULT_FONT, DEFAULT_LINK_COLOR

_WHITE = 0xFFFFFF
_NOT_PROSE = ("header", "nav", "footer", "aside", "noscript", "button", "h1")
# Characters of prose: a page with no more may lack its article, or may hide all of itself.
_TEASER, _NOTHING = 700, 60
_LONGEST_TITLE = 500
# The prose that counts as a page's content, where nothing shows and where a little does.
_SHORT_ARTICLE, _LONG_ARTICLE, _HIDDEN_TO_SHOWN = 200, 3000, 5
_MOST_SHOWN = 100_000  # characters, links included, of a page that may lack its article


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


def laid_out(tree: LexborHTMLParser, html: str, width: int, limits: Limits) -> FlowLayout:
    """It is laid out again if its content turns out to wait for a script."""
    verdicts = verdicts_of_sheets(tree, html, width)
    layout = FlowLayout(tree, width, verdicts)
    if Kind.PASSWORD.value in layout.boxes.kind:
        return layout
    prose = _prose(layout)
    if prose <= _TEASER and _mounts_article(tree, layout, prose, limits):
        return FlowLayout(tree, width, verdicts)
    # A page that hides nearly all of its prose is waiting for a script to show it.
    wanted = _SHORT_ARTICLE if prose < _NOTHING else max(_LONG_ARTICLE, _HIDDEN_TO_SHOWN * prose)
    wanted = max(wanted, layout.runs.chars.sum() / 2)
    if prose + sum(len(node.text(strip=True)) for node in layout.hidden_by_style) >= wanted:
        shown = {node.mem_id: False for node in layout.hidden_by_style}
        if shown and _prose(revealed := FlowLayout(tree, width, verdicts | shown)) >= wanted:
            return revealed
    return layout


def _mounts_article(
    tree: LexborHTMLParser, layout: FlowLayout, prose: float, limits: Limits
) -> bool:
    if layout.runs.chars.sum() > _MOST_SHOWN:
        return False
    titles = " ".join(node.text()[:_LONGEST_TITLE] for node in tree.css("title, h1")[:3])
    article = embedded_article(tree, titles)
    if article is None or len(article.html) <= 2 * prose:
        return False
    if prose >= _SHORT_ARTICLE and not article.is_own:
        return False
    shows = {node.mem_id for node in layout.nodes}
    return mount(article, tree, shows, "".join(layout.runs.text), limits)


def _prose(layout: FlowLayout) -> float:
    """How many characters lie outside links, the headline and the page's frame."""
    boxes, runs = layout.boxes, layout.runs
    is_other = boxes.link | boxes.tree.within(boxes.tagged(*_NOT_PROSE))
    return float(runs.chars[~is_other[runs.box]].sum())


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
