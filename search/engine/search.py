"""A search: the rows are ranked, and the best become hits."""

from collections.abc import Sequence

from websim.indexer.store.collection import Collection
from websim.indexer.store.reader import Reader
from websim.search.engine import indexed, wordless
from websim.search.engine.exact import scan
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
    if "text" not in scoring.powers or not wordless.has_some(collection):
        return _rank(reader, collection, queries, options, shard)
    whole = [Query.whole(reader, query) for query in queries]
    rankings = _rank(reader, collection, whole, wordless.for_worded(options), shard)
    if "vis" in scoring.powers:
        seen = [at for at, q in enumerate(whole) if q.look is not None]
        by_look = wordless.for_wordless(options, scoring)
        more = _rank(reader, collection, [whole[at] for at in seen], by_look, shard)
        for at, ranking in zip(seen, more, strict=True):
            rankings[at] = wordless.merged(rankings[at], ranking, options)
    return rankings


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
    if in_kernel and not wordless.has_some(reader.collection(scoring, options.parts)):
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
