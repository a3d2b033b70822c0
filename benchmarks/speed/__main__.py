"""Measures recall and speed beside peers, and writes the tables and curves of docs/measurements.md.

    python -m benchmarks.speed --cache CACHE --debian DEBIAN --work FOLDER

CACHE holds the real pages; `python -m benchmarks.corpora` renders them. FOLDER keeps the indexes
and the results, so that a second run builds nothing and `--only` can repeat one step. It needs
Linux and the extras `bench` and `meaning`. A million pages take about 30 GB of disk and 20 GB
of memory.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import LABELLED, MANUALS, WHOLE_MANUALS, Cache
from benchmarks.speed import further, scaling, shapes
from benchmarks.speed.indexes import FEW, LINKED, REAL, SEEDS, UNRENDERED, Indexes
from benchmarks.speed.peers import build_bm25s
from benchmarks.speed.races import race
from benchmarks.speed.report import charts, tables
from benchmarks.speed.truth import Corpus
from websim.core.page import Page

# Of the rendered manuals. The other half of the seeds are mixed pages, which are harder.
_ONE_IN = {FEW: 20, SEEDS: 10}


def steps(
    indexes: Indexes, sizes: Sequence[int], queries: int, peers_up_to: int
) -> dict[str, Callable[[], Any]]:
    small, middle, large = map(str, sizes)

    def race_on(name: str) -> dict[str, Any]:
        store = indexes.store(name)
        peers = (
            indexes.folder / f"{name}.peers" if store.reader().page_count <= peers_up_to else None
        )
        if peers:
            build_bm25s(store, peers)
        return race(Corpus(store), queries, peers)

    return {
        **{f"race-{name}": partial(race_on, name) for name in (*REAL, large)},
        "links": partial(further.with_links, indexes, queries),
        "meaning": partial(further.with_meaning, indexes, queries),
        "parts": partial(further.with_parts, indexes, queries),
        "filters": partial(further.filtered, indexes, large, queries),
        "growth": lambda: scaling.query_seconds(indexes, [middle, large], queries),
        "memory": lambda: {large: scaling.private_bytes(indexes, large, 2 * queries)},
        "cold": lambda: scaling.cold_seconds(indexes, [small, large]),
        "adding": lambda: scaling.adding_seconds(indexes, [small, large]),
        "threads": lambda: (
            shapes.thread_seconds(indexes, middle, queries)
            | shapes.thread_seconds(indexes, large, queries)
        ),
        "segments": partial(shapes.segment_seconds, indexes, middle, queries),
        "batches": partial(shapes.batch_seconds, indexes, UNRENDERED, queries),
        "all": partial(shapes.job_seconds, indexes, middle, "similar --all"),
        "cluster": partial(shapes.job_seconds, indexes, middle, "cluster"),
        "crowds": partial(shapes.crowd_seconds, indexes, 30 * int(small)),
        "captures": partial(shapes.capture_seconds, indexes, 3 * int(small)),
    }


def real_pages(cache: Cache, name: str) -> Iterator[Page]:
    corpora = {LINKED: [LINKED], "mixed": LABELLED}.get(name, WHOLE_MANUALS)
    yield from cache.pages(corpora, any_model=True, one_in=_ONE_IN.get(name, 1))
    if name == SEEDS:
        yield from cache.pages(LABELLED, any_model=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--debian", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs=3, default=[1000, 100_000, 1_000_000])
    parser.add_argument("--queries", type=int, default=500)
    parser.add_argument("--peers-up-to", type=int, default=100_000, metavar="PAGES")
    parser.add_argument("--only", nargs="*", metavar="STEP", help="none: just write the tables")
    options = parser.parse_args()
    if not options.cache.is_file():
        parser.error(f"{options.cache} is missing; make it with `python -m benchmarks.corpora`")
    sites = {site: options.debian / "usr/share" / folder for site, folder in MANUALS.items()}
    indexes = Indexes(options.work, partial(real_pages, Cache(options.cache)), sites)
    known = steps(indexes, options.sizes, options.queries, options.peers_up_to)
    if set(options.only or ()) - set(known):
        parser.error(f"the steps are {', '.join(known)}")

    options.work.mkdir(parents=True, exist_ok=True)
    files = {name: options.work / f"{name}.json" for name in known}
    for name in known if options.only is None else options.only:
        print(name, file=sys.stderr)
        files[name].write_text(json.dumps(known[name](), indent=1))
    results = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    for name, picture in charts(results).items():
        (options.work / f"speed-{name}.svg").write_text(picture)
    print(tables(results))


if __name__ == "__main__":
    main()
