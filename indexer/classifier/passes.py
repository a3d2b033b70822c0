"""The rows that the classifier's two passes read, in training and in use.

The second pass adds features from what the first took for content.
"""

from itertools import compress

import numpy as np
from numpy.typing import NDArray

from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Columns, Values
from websim.indexer.classifier.markup import Structure, markup_features
from websim.indexer.classifier.records import Records, record_features
from websim.indexer.classifier.tokens import token_features, token_views
from websim.indexer.classifier.trees import Forest

FEATURES = 2  # the version of the feature code; a model is given those that it was trained on
_SURE = 0.7


class Passes:
    """For one page. Version 1 knew no records, and not the last view of the tokens."""

    def __init__(self, structure: Structure, version: int = FEATURES) -> None:
        self._structure = structure
        self._records = Records(structure) if version > 1 else None
        self.views = token_views(structure, with_sections=version > 1)

    def first(self, drawn: Columns, token_weights: Values) -> NDArray[np.float32]:
        structure, records = self._structure, self._records
        tokens = token_features(structure, self.views, token_weights)
        known = drawn | markup_features(structure) | tokens
        return c.matrix(known | record_features(structure, records, known) if records else known)

    def second(self, first: NDArray[np.float32], first_pass: Forest) -> NDArray[np.float32]:
        content = first_pass.probabilities(first)[:, 1]
        context = _context(self._structure, content)
        if self._records:
            context |= _record_context(self._records, content, self._structure.layout.chars)
        return np.hstack([first, c.matrix(context)])


def _context(structure: Structure, content: Values) -> Columns:
    """`content` is each block's probability of being a heading or main text."""
    layout = structure.layout
    weight = np.sqrt(layout.chars)
    mass = content**2 * layout.chars
    sure = (content >= min(_SURE, content.max())) & (layout.chars >= 40)
    features: Columns = {
        "content": content,
        "content_to_best": content / content.max(),
        "page_content": np.array(content @ layout.chars),
        "content_before": c.share_before(mass),
        "content_from_title": np.cumsum(mass) - np.cumsum(mass)[structure.title],
        "since_content": c.steps_since(sure),
        "until_content": c.steps_until(sure),
        "kin_content": c.group_mean(content, weight, structure.markup_group),
        "kin_mass": c.group_sum(c.shares(mass), structure.markup_group),
        "style_content": c.group_mean(content, weight, layout.typography.style[layout.typical]),
        "area_content": c.group_mean(content, weight, layout.blocks.area),
        "on_topic": _on_topic(structure.words, sure),
    }
    for by in (-2, -1, 1, 2):
        features[f"content{by:+}"] = c.shifted(content, by)
    for first, last in ((-15, -1), (-4, -1), (1, 4), (1, 15)):
        features[f"content{first:+}{last:+}"] = c.window_mean(content, weight, first, last)
    content_in, weight_in = structure.totals(content * weight), structure.totals(weight)
    mass_in = structure.totals(c.shares(mass))
    topic_in = structure.totals(features["on_topic"] * weight)
    for level, box in enumerate(structure.levels):
        features[f"level{level}_content"] = content_in[box] / weight_in[box]
        features[f"level{level}_mass"] = mass_in[box]
        features[f"level{level}_topic"] = topic_in[box] / weight_in[box]
    best = int(np.argmax(structure.totals((content - 0.4) * layout.chars)))
    return features | structure.around(best, mass, "best")


def _on_topic(words: list[list[str]], sure: Values) -> Values:
    """The share of each block's long words that other blocks of the content use too."""
    long_words = [{word[:7] for word in block if len(word) > 4} for block in words]
    once, twice = set[str](), set[str]()
    for block in compress(long_words, sure.tolist()):
        twice |= once & block
        once |= block
    return np.array(
        [
            (len(block & (twice if is_sure else once)) + 0.3) / (len(block) + 1)
            for block, is_sure in zip(long_words, sure.tolist(), strict=True)
        ]
    )


def _record_context(records: Records, content: Values, chars: Values) -> Columns:
    weight, mass = np.sqrt(chars), content * chars
    order = np.argsort(-content, kind="stable")
    features: Columns = {
        "page_loose_content": np.array((content * mass) @ (records.outer == 0)),
        "page_sure_content": np.array(chars @ (content > 0.9)),
        "page_content_share": np.array(mass.sum() / chars.sum()),
        "page_sureness": np.array(content @ mass / mass.sum()),
        "chars_ranked_above": np.cumsum(chars[order])[order.argsort()] - chars,
    }
    for name, box in (("inner", records.inner), ("outer", records.outer)):
        group = records.group[box]
        features[f"{name}_content"] = np.where(box > 0, c.group_mean(content, weight, group), -1)
        features[f"{name}_rivals"] = mass.sum() - c.group_sum(mass, group) * (box > 0)
    return features
