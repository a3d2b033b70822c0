"""A search: the rows are ranked, and the best become hits.

The Text_Sim of a wordless screenshot is unknown, and as 0 it would keep it out of every search in
which text counts. So such pages are ranked apart, with a power of Vis_Sim in its place, and then
join the other hits.
"""

from collections.abc import Sequence
from dataclasses import replace

from websim.core.page import WORDLESS
from websim.indexer.store.collection import Collection, per_collection
from websim.indexer.store.reader import Reader
from websim.search.engine import indexed
from websim.search.engine.exact import best_of, scan
from websim.search.engine.factors.text import STAND_IN_POWER
from websim.search.engine.query import Options, Query, Ranking, Result, Scored, Stored

_DEFAULTS = Options()


def search(reader: Reader, query: Query | Stored | str, options: Options = _DEFAULTS) -> Result:
    """A string is the id or URL of an indexed page."""
    if isinstance(query, str):
        query = Stored.of(reader, *reader.locate(query, options.filters.get("at")))
    if options.workers and (results := options.workers(reader, [query], options)):
        return results[0]
    return result_of(reader, rank(reader, [query], options)[0], options)


def rank(
    reader: Reader, queries: Sequence[Query | Stored], options: Options, shard: int | None = None
) -> list[Ranking]:
    """With `shard`, only its pages are hits.

    Threads may share the reader for `readied` queries, once it has loaded the collection.
    """
    scoring = options.scoring or reader.settings.scoring
    collection = reader.collection(scoring, options.parts)
    if "text" not in scoring.powers or not _has_wordless(collection):
        return _rank(reader, collection, queries, options, shard)
    whole = [Query.whole(reader, query) for query in queries]
    worded = replace(options, filters=options.filters.adding("exclude_flag", WORDLESS))
    rankings = _rank(reader, collection, whole, worded, shard)
    if "vis" in scoring.powers:
        powers = dict(scoring.powers)
        powers["vis"] += STAND_IN_POWER * powers.pop("text")
        filters = options.filters.adding("flag", WORDLESS)
        by_look = replace(options, scoring=scoring.by(**powers), filters=filters)
        seen = [at for at, query in enumerate(whole) if query.look is not None]
        more = _rank(reader, collection, [whole[at] for at in seen], by_look, shard)
        for at, (best, scored) in zip(seen, more, strict=True):
            both = rankings[at].best + best
            rankings[at] = Ranking(best_of(both, options), rankings[at].scored + scored)
    return rankings


@per_collection
def _has_wordless(collection: Collection) -> bool:
    sets = (each for s in collection.segments for each in s.rows.flags_by_hash().values())
    return any(WORDLESS in flags for flags in sets)


def _rank(
    reader: Reader,
    collection: Collection,
    queries: Sequence[Query | Stored],
    options: Options,
    shard: int | None,
) -> list[Ranking]:
    powers = (options.scoring or reader.settings.scoring).powers
    if options.exact or not (indexed.kernel and collection.segments and queries):
        return [scan(collection, Query.whole(reader, q), powers, options, shard) for q in queries]
    if not powers.keys() <= indexed.IN_KERNEL:
        queries = [Query.whole(reader, query) for query in queries]
    return indexed.rank(collection, queries, powers, options, shard)


def readied(
    reader: Reader, queries: Sequence[Query | Stored], options: Options
) -> Sequence[Query | Stored]:
    """Reads the records of indexed pages, unless the kernel can take them from their rows."""
    scoring = options.scoring or reader.settings.scoring
    in_kernel = indexed.kernel and not options.exact and scoring.powers.keys() <= indexed.IN_KERNEL
    if in_kernel and not _has_wordless(reader.collection(scoring, options.parts)):
        return queries
    return [Query.whole(reader, query) for query in queries]


def result_of(reader: Reader, ranking: Ranking, options: Options) -> Result:
    hits = [Scored(at.rows.listing(row), score, sims) for at, row, score, sims in ranking.best]
    for hit, (at, row, _, _) in zip(hits, ranking.best, strict=True) if options.parts else ():
        hit.part = reader.shards[at.shard].part(at.rows.serial.item(row), at.rows.part.item(row))
    return Result(hits, ranking.scored)


def joined(results: Sequence[Result], options: Options) -> Result:
    """One query's result from those of all shards."""
    hits = [hit for result in results for hit in result.hits]
    hits.sort(key=lambda hit: (-hit.score, hit.info.id))
    best = options.capped(hits, lambda hit: (hit.info.site.casefold(), hit.info.url))
    return Result(best, sum(result.scored for result in results))
