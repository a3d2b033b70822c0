"""Each block's words and the names of the elements around it, as hashed columns."""

import functools
import re
import zlib
from collections.abc import Collection, Sequence
from itertools import chain, starmap
from typing import TYPE_CHECKING

import numpy as np

from websim.core.arrays import factorize, once_each
from websim.core.tree import Indexes
from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Columns, Values
from websim.indexer.classifier.markup import HEADING_TAGS, Structure

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BUCKETS = 1 << 18
VIEWS = ("near_names", "far_names", "words", "section")
TARGETS = ("content", "date_authors", "navigation")
_NAME = re.compile(r"[a-z]{2,}")
_NEAR = 3  # ancestors
_SHORT, _MOST_WORDS = 8, 40
_HEADING_CHARS = 50
_MOST_OF_THE_PAGE = 0.7  # the names of a box that holds more say nothing about one block


@functools.lru_cache(maxsize=1 << 14)
def _name_hashes(tag: str, names: str) -> frozenset[int]:
    return _hashes([f"<{tag}"]).union(*map(_hashes_of_name, _NAME.findall(names)))


@functools.lru_cache(maxsize=1 << 14)
def _hashes_of_name(word: str) -> frozenset[int]:
    stem = [f"{word[:5]}~"] if len(word) >= 5 else []
    end = [f"~{word[-4:]}"] if len(word) >= 7 else []
    return _hashes([word, *stem, *end])


def _hashes(tokens: list[str]) -> frozenset[int]:
    return frozenset(map(zlib.crc32, map(str.encode, tokens)))


def token_views(structure: Structure, with_sections: bool) -> list["csr_array"]:
    """One matrix for each of VIEWS, with a row of length 1 for each block."""
    views = [*_name_views(structure), _word_view(structure.words)]
    if with_sections:
        blocks = np.arange(len(structure.layout))
        views.append(_unit_rows(len(blocks), *_spread(blocks, blocks, _section_rows(structure))))
    return views


def _name_views(structure: Structure) -> list["csr_array"]:
    """The names of the few boxes nearest to each block, and of all that hold little of the page."""
    layout, blocks = structure.layout, np.arange(len(structure.layout))
    boxes, up, inner = layout.model.boxes, layout.tree.up, layout.main_box.astype(np.intp)
    near = [inner, up[inner], layout.container]
    while len(near) < 2 + _NEAR:
        near.append(up[near[-1]])
    local = structure.totals(c.shares(layout.chars)) < _MOST_OF_THE_PAGE
    local[0] = False
    far_rows, far = [blocks[local[inner]]], [inner[local[inner]]]
    while len(far[-1]):
        goes_on = local[above := up[far[-1]]]
        far_rows.append(far_rows[-1][goes_on])
        far.append(above[goes_on])

    pairs = [(np.tile(blocks, len(near)), np.hstack(near)), (np.hstack(far_rows), np.hstack(far))]
    used = np.flatnonzero(np.bincount(np.hstack([held for _, held in pairs]))).tolist()
    name_of = np.zeros(len(boxes), np.intp)
    names, name_of[used] = factorize([(boxes.tag[box], boxes.names[box]) for box in used])
    hashes = list(starmap(_name_hashes, names))
    views = []
    for rows, held in pairs:
        rows, name = np.divmod(once_each(rows * len(names) + name_of[held]), len(names))
        views.append(_unit_rows(len(blocks), *_spread(rows, name, hashes)))
    return views


def _word_view(words: list[list[str]]) -> "csr_array":
    tokens: list[str] = []
    sizes = []
    for block in words:
        shapes = ["0" * len(word) if word.isdigit() else word for word in block[:_MOST_WORDS]]
        if len(block) <= _SHORT:
            shapes = ["!" + word for word in shapes]  # "Share" alone is not "share" in a sentence
        tokens += shapes
        tokens += "^" + "".join(shapes[:1]), "^" + " ".join(shapes[:2])
        sizes.append(len(shapes) + 2)
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, tokens)), np.intp, len(tokens))
    return _unit_rows(len(words), np.repeat(np.arange(len(words)), sizes), hashes)


