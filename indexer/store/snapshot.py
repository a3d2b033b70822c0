"""The searchable state of an index at one moment: segments, tails and term statistics."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.folder import shard_path
from websim.indexer.store.manifest import Amendments
from websim.indexer.store.rows import Rows, State, gathered
from websim.indexer.store.segment import SegmentFiles
from websim.indexer.store.shard import ShardReader
from websim.indexer.store.statistics import NO_STATISTICS, Statistics, TermTable

_KEPT_COEFFICIENTS = 2  # the index's own and one other, whose rows lie in memory


@dataclass(frozen=True, eq=False)
class Segment:
    """Rows that are searched together. Those of a tail come from LMDB, and have no `files`."""

    shard: int
    rows: Rows
    state: NDArray[np.uint8]
    tables: tuple[TermTable, ...]
    files: SegmentFiles | None = None
    look_weights: tuple[float, ...] | None = None  # those of the segment's look index


@dataclass(frozen=True, eq=False)
class Snapshot:
    segments: tuple[Segment, ...]
    statistics: Statistics
    manifests: tuple[bytes, ...]  # equal manifests mean an equal snapshot
    of_parts: bool = False  # its rows are the pages' parts


NO_PAGES = Snapshot((), NO_STATISTICS, ())


class Snapshots:
    """Keeps the last snapshot, and loads again only the shards and segments that changed."""

    def __init__(self, path: Path, of_parts: bool = False) -> None:
        self._path = path
        self._of_parts = of_parts
        self._lock = threading.Lock()
        self._last: OrderedDict[tuple[float, ...], Snapshot] = OrderedDict()
        self._opened: dict[int, dict[str, SegmentFiles]] = {}

    def at(self, readers: Mapping[int, ShardReader], coefficients: tuple[float, ...]) -> Snapshot:
        manifests = tuple(reader.manifest_bytes() for reader in readers.values())
        with self._lock:
            last = self._last.get(coefficients)
            if last is None or last.manifests != manifests:
                segments: list[Segment] = []
                for place, (shard, reader) in enumerate(readers.items()):
                    if last and last.manifests[place] == manifests[place]:
                        segments += (segment for segment in last.segments if segment.shard == shard)
                    else:
                        segments += self._load(shard, reader, coefficients)
                if self._of_parts:
                    pages = sum(int((each.state == State.LATEST).sum()) for each in segments)
                else:
                    pages = sum(reader.page_count() for reader in readers.values())
                tables = tuple(table for segment in segments for table in segment.tables)
                last = Snapshot(
                    tuple(segments), Statistics(pages, tables), manifests, self._of_parts
                )
                self._last[coefficients] = last
            self._last.move_to_end(coefficients)
            if len(self._last) > _KEPT_COEFFICIENTS:
                self._last.popitem(last=False)
            return last

    def _load(
        self, shard: int, reader: ShardReader, coefficients: tuple[float, ...]
    ) -> list[Segment]:
        manifest = reader.manifest()
        if not reader.capture_count():
            return []
        segments, start = [], 0
        if manifest.basis.coefficients == coefficients:
            known = self._opened.get(shard, {})
            folder = shard_path(self._path, shard)
            basis = manifest.basis.for_parts() if self._of_parts else manifest.basis
            opened = {}
            for pages in manifest.segments:
                amendments = reader.amendments(pages)
                for entry in pages.parts if self._of_parts else [pages]:
                    opened[entry.name] = files = known.get(entry.name) or SegmentFiles(
                        folder, entry
                    )
                    state, tables = self._amended(files.rows, amendments)
                    segments.append(
                        Segment(shard, files.rows, state, tables, files, basis.look_weights)
                    )
            self._opened[shard] = opened
            start = manifest.tail_start
        chunks = list(reader.chunks(coefficients, start, parts=self._of_parts))
        # One table for all chunks, carried by the first, keeps the look-ups of k_V few.
        joint = TermTable.sum([rows.table for rows in chunks])
        for number, rows in enumerate(chunks):
            segments.append(Segment(shard, rows, rows.state, () if number else (joint,)))
        return segments

    def _amended(
        self, rows: Rows, amendments: Amendments | None
    ) -> tuple[NDArray[np.uint8], tuple[TermTable, ...]]:
        """The rows' states of today, and the tables that add up to their k_V."""
        if amendments is None:
            return rows.state, (rows.table,)
        state = rows.state.copy()
        if not self._of_parts:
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
