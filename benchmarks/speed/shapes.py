"""Pairs of times that show what segments, threads, crowds and ten times the pages cost."""

import shutil
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, islice

import numpy as np
import xxhash

import websim
from benchmarks.speed.indexes import LINKED, Indexes
from benchmarks.speed.races import one_core
from benchmarks.speed.scaling import interleaved, some_ids
from websim.core.blocks import BlockClass
from websim.core.page import Page, TermCounts
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

Pair = tuple[float, float]
JOBS = {
    "similar --all": lambda index: deque(index.similar_all(), 0),
    "cluster": websim.Index.cluster,
}


def thread_seconds(indexes: Indexes, name: str, queries: int) -> dict[str, Pair]:
    """It needs two idle cores."""
    index, ids = websim.Index.open(indexes.path(name)), some_ids(indexes.store(name), queries)
    label = f"A query at {len(index):,} pages, on two threads and on one"
    return {label: _in_turns(ids, (index, 2), (index, 1))}


def segment_seconds(indexes: Indexes, name: str, queries: int) -> dict[str, Pair]:
    one, ids = websim.Index.open(indexes.path(name)), some_ids(indexes.store(name), queries)
    eight = _made(indexes, "eight", indexes.grower.pages(len(one)), shards=8)
    label = f"A query at {len(one):,} pages, in one segment and in eight"
    return {label: _in_turns(ids, (one, 1), (eight, 1))}


def batch_seconds(indexes: Indexes, name: str, queries: int) -> dict[str, Pair]:
    index, ids = websim.Index.open(indexes.path(name)), some_ids(indexes.store(name), 2 * queries)
    with one_core():
        together = _cpu(JOBS["similar --all"], index) / len(index)
        apart = _cpu(lambda _: deque(map(index.similar, ids), 0), index) / len(ids)
    return {f"A page of {len(index):,}, in `similar --all` and on its own": (together, apart)}


def job_seconds(indexes: Indexes, name: str, job: str) -> dict[str, Pair]:
    few, many = (websim.Index.open(indexes.path(str(n))) for n in (int(name) // 10, name))
    label = f"`{job}`, {len(few):,} and {len(many):,} pages"
    JOBS[job](few)  # loads what the job needs
    before, large, after = (_cpu(JOBS[job], index) for index in (few, many, few))
    return {label: ((before + after) / 2, large)}


def crowd_seconds(indexes: Indexes, most: int) -> dict[str, Pair]:
    page, pairs = next(indexes.grower.pages(1)), {}
    for kind in ("equal", "nearly equal"):
        taken = []
        for size in (most // 10, most):
            copies = (page if kind == "equal" else _with_own_word(page, n) for n in range(size))
            pages = (_named(copy, f"https://{n}.example/", 0) for n, copy in enumerate(copies))
            crowd = _made(indexes, f"crowd-{size}", pages)
            assert [each.size for each in crowd.cluster().clusters] == [size]
            taken.append([_cpu(job, crowd) for job in JOBS.values()])
            crowd.close()
        labels = (f"`{job}`, {most // 10:,} and {most:,} {kind} pages" for job in JOBS)
        pairs |= dict(zip(labels, zip(*taken, strict=True), strict=True))
    return pairs


def _with_own_word(page: Page, number: int) -> Page:
    """As a parked page has its domain."""
    old, term = page.derived.counts, np.uint64(xxhash.xxh3_64_intdigest(str(number).encode()))
    at, row = int(old.terms.searchsorted(term)), np.eye(len(BlockClass))[BlockClass.MAIN_TEXT]
    words = [*old.words[:at], str(number), *old.words[at:]]
    counts = TermCounts(np.insert(old.terms, at, term), np.insert(old.counts, at, row, 0), words)
    return replace(page, derived=replace(page.derived, counts=counts))


def capture_seconds(indexes: Indexes, most: int) -> dict[str, Pair]:
    """The captures are real pages, since `history` reads their blocks."""
    url, taken, store = "https://one.example/", [], indexes.store(LINKED)
    pages = [store.reader().page(info.id) for info in islice(store.reader().infos(), most // 10)]
    _made(indexes, "first-write", pages[:1])  # loads what a first write needs
    for size in (most // 10, most):
        captures = [_named(each, url, n) for n, each in enumerate(islice(cycle(pages), size))]
        began = time.process_time()
        index = _made(indexes, f"captures-{size}", captures)
        stored = time.process_time() - began
        search = partial(websim.Index.similar, text=pages[0].derived.main_text, since="1970")
        search(index)  # loads what a first query needs
        taken.append((stored, _cpu(lambda i: i.history(url), index), _cpu(search, index)))
    labels = (
        f"{name} {most // 10:,} and {most:,} captures of one URL"
        for name in ("Storing", "`history` of", "A query among")
    )
    return dict(zip(labels, zip(*taken, strict=True), strict=True))


def _made(indexes: Indexes, name: str, pages: Iterable[Page], shards: int = 1) -> websim.Index:
    path = indexes.folder / "shapes" / name
    shutil.rmtree(path, ignore_errors=True)
    with Store.open(path, create=True, shards=shards) as store, Writer(store) as writer:
        writer.add(pages)
    return websim.Index.open(path)


def _in_turns(ids: list[str], *sides: tuple[websim.Index, int]) -> Pair:
    """Each side is an index and a number of threads."""

    def ask(index: websim.Index, threads: int, _: int) -> None:
        with ThreadPoolExecutor(threads) as pool:
            deque(pool.map(lambda some: [index.similar(i) for i in some], (ids[::2], ids[1::2])), 0)

    turns = {str(number): partial(ask, *side) for number, side in enumerate(sides)}
    first, second = (statistics.median(each) / len(ids) for each in interleaved(turns).values())
    return first, second


def _named(page: Page, url: str, second: int) -> Page:
    return replace(page, info=replace(page.info, url=url, captured_at=second * 10**6))


def _cpu(job: Callable[[websim.Index], object], index: websim.Index) -> float:
    began = time.process_time()
    job(index)
    return time.process_time() - began