def _section_rows(structure: Structure) -> list[frozenset[int]]:
    """The words of the headings that each block stands under, as "Related" or "Reviews" do.

    A heading applies up to the next of its rank, within the first box that holds more than it.
    """
    layout, tree = structure.layout, structure.layout.tree
    rank = np.zeros(len(layout), int)
    for number, tag in enumerate(HEADING_TAGS[1:], 2):
        rank[layout.in_tag(tag)] = number
    rank[(layout.link_share > 0.5) | (layout.chars > _HEADING_CHARS)] = 0
    section = tree.nearest(structure.blocks_in > 2)[layout.blocks.box]
    ends, rows = tree.end[section].tolist(), []
    open_headings: list[tuple[int, int, frozenset[int]]] = []
    for block, (box, own) in enumerate(zip(layout.blocks.box.tolist(), rank.tolist(), strict=True)):
        while open_headings and (box >= open_headings[-1][1] or 0 < own <= open_headings[-1][0]):
            open_headings.pop()
        if own:
            outer = open_headings[-1][2] if open_headings else frozenset()
            words = ["0" if word.isdigit() else word[:6] for word in structure.words[block]]
            open_headings.append((own, ends[block], outer | _hashes(words)))
        rows.append(open_headings[-1][2] if open_headings else frozenset())
    return rows


def _spread(
    rows: Indexes, numbers: Indexes, groups: Sequence[Collection[int]]
) -> tuple[Indexes, Indexes]:
    """From pairs of a row and a group's number to pairs of the row and each hash of the group."""
    sizes = np.fromiter(map(len, groups), np.intp, len(groups))
    hashes = np.fromiter(chain.from_iterable(groups), np.intp, sizes.sum())
    counts = sizes[numbers]
    shifts = np.repeat(sizes.cumsum()[numbers] - counts.cumsum(), counts)
    return np.repeat(rows, counts), hashes[shifts + np.arange(len(shifts))]


def _unit_rows(count: int, rows: Indexes, hashes: Indexes) -> "csr_array":
    from scipy.sparse import csr_array  # slow to import, and the browser need not wait for it

    cells = once_each(rows * BUCKETS | hashes & (BUCKETS - 1))
    starts = cells.searchsorted(np.arange(count + 1) * BUCKETS).astype(np.int32)
    sizes = starts[1:] - starts[:-1]
    values = np.repeat((1 / np.sqrt(np.maximum(sizes, 1))).astype(np.float32), sizes)
    buckets = (cells & (BUCKETS - 1)).astype(np.int32)
    return csr_array((values, buckets, starts), shape=(count, BUCKETS))


def token_features(structure: Structure, views: list["csr_array"], weights: Values) -> Columns:
    """The scores of linear models over the tokens. `weights` is (views, buckets, targets)."""
    layout = structure.layout
    features: Columns = {}
    for name, view, view_weights in zip(VIEWS, views, weights, strict=False):
        scores = view @ view_weights
        features |= {f"{name}_{target}": scores[:, i] for i, target in enumerate(TARGETS)}
    by_words, by_names = features["words_content"], features["far_names_content"]
    # A heading such as "Related stories" or "Comments" applies to the blocks under it.
    heading = c.last_marked((layout.chars < 40) & layout.typography.bold[layout.typical])
    features["heading_words"] = np.where(heading < 0, 0, by_words[heading])
    is_long = layout.chars >= min(80, layout.chars.max())
    features["names_to_best"] = by_names - by_names[is_long].max()
    for by in (-1, 1):
        features[f"words{by:+}"] = c.shifted(by_words, by)
    for level, box in enumerate(structure.levels[:3]):
        features[f"level{level}_words"] = structure.totals(by_words)[box] / structure.blocks_in[box]
    features["kin_words"] = c.group_mean(by_words, np.ones(len(layout)), structure.markup_group)
    return features
