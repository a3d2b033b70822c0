"""Each block's words and the names of the elements around it, as hashed columns."""

import functools
import re
import zlib

import numpy as np
from scipy.sparse import csr_array

from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Columns, Values
from websim.indexer.classifier.markup import Structure

BUCKETS = 1 << 18
VIEWS = ("near_names", "far_names", "words")
TARGETS = ("content", "date_authors", "navigation")
_NAME = re.compile(r"[a-z]{2,}")
_NEAR = 3  # ancestors
_SHORT, _MOST_WORDS = 8, 40
_MOST_OF_THE_PAGE = 0.7  # the names of a box that holds more say nothing about one block


@functools.lru_cache(maxsize=1 << 16)
def _bucket(token: str) -> int:
    return zlib.crc32(token.encode()) % BUCKETS


@functools.lru_cache(maxsize=1 << 14)
def _name_buckets(tag: str, names: str) -> frozenset[int]:
    words = _NAME.findall(names)
    stems = [f"{word[:5]}~" for word in words if len(word) >= 5]
    ends = [f"~{word[-4:]}" for word in words if len(word) >= 7]
    return frozenset(map(_bucket, (f"<{tag}", *words, *stems, *ends)))


def token_views(structure: Structure) -> list[csr_array]:
    """One matrix for each of VIEWS, with a row of length 1 for each block."""
    layout = structure.layout
    boxes, up = layout.model.boxes, layout.tree.up.tolist()
    local = (structure.totals(c.shares(layout.chars)) < _MOST_OF_THE_PAGE).tolist()
    inherited: dict[int, frozenset[int]] = {0: frozenset()}

    def own(box: int) -> frozenset[int]:
        return _name_buckets(boxes.tag[box], boxes.names[box])

    def far(box: int) -> frozenset[int]:
        path = []
        while box not in inherited:
            path.append(box)
            box = up[box]
        for step in reversed(path):
            inherited[step] = inherited[up[step]] | own(step) if local[step] else frozenset()
        return inherited[path[0] if path else box]

    near_rows, far_rows = [], []
    innermost = layout.model.runs.box[layout.typical].tolist()
    for inner, box in zip(innermost, layout.container.tolist(), strict=True):
        far_rows.append(far(inner))
        near = own(inner) | own(up[inner])
        for _ in range(_NEAR):
            near, box = near | own(box), up[box]
        near_rows.append(near)
    return [_rows(near_rows), _rows(far_rows), _rows(list(map(_word_buckets, structure.words)))]


def _word_buckets(words: list[str]) -> frozenset[int]:
    shapes = ["0" * len(word) if word.isdigit() else word for word in words[:_MOST_WORDS]]
    if len(words) <= _SHORT:
        shapes = [f"!{word}" for word in shapes]  # "Share" alone is not "share" in a sentence
    return frozenset(map(_bucket, (*shapes, f"^{''.join(shapes[:1])}", f"^{' '.join(shapes[:2])}")))


def _rows(rows: list[frozenset[int]]) -> csr_array:
    sizes = np.fromiter(map(len, rows), np.intp, len(rows))
    buckets = np.array([bucket for row in rows for bucket in row], np.int32)
    values = np.repeat(1 / np.sqrt(sizes.clip(1)), sizes).astype(np.float32)
    starts = np.append(0, np.cumsum(sizes)).astype(np.int32)
    return csr_array((values, buckets, starts), shape=(len(rows), BUCKETS))


def token_features(structure: Structure, views: list[csr_array], weights: Values) -> Columns:
    """What linear models make of the tokens. `weights` is (views, buckets, targets)."""
    layout = structure.layout
    features: Columns = {}
    for name, view, view_weights in zip(VIEWS, views, weights, strict=True):
        scores = view @ view_weights
        features |= {f"{name}_{target}": scores[:, i] for i, target in enumerate(TARGETS)}
    said, named = features["words_content"], features["far_names_content"]
    # A heading such as "Related stories" or "Comments" speaks for the blocks under it.
    heading = c.last_marked((layout.chars < 40) & layout.typography.bold[layout.typical])
    ones = np.ones(len(layout))
    features["heading_words"] = np.where(heading < 0, 0, said[heading])
    features["names_to_best"] = named - named[layout.chars >= min(80, layout.chars.max())].max()
    for by in (-1, 1):
        features[f"words{by:+}"] = c.shifted(said, by)
    for level, box in enumerate(structure.levels[:3]):
        features[f"level{level}_words"] = structure.totals(said)[box] / structure.blocks_in[box]
    features["kin_words"] = c.group_mean(said, ones, structure.kin)
    return features
