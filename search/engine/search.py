"""A search: the rows are ranked, and then the records of the best are read."""

from collections.abc import Sequence

from websim.core.page import PageInfo, PagePart
from websim.indexer.store.collection import Collection, Segment
from websim.indexer.store.reader import Reader
from websim.search.engine import indexed
from websim.search.engine.exact import scan
from websim.search.engine.query import Options, Query, Ranking, Result, Scored

_KEPT_INFOS = 4096  # the pages that are hits are so again and again
_DEFAULTS = Options()


def search(
    reader: Reader, query: Query | str, options: Options = _DEFAULTS, shard: int | None = None
) -> Result:
    """A string is the id or URL of an indexed page. With `shard`, only its pages are hits."""
    if isinstance(query, str):
        query = Query.stored(*reader.locate(query, options.filters.get("at")))
    if options.workers and (results := options.workers(reader, [query], options)):
        return results[0]
    collection = reader.collection(options.scoring, options.parts)
    return result_of(reader, collection, rank(reader, query, options, shard))


def rank(reader: Reader, query: Query, options: Options, shard: int | None = None) -> Ranking:
    """Once the reader has loaded the collection, this reads no record and threads may share it."""
    scoring = options.scoring or reader.settings.scoring
    collection = reader.collection(scoring, options.parts)
    way = scan if options.exact or not (indexed.kernel and collection.segments) else indexed.rank
    return way(collection, query, scoring.powers, options, shard)


def result_of(reader: Reader, collection: Collection, ranking: Ranking) -> Result:
    recent: dict[tuple[Segment, int], PageInfo] = collection.results[result_of]
    if len(recent) > _KEPT_INFOS:
        recent = collection.results[result_of] = {}
    for segment, row, _, _ in ranking.best:
        if (segment, row) not in recent:
            recent[segment, row] = reader.shards[segment.shard].info(segment.rows.serial.item(row))

    def part(segment: Segment, row: int) -> PagePart:
        rows = segment.rows
        return reader.shards[segment.shard].part(rows.serial.item(row), rows.part.item(row))

    hits = [
        Scored(recent[at, row], score, sims, part(at, row) if collection.of_parts else None)
        for at, row, score, sims in ranking.best
    ]
    return Result(hits, ranking.scored)


def joined(results: Sequence[Result], options: Options) -> Result:
    """One query's result from those of all shards."""
    hits = [hit for result in results for hit in result.hits]
    hits.sort(key=lambda hit: (-hit.score, hit.info.id))
    best = options.capped(hits, lambda hit: (hit.info.site.casefold(), hit.info.url))
    return Result(best, sum(result.scored for result in results))
