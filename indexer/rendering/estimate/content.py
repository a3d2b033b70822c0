"""Lays a page out, and again if its content turns out to wait for a script."""

from selectolax.lexbor import LexborHTMLParser

from websim.core.boxes import Kind
from websim.core.settings import Limits
from websim.indexer.rendering.estimate.embedded import embedded_article
from websim.indexer.rendering.estimate.hiding import verdicts_of_sheets
from websim.indexer.rendering.estimate.layout import FlowLayout
from websim.indexer.rendering.estimate.mounting import mount

_NOT_PROSE = ("header", "nav", "footer", "aside", "noscript", "button", "h1")
# Characters of prose: a page with no more may lack its article, or may hide all of itself.
_TEASER, _NOTHING = 700, 60
_LEAST_REVEALED = 200
_MOST_SHOWN = 100_000  # characters, links included, of a page that may lack its article


def laid_out(tree: LexborHTMLParser, html: str, width: int, limits: Limits) -> FlowLayout:
    verdicts = verdicts_of_sheets(tree, html, width)
    layout = FlowLayout(tree, width, verdicts)
    prose, chars = _prose(layout), layout.runs.chars.sum()
    if prose > _TEASER or chars > _MOST_SHOWN or Kind.PASSWORD in layout.boxes.kind:
        return layout
    titles = " ".join(node.text() for node in tree.css("title, h1")[:3])
    article = embedded_article(tree, titles)
    if article and len(article.html) > 2 * prose:
        shows = {node.mem_id for node in layout.nodes}
        if mount(article, tree, shows, "".join(layout.runs.text), limits):
            return FlowLayout(tree, width, verdicts)
    if prose < _NOTHING and layout.hidden_by_style:
        shown = {node.mem_id: False for node in layout.hidden_by_style}
        revealed = FlowLayout(tree, width, verdicts | shown)
        if _prose(revealed) >= max(_LEAST_REVEALED, chars / 2):
            return revealed
    return layout


def _prose(layout: FlowLayout) -> float:
    """How many characters lie outside links, the headline and the page's frame."""
    boxes, runs = layout.boxes, layout.runs
    is_other = boxes.link | boxes.tree.within(boxes.tagged(*_NOT_PROSE))
    return float(runs.chars[~is_other[runs.box]].sum())
