"""What changes with the size of an index: query time, memory, a cold start, a small addition."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.speed.indexes import Indexes
from benchmarks.speed.races import QUERY_SEED, one_core, read_into_cache
from websim.core.filters import Filters
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.search.engine.filtering import sample
from websim.search.engine.search import search

ROUNDS = 7
_ADDED = 100
_UNUSED_WORLD = 10_000

_QUERY_AND_WEIGH = """
import sys, psutil
from websim.indexer.store.store import Store
from websim.search.engine.search import search

store = Store.open(sys.argv[1])
for page_id in sys.stdin.read().split():
    search(store.reader(), page_id)
memory = psutil.Process().memory_info()
print(memory.rss - memory.shared)
"""


def interleaved(
    sides: Mapping[str, Callable[[int], object]], clock: Callable[[], float] = time.perf_counter
) -> dict[str, list[float]]:
    """The seconds that each side takes in each round."""
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for turn in range(ROUNDS):
        for name, side in sides.items():
            began = clock()
            side(turn)
            seconds[name].append(clock() - began)
    return seconds


def query_seconds(indexes: Indexes, names: list[str], queries: int) -> dict[str, float]:
    """CPU time on one core, after as many other queries have mapped the files."""

    def ask(store: Store, ids: list[str], turn: int) -> None:
        for page_id in ids[turn::ROUNDS]:
            search(store.reader(), page_id)

    sides, counts = {}, {}
    for name in names:
        store = indexes.store(name)
        read_into_cache(store.path)
        ids = some_ids(store, 2 * queries)
        for page_id in ids[::2]:
            search(store.reader(), page_id)
        sides[name], counts[name] = partial(ask, store, ids[1::2]), len(ids) // 2
    with one_core():
        return {
            name: sum(taken) / counts[name]
            for name, taken in interleaved(sides, time.process_time).items()
        }


def private_bytes(indexes: Indexes, name: str, queries: int) -> int:
    """Resident memory that no file backs, in a process that has answered so many queries."""
    ids = " ".join(some_ids(indexes.store(name), queries))
    command = [sys.executable, "-c", _QUERY_AND_WEIGH, str(indexes.path(name))]
    return int(
        subprocess.run(command, input=ids, text=True, check=True, capture_output=True).stdout
    )


def cold_seconds(indexes: Indexes, names: list[str]) -> dict[str, float]:
    def similar(path: Path, ids: list[str], turn: int) -> None:
        command = [Path(sys.executable).with_name("websim"), "similar", ids[turn], "--index", path]
        subprocess.run(command, check=True, capture_output=True)

    sides = {
        name: partial(similar, indexes.path(name), some_ids(indexes.store(name), ROUNDS))
        for name in names
    }
    return {name: statistics.median(taken) for name, taken in interleaved(sides).items()}


def adding_seconds(indexes: Indexes, names: list[str]) -> dict[str, float]:
    """From taking the lock to the sealed segment, with no rendering. The pages then go again."""
    pages = list(indexes.grower.pages(_ADDED * ROUNDS, _UNUSED_WORLD))
    stores = {name: indexes.store(name) for name in names}

    def add(name: str, turn: int) -> None:
        with Writer(stores[name]) as writer:
            model = stores[name].reader().model or ""  # the index may be older than the classifier
            writer.add(
                replace(p, derived=replace(p.derived, model=model)) for p in pages[turn::ROUNDS]
            )

    try:
        seconds = interleaved({name: partial(add, name) for name in names})
    finally:
        for store in stores.values():
            with Writer(store) as writer:
                writer.remove(page.info.id for page in pages if store.reader().find(page.info.id))
    return {name: statistics.median(taken) for name, taken in seconds.items()}


def some_ids(store: Store, count: int) -> list[str]:
    return [info.id for info in sample(store.reader(), Filters(), count, QUERY_SEED)]
