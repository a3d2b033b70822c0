"""Recall of a sharded index on workers, against the exact scan of a plain one."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import websim
from benchmarks.distributed.builds import SHARDS
from websim.core.page import Page
from websim.indexer.build.deriving import settle_index
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.search.engine.recall import count_found

K = 10
POWERS = ((1, 1), (1, 0), (0, 1), (1, 3))  # M and N


def stored(pages: Iterable[Page], path: Path) -> Path:
    with Store.open(path, create=True) as store, Writer(store) as writer:
        writer.add(pages)
        settle_index(writer)  # as `merge` does, or only the shards would have templates
    return path


def split(plain: Path, path: Path) -> Path:
    with websim.Index.open(path, create=True, shards=SHARDS) as index:
        index.merge(plain)
    return path


def recalls(
    plain: Path, sharded: Path, scheduler: str, queries: int
) -> Iterator[tuple[tuple[int, int], float]]:
    with websim.Index.open(plain) as one, websim.Index.open(sharded) as other:
        ids = sorted(row.id for row in one.export())
        sample = random.Random(0).sample(ids, min(queries, len(ids)))
        for m, n in POWERS:
            found = wanted = 0
            for page in sample:
                truth = one.similar(page, k=K, text_power=m, vis_power=n, exact=True)
                hits = other.similar(page, k=K, text_power=m, vis_power=n, scheduler=scheduler)
                counts = count_found([hit.score for hit in truth], [hit.score for hit in hits], K)
                found, wanted = found + counts[0], wanted + counts[1]
            yield (m, n), found / wanted
