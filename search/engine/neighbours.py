"""The nearest neighbours of every page at once, on all cores."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

from threadpoolctl import ThreadpoolController

from websim.core.arguments import Progress
from websim.core.filters import Filters
from websim.core.machine import cores
from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.search.engine.filtering import chosen
from websim.search.engine.query import Options, Query, Ranking, Result, Scored
from websim.search.engine.search import rank, result_of

_SEARCHES_AT_ONCE = 512
_MOST_THREADS = 16  # each holds its own blocks of scores


def all_neighbours(
    reader: Reader, options: Options, progress: Progress | None = None
) -> Iterator[tuple[PageInfo, list[Scored]]]:
    """For each latest capture, or each capture that was current at the filter `at`, its hits."""
    options, collection = replace(options, any_of_a_crowd=True), reader.collection(options.scoring)
    rows = chosen(
        collection, Filters(at=options.filters["at"]) if "at" in options.filters else Filters()
    )
    pages = (
        (reader.shards[segment.shard], serial)
        for segment, own in rows
        for serial in segment.rows.serial[own].tolist()
    )
    by_look_alone = (options.scoring or reader.settings.scoring).powers.is_look_alone
    threads, libraries = min(cores(), _MOST_THREADS), ThreadpoolController()

    def ranked(query: Query) -> Ranking:
        return (
            Ranking([], 0) if by_look_alone and query.look is None else rank(reader, query, options)
        )

    def on_all_cores(queries: Sequence[Query]) -> list[Result]:
        """Nothing runs or stays limited while the caller has its turn."""
        with libraries.limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
            return [result_of(reader, collection, each) for each in pool.map(ranked, queries)]

    done, total = 0, sum(len(own) for _, own in rows)
    while batch := list(islice(pages, _SEARCHES_AT_ONCE)):
        infos = [shard.info(serial) for shard, serial in batch]
        queries = [Query.stored(*page, info.url) for page, info in zip(batch, infos, strict=True)]
        results = options.workers and options.workers(reader, queries, options)
        yield from zip(infos, (each.hits for each in results or on_all_cores(queries)), strict=True)
        done += len(batch)
        if progress:
            progress(done, total)
