"""Clusters by look against the sites that the pages are from, and the cost at scale.

python -m benchmarks.clusters quality --cache CACHE --debian DEBIAN [--per-site 30]
python -m benchmarks.clusters scale INDEX [--first 10000 30000]
"""

import argparse
import itertools
import resource
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import websim
from benchmarks.corpora import HELD_OUT_SITES, SAMPLE, TUNING_SITES, Cache, site_files
from benchmarks.quality.peers import class_similarities, phash_similarities
from websim.core.page import Page
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.indexer.vectors.traits import visual_vectors
from websim.search.clusters.grouping import BANDS
from websim.search.clusters.linkage import Band, choose_clusters

_LEVELS = (0.02, *np.arange(0.05, 1, 0.05).round(2).tolist())
_MIN_SIZE = 3


def rand_index(labels: np.ndarray, sites: list[str]) -> float:
    """Adjusted. Each outlier counts as a cluster of its own, so that it is never free."""
    from sklearn.metrics import adjusted_rand_score

    return adjusted_rand_score(sites, np.where(labels < 0, -1 - np.arange(len(labels)), labels))


def sample(cache: Cache, debian: Path, sites: dict[str, str], most: int) -> dict[str, Page]:
    found = (
        (key, cache.page(site, key)) for site in sites for key in site_files(debian, site)[:most]
    )
    return {key: page for key, page in found if page}


def tables(pages: dict[str, Page], debian: Path) -> dict[str, np.ndarray]:
    visual = visual_vectors(np.array([page.derived.look for page in pages.values()]))
    htmls = [(debian / "usr" / "share" / key).read_text(errors="replace") for key in pages]
    return {
        "websim": visual @ visual.T,
        "html-similarity": class_similarities(htmls),
        "pHash": phash_similarities([page.rendering.screenshot for page in pages.values()]),
    }


def labels_of(table: np.ndarray, band: Band) -> np.ndarray:
    even = np.maximum(table, table.T).astype(np.float32)
    return choose_clusters(even, np.ones(len(table), int), band, _MIN_SIZE)


def tuned_band(table: np.ndarray, sites: list[str]) -> Band:
    """Of the bands within 0.01 of the best, the middle one."""
    bands = [Band(*pair) for pair in itertools.combinations_with_replacement(_LEVELS, 2)]
    scores = np.array([rand_index(labels_of(table, band), sites) for band in bands])
    good = np.array([(band.floor, band.ceiling) for band in bands])[scores >= scores.max() - 0.01]
    return Band(*good[np.abs(good - good.mean(axis=0)).sum(axis=1).argmin()].tolist())


def clustered(pages: list[Page], by: str) -> np.ndarray:
    """Through a real index."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "index"
        with Store.open(path, create=True) as store, Writer(store) as writer:
            writer.add(pages)
        with websim.Index.open(path) as index:
            labels = {member.id: member.cluster for member in index.cluster(by)}
    return np.array([labels[page.info.id] for page in pages])


def quality(options: argparse.Namespace) -> None:
    cache = Cache(options.cache)
    tuning = sample(cache, options.debian, TUNING_SITES, SAMPLE)
    held_out = sample(cache, options.debian, HELD_OUT_SITES, SAMPLE)
    tuning_sites, sites = ([p.info.site for p in pages.values()] for pages in (tuning, held_out))

    def row(name: str, band: Band, labels: np.ndarray, truth: list[str]) -> None:
        figures = f"{rand_index(labels, truth):.3f} | {labels.max() + 1} | {(labels < 0).sum()}"
        print(f"| {name} | {len(labels):,} | {band.floor:g} to {band.ceiling:g} | {figures} |")

    print("| | Pages | Band | Adjusted Rand index | Clusters | Outliers |\n" + "|---" * 6 + "|")
    row("websim", BANDS["look"], clustered(list(held_out.values()), "look"), sites)
    held_out_tables = tables(held_out, options.debian)
    for name, table in tables(tuning, options.debian).items():
        band = tuned_band(table, tuning_sites)
        row(f"{name}, band tuned now", band, labels_of(held_out_tables[name], band), sites)
    if options.per_site > SAMPLE:
        more = list(sample(cache, options.debian, HELD_OUT_SITES, options.per_site).values())
        row(
            "websim, more pages",
            BANDS["look"],
            clustered(more, "look"),
            [p.info.site for p in more],
        )


def _smaller_first(index: Path, counts: list[int]) -> Iterator[Path]:
    """Indexes of the first pages, then the whole, since the peak of memory only rises."""
    with tempfile.TemporaryDirectory() as folder, Store.open(index) as whole:
        for count in sorted(counts):
            with Store.open(Path(folder) / str(count), create=True) as part, Writer(part) as writer:
                infos = itertools.islice(whole.reader().infos(), count)
                while batch := [
                    whole.reader().page(info.id) for info in itertools.islice(infos, 2000)
                ]:
                    writer.add(batch)
            yield part.path
    yield index


def scale(options: argparse.Namespace) -> None:
    print("| Pages | Clusters | CPU seconds | For 1,000 pages | Peak GiB |\n" + "|---" * 5 + "|")
    for path in _smaller_first(options.index, options.first):
        start = time.process_time()
        with websim.Index.open(path) as index:
            found = index.cluster(options.by)
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF)
        print(
            f"| {len(found):,} | {len(found.clusters):,} | {seconds:.1f} | "
            f"{1000 * seconds / len(found):.2f} | {peak.ru_maxrss / 2**20:.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("quality"), commands.add_parser("scale")
    first.add_argument("--cache", type=Path, required=True)
    first.add_argument("--debian", type=Path, required=True)
    first.add_argument("--per-site", type=int, default=SAMPLE)
    first.set_defaults(run=quality)
    second.add_argument("index", type=Path)
    second.add_argument("--first", type=int, nargs="*", default=[])
    second.add_argument("--by", choices=list(BANDS), default="look")
    second.set_defaults(run=scale)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
