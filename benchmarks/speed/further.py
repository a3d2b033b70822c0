"""Recall where the races do not go: links, meaning, parts and narrow filters."""

import random
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import websim
from benchmarks.quality.meaning import ENCODER
from benchmarks.speed.indexes import FEW, LINKED, Indexes
from benchmarks.speed.scaling import some_ids
from benchmarks.speed.truth import K
from websim.search.engine.recall import count_found

Call = dict[str, Any]  # the arguments of `similar`
Figures = tuple[float, float, float]  # recall; seconds a query, and with `exact`

_ONE_IN = 1000


def with_links(indexes: Indexes, queries: int) -> dict[str, Figures]:
    ids = some_ids(indexes.store(LINKED), queries)
    with websim.Index.open(indexes.path(LINKED)) as index:
        calls = [{"page": page, "link_power": 1} for page in ids]
        return {f"`-L 1`, {len(index):,} linked pages": _measured(index, calls)}


def with_meaning(indexes: Indexes, queries: int) -> dict[str, Figures]:
    cases = {"`-E 1`": {}, "`-M 0 -N 0 -E 1`": {"text_power": 0, "vis_power": 0}}
    ids = some_ids(indexes.store(FEW), queries)
    with _copy_of(indexes, FEW) as index:
        index.rebuild(encoder=ENCODER)
        return {
            f"{name}, {len(index):,} of manuals": _measured(
                index, [{"page": page, "meaning_power": 1, **powers} for page in ids]
            )
            for name, powers in cases.items()
        }


def with_parts(indexes: Indexes, queries: int) -> dict[str, Figures]:
    ids = some_ids(indexes.store("mixed"), queries)
    with _copy_of(indexes, "mixed") as index:
        index.rebuild(parts=True)
        calls = list(_one_part_each(index, ids))
        return {f"`--part`, {len(index):,} mixed": _measured(index, calls)}


def filtered(indexes: Indexes, name: str, queries: int) -> dict[str, Figures]:
    """By a few sites that together hold one page in a thousand, or else by the smallest."""
    store = indexes.store(name)
    sizes = Counter(info.site for info in store.reader().infos())
    room, sites = max(sizes.total() // _ONE_IN, min(sizes.values())), []
    for site, size in sizes.most_common():
        if size <= room:
            room -= size
            sites.append(site)
    with websim.Index.open(indexes.path(name)) as index:
        calls = [{"page": page, "site": sites} for page in some_ids(store, queries)]
        label = f"`--site`, {sum(sizes[site] for site in sites):,} of {len(index):,} synthetic"
        return {label: _measured(index, calls)}


def _copy_of(indexes: Indexes, name: str) -> websim.Index:
    path = indexes.folder / f"{name}-with-extras.websim"
    if not path.exists():
        shutil.copytree(indexes.path(name), path)
    return websim.Index.open(path)


def _one_part_each(index: websim.Index, ids: Sequence[str]) -> Iterator[Call]:
    for page in ids:
        if selectors := [part.selector for part in index.parts(page) if part.selector]:
            yield {"page": page, "part": random.Random(page).choice(selectors)}


def _measured(index: websim.Index, calls: Sequence[Call]) -> Figures:
    index.similar(**calls[0])
    counts, seconds = [], np.zeros(2)
    for number, call in enumerate(calls):
        scores = {}
        for exact in (True, False) if number % 2 else (False, True):  # the first warms the caches
            began = time.process_time()
            scores[exact] = [hit.score for hit in index.similar(**call, k=K, exact=exact)]
            seconds[int(exact)] += time.process_time() - began
        counts.append(count_found(scores[True], scores[False], K))
    found, wanted = np.sum(counts, axis=0)
    return found / wanted, seconds[0] / len(calls), seconds[1] / len(calls)
