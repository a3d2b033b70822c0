"""What holds for every page, whatever the trees say of its blocks one by one."""

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.tree import Mask
from websim.indexer.classifier.markup import HEADING_TAGS, words_of
from websim.indexer.classifier.records import PRICE
from websim.indexer.segmentation.layout import Layout

_TITLE_CHARS, _TITLE_CANDIDATES = 300, 40
_PRICE_CHARS, _PRICE_BLOCKS = 60, 6
_FOOTER_NAMES = {"footer", "contentinfo", "site-footer", "page-footer"}


def corrected(layout: Layout, classes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    classes, is_content = classes.copy(), classes <= BlockClass.MAIN_TEXT
    title = title_of(layout, is_content)
    classes[_rest_of_tables(layout, is_content, title)] = BlockClass.MAIN_TEXT
    if title is not None:
        classes[price_after(layout, title)] = BlockClass.MAIN_TEXT
        classes[title] = BlockClass.HEADING
    if not (footer := in_footer(layout))[title or 0]:
        classes[footer & is_content] = BlockClass.OTHERS
    return classes


def in_footer(layout: Layout) -> Mask:
    """Whether each block lies in the footer that ends the page."""
    boxes, footer, box = layout.model.boxes, 0, int(layout.container[-1])
    while box > 0:
        if boxes.tag[box] == "footer" or _FOOTER_NAMES.intersection(boxes.names[box].split()):
            footer = box
        box = int(boxes.parent[box])
    return (footer > 0) & (layout.container >= footer)


def title_of(layout: Layout, is_content: Mask) -> int | None:
    """The heading that repeats most of the `title` element, or else a first-rank one."""
    in_h1, size = layout.in_tag("h1"), layout.font_size
    body_size = layout.model.runs.font_size[layout.typography.body[0]]
    headings = (layout.in_tag(*HEADING_TAGS) | (size > 1.15 * body_size)) & (
        layout.chars < _TITLE_CHARS
    )
    wanted, best, found = set(words_of(layout.model.title)), 0.0, None
    first = np.flatnonzero(is_content).min(initial=len(layout))
    for block in np.flatnonzero(headings)[:_TITLE_CANDIDATES].tolist():
        words = set(words_of(layout.blocks.text[block]))
        shared, is_plain = len(words & wanted), layout.link_share[block] < 0.5
        is_named = bool(words) and shared >= 0.6 * len(words)
        if (is_named and (is_plain or is_content[block])) or (in_h1[block] and is_plain):
            score = 1 + 2 * shared / (len(words) + len(wanted) + 1) + 0.4 * size[block] / size.max()
            score += 0.3 * in_h1[block] + 0.5 * is_content[block] + 0.3 * (abs(block - first) < 3)
            if score > best:
                best, found = score, block
    return _plain_title(layout, wanted) if found is None else found


def _plain_title(layout: Layout, wanted: set[str]) -> int | None:
    """Without its stylesheet, a title that has no heading's tag looks like any line."""
    lines = np.flatnonzero((layout.chars < _TITLE_CHARS) & (layout.link_share < 0.5))
    best, found = 0.3 * len(wanted), None
    for block in lines[:_TITLE_CANDIDATES].tolist():
        words = set(words_of(layout.blocks.text[block]))
        if words & wanted and "title" in layout.model.boxes.names[layout.container[block]].split():
            return int(block)
        if len(words) > best and words <= wanted:
            best, found = len(words), block
    return found


def price_after(layout: Layout, title: int) -> list[int]:
    """The block with the price of what the title names, if there is one."""
    for block in range(title + 1, min(title + 1 + _PRICE_BLOCKS, len(layout))):
        is_plain = layout.chars[block] < _PRICE_CHARS and layout.link_share[block] < 0.5
        if is_plain and PRICE.search(layout.blocks.text[block]):
            return [block]
    return []


def _rest_of_tables(layout: Layout, is_content: Mask, title: int | None) -> Mask:
    """A table, a list of terms or a piece of code is content as a whole, if much of it is, or if
    content stands on both sides of it. A table with the title, a heading or another table in it
    lays out the page."""
    tree, chars = layout.tree, layout.chars
    units = layout.tagged("table", "dl", "pre")
    units &= ~layout.tagged("table") | (tree.totals(layout.tagged("h1", "h2", "table")) == 1)
    if title is not None:
        units &= (np.arange(len(tree)) > layout.container[title]) | (
            tree.end <= layout.container[title]
        )
    unit = tree.nearest(tree.outermost(units))[layout.container]
    share = np.bincount(unit, chars * is_content) / np.bincount(unit, chars).clip(1)
    links = np.bincount(unit, chars * layout.link_share) / np.bincount(unit, chars).clip(1)
    starts = np.flatnonzero(np.diff(unit, prepend=-1))
    padded = np.concatenate([[False], is_content, [False]])
    enclosed = unit[starts[padded[starts] & padded[np.append(starts[1:], len(unit)) + 1]]]
    whole = share > 0.4
    whole[enclosed] |= links[enclosed] < 0.5
    return np.asarray(whole[unit] & (unit > 0) & ~is_content)
