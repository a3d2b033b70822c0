"""Scores every page and sorts them. It is `--exact`, and the search where there is no kernel."""

import numpy as np

from websim.core.settings import Powers
from websim.indexer.store.collection import Collection
from websim.indexer.store.records import url_hash
from websim.search.engine.filtering import chosen
from websim.search.engine.query import Options, Query, RankedRow, Ranking
from websim.search.engine.scoring import scores, shown_scorers


def scan(
    collection: Collection, query: Query, powers: Powers, options: Options, shard: int | None
) -> Ranking:
    by_factor = shown_scorers(collection, query, powers)
    admitted = chosen(collection, options.filters, shard)
    best: list[RankedRow] = []
    for segment, rows in admitted:
        found, of = scores(by_factor, powers, segment, rows), segment.rows
        is_hit = (found > 0) & (found >= options.min_score)
        if query.url:
            is_hit &= of.url[rows] != np.uint64(url_hash(query.url))
        rows, found = rows[is_hit], found[is_hit]
        order = np.lexsort((of.id[rows], -found))
        best += options.capped(
            ((segment, rows[at].item(), found[at].item(), {}) for at in order), _site_and_url
        )
    best = best_of(best, options)
    for segment, row, _, sims in best:
        for name, scorer in by_factor.items():
            if name != "vis" or segment.rows.look[row].any():
                sims[name] = scorer.similarities(segment, np.array([row])).item()
    return Ranking(best, sum(len(rows) for _, rows in admitted))


def best_of(hits: list[RankedRow], options: Options) -> list[RankedRow]:
    """The first k within the caps. Equal scores go by id, and the parts of a page by row."""
    ordered = sorted(hits, key=lambda hit: (-hit[2], hit[0].rows.id[hit[1]], hit[1]))
    return options.capped(ordered, _site_and_url)


def _site_and_url(hit: RankedRow) -> tuple[int, int]:
    segment, row, _, _ = hit
    return segment.rows.site.item(row), segment.rows.url.item(row)
