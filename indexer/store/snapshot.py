"""The searchable state of an index at one moment: segments, tails and term statistics."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import StoreError
from websim.indexer.store.folder import shard_path
from websim.indexer.store.rows import Rows
from websim.indexer.store.segment import Segment
from websim.indexer.store.settings import Basis
from websim.indexer.store.shard import ShardReader
from websim.indexer.store.statistics import Statistics, TermTable
from websim.indexer.vectors import look_parts

_KEPT_COEFFICIENTS = 2  # the index's own and one other, whose rows lie in memory


@dataclass(frozen=True, eq=False)
class Part:
    """A segment, or rows that were read straight from LMDB and have no index."""

    shard: int
    rows: Rows
    state: NDArray[np.uint8]
    tables: tuple[TermTable, ...]
    segment: Segment | None = None
    look_weights: tuple[float, ...] | None = None  # those of the segment's look index


@dataclass(frozen=True, eq=False)
class Snapshot:
    parts: tuple[Part, ...]
    statistics: Statistics
    manifests: tuple[bytes, ...]  # equal manifests mean an equal snapshot


class Snapshots:
    """Keeps the last snapshot, and loads again only the shards and segments that changed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._last: OrderedDict[tuple[float, ...], Snapshot] = OrderedDict()
        self._segments: dict[int, dict[str, Segment]] = {}

    def at(self, readers: Mapping[int, ShardReader], basis: Basis) -> Snapshot:
        manifests = tuple(reader.manifest_bytes() for reader in readers.values())
        with self._lock:
            last = self._last.get(basis.coefficients)
            if last is None or last.manifests != manifests:
                parts: list[Part] = []
                for place, (shard, reader) in enumerate(readers.items()):
                    if last and last.manifests[place] == manifests[place]:
                        parts += (part for part in last.parts if part.shard == shard)
                    else:
                        parts += self._load(shard, reader, basis)
                pages = sum(reader.page_count() for reader in readers.values())
                tables = tuple(table for part in parts for table in part.tables)
                last = Snapshot(tuple(parts), Statistics(pages, tables), manifests)
                self._last[basis.coefficients] = last
            self._last.move_to_end(basis.coefficients)
            if len(self._last) > _KEPT_COEFFICIENTS:
                self._last.popitem(last=False)
            return last

    def _load(self, shard: int, reader: ShardReader, basis: Basis) -> list[Part]:
        manifest = reader.manifest()
        if not reader.capture_count():
            return []
        if manifest.look_size != look_parts.SIZE:
            raise StoreError(
                f"{self._path} holds pages from another version of websim's model; "
                "run `websim rebuild`, which needs no browser"
            )
        parts, start = [], 0
        if manifest.basis.coefficients == basis.coefficients:
            known = self._segments.get(shard, {})
            folder = shard_path(self._path, shard)
            self._segments[shard] = segments = {
                entry.name: known.get(entry.name) or Segment(folder, entry)
                for entry in manifest.segments
            }
            for entry in manifest.segments:
                segment = segments[entry.name]
                rows, state, tables = segment.rows, segment.rows.state, [segment.rows.table]
                if amendments := reader.amendments(entry):
                    state = state.copy()
                    state[rows.serial.searchsorted(amendments.serials)] = amendments.states
                    tables.append(amendments.correction)
                weights = manifest.basis.look_weights
                parts.append(Part(shard, rows, state, tuple(tables), segment, weights))
            start = manifest.tail_start
        chunks = list(reader.chunks(basis.coefficients, start))
        # One table for all chunks, carried by the first, keeps the look-ups of k_V few.
        joint = TermTable.sum([rows.table for rows in chunks])
        for number, rows in enumerate(chunks):
            parts.append(Part(shard, rows, rows.state, () if number else (joint,)))
        return parts
