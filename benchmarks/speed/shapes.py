"""Pairs of times that show what segments, threads, crowds and ten times the pages cost."""

import shutil
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import websim
from benchmarks.speed.indexes import Indexes
from benchmarks.speed.scaling import interleaved, some_ids
from websim.core.page import Page
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

Pair = tuple[float, float]


def thread_seconds(indexes: Indexes, name: str, queries: int) -> dict[str, Pair]:
    """It needs two idle cores."""
    index, ids = websim.Index.open(indexes.path(name)), some_ids(indexes.searcher(name), queries)
    label = f"A query at {len(index):,} pages, on two threads and on one"
    return {label: _in_turns(ids, (index, 2), (index, 1))}


def seconds(indexes: Indexes, few: int, queries: int) -> Iterator[tuple[str, Pair]]:
    """`few` pages are a tenth of the larger index, which must be one of `indexes`."""
    folder = indexes.folder / "shapes"
    shutil.rmtree(folder, ignore_errors=True)

    def made(name: str, pages: Iterable[Page], shards: int = 1) -> websim.Index:
        with (
            Store.open(folder / name, create=True, shards=shards) as store,
            Writer(store) as writer,
        ):
            writer.add(pages)
        return websim.Index.open(folder / name)

    many = str(10 * few)
    large, ids = websim.Index.open(indexes.path(many)), some_ids(indexes.searcher(many), queries)
    eight = made("eight", indexes.grower.pages(10 * few), shards=8)
    yield (
        f"A query at {10 * few:,} pages, in one segment and in eight",
        _in_turns(ids, (large, 1), (eight, 1)),
    )

    jobs = {
        "`similar --all`": lambda i: deque(i.similar_all(), 0),
        "`cluster`": websim.Index.cluster,
    }
    small = made("small", indexes.grower.pages(few))
    for name, job in jobs.items():
        yield f"{name}, {few:,} and {10 * few:,} pages", (_cpu(job, small), _cpu(job, large))

    sizes, page = (few // 10, few), next(indexes.grower.pages(1))
    crowds = [
        made(f"crowd-{size}", (_named(page, f"https://{n}.example/", 0) for n in range(size)))
        for size in sizes
    ]
    assert all([each.size for each in crowd.cluster().clusters] == [len(crowd)] for crowd in crowds)
    for name, job in jobs.items():
        yield (
            f"{name}, {sizes[0]:,} and {few:,} equal pages",
            (_cpu(job, crowds[0]), _cpu(job, crowds[1])),
        )

    url, taken = "https://one.example/", []
    for size in sizes:
        captures = [_named(each, url, n) for n, each in enumerate(indexes.grower.pages(size))]
        began = time.process_time()
        index = made(f"captures-{size}", captures)
        stored = time.process_time() - began
        search = partial(websim.Index.similar, page=url, since="1970")
        taken.append((stored, _cpu(lambda i: i.history(url), index), _cpu(search, index)))
    for name, pair in zip(
        ("Storing", "`history` of", "A query among"), zip(*taken, strict=True), strict=True
    ):
        yield f"{name} {sizes[0]:,} and {few:,} captures of one URL", pair
    shutil.rmtree(folder)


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
