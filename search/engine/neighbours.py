"""The nearest neighbours of many pages at once: in batches, on all cores."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial

import numpy as np
from threadpoolctl import ThreadpoolController

from websim.core.arguments import Progress
from websim.core.filters import Filters
from websim.core.machine import cores
from websim.core.page import Listing
from websim.indexer.store.collection import Segment
from websim.indexer.store.reader import Reader
from websim.search.engine.filtering import Chosen, RowNumbers, blocks, chosen
from websim.search.engine.query import Options, Ranking, Scored, Stored
from websim.search.engine.search import rank, readied, result_of

_AT_ONCE = 1024
_BATCH = 64  # queries that one thread gives to FAISS together
_MOST_THREADS = 16  # each holds its own blocks of scores


def all_neighbours(
    reader: Reader, options: Options, progress: Progress | None = None
) -> Iterator[tuple[Listing, list[Scored]]]:
    """For each latest capture, or each capture that was current at the filter `at`, its hits."""
    options, filters = replace(options, any_of_a_crowd=True), options.filters
    pages = chosen(
        reader.collection(options.scoring),
        Filters(at=filters["at"]) if "at" in filters else Filters(),
    )
    by_look_alone = (options.scoring or reader.settings.scoring).powers.is_look_alone
    for segment, rows in blocks_of(pages, progress):
        asking = rows[segment.rows.look[rows].any(axis=1)] if by_look_alone else rows
        queries = stored(segment, asking)
        remote = queries and options.workers and options.workers(reader, queries, options)
        # One at a time, since objects that live long keep Python's collector busy.
        rankings = [] if remote else ranked(reader, queries, options)
        results = iter(remote or (result_of(reader, each, options) for each in rankings))
        for row, asks in zip(rows.tolist(), np.isin(rows, asking).tolist(), strict=True):
            yield segment.rows.listing(row), next(results).hits if asks else []


def blocks_of(pages: Chosen, progress: Progress | None) -> Iterator[tuple[Segment, RowNumbers]]:
    done, total = 0, sum(len(rows) for _, rows in pages)
    for segment, rows in pages:
        for block in blocks(np.asarray(rows, np.intp), _AT_ONCE):
            yield segment, block
            done += len(block)
            if progress:
                progress(done, total)


def stored(segment: Segment, rows: RowNumbers) -> list[Stored]:
    return [Stored(segment.shard, serial) for serial in segment.rows.serial[rows].tolist()]


def ranked(reader: Reader, queries: Sequence[Stored], options: Options) -> list[Ranking]:
    """The reader must hold the collection. Nothing runs or stays limited after the call."""
    ready = readied(reader, queries, options)
    batches = [ready[at : at + _BATCH] for at in range(0, len(ready), _BATCH)]
    with (
        _libraries().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool,
    ):
        done = pool.map(partial(rank, reader, options=options), batches)
        return [ranking for batch in done for ranking in batch]


_libraries = cache(ThreadpoolController)
