"""From a page's classified blocks to its main text, language and term counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass, Region
from websim.core.boxes import UNREAD
from websim.core.page import TermCounts
from websim.core.tree import Mask
from websim.indexer.classifier.correcting import in_footer
from websim.indexer.content import plain_text
from websim.indexer.segmentation.layout import Layout
from websim.indexer.vectors.analysis import Analysis
from websim.indexer.vectors.languages import detect_language
from websim.indexer.vectors.terms import count_terms

VERSION = 4  # raise it when the same box model gives other terms
_LEAST_ARTICLE = 500  # characters of main text with no block of links between them
_LEAST_CONTENT = 100  # bytes of headings and main text; a login form has fewer

Classes = NDArray[np.uint8]


@dataclass(frozen=True)
class Text:
    counts: TermCounts
    main_text: str
    language: str
    flags: tuple[str, ...]


def text_of(analysis: Analysis) -> Text:
    layout, regions, model = analysis.layout, analysis.verdict.regions, analysis.layout.model
    classes = _without_teasers(layout, analysis.classes, regions)
    blocks = layout.blocks.text
    texts = ["\n".join(blocks[i] for i in np.flatnonzero(classes == kind)) for kind in BlockClass]
    content = f"{texts[BlockClass.HEADING]}\n{texts[BlockClass.MAIN_TEXT]}"
    has_content = _has_content(layout, classes, regions)
    if not has_content:
        content = "\n".join([model.title, *texts[BlockClass.MAIN_TEXT :], *model.prompts])
        texts = [texts[BlockClass.HEADING], content, *[""] * (len(BlockClass) - 2)]
    chosen = content_blocks(layout, classes, regions)
    if has_content and chosen.sum() > 1 and classes[title := chosen.argmax()] == BlockClass.HEADING:
        chosen[title] = False
    language = detect_language(content, model.language)
    flags = () if has_content else ("no_content_block",)
    main_text = plain_text(layout, chosen)
    is_read = bool(main_text.strip(f"{UNREAD} \n"))
    return Text(count_terms(texts, language), main_text * is_read, language, flags)


def searched_classes(analysis: Analysis) -> Classes:
    """As for the terms, teasers do not count, and all of a page without content does. What stands
    amid the main text counts as Links, so that a label which was classed wrongly is still found."""
    layout, regions = analysis.layout, analysis.verdict.regions
    classes = _without_teasers(layout, analysis.classes, regions)
    if not _has_content(layout, classes, regions):
        return np.minimum(classes, np.uint8(BlockClass.MAIN_TEXT))
    is_main = classes <= BlockClass.MAIN_TEXT
    is_amid = (is_main.cumsum() > 0) & (is_main[::-1].cumsum()[::-1] > 0)
    classes = np.where(is_amid & ~is_main & (regions != Region.FRAME), BlockClass.LINKS, classes)
    is_menu = (classes == BlockClass.LINKS) & layout.in_tag("nav")
    return np.where(is_menu, BlockClass.NAVIGATION, classes).astype(np.uint8)


def content_blocks(layout: Layout, classes: Classes, regions: Classes) -> Mask:
    """The main text with its title. Of a page without content, all but its menus and footer."""
    if not len(layout) or _has_content(layout, classes, regions):
        return np.asarray(classes <= BlockClass.MAIN_TEXT)
    is_frame = layout.in_tag("nav", "header") | in_footer(layout) | (regions == Region.FRAME)
    central: Mask = ~is_frame | (classes <= BlockClass.MAIN_TEXT)
    return central if central.any() else ~central


def _has_content(layout: Layout, classes: Classes, regions: Classes) -> bool:
    """A template vouches for a short text, unless it only labels a form."""
    if regions.any() and not layout.model.has_password:
        return True
    found = np.flatnonzero(classes <= BlockClass.MAIN_TEXT)[:_LEAST_CONTENT]
    return sum(len(layout.blocks.text[block].encode()) + 1 for block in found) > _LEAST_CONTENT


def _without_teasers(layout: Layout, classes: Classes, regions: Classes) -> Classes:
    """The links around an article are about other pages. On a portal they are its content."""
    is_main, is_link = classes == BlockClass.MAIN_TEXT, classes == BlockClass.LINKS
    is_teaser = regions == Region.FRAME
    if np.bincount(is_link.cumsum(), layout.chars * is_main, minlength=1).max() >= _LEAST_ARTICLE:
        is_teaser |= (is_main.cumsum() == 0) | (is_main[::-1].cumsum()[::-1] == 0)
    return np.where(is_link & is_teaser, np.uint8(BlockClass.OTHERS), classes)
