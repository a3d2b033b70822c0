"""Labels a page's blocks from its known article: text, title, authors and date."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from websim.core.blocks import BlockClass
from websim.indexer.classifier import columns as c
from websim.indexer.classifier.alignment import INSIDE, NO_CONTENT, UNKNOWN, Labels, coverage
from websim.indexer.classifier.markup import HEADING_TAGS, Structure, words_of

_OUTSIDE = 0.3  # a share of a block's words; from here to INSIDE its label stays unknown
_BYLINE_CHARS, _BYLINE_BLOCKS = 200, 8
_LIKE_A_DATE = re.compile(r"\b(19|20)\d\d\b|\b\d\d?:\d\d|\bago\b|^by\b", re.IGNORECASE)


@dataclass(frozen=True)
class Article:
    """The labels of a page whose content is known in full."""

    text: str
    title: str = ""
    subheadings: Sequence[str] | None = None  # None: heading tags within the text tell
    authors: Sequence[str] = ()
    date: str = ""  # ISO 8601


def article_labels(structure: Structure, article: Article) -> Labels:
    layout, words = structure.layout, structure.words
    found = coverage(words, article.text)
    labels = np.full(len(layout), NO_CONTENT, np.int8)
    labels[(found > _OUTSIDE) | np.array([not block for block in words])] = UNKNOWN
    lines = {tuple(words_of(line)) for line in article.text.splitlines()}
    is_line = np.array([tuple(block) in lines and bool(block) for block in words])
    main = found >= INSIDE
    beside = (c.steps_since(main) <= 2) & (c.steps_until(main) <= 2)
    labels[is_line & (layout.link_share < 0.5)] = UNKNOWN
    main |= is_line & beside
    labels[main] = BlockClass.MAIN_TEXT

    tagged = layout.in_tag(*HEADING_TAGS)
    bold_line = (layout.share(layout.typography.bold) > 0.9) & (layout.chars < 120)
    labels[main & (bold_line | tagged)] = BlockClass.MAIN_TEXT if article.subheadings else UNKNOWN
    named = {tuple(words_of(line)) for line in article.subheadings or ()}
    is_named = np.array([tuple(block) in named for block in words])
    labels[main & (is_named | (tagged & (layout.chars < 200)))] = BlockClass.HEADING

    title = _mark_title(structure, article.title, labels)
    _mark_byline(structure, article, labels, title)
    return labels


def _mark_title(structure: Structure, title: str, labels: Labels) -> int | None:
    layout, wanted = structure.layout, set(words_of(title))
    overlap = np.array(
        [
            2 * len(wanted & set(block)) / (len(wanted) + len(set(block)) + 1e-9)
            for block in structure.words
        ]
    )
    if overlap.max() < 0.7:
        labels[layout.in_tag("h1") & (labels == NO_CONTENT)] = UNKNOWN
        return None
    block = int(np.argmax((overlap >= 0.7) * layout.font_size * (1.1 - 0.2 * layout.link_share)))
    repeats = (overlap >= 0.7) & (layout.font_size == layout.font_size[block])
    labels[repeats & (labels == NO_CONTENT)] = UNKNOWN
    labels[block] = BlockClass.HEADING
    return block


def _mark_byline(structure: Structure, article: Article, labels: Labels, title: int | None) -> None:
    layout = structure.layout
    body = np.flatnonzero((labels == BlockClass.MAIN_TEXT) & (layout.chars > 80))
    if not len(body):
        return
    top = min(body[0], title if title is not None else body[0])
    first, last = max(top - _BYLINE_BLOCKS, 0), body[min(1, len(body) - 1)] + 2
    authors = [f" {' '.join(words_of(name))} " for name in article.authors if words_of(name)]
    year, _, day = [*article.date[:10].split("-"), "", ""][:3]
    for block in np.flatnonzero((labels == NO_CONTENT) & (layout.chars < _BYLINE_CHARS)).tolist():
        text = layout.blocks.text[block]
        words = f" {' '.join(structure.words[block])} "
        numbers = {int(number) for number in re.findall(r"(?<!\d)\d{1,4}(?!\d)", text)}
        dated = day.isdigit() and int(year) in numbers and int(day) in numbers
        signed = any(name in words and 5 * len(name) > len(words) for name in authors)
        at_top = first <= block <= last
        if at_top and (dated or signed) and "\n" not in text[60:]:
            labels[block] = BlockClass.DATE_AUTHORS
        elif signed or (at_top and (_LIKE_A_DATE.search(text) or not (authors and day))):
            labels[block] = UNKNOWN if signed or layout.chars[block] < 60 else NO_CONTENT
