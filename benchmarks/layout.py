"""The visual edit distance: how near it comes to the true minimum, and what it costs.

python -m benchmarks.layout --data DATA --cache CACHE
"""

import argparse
import itertools
import random
import time
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.corpora import HELD_OUT_SITES, Cache, labelled_capture, labels
from benchmarks.layout_minimum import brute_force, small_pair
from websim.core.boxes import BoxModel
from websim.indexer.rendering.renderer import Renderer
from websim.search.layout.distance import align
from websim.search.layout.schematic import MOST_BOXES, schematic_of

HOME_PAGES = "kreuzer-blocks"


def ten_times(model: BoxModel) -> BoxModel:
    """Ten small copies of the page in its own place, five across and two down. Synthetic."""
    tiles = [(column * model.width / 5, row * 600) for row in range(2) for column in range(5)]

    def tiled(table, link):
        once = {field.name: getattr(table, field.name) for field in fields(table)}
        columns = {
            name: column * len(tiles) if isinstance(column, list) else np.tile(column, len(tiles))
            for name, column in once.items()
        }
        columns["rect"] = np.vstack([table.rect / 5 + [*tile, 0, 0] for tile in tiles])
        columns[link] += np.repeat(np.arange(len(tiles)) * len(model.boxes), len(table))
        return type(table)(**columns)

    runs = tiled(model.runs, "box")
    small = replace(runs, font_size=runs.font_size / 5)
    return replace(model, boxes=tiled(model.boxes, "parent"), runs=small)


def distance(a: BoxModel, b: BoxModel, most: int = MOST_BOXES) -> float:
    return align(schematic_of(a, most), schematic_of(b, most)).distance


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def excess_over_minimum(pairs: int) -> None:
    excess = []
    for seed in range(1000, 1000 + pairs):
        a, b = small_pair(seed)
        excess.append(align(a, b).distance / max(brute_force(a, b), 1e-9) - 1)
    exact = np.mean(np.array(excess) < 1e-6)
    print(f"{pairs} small pairs: {exact:.1%} at the minimum, the worst {max(excess):.1%} above it")


def cost(cache: Cache, data: Path, pairs: int) -> None:
    rows = [row for row in labels(data, HOME_PAGES) if cache.model(HOME_PAGES, row["id"])]
    random.Random(0).shuffle(rows)
    times: dict[str, list[float]] = {}
    sizes = []
    with Renderer(tabs=1) as renderer:
        renderer.render(labelled_capture(data, HOME_PAGES, rows[-1]))
        for first, second in itertools.islice(itertools.pairwise(rows), pairs):
            a, b = (cache.model(HOME_PAGES, row["id"]) for row in (first, second))
            large = ten_times(a), ten_times(b)
            sizes.append(
                [len(a.boxes), len(schematic_of(a)), len(schematic_of(large[0], 10 * MOST_BOXES))]
            )
            for name, work in {
                "Render one page": partial(
                    renderer.render, labelled_capture(data, HOME_PAGES, first)
                ),
                "Distance of one pair": partial(distance, a, b),
                "Ten times the boxes": partial(distance, *large),
                "Ten times the boxes and the cap": partial(distance, *large, 10 * MOST_BOXES),
            }.items():
                times.setdefault(name, []).append(milliseconds(work))
    print("median boxes, kept, kept at ten times the cap:", np.median(sizes, axis=0))
    rendering = np.median(times["Render one page"])
    print("| | Median ms | 95th percentile | Share of rendering |\n|---|---|---|---|")
    for name, taken in times.items():
        median, high = np.percentile(taken, [50, 95])
        print(f"| {name} | {median:.1f} | {high:.1f} | {median / rendering:.2f} |")


def typical_values(cache: Cache) -> None:
    sites = [
        [
            schematic_of(model)
            for key in list(cache.problems(site))[:20]
            if (model := cache.model(site, key))
        ]
        for site in HELD_OUT_SITES
    ]
    same = [pair for pages in sites for pair in itertools.pairwise(pages)]
    other = [pair for two in itertools.pairwise(sites) for pair in zip(*two, strict=False)]
    for name, pairs in (("one site", same), ("two sites", other)):
        spread = np.percentile([align(*pair).distance for pair in pairs], [10, 50, 90])
        print(f"{len(pairs)} pairs from {name}, percentiles 10, 50, 90:", spread.round(2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--pairs", type=int, default=60)
    parser.add_argument("--small-pairs", type=int, default=300)
    options = parser.parse_args()
    cache = Cache(options.cache)
    cost(cache, options.data, options.pairs)
    excess_over_minimum(options.small_pairs)
    typical_values(cache)


if __name__ == "__main__":
    main()
