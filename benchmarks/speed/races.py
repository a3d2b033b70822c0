"""Recall and queries a second of several engines, interleaved on one core.

Times are the process's CPU time. On one core and with all data in memory that is the time that a
query takes, less what other programs on the machine take.
"""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed import engines
from benchmarks.speed.engines import Engine
from benchmarks.speed.indexes import GROWN_FROM
from benchmarks.speed.peers import Peers
from benchmarks.speed.truth import BOTH, LOOK, TEXT, Corpus, K, Rows, Task
from websim.indexer.store.folder import disk_bytes
from websim.indexer.store.segment import SUFFIXES, checksum
from websim.search.engine.search import search

QUERY_SEED = 1  # the search's constants were tuned with other queries
_ROUNDS = 5
_WARMING_SECONDS = 0.2  # for each engine, with other queries
_SECONDS_PER_ENGINE = 2.5  # a slower peer answers only the first queries of each round


def race(corpus: Corpus, queries: int, peers_folder: Path | None) -> dict[str, Any]:
    rows = corpus.draw(queries, QUERY_SEED)
    truths = corpus.truths(rows)
    peers = Peers(corpus, peers_folder) if peers_folder else None
    points = {}
    for task in corpus.tasks:
        entrants = list(_entrants(corpus, task, peers))
        read_into_cache(corpus.store.path)
        for query in corpus.draw(queries, QUERY_SEED + 2):  # maps the files, for whichever is first
            search(corpus.store.reader(), corpus.ids[query])
        with one_core():
            points[str(task)] = _run(corpus, task, entrants, rows, truths[task])
        del entrants  # at a million pages, memory holds the peers of one task only
    return {
        "pages": len(corpus),
        "grown_from": int(corpus.store.reader().catalog.note(GROWN_FROM) or 0),
        "queries": len(rows),
        "terms": corpus.text.shape[1],
        "terms_per_page": corpus.text.nnz / len(corpus),
        "largest_site": int(np.bincount(corpus.site).max()),
        "bytes_per_page": disk_bytes(corpus.store.path) / len(corpus),
        "tenth_neighbour": {str(task): _tenth(truths[task]) for task in corpus.tasks},
        "points": points,
    }


def _entrants(corpus: Corpus, task: Task, peers: Peers | None) -> Iterator[Engine]:
    if task not in (BOTH, TEXT, LOOK):
        yield engines.websim(corpus, task, 1.0)
        return
    yield from (engines.websim(corpus, task, effort) for effort in engines.EFFORTS)
    yield engines.exact_scan(corpus, task)
    if task == BOTH:
        yield from (engines.pruned_scan(corpus, task, first) for first in engines.FIRST_LOOKS)
    if peers:
        yield from peers.hnsw(task)
        yield from peers.lancedb(task)
    if peers and task == TEXT:
        yield from peers.bm25s(task)


def read_into_cache(index: Path) -> None:
    """The peers' arrays are in memory, and making them may have pushed the segments out of it."""
    for suffix in SUFFIXES:
        for path in index.glob(f"*/*{suffix}"):
            checksum(path)


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Also holds LanceDB to one core, whose threads no setting of ours reaches."""
    cores = os.sched_getaffinity(0)

    def pin(allowed: set[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), allowed)

    pin({min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        pin(cores)


def _run(
    corpus: Corpus,
    task: Task,
    entrants: Sequence[Engine],
    queries: Sequence[int],
    truths: list[list[float]],
) -> list[dict[str, Any]]:
    answers: list[dict[int, tuple[Rows, float]]] = [{} for _ in entrants]
    for engine in entrants:
        deadline = time.process_time() + _WARMING_SECONDS
        for query in corpus.draw(len(queries), QUERY_SEED + 1):
            engine.search(query)
            if time.process_time() > deadline:
                break
    for turn in range(_ROUNDS):
        for number, (engine, answered) in enumerate(zip(entrants, answers, strict=True)):
            deadline = time.process_time() + _SECONDS_PER_ENGINE / _ROUNDS
            # Each starts elsewhere, so that none finds another's work in the processor's cache.
            for place in range((turn + number) % _ROUNDS, len(queries), _ROUNDS):
                began = time.process_time()
                found = engine.search(queries[place])
                taken = time.process_time() - began
                answered[place] = np.asarray(found, int), taken
                if engine.name != "websim" and time.process_time() > deadline:
                    break
    points = []
    for engine, answered in zip(entrants, answers, strict=True):
        seconds = np.array([taken for _, taken in answered.values()])
        recall = corpus.recall(
            task,
            [queries[place] for place in answered],
            [truths[place] for place in answered],
            [found for found, _ in answered.values()],
        )
        points.append(
            {
                "engine": engine.name,
                "setting": engine.setting,
                "queries": len(answered),
                "recall": recall,
                "per_second": 1 / seconds.mean(),
                "p50_ms": 1000 * np.percentile(seconds, 50),
                "p99_ms": 1000 * np.percentile(seconds, 99),
            }
        )
    return points


def _tenth(truths: list[list[float]]) -> list[float]:
    """The quartiles of the tenth neighbour's score."""
    tenths = [truth[K - 1] if len(truth) == K else 0 for truth in truths]
    return list(np.percentile(tenths, (25, 50, 75)).tolist())
