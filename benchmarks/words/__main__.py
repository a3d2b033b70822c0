"""How well and how fast `similar --text` finds what a manual's own index names.

python -m benchmarks.words quality --debian DEBIAN --work FOLDER [--training]
python -m benchmarks.words speed --debian DEBIAN --index INDEX
"""

import argparse
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import websim
from benchmarks.words.entries import HELD_OUT, POSTGRESQL, TRAINING, Manual
from benchmarks.words.peers import Bm25s, Fts5, Hits, Pages

Search = Callable[[str], Hits]
_ROUNDS, _ROUND_QUERIES = 5, 60  # from each manual


def index_of(manual: Manual, debian: Path, work: Path) -> websim.Index:
    index = websim.Index.open(work / manual.site, create=True)
    if not len(index):
        index.add(manual.folder(debian), render=False, site=manual.site)
    urls = [url for url, _, _ in pages_of(index)]
    if own := [url for url in urls if re.search(manual.left_out, url.rpartition("/")[2])]:
        index.remove(*own)
    return index


def pages_of(index: websim.Index) -> Pages:
    return [(page.url, page.title, page.main_text) for page in index.export()]


def own_search(index: websim.Index) -> Search:
    return lambda text: [(hit.url, hit.snippet or "") for hit in index.similar(text=text)]


def reciprocal_ranks(search: Search, queries: dict[str, set[str]]) -> list[float]:
    return [
        next((1 / rank for rank, (url, _) in enumerate(search(text), 1) if url in right), 0.0)
        for text, right in queries.items()
    ]


def quality(debian: Path, work: Path, training: bool) -> None:
    print("| Manual | Pages | Queries | websim | FTS5 | bm25s | Gain (95%) |")
    for manual in TRAINING if training else (POSTGRESQL, *HELD_OUT):
        with index_of(manual, debian, work) as index:
            pages, queries = pages_of(index), manual.queries(debian, 2500)
            searches = own_search(index), Fts5(pages).search, Bm25s(pages).search
            ranks = np.array([reciprocal_ranks(search, queries) for search in searches])
        gains = ranks[0] - ranks[1 + ranks[1:].mean(axis=1).argmax()]
        margin = 1.96 * gains.std() / len(gains) ** 0.5
        means = " | ".join(f"{mean:.3f}" for mean in ranks.mean(axis=1))
        sizes = f"{len(pages):,} | {len(queries):,}"
        print(f"| {manual.site} | {sizes} | {means} | {gains.mean():.3f} ± {margin:.3f} |")


def speed(debian: Path, path: Path) -> None:
    """The engines take turns on one core. No engine is asked the same query twice."""
    count = (_ROUNDS + 1) * _ROUND_QUERIES
    every = (manual.queries(debian, count) for manual in (POSTGRESQL, *HELD_OUT))
    queries = list(dict.fromkeys(text for own in every for text in own))
    with websim.Index.open(path) as index:
        pages = pages_of(index)
        engines = {
            "websim": own_search(index),
            "FTS5": partial(Fts5(pages).search, snippets=True),
            "bm25s": partial(Bm25s(pages).search, snippets=True),
            "bm25s with Numba": partial(Bm25s(pages, "numba").search, snippets=True),
        }
        rates: dict[str, list[float]] = {name: [] for name in engines}
        for turn in range(_ROUNDS + 1):
            for name, search in engines.items():
                own, start = queries[turn :: _ROUNDS + 1], time.process_time()
                for text in own:
                    search(text)
                rates[name] += [len(own) / (time.process_time() - start)] * (turn > 0)
    print(f"{len(pages):,} pages, {len(queries):,} queries")
    for name, own_rates in rates.items():
        ratios = sorted(np.divide(rates["websim"], own_rates))
        spread = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        print(f"{name}: {statistics.median(own_rates):,.0f} a second; websim's speed-up {spread}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("quality", "speed"))
    parser.add_argument("--debian", type=Path, required=True)
    parser.add_argument("--work", type=Path, help="A folder for each manual's index.")
    parser.add_argument("--training", action="store_true", help="The manuals to tune on.")
    parser.add_argument("--index", type=Path, help="A large one; see benchmarks.speed.")
    options = parser.parse_args()
    if options.measure == "quality":
        quality(options.debian, options.work, options.training)
    else:
        speed(options.debian, options.index)


if __name__ == "__main__":
    main()
