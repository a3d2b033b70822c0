"""What passes between a search and the workers that each answer for one shard."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from websim.search.engine.query import Options, Query, Result
from websim.search.engine.ranking import capped


@dataclass(frozen=True)
class ShardQuestion:
    """Picklable. A worker passes it to `Searcher.answer` on its own opening of the index."""

    path: str
    shard: int
    queries: tuple[Query, ...]
    options: Options
    snapshot: str  # names the commit of every shard, and with that the term statistics


# A result for each query, or None from a worker that sees another snapshot.
Answer = list[Result] | None
Ask = Callable[[Sequence[ShardQuestion]], Sequence[Answer]]


def joined(results: Iterable[Result], options: Options) -> Result:
    """One query's result from those of all shards."""
    results = list(results)
    hits = [hit for result in results for hit in result.hits]
    hits.sort(key=lambda hit: (-hit.score, hit.info.id))
    best = capped(hits, options, lambda hit: (hit.info.site.casefold(), hit.info.url))
    return Result(best, sum(result.scored for result in results))
