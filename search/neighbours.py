"""The nearest neighbours of every page at once, on all cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from websim.core.page import PageInfo
from websim.indexer.store.snapshot import Part
from websim.indexer.store.statistics import TermTable
from websim.search.batch import BatchSearch
from websim.search.filtering import Mask, admitted
from websim.search.query import Filters, Match, Options
from websim.search.searcher import Moment, Searcher, stored_query
from websim.search.vectors import matrices

T = TypeVar("T")
Progress = Callable[[int, int], None]
Neighbours = tuple[PageInfo, list[Match]]

# Up to here all pairs by matrix products beat one indexed search for each page, and fit in 2 GiB.
MOST_BATCHED_PAGES = 120_000
_PAIRS_AT_ONCE = 1 << 22  # for each thread
_FEWEST_AT_ONCE, _MOST_AT_ONCE = 64, 256
_SEARCHES_AT_ONCE = 64
_REMOTE_SEARCHES_AT_ONCE = 512
_TASKS_PER_THREAD = 4
_MOST_THREADS = 16  # each holds its own blocks of scores


@dataclass(frozen=True)
class Graph:
    ids: list[str]
    neighbours: NDArray[np.int32]  # (pages, k): places in `ids`, best first; -1 where none is left
    scores: NDArray[np.float32]


def all_neighbours(
    searcher: Searcher, options: Options | None = None, progress: Progress | None = None
) -> Iterator[Neighbours]:
    """For each latest capture, or each capture current at `filters.at`, its hits."""
    options = options or Options()
    return _neighbours(searcher, Filters(at=options.filters.at), options, progress)


def neighbour_graph(
    searcher: Searcher, options: Options | None = None, progress: Progress | None = None
) -> Graph:
    """Among the pages that pass the filters. With none, these are the rows of `vectors()`."""
    options = options or Options()
    numbers: dict[str, int] = {}  # in the order met, as a query or as a hit
    ids, hits, scores = [], [], []
    for info, matches in _neighbours(searcher, options.filters, options, progress):
        ids.append(info.id)
        hits.append(np.array([numbers.setdefault(m.info.id, len(numbers)) for m in matches], int))
        scores.append(np.array([match.score for match in matches]))
    places = np.full(len(numbers) + 1, -1)
    places[[numbers.get(page_id, -1) for page_id in ids]] = np.arange(len(ids))
    shape = (len(ids), options.k)
    graph = Graph(ids, np.full(shape, -1, np.int32), np.zeros(shape, np.float32))
    for row, numbered in enumerate(hits):
        kept = np.flatnonzero(places[numbered] >= 0)  # not a page that a build added meanwhile
        graph.neighbours[row, : len(kept)] = places[numbered[kept]]
        graph.scores[row, : len(kept)] = scores[row][kept]
    return graph


def _neighbours(
    searcher: Searcher, asking: Filters, options: Options, progress: Progress | None
) -> Iterator[Neighbours]:
    with searcher.moment(options.scoring) as moment:
        options = replace(options, scoring=moment.scoring)
        parts = moment.view.snapshot.parts
        queries = admitted(parts, asking)
        stored = sum(len(part.rows) for part in parts)
        if searcher.ask or options.filters.per_site or not 0 < stored <= MOST_BATCHED_PAGES:
            batches = _searched(searcher, parts, queries, options)
        else:
            batches = _multiplied(moment, queries, options)
    done, total = 0, sum(int(mask.sum()) for mask in queries)
    for batch in batches:
        yield from batch
        done += len(batch)
        if progress:
            progress(done, total)


def _multiplied(
    moment: Moment, queries: Sequence[Mask], options: Options
) -> Iterator[list[Neighbours]]:
    """Reads all that it needs at once, so that no transaction stays open while it yields."""
    view, parts = moment.view, moment.view.snapshot.parts
    hits = admitted(parts, options.filters)
    only_asking = [query & ~hit for query, hit in zip(queries, hits, strict=True)]
    chosen = list(zip(parts * 2, map(np.flatnonzero, hits + only_asking), strict=True))
    infos = [
        moment.readers[part.shard].info(serial)
        for part, rows in chosen
        for serial in part.rows.serial[rows].tolist()
    ]
    asking = np.flatnonzero(
        np.concatenate([mask[rows] for mask, (_, rows) in zip([*queries] * 2, chosen, strict=True)])
    )
    hit_count = sum(int(mask.sum()) for mask in hits)
    if not hit_count:
        return iter([[(infos[row], []) for row in asking]])
    terms = TermTable.sum([part.rows.table for part in parts], keep_zeros=True).terms
    search = BatchSearch(
        *matrices([(view.weighted[part], rows) for part, rows in chosen if len(rows)], terms),
        urls=np.concatenate([part.rows.url[rows] for part, rows in chosen]),
        ids=np.concatenate([part.rows.id[rows] for part, rows in chosen]),
        hits=hit_count,
        scoring=moment.scoring,
    )
    size = min(max(_PAIRS_AT_ONCE // hit_count, _FEWEST_AT_ONCE), _MOST_AT_ONCE)

    def answer(first: int) -> list[Neighbours]:
        rows = asking[first : first + size]
        pairs = search.search(rows, min(options.k, hit_count))
        numbers = (column.tolist() for column in (pairs.scores, pairs.text_sims, pairs.vis_sims))
        matches = map(Match, (infos[page] for page in pairs.pages.tolist()), *numbers)
        return [
            (infos[row], list(islice(matches, count)))
            for row, count in zip(rows.tolist(), pairs.counts.tolist(), strict=True)
        ]

    return _on_all_cores(answer, range(0, len(asking), size))


def _searched(
    searcher: Searcher, parts: Sequence[Part], queries: Sequence[Mask], options: Options
) -> Iterator[list[Neighbours]]:
    size = _REMOTE_SEARCHES_AT_ONCE if searcher.ask else _SEARCHES_AT_ONCE
    tasks = []
    for part, mask in zip(parts, queries, strict=True):
        serials = part.rows.serial[mask]
        tasks += [(part.shard, serials[at : at + size]) for at in range(0, len(serials), size)]

    def answer(task: tuple[int, NDArray[np.int64]]) -> list[Neighbours]:
        shard, serials = task
        with searcher.store.reading() as readers:
            reader = readers[shard]
            still_held = [serial for serial in serials.tolist() if reader.holds(serial)]
            infos = [reader.info(serial) for serial in still_held]
            asked = [stored_query(reader, serial) for serial in still_held]
        results = searcher.search_many(asked, options)
        return [(info, result.matches) for info, result in zip(infos, results, strict=True)]

    return map(answer, tasks) if searcher.ask else _on_all_cores(answer, tasks)


def _on_all_cores(
    answer: Callable[[T], list[Neighbours]], tasks: Sequence[T]
) -> Iterator[list[Neighbours]]:
    """In waves, so that nothing runs or stays limited while the caller has its turn."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = min(usable or 1, _MOST_THREADS)
    wave = threads * _TASKS_PER_THREAD
    libraries = ThreadpoolController()
    for at in range(0, len(tasks), wave):
        with libraries.limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
            batches = list(pool.map(answer, tasks[at : at + wave]))
        yield from batches
