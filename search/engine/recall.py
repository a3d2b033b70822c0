"""Measures the search against the exact scan, on any index."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from websim.core.errors import StoreError, UsageError
from websim.indexer.store.reader import Reader
from websim.search.engine.filtering import sample
from websim.search.engine.query import LOWEST_EFFORT, Options, Result, Stored
from websim.search.engine.scoring import nothing_counts
from websim.search.engine.search import search

EFFORTS = (LOWEST_EFFORT, 0.25, 0.5, 1.0, 2.0, 4.0)
TIE = 1e-6  # a score this close to the k-th counts as a hit


@dataclass(frozen=True)
class Point:
    effort: float | None  # None for the exact scan
    recall: dict[int, float]  # by k
    scored: float  # pages for each query; this and the times are at the options' own k
    p50_ms: float
    p99_ms: float
    queries_per_second: float


@dataclass(frozen=True)
class RecallReport:
    pages: int
    queries: int
    exact: Point
    points: list[Point]  # by rising effort

    def cheapest(self, wanted: float = 0.99, k: int = 10) -> Point | None:
        """The least effort that reaches the wanted recall, if any does."""
        if k not in self.exact.recall:
            raise UsageError(f"recall was not measured at k={k}; add it to the values of k")
        return next((point for point in self.points if point.recall[k] >= wanted), None)


def count_found(truth: Sequence[float], found: Sequence[float], k: int) -> tuple[int, int]:
    """How many of the true top k were found, and how many there are. Both go best first."""
    wanted = [score for score in truth[:k] if score > 0]
    if not wanted:
        return 0, 0
    least = wanted[-1] - min(TIE, wanted[-1] * 1e-3)  # high powers make all scores tiny
    return sum(score >= least for score in found[: len(wanted)]), len(wanted)


def measure_recall(
    reader: Reader,
    options: Options | None = None,
    ks: Sequence[int] = (1, 10, 100),
    efforts: Sequence[float] = EFFORTS,
    queries: int = 200,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> RecallReport:
    """Queries are indexed pages, drawn at random. Each k gets a search of its own."""
    options = options or Options()
    if queries < 1:
        raise UsageError(f"asked for {queries} queries; give 1 or more")
    ks = sorted({*ks, options.k})
    tried = [
        [replace(options, k=k, effort=effort, exact=False) for k in ks]
        for effort in sorted(set(efforts))
    ]
    exact = replace(options, k=ks[-1], exact=True)
    drawn = _queries(reader, options, queries, seed)
    done, steps = itertools.count(1), len(drawn) * (1 + len(tried) * len(ks))

    def run(settings: Options) -> list[tuple[Result, float]]:
        runs = []
        for query in drawn:
            began = time.perf_counter()
            runs.append((search(reader, query, settings), time.perf_counter() - began))
            if progress:
                progress(next(done), steps)
        return runs

    search(reader, drawn[0], exact)  # so that no timed query pays for loading
    truths, points = run(exact), []
    for settings in tried:
        runs = {each.k: run(each) for each in settings}
        recall = {k: _recall(truths, runs[k], k) for k in ks}
        points.append(_point(settings[0].effort, recall, runs[options.k]))
    whole = _point(None, dict.fromkeys(ks, 1.0), truths)
    return RecallReport(reader.page_count, len(drawn), whole, points)


def _queries(reader: Reader, options: Options, count: int, seed: int) -> list[Stored]:
    filters = options.filters
    if (options.scoring or reader.settings.scoring).powers.is_look_alone:
        filters = filters.rendered()
    drawn = sample(reader, filters, count, seed)
    if not drawn and sample(reader, options.filters, 1, seed):
        raise nothing_counts()
    if not drawn:
        raise StoreError("there is no page to query with; index some, or loosen the filters")
    return [Stored.of(reader, *reader.locate(info.id)) for info in drawn]


def _recall(
    truths: Sequence[tuple[Result, float]], runs: Sequence[tuple[Result, float]], k: int
) -> float:
    counts = [
        count_found([m.score for m in truth.hits], [m.score for m in result.hits], k)
        for (truth, _), (result, _) in zip(truths, runs, strict=True)
    ]
    found, wanted = np.sum(counts, axis=0).tolist()
    return float(found / wanted) if wanted else 1.0


def _point(
    effort: float | None, recall: dict[int, float], runs: Sequence[tuple[Result, float]]
) -> Point:
    seconds = np.array([taken for _, taken in runs])
    p50, p99 = (1000 * np.percentile(seconds, (50, 99))).tolist()
    scored = float(np.mean([result.scored for result, _ in runs]))
    return Point(effort, recall, scored, p50, p99, float(1 / seconds.mean()))
