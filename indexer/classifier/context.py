"""Features for a second pass, from what the first pass took for content."""

from itertools import compress

import numpy as np

from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Columns, Values
from websim.indexer.classifier.markup import Structure

_SURE = 0.7


def context_features(structure: Structure, content: Values) -> Columns:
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
