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
_LONGEST_TITLE = 500
# The prose that counts as a page's content, where nothing shows and where a little does.
_SHORT_ARTICLE, _LONG_ARTICLE, _HIDDEN_TO_SHOWN = 200, 3000, 5
_MOST_SHOWN = 100_000  # characters, links included, of a page that may lack its article


def laid_out(tree: LexborHTMLParser, html: str, width: int, limits: Limits) -> FlowLayout:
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
