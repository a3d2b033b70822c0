"""The searchable state of an index at one moment: segments, tails and term statistics."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.folder import shard_path
from websim.indexer.store.rows import Rows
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


NO_PAGES = Snapshot((), NO_STATISTICS, ())


class Snapshots:
    """Keeps the last snapshot, and loads again only the shards and segments that changed."""

    def __init__(self, path: Path) -> None:
        self._path = path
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
                pages = sum(reader.page_count() for reader in readers.values())
                tables = tuple(table for segment in segments for table in segment.tables)
                last = Snapshot(tuple(segments), Statistics(pages, tables), manifests)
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
            self._opened[shard] = opened = {
                entry.name: known.get(entry.name) or SegmentFiles(folder, entry)
                for entry in manifest.segments
            }
            for entry in manifest.segments:
                files = opened[entry.name]
                rows, state, tables = files.rows, files.rows.state, [files.rows.table]
                if amendments := reader.amendments(entry):
                    state = state.copy()
                    state[rows.serial.searchsorted(amendments.serials)] = amendments.states
                    tables.append(amendments.correction)
                weights = manifest.basis.look_weights
                segments.append(Segment(shard, rows, state, tuple(tables), files, weights))
            start = manifest.tail_start
        chunks = list(reader.chunks(coefficients, start))
        # One table for all chunks, carried by the first, keeps the look-ups of k_V few.
        joint = TermTable.sum([rows.table for rows in chunks])
        for number, rows in enumerate(chunks):
            segments.append(Segment(shard, rows, rows.state, () if number else (joint,)))
        return segments
