"""Maps training labels, which are given as text, to the blocks that hold that text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from websim.indexer.classifier.columns import Values
from websim.indexer.classifier.markup import Structure, words_of

UNKNOWN = -1  # the labels say nothing about the block
NO_CONTENT = -2  # it is Links, Navigation or Others, and the labels do not say which
Labels = NDArray[np.int8]

_NGRAM = 3
_MOST_OCCURRENCES = 20  # of one n-gram in the label
INSIDE = 0.6  # a block with this share of its words in a label's text gets that label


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
            labels[(overlap > 0) & (overlap >= INSIDE * (ends - starts))] = label
        elif at < 0:
            labels[coverage(structure.words, text) >= INSIDE] = label
    return labels
