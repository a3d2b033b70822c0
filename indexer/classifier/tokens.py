"""Each block's words and the names of the elements around it, as hashed columns."""

import functools
import re
import zlib
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Columns, Values
from websim.indexer.classifier.markup import HEADING_TAGS, Structure

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BUCKETS = 1 << 18
VIEWS = ("near_names", "far_names", "words", "section")  # version 1 has the first three
TARGETS = ("content", "date_authors", "navigation")
_NAME = re.compile(r"[a-z]{2,}")
_NEAR = 3  # ancestors
_SHORT, _MOST_WORDS = 8, 40
_HEADING_CHARS = 50
_MOST_OF_THE_PAGE = 0.7  # the names of a box that holds more say nothing about one block


@functools.lru_cache(maxsize=1 << 16)
def bucket(token: str) -> int:
    return zlib.crc32(token.encode()) % BUCKETS


@functools.lru_cache(maxsize=1 << 14)
def name_buckets(tag: str, names: str) -> frozenset[int]:
    words = _NAME.findall(names)
    stems = [f"{word[:5]}~" for word in words if len(word) >= 5]
    ends = [f"~{word[-4:]}" for word in words if len(word) >= 7]
    return frozenset(map(bucket, (f"<{tag}", *words, *stems, *ends)))


def token_views(structure: Structure, count: int = len(VIEWS)) -> list["csr_array"]:
    """One matrix for each of the first `count` VIEWS, with a row of length 1 for each block."""
    layout = structure.layout
    boxes, up = layout.model.boxes, layout.tree.up.tolist()
    local = (structure.totals(c.shares(layout.chars)) < _MOST_OF_THE_PAGE).tolist()
    inherited: dict[int, frozenset[int]] = {0: frozenset()}

    def own(box: int) -> frozenset[int]:
        return name_buckets(boxes.tag[box], boxes.names[box])

    def far(box: int) -> frozenset[int]:
        path = []
        while box not in inherited:
            path.append(box)
            box = up[box]
        for step in reversed(path):
            inherited[step] = inherited[up[step]] | own(step) if local[step] else frozenset()
        return inherited[path[0] if path else box]

    near_rows, far_rows = [], []
    for inner, box in zip(layout.main_box.tolist(), layout.container.tolist(), strict=True):
        far_rows.append(far(inner))
        near = own(inner) | own(up[inner])
        for _ in range(_NEAR):
            near, box = near | own(box), up[box]
        near_rows.append(near)
    views = [near_rows, far_rows, list(map(_word_buckets, structure.words))]
    if count > len(views):
        views.append(_section_rows(structure))
    return list(map(unit_rows, views))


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
            words = ("0" if word.isdigit() else word[:6] for word in structure.words[block])
            open_headings.append((own, ends[block], outer.union(map(bucket, words))))
        rows.append(open_headings[-1][2] if open_headings else frozenset())
    return rows


def _word_buckets(words: list[str]) -> frozenset[int]:
    shapes = ["0" * len(word) if word.isdigit() else word for word in words[:_MOST_WORDS]]
    if len(words) <= _SHORT:
        shapes = [f"!{word}" for word in shapes]  # "Share" alone is not "share" in a sentence
    return frozenset(map(bucket, (*shapes, f"^{''.join(shapes[:1])}", f"^{' '.join(shapes[:2])}")))


def unit_rows(rows: list[frozenset[int]]) -> "csr_array":
    from scipy.sparse import csr_array  # slow to import, and the browser need not wait for it

    sizes = np.fromiter(map(len, rows), np.intp, len(rows))
    buckets = np.fromiter(chain.from_iterable(rows), np.int32, sizes.sum())
    values = np.repeat(1 / np.sqrt(sizes.clip(1)), sizes).astype(np.float32)
    starts = np.append([0], np.cumsum(sizes)).astype(np.int32)
    return csr_array((values, buckets, starts), shape=(len(rows), BUCKETS))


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
