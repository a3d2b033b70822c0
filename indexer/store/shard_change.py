"""Adding and removing pages within one transaction, with the manifest and tombstones in step."""

import bisect
import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from websim.core.errors import StoreError
from websim.core.meta import relabelled
from websim.core.packing import pack
from websim.core.page import Derived, Page
from websim.indexer.store import records
from websim.indexer.store.manifest import Amendments, Manifest, SegmentEntry
from websim.indexer.store.records import serial_key
from websim.indexer.store.rows import State
from websim.indexer.store.shard import DERIVED_TABLES, PAGE_TABLES, Shard, ShardReader
from websim.indexer.store.statistics import TermTable, mtf


def put_manifest(shard: ShardReader, manifest: Manifest) -> None:
    raised = replace(manifest, generation=manifest.generation + 1)
    shard.txn.put("state", shard.manifest_key, raised.to_bytes())


def put_derived(shard: ShardReader, serial: int, derived: Derived, last: bool = False) -> None:
    shard.txn.put("features", shard.derived_key(serial), records.encode_features(derived), last)
    shard.txn.put("details", shard.derived_key(serial), records.encode_details(derived), last)
    if derived.parts:
        shard.txn.put("details", shard.parts_key(serial), records.encode_parts(derived.parts), last)
    elif not last:
        shard.txn.delete("details", shard.parts_key(serial))


def add_pages(shard: Shard, pages: Sequence[Page]) -> int:
    """In one commit. Returns how many are new; see `ShardChange.add`."""

    def add(reader: ShardReader) -> int:
        change = ShardChange(reader)
        new = sum(map(change.add, pages))
        change.finish()
        return new

    return shard.write(add)


class ShardChange:
    def __init__(self, reader: ShardReader) -> None:
        self._txn = reader.txn
        self.reader = reader
        self._manifest = self.reader.manifest()
        self._next_serial = self._manifest.next_serial
        self._tail = self._manifest.tail
        # By the segment's place in the manifest.
        self._states: dict[int, dict[int, State]] = defaultdict(dict)
        self._corrections: dict[int, list[TermTable]] = defaultdict(list)

    def add(self, page: Page) -> bool:
        """True if the capture is new, False if it was here already. Then it keeps its labels."""
        info = page.info
        captured_at, same = self.reader.place_of(info.url, info.captured_at, info.digest)
        labels = () if same is None else self.reader.info(same).meta
        info = replace(info, captured_at=captured_at, meta=relabelled(labels, info.meta))
        if same is not None:
            self.remove(same)

        serial, key = self._next_serial, serial_key(self._next_serial)
        self._next_serial += 1
        self._tail += 1
        self._txn.put("infos", key, records.encode_info(info), last=True)
        put_derived(self.reader, serial, page.derived, last=True)
        self._txn.put("renderings", key, records.encode_rendering(page.rendering), last=True)
        self._txn.put("screenshots", key, page.rendering.screenshot, last=True)
        self._txn.put("ids", bytes.fromhex(info.id), key)
        self._txn.put("captures", records.capture_key(info.url, info.captured_at), key)
        captures = self.reader.serials_of_url(info.url, most=2)
        if captures[-1] != serial or info.gone_at is not None:
            self._set_state(serial, State.EARLIER)
        if captures[-1] == serial and len(captures) > 1:
            self._set_state(captures[-2], State.EARLIER)
        if self._manifest.model != page.derived.model:
            look_size = len(page.derived.look)
            self._manifest = replace(self._manifest, model=page.derived.model, look_size=look_size)
        return same is None

    def remove(self, serial: int) -> None:
        info = self.reader.info(serial)
        self._set_state(serial, State.REMOVED)
        for table in PAGE_TABLES:
            self._txn.delete(table, serial_key(serial))
        for table in DERIVED_TABLES:
            self._txn.delete(table, self.reader.derived_key(serial))
        self._txn.delete("details", self.reader.parts_key(serial))
        self._txn.delete("ids", bytes.fromhex(info.id))
        self._txn.delete("captures", records.capture_key(info.url, info.captured_at))
        self._tail -= serial >= self._manifest.tail_start
        for newest in self.reader.serials_of_url(info.url, most=1):
            if self.reader.info(newest).gone_at is None:
                self._set_state(newest, State.LATEST)

    def finish(self) -> None:
        manifest = replace(
            self._manifest,
            next_serial=self._next_serial,
            tail=self._tail,
            segments=tuple(map(self._amended, range(len(self._manifest.segments)))),
        )
        if not self.reader.capture_count():
            manifest = replace(manifest, model=None, look_size=0)
        put_manifest(self.reader, manifest)

    def _set_state(self, serial: int, state: State) -> None:
        before = self.reader.state(serial)
        if state == before:
            return
        if state == State.EARLIER:
            self._txn.put("earlier", serial_key(serial), b"")
        else:
            self._txn.delete("earlier", serial_key(serial))
        if serial >= self._manifest.tail_start:
            return
        place = bisect.bisect_right(self._manifest.segments, serial, key=lambda entry: entry.end)
        self._states[place][serial] = state
        if step := (state == State.LATEST) - (before == State.LATEST):
            # A damaged page must be removable. `check` then asks for a rebuild, to recount k_V.
            with contextlib.suppress(StoreError):
                features = self.reader.features(serial)
                terms = features.terms[mtf(features.counts, self._manifest.basis.coefficients) > 0]
                steps = np.full(len(terms), step, np.int32)
                self._corrections[place].append(TermTable(terms, steps))

    def _amended(self, place: int) -> SegmentEntry:
        segment = self._manifest.segments[place]
        if place not in self._states:
            return segment
        states: dict[int, int] = {}
        corrections = self._corrections[place]
        if earlier := self.reader.amendments(segment):
            states = dict(zip(earlier.serials.tolist(), earlier.states.tolist(), strict=True))
            corrections.append(earlier.correction)
        states.update(self._states[place])
        amendments = Amendments(
            np.array(list(states), np.int64),
            np.array(list(states.values()), np.uint8),
            TermTable.sum(corrections),
        )
        self._txn.put("amendments", segment.name.encode(), pack(amendments))
        return replace(segment, amended=len(states))
