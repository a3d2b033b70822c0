"""Whether the words that two captures share are drawn differently.

Vis_Sim also falls for a large advert or a new photograph. Those leave the style of the words
around them as it was, and a redesign does not.
"""

import math
from collections import Counter, defaultdict

from websim.core.boxes import BoxModel

Style = tuple[str | float, ...]

_COLUMN = 40  # pixels
_RESTYLED = 0.3  # set on the training sites of benchmarks/changes


def is_restyled(before: BoxModel, after: BoxModel) -> bool:
    """A rare style, such as a menu's, counts for more than its words would."""
    old, new = _styles(before), _styles(after)
    shared: Counter[Style] = Counter()
    kept: Counter[Style] = Counter()
    for words in old.keys() & new.keys():
        for style in old[words]:
            shared[style] += 1
            kept[style] += style in new[words]
    if not shared:
        return False
    weights = {style: math.sqrt(count) for style, count in shared.items()}
    unchanged = sum(weight * kept[style] / shared[style] for style, weight in weights.items())
    return 1 - unchanged / sum(weights.values()) >= _RESTYLED


def _styles(model: BoxModel) -> dict[tuple[str, str], set[Style]]:
    """For each pair of adjacent words, its styles. Single words recur all over a page."""
    runs, boxes = model.runs, model.boxes
    column = boxes.container[runs.box]
    columns = (runs.font_size, runs.font_weight, runs.color, boxes.background[runs.box])
    left = boxes.rect[column, 0] // _COLUMN
    styles = zip(runs.font, *(values.tolist() for values in (*columns, left)), strict=True)
    found = defaultdict(set)
    for text, style in zip(runs.text, styles, strict=True):
        words = text.lower().split()
        for pair in zip(words, words[1:] or [""], strict=False):
            found[pair].add(style)
    return found
