"""How high unrelated pages of an index score by chance. A hit below that is `weak`."""

import math
import weakref
from statistics import NormalDist

import numpy as np

from websim.core.settings import Powers
from websim.indexer.store.snapshot import Segment
from websim.search.engine.factors.factor import Chosen
from websim.search.engine.query import Filters, Query
from websim.search.engine.scoring import score
from websim.search.engine.searcher import Moment, stored_query
from websim.search.engine.view import View

_QUERIES, _PAGES = 16, 96
_FEWEST_PAIRS = 30
_MOST_RIVALS = 500
# The level stays between the scores of these similarities, however small or uniform the index is.
# Checked by benchmarks.quality.chance.
_LEAST = {"text": 0.04, "vis": 0.3, "link": 0.02, "meaning": 0.3}
_MOST = {"text": 0.2, "vis": 0.8, "link": 0.1, "meaning": 0.6}

_levels: weakref.WeakKeyDictionary[View, dict[Powers, float]] = weakref.WeakKeyDictionary()


def chance_level(moment: Moment, powers: Powers) -> float:
    """About the score that the best unrelated page gets for a typical query."""
    known = _levels.setdefault(moment.view, {})
    if powers not in known:
        least, most = (float(score(sims, powers)) for sims in (_LEAST, _MOST))
        known[powers] = min(max(_estimate(moment, powers), least), most)
    return known[powers]


def _estimate(moment: Moment, powers: Powers) -> float:
    """The tail of a log-normal curve through the middle of the scores, where few pairs are related.

    Pages of one site are left out, unless the index has hardly any others.
    """
    sample = _sample(moment.chosen(Filters()))
    rows = [(segment, row) for segment, own in sample for row in own.tolist()]
    scores, apart = [np.empty(0)], [np.empty(0, bool)]
    for segment, row in sorted(rows, key=lambda pair: _order(*pair))[:_QUERIES]:
        query = _query(moment, segment, row)
        scorers = {name: moment.view.factor(name).scorer(query) for name in powers}
        counting = {name: scorer for name, scorer in scorers.items() if scorer}
        for other, own in sample if len(counting) == len(scorers) else ():
            own = own[other.rows.url[own] != segment.rows.url[row]]
            scores.append(
                score({n: s.similarities(other, own) for n, s in counting.items()}, powers)
            )
            apart.append(other.rows.site[own] != segment.rows.site[row])
        for scorer in counting.values():
            scorer.close()
    found, is_apart = np.concatenate(scores), np.concatenate(apart)
    found = found[is_apart] if is_apart.sum() >= _FEWEST_PAIRS else found
    found = found[found > 0]
    if len(found) < _FEWEST_PAIRS:
        return 0.0
    normal, rivals = NormalDist(), min(moment.view.snapshot.statistics.pages, _MOST_RIVALS)
    middle, upper = np.log(np.quantile(found, [0.5, 0.8]))
    spreads = normal.inv_cdf(1 - 1 / max(rivals, 3)) / normal.inv_cdf(0.8)
    return math.exp(middle + spreads * (upper - middle))


def _sample(chosen: Chosen) -> Chosen:
    """The rows with the lowest hashes, so that shards and segments do not change the sample."""
    keys = [_order(segment, rows) for segment, rows in chosen]
    every = np.concatenate([np.empty(0, np.uint64), *keys])
    last = np.partition(every, _PAGES - 1)[_PAGES - 1] if len(every) > _PAGES else ~np.uint64(0)
    kept = ((s, rows[own <= last]) for (s, rows), own in zip(chosen, keys, strict=True))
    return [(segment, rows) for segment, rows in kept if len(rows)]


def _order(segment: Segment, rows: "int | np.ndarray") -> np.ndarray:
    keys, parts = np.atleast_1d(segment.rows.url[rows]), segment.rows.part
    return keys + np.atleast_1d(parts[rows]) * np.uint64(0x9E3779B97F4A7C15) if len(parts) else keys


def _query(moment: Moment, segment: Segment, row: int) -> Query:
    reader, serial = moment.readers[segment.shard], int(segment.rows.serial[row])
    if not moment.view.snapshot.of_parts:
        return stored_query(reader, serial)
    part = reader.part(serial, segment.rows.part.item(row))
    return Query(part.counts, part.look)
