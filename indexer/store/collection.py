"""What a search runs on: the rows of all pages or of all parts, with their term statistics."""

import functools
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from websim.core.settings import Scoring
from websim.indexer.store.manifest import Amendments, SegmentEntry
from websim.indexer.store.rows import Rows, State, gathered
from websim.indexer.store.segment import SegmentError, SegmentFiles
from websim.indexer.store.settings import Weights
from websim.indexer.store.shard import Shard
from websim.indexer.store.statistics import Statistics, TermTable

P = ParamSpec("P")
T = TypeVar("T")

_KEPT_COLLECTIONS = 4  # under other coefficients than the index's, their rows lie in memory
_KEPT_RESULTS = 16  # of each `per_collection` function


@dataclass(frozen=True, eq=False)
class Segment:
    """Rows that are searched together. Those of a tail come from LMDB, and have no `files`."""

    shard: int
    rows: Rows
    state: NDArray[np.uint8]
    tables: tuple[TermTable, ...]
    files: SegmentFiles | None = None


@dataclass(frozen=True, eq=False)
class Collection:
    """At one commit of each shard, and under one choice of weights. All readers of it share it."""

    commit: list[int]  # each shard's transaction id
    segments: tuple[Segment, ...]
    statistics: Statistics
    weights: Weights
    has_own_weights: bool  # the segments' indexes were built with these
    of_parts: bool
    # What functions have worked out from it, by function.
    results: defaultdict[object, dict[Any, Any]] = field(default_factory=lambda: defaultdict(dict))


def per_collection(
    make: Callable[Concatenate[Collection, P], T],
) -> Callable[Concatenate[Collection, P], T]:
    """Keeps a function's results with the collection, by its positional arguments.

    They must not refer to the collection, or it would stay in memory until Python collects cycles.
    """

    @functools.wraps(make)
    def cached(collection: Collection, /, *given: P.args, **named: P.kwargs) -> T:
        known: dict[Any, T] = collection.results[make]
        if (result := known.get(given)) is None:
            if len(known) >= _KEPT_RESULTS:
                known.clear()
            result = known[given] = make(collection, *given, **named)
        return result

    return cached


class Collections:
    """Keeps the last collections. After a commit it loads only what is new."""

    def __init__(self, own: Scoring) -> None:
        self._own = own
        self._lock = threading.Lock()
        self._last: dict[Hashable, Collection] = {}
        self._files: weakref.WeakValueDictionary[str, SegmentFiles] = weakref.WeakValueDictionary()

    def at(self, shards: Sequence[Shard], scoring: Scoring, parts: bool) -> Collection:
        key = scoring.coefficients, scoring.look_weights, parts
        commit = [shard.txn.id for shard in shards]
        with self._lock:
            last = self._last.pop(key, None)
            if last is None or last.commit != commit:
                last = self._load(shards, Weights.of(scoring, parts), parts, last)
                if len(self._last) >= _KEPT_COLLECTIONS:
                    del self._last[next(iter(self._last))]
            self._last[key] = last
            return last

    def _load(
        self, shards: Sequence[Shard], weights: Weights, parts: bool, last: Collection | None
    ) -> Collection:
        segments: list[Segment] = []
        for number, shard in enumerate(shards):
            if last and last.commit[number] == shard.txn.id:
                segments += (segment for segment in last.segments if segment.shard == number)
            else:
                segments += self._segments(number, shard, weights.coefficients, parts)
        count = sum(int((segment.state == State.LATEST).sum()) for segment in segments)
        statistics = Statistics(count, tuple(t for segment in segments for t in segment.tables))
        commit, is_own = [shard.txn.id for shard in shards], weights == Weights.of(self._own, parts)
        return Collection(commit, tuple(segments), statistics, weights, is_own, parts)

    def _segments(
        self, number: int, shard: Shard, coefficients: tuple[float, ...], parts: bool
    ) -> list[Segment]:
        segments, start = [], 0
        for pages in shard.manifest().segments if coefficients == self._own.coefficients else ():
            try:
                opened = [self._open(shard, entry) for entry in (pages.parts if parts else [pages])]
            except SegmentError:
                if shard.is_latest():
                    raise
                break  # a writer has merged it away, and LMDB still has this commit's pages
            amendments, start = shard.amendments(pages), pages.end
            for files in opened:
                state, tables = _amended(files.rows, amendments, parts)
                segments.append(Segment(number, files.rows, state, tables, files))
        chunks = list(shard.chunks(coefficients, start, parts=parts))
        # One table for all chunks, carried by the first, keeps the look-ups of k_V few.
        joint = TermTable.sum([rows.table for rows in chunks])
        for place, rows in enumerate(chunks):
            segments.append(Segment(number, rows, rows.state, () if place else (joint,)))
        return segments

    def _open(self, shard: Shard, entry: SegmentEntry) -> SegmentFiles:
        files = self._files.get(entry.name) or SegmentFiles(shard.txn.path, entry)
        self._files[entry.name] = files
        return files


def _amended(
    rows: Rows, amendments: Amendments | None, parts: bool
) -> tuple[NDArray[np.uint8], tuple[TermTable, ...]]:
    """The rows' states of today, and the tables that add up to their k_V."""
    if amendments is None:
        return rows.state, (rows.table,)
    state = rows.state.copy()
    if not parts:
        state[rows.serial.searchsorted(amendments.serials)] = amendments.states
        return state, (rows.table, amendments.correction)
    order = amendments.serials.argsort()
    changed = np.flatnonzero(np.isin(rows.serial, amendments.serials))
    places = amendments.serials.searchsorted(rows.serial[changed], sorter=order)
    state[changed] = amendments.states[order[places]]
    steps = (state[changed] == State.LATEST).astype(np.int32)
    steps -= rows.state[changed] == State.LATEST
    starts, columns, _ = gathered(changed, *rows.text)
    correction = TermTable(rows.terms[columns], np.repeat(steps, np.diff(starts)))
    return state, (rows.table, TermTable.sum([correction]))
