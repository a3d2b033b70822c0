"""The nearest neighbours of every page at once, on all cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from websim.core.page import PageInfo
from websim.search.engine.batch import BatchSearch
from websim.search.engine.factors.factor import Chosen
from websim.search.engine.query import Filters, Options, Query, Result, Scored
from websim.search.engine.searcher import Moment, Searcher, stored_query

T = TypeVar("T")
Progress = Callable[[int, int], None]
Neighbours = tuple[PageInfo, list[Scored]]

# Up to here all pairs by matrix products beat one indexed search for each page, and fit in 2 GiB.
MOST_BATCHED_PAGES = 120_000
_PAIRS_AT_ONCE = 1 << 22  # for each thread
_FEWEST_AT_ONCE, _MOST_AT_ONCE = 64, 256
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
            options = replace(options, scoring=moment.scoring)
            queries = moment.chosen(Filters(at=options.filters.at))
            stored = sum(len(segment.rows) for segment in moment.view.snapshot.segments)
            if searcher.ask or options.filters.per_site or not 0 < stored <= MOST_BATCHED_PAGES:
                batches = _searched(searcher, moment, queries, options)
            else:
                batches = _multiplied(moment, queries, options)
            done, total = 0, sum(len(rows) for _, rows in queries)
            for batch in batches:
                yield from batch
                done += len(batch)
                if progress:
                    progress(done, total)


def _multiplied(moment: Moment, queries: Chosen, options: Options) -> Iterator[list[Neighbours]]:
    hits = dict(moment.chosen(options.filters))
    asked = dict(queries)
    only_asking = [(s, np.setdiff1d(rows, hits.get(s, rows[:0]))) for s, rows in queries]
    chosen = [*hits.items(), *only_asking]
    if not hits:
        return iter([[(info, []) for info in moment.infos(queries)]])
    infos, hit_count = moment.infos(chosen), sum(map(len, hits.values()))
    asking = np.flatnonzero(np.concatenate([np.isin(rows, asked.get(s, [])) for s, rows in chosen]))
    powers = moment.scoring.powers
    search = BatchSearch(
        {name: factor.vectors(chosen) for name, factor in moment.view.factors(powers).items()},
        urls=np.concatenate([segment.rows.url[rows] for segment, rows in chosen]),
        ids=np.concatenate([segment.rows.id[rows] for segment, rows in chosen]),
        hits=hit_count,
        powers=powers,
    )
    size = min(max(_PAIRS_AT_ONCE // hit_count, _FEWEST_AT_ONCE), _MOST_AT_ONCE)

    def answer(first: int) -> list[Neighbours]:
        rows = asking[first : first + size]
        pairs = search.search(rows, min(options.k, hit_count))
        columns = zip(*(column.tolist() for column in pairs.sims.values()), strict=True)
        sims = (dict(zip(pairs.sims, values, strict=True)) for values in columns)
        found = map(
            Scored, map(infos.__getitem__, pairs.pages.tolist()), pairs.scores.tolist(), sims
        )
        return [
            (infos[row], list(islice(found, count)))
            for row, count in zip(rows.tolist(), pairs.counts.tolist(), strict=True)
        ]

    return _on_all_cores(answer, iter(range(0, len(asking), size)))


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
        with moment.scorers(query) as scorers:
            ranking = moment.view.rank(scorers, options)
            with reading:
                return moment.view.result(ranking, moment.readers)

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
