"""Block features from what a page repeats: cards, results, posts and comments.

Whether such records are the content depends on the page. They are on a listing or a forum, and
they are not beside an article.
"""

import functools
import re

import numpy as np

from websim.core.arrays import factorize
from websim.core.tree import Indexes
from websim.indexer.classifier import columns as c
from websim.indexer.classifier.columns import Columns
from websim.indexer.classifier.drawn import SENTENCE_CHARS, matching
from websim.indexer.classifier.markup import Structure

PRICE = re.compile(r"[$€£¥₹₽₩] ?\d|\d ?(?:[€₽円元원]|zł|Kč|kr\b|руб|грн|EUR\b|USD\b)")
_DIGITS = re.compile(r"\d+")
_PAGE_NAMES = {
    "forum": re.compile(r"forum|thread|topic|discussion|postbit|signature"),
    "shop": re.compile(r"product|price|cart"),
    "browse": re.compile(r"filter|facet|sort|pagina|pager|results"),
    "comments": re.compile(r"comment"),
    "story": re.compile(r"article|entry|byline|author"),
}
_FEWEST_RECORDS = 3


class Records:
    """A record is a box with several blocks, among siblings of the same tag and name."""

    def __init__(self, structure: Structure) -> None:
        layout = structure.layout
        boxes, tree = layout.model.boxes, layout.tree
        held = np.flatnonzero((structure.blocks_in > 1)[1:]) + 1
        parents = tree.up[held].tolist()
        names = [_first_and_last(boxes.tag[box], boxes.names[box]) for box in held.tolist()]
        by_first, by_last = (
            factorize((up, pair[end]) for up, pair in zip(parents, names, strict=True))[1]
            for end in (0, 1)
        )
        by_last_wins = c.group_size(by_last) > c.group_size(by_first)
        self.group = np.zeros(len(tree), np.intp)  # 0: the box is no record
        self.group[held] = 1 + np.where(by_last_wins, by_last + len(held), by_first)
        chars = structure.totals(layout.chars)
        size, total = np.bincount(self.group), np.bincount(self.group, chars)
        # Siblings of which one holds nearly everything are a page's columns or bands.
        largest = np.zeros(len(size))
        np.maximum.at(largest, self.group, chars)
        self.group[((size < _FEWEST_RECORDS) | (largest > 0.7 * total))[self.group]] = 0
        marked = self.group > 0
        self.inner: Indexes = tree.nearest(marked)[layout.blocks.box]
        self.outer: Indexes = tree.nearest(tree.outermost(marked))[layout.blocks.box]


@functools.lru_cache(maxsize=1 << 14)
def _first_and_last(tag: str, names: str) -> tuple[str, str]:
    words = _DIGITS.sub("", names).split() or [""]
    return f"{tag} {words[0]}", f"{tag} {words[-1]}"


def record_features(structure: Structure, records: Records, known: Columns) -> Columns:
    layout, tree = structure.layout, structure.layout.tree
    chars, order = layout.chars, np.arange(len(layout))
    texts = layout.blocks.text
    is_short = np.fromiter(map(len, texts), np.intp, len(texts)) < 200
    priced = matching(PRICE, texts, is_short & (known["digit_share"] > 0))
    prose = structure.plain * (known["item_length"] >= SENTENCE_CHARS)
    peripheral = known["in_nav"] | known["in_header"] | known["in_footer"] | known["in_aside"]
    central = chars * ~peripheral
    loose = records.outer == 0
    facts = {
        "chars": structure.totals(chars),
        "plain": structure.totals(structure.plain),
        "prose": structure.totals(prose),
        "headline": structure.totals(known["in_heading"] & (layout.link_share > 0.5)) > 0,
        "price": structure.totals(priced) > 0,
        "date": structure.totals(known["has_date"] | known["in_time"]) > 0,
        "image": tree.totals(layout.tagged("img")) > 0,
    }
    features: Columns = {"priced": priced}
    for name, box in (("inner", records.inner), ("outer", records.outer)):
        group = records.group[box]
        sums = {fact: np.bincount(records.group, values)[group] for fact, values in facts.items()}
        count = np.bincount(records.group)[group]
        mass = c.group_sum(central, group) * (group > 0)
        first = np.full(group.max() + 1, len(layout))
        np.minimum.at(first, group, order)
        start = first[group]
        loose_prose = np.append([0], np.cumsum(prose * loose))
        found = {
            "count": count,
            "share": mass / (central.sum() + 1),
            "to_largest": mass / (mass.max() + 1),
            "length": sums["chars"] / count,
            "plain": sums["plain"] / sums["chars"],
            "prose": sums["prose"] / sums["chars"],
            **{fact: sums[fact] / count for fact in ("headline", "price", "date", "image")},
            "block_share": chars / facts["chars"][box],
            "from_title": start - structure.title,
            "prose_before": loose_prose[start] - loose_prose[structure.title],
        }
        features |= {f"{name}_{key}": np.where(group > 0, v, -1) for key, v in found.items()}
    after_title = central * (order >= structure.title)
    names = " ".join(set(layout.model.boxes.names))
    return features | {
        "central_before": c.share_before(central),
        "central_from_title": np.cumsum(after_title),
        "since_edge": c.steps_since(peripheral),
        "until_edge": c.steps_until(peripheral),
        "footers_before": np.cumsum(np.diff(known["in_footer"].astype(int), prepend=0) > 0),
        "page_central": np.array(central.sum()),
        "page_loose_prose": np.array(prose @ (loose & ~peripheral)),
        "page_prose_share": np.array(prose @ ~peripheral / (central.sum() + 1)),
        "page_in_records": np.array(central @ ~loose / (central.sum() + 1)),
        "page_prices": np.array(priced.sum()),
        "page_dates": np.array(known["has_date"].sum()),
        **{f"page_{key}": np.array(len(cue.findall(names))) for key, cue in _PAGE_NAMES.items()},
    }
