"""Wordless screenshots as hits.

Their Text_Sim is unknown, and as 0 it would keep them out of every search in which text counts. So
they are ranked apart, with a power of Vis_Sim in its place, and then join the other hits.
"""

from dataclasses import replace

from websim.core.filters import Filters
from websim.core.page import WORDLESS
from websim.core.settings import Scoring
from websim.indexer.store.collection import Collection, per_collection
from websim.search.engine.factors.text import STAND_IN_POWER
from websim.search.engine.query import Options, Ranking


@per_collection
def has_some(collection: Collection) -> bool:
    sets = (each for s in collection.segments for each in s.rows.flags_by_hash().values())
    return any(WORDLESS in flags for flags in sets)


def for_worded(options: Options) -> Options:
    return replace(options, filters=_with(options.filters, "exclude_flag"))


def for_wordless(options: Options, scoring: Scoring) -> Options:
    powers = dict(scoring.powers)
    powers["vis"] += STAND_IN_POWER * powers.pop("text")
    return replace(options, scoring=scoring.by(**powers), filters=_with(options.filters, "flag"))


def merged(a: Ranking, b: Ranking, options: Options) -> Ranking:
    best = sorted(a.best + b.best, key=lambda hit: (-hit[2], hit[0].rows.id[hit[1]]))
    kept = options.capped(
        best, lambda hit: (hit[0].rows.site.item(hit[1]), hit[0].rows.url.item(hit[1]))
    )
    return Ranking(kept, a.scored + b.scored)


def _with(filters: Filters, name: str) -> Filters:
    return Filters(filters | {name: (*filters.get(name, ()), WORDLESS)})
