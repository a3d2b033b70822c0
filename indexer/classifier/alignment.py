"""Maps training labels, which are given as text, to the blocks that hold that text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Values
from websim.indexer.classifier.markup import HEADING_TAGS, Structure, words_of

UNKNOWN = -1  # the labels say nothing about the block
NO_CONTENT = -2  # it is Links, Navigation or Others, and the labels do not say which
Labels = NDArray[np.int8]

_NGRAM = 3
_MOST_OCCURRENCES = 20  # of one n-gram in the label
_INSIDE, _OUTSIDE = 0.6, 0.3  # shares of a block's words; between them it stays unknown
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


def coverage(blocks: list[list[str]], text: str) -> Values:
    """The share of each block's words that belong to `text`.

    Long matches claim their part of the text first, so that a teaser or a table of contents
    which repeats some of it is not taken for it.
    """
    page, label = [word for block in blocks for word in block], words_of(text)
    places: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for at in range(len(label) - _NGRAM + 1):
        places[tuple(label[at : at + _NGRAM])].append(at)
    matches = []
    for start in range(len(page) - _NGRAM + 1):
        for at in places.get(tuple(page[start : start + _NGRAM]), ())[:_MOST_OCCURRENCES]:
            if start and at and page[start - 1] == label[at - 1]:
                continue
            size, room = _NGRAM, min(len(page) - start, len(label) - at)
            while size < room and page[start + size] == label[at + size]:
                size += 1
            matches.append((-size, start, at))
    covered, claimed = np.zeros(len(page), bool), np.zeros(len(label), bool)
    for negated, start, at in sorted(matches):
        free = ~claimed[at : at - negated] & ~covered[start : start - negated]
        if free.mean() > 0.5:
            covered[start : start - negated] |= free
            claimed[at : at - negated] |= free
    sizes = np.array([len(block) for block in blocks])
    owner = np.repeat(np.arange(len(blocks)), sizes)
    return np.asarray(np.bincount(owner, covered, len(blocks)) / sizes.clip(1))


def article_labels(structure: Structure, article: Article) -> Labels:
    layout, words = structure.layout, structure.words
    found = coverage(words, article.text)
    labels = np.full(len(layout), NO_CONTENT, np.int8)
    labels[(found > _OUTSIDE) | np.array([not block for block in words])] = UNKNOWN
    lines = {tuple(words_of(line)) for line in article.text.splitlines()}
    is_line = np.array([tuple(block) in lines and bool(block) for block in words])
    main = found >= _INSIDE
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


def string_labels(structure: Structure, strings: Sequence[tuple[int, str]]) -> Labels:
    """For pairs of a class and the text of a part of the page. Later pairs win."""
    labels = np.full(len(structure.layout), UNKNOWN, np.int8)
    blocks = ["".join(words) for words in structure.words]
    ends = np.cumsum([len(block) for block in blocks])
    starts, page = np.append([0], ends[:-1]), "".join(blocks)
    for label, text in strings:
        squeezed = "".join(words_of(text))
        at = page.find(squeezed) if squeezed else -1
        if at >= 0 and page.find(squeezed, at + 1) < 0:
            overlap = np.minimum(ends, at + len(squeezed)) - np.maximum(starts, at)
            labels[(overlap > 0) & (overlap >= _INSIDE * (ends - starts))] = label
        elif at < 0:
            labels[coverage(structure.words, text) >= _INSIDE] = label
    return labels
