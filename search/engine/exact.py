"""Scores every page and sorts them. It is `--exact`, and the search where there is no kernel."""

import numpy as np

from websim.core.settings import Powers
from websim.indexer.store.collection import Collection, Segment
from websim.indexer.store.records import url_hash
from websim.search.engine.filtering import chosen
from websim.search.engine.query import Options, Query, Ranking
from websim.search.engine.scoring import scores, shown_scorers


def scan(
    collection: Collection, query: Query, powers: Powers, options: Options, shard: int | None
) -> Ranking:
    by_factor = shown_scorers(collection, query, powers)
    admitted = chosen(collection, options.filters, shard)
    best: list[tuple[float, bytes, int, Segment]] = []
    for segment, rows in admitted:
        found, of = scores(by_factor, powers, segment, rows), segment.rows
        is_hit = (found > 0) & (found >= options.min_score)
        if query.url:
            is_hit &= of.url[rows] != np.uint64(url_hash(query.url))
        rows, found = rows[is_hit], found[is_hit]
        order = np.lexsort((of.id[rows], -found))
        ranked = ((-found[at].item(), of.id[rows[at]], rows[at].item(), segment) for at in order)
        best += options.capped(ranked, _site_and_url)
    best.sort(key=lambda hit: hit[:3])

    def similarities(segment: Segment, row: int) -> dict[str, float]:
        shown = (name for name in by_factor if name != "vis" or segment.rows.look[row].any())
        return {n: by_factor[n].similarities(segment, np.array([row])).item() for n in shown}

    hits = [
        (segment, row, -minus_score, similarities(segment, row))
        for minus_score, _, row, segment in options.capped(best, _site_and_url)
    ]
    return Ranking(hits, sum(len(rows) for _, rows in admitted))


def _site_and_url(hit: tuple[float, bytes, int, Segment]) -> tuple[int, int]:
    _, _, row, segment = hit
    return segment.rows.site.item(row), segment.rows.url.item(row)
