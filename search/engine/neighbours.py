"""The nearest neighbours of every page at once, on all cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from websim.core.page import PageInfo
from websim.search.engine.factors.factor import Chosen
from websim.search.engine.query import Filters, Options, Query, Result, Scored
from websim.search.engine.searcher import Moment, Searcher, stored_query

T = TypeVar("T")
Progress = Callable[[int, int], None]
Neighbours = tuple[PageInfo, list[Scored]]

_SEARCHES_AT_ONCE = 64
_REMOTE_SEARCHES_AT_ONCE = 512
_TASKS_PER_THREAD = 4
_MOST_THREADS = 16  # each holds its own blocks of scores


def all_neighbours(
    searcher: Searcher, options: Options | None = None, progress: Progress | None = None
) -> Iterator[Neighbours]:
    """For each latest capture, or each capture current at `filters.at`, its hits."""
    options = options or Options()
    with searcher.store.frozen(lasting=True, searching=True) as store:
        searcher = searcher.on(store)
        with searcher.moment(options.scoring) as moment:
            options = replace(options, scoring=moment.scoring, any_of_a_crowd=True)
            queries = moment.chosen(Filters(at=options.filters.at))
            done, total = 0, sum(len(rows) for _, rows in queries)
            for batch in _searched(searcher, moment, queries, options):
                yield from batch
                done += len(batch)
                if progress:
                    progress(done, total)


def _searched(
    searcher: Searcher, moment: Moment, queries: Chosen, options: Options
) -> Iterator[list[Neighbours]]:
    """One thread at a time may use the moment's readers, so the others only rank."""
    size = _REMOTE_SEARCHES_AT_ONCE if searcher.ask else _SEARCHES_AT_ONCE
    stored = (
        (reader.info(serial), stored_query(reader, serial))
        for segment, rows in queries
        for reader in [moment.readers[segment.shard]]
        for serial in segment.rows.serial[rows].tolist()
    )
    tasks = iter(lambda: list(islice(stored, size)), [])
    reading = threading.Lock()

    def answer(task: list[tuple[PageInfo, Query]]) -> list[Neighbours]:
        infos, asked = zip(*task, strict=True)
        results = searcher.search_many(asked, options) if searcher.ask else map(search, asked)
        return [(info, result.hits) for info, result in zip(infos, results, strict=True)]

    def search(query: Query) -> Result:
        if query.look is None and [*moment.scoring.powers] == ["vis"]:
            return Result([], 0)
        ranks = moment.view.rank(query, moment.scoring.powers, options)
        with reading:
            return moment.view.result(ranks, moment.readers)

    return map(answer, tasks) if searcher.ask else _on_all_cores(answer, tasks)


def _on_all_cores(
    answer: Callable[[T], list[Neighbours]], tasks: Iterator[T]
) -> Iterator[list[Neighbours]]:
    """In waves, so that nothing runs or stays limited while the caller has its turn."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = min(usable or 1, _MOST_THREADS)
    wave = threads * _TASKS_PER_THREAD
    libraries = ThreadpoolController()
    while taken := list(islice(tasks, wave)):
        with libraries.limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
            batches = list(pool.map(answer, taken))
        yield from batches
