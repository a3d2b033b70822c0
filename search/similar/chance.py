"""How high unrelated pages of an index score by chance. A hit below that is `weak`."""

import math
from statistics import NormalDist

import numpy as np

from websim.core.filters import Filters
from websim.core.settings import Powers
from websim.indexer.store.collection import Collection, Segment, per_collection
from websim.indexer.store.reader import Reader
from websim.search.engine.filtering import Chosen, chosen
from websim.search.engine.query import Query, Stored
from websim.search.engine.scoring import score, scorers, scores

_QUERIES, _PAGES = 16, 96
_FEWEST_PAIRS = 30
_MOST_RIVALS = 500
# The level stays between the scores of these similarities, however small or uniform the index is.
# Checked by benchmarks.quality.chance.
_LEAST = {"text": 0.04, "vis": 0.3, "link": 0.02, "meaning": 0.3}
_MOST = {"text": 0.2, "vis": 0.8, "link": 0.1, "meaning": 0.6}


@per_collection
def chance_level(collection: Collection, powers: Powers, *, reader: Reader) -> float:
    """About the score that the best unrelated page gets for a typical query."""
    least, most = (float(score(sims, powers)) for sims in (_LEAST, _MOST))
    return min(max(_estimate(reader, collection, powers), least), most)


def _estimate(reader: Reader, collection: Collection, powers: Powers) -> float:
    """The tail of a log-normal curve through the middle of the scores, where few pairs are related.

    Pages of one site are left out, unless the index has hardly any others.
    """
    sample = _sample(chosen(collection, Filters()))
    rows = [(segment, row) for segment, own in sample for row in own.tolist()]
    pairs, apart = [np.empty(0)], [np.empty(0, bool)]
    for segment, row in sorted(rows, key=lambda pair: _order(*pair))[:_QUERIES]:
        by_factor = scorers(collection, _query(reader, collection, segment, row), powers)
        for other, own in sample if len(by_factor) == len(powers) else ():
            own = own[other.rows.url[own] != segment.rows.url[row]]
            pairs.append(scores(by_factor, powers, other, own))
            apart.append(other.rows.site[own] != segment.rows.site[row])
    found, is_apart = np.concatenate(pairs), np.concatenate(apart)
    found = found[is_apart] if is_apart.sum() >= _FEWEST_PAIRS else found
    found = found[found > 0]
    if len(found) < _FEWEST_PAIRS:
        return 0.0
    normal, rivals = NormalDist(), min(collection.statistics.pages, _MOST_RIVALS)
    middle, upper = np.log(np.quantile(found, [0.5, 0.8]))
    spreads = normal.inv_cdf(1 - 1 / max(rivals, 3)) / normal.inv_cdf(0.8)
    return math.exp(middle + spreads * (upper - middle))


def _sample(pages: Chosen) -> Chosen:
    """The rows with the lowest hashes, so that shards and segments do not change the sample."""
    keys = [_order(segment, rows) for segment, rows in pages]
    every = np.concatenate([np.empty(0, np.uint64), *keys])
    last = np.partition(every, _PAGES - 1)[_PAGES - 1] if len(every) > _PAGES else ~np.uint64(0)
    kept = ((s, rows[own <= last]) for (s, rows), own in zip(pages, keys, strict=True))
    return [(segment, rows) for segment, rows in kept if len(rows)]


def _order(segment: Segment, rows: "int | np.ndarray") -> np.ndarray:
    keys, parts = np.atleast_1d(segment.rows.url[rows]), segment.rows.part
    return np.asarray(keys + np.atleast_1d(parts[rows]) * np.uint64(0x9E3779B97F4A7C15))


def _query(reader: Reader, collection: Collection, segment: Segment, row: int) -> Query:
    shard, serial = reader.shards[segment.shard], segment.rows.serial.item(row)
    if not collection.of_parts:
        return Query.whole(reader, Stored(segment.shard, serial))
    part = shard.part(serial, segment.rows.part.item(row))
    return Query(part.counts, part.look)
