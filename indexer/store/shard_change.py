"""Adding and removing pages within one transaction, with the manifest and tombstones in step."""

import bisect
import contextlib
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from websim.core.errors import StoreError
from websim.core.meta import relabelled
from websim.core.packing import pack
from websim.core.page import Page
from websim.indexer.store import groups, records
from websim.indexer.store.database import Database
from websim.indexer.store.manifest import Amendments, Manifest, SegmentEntry
from websim.indexer.store.records import serial_key
from websim.indexer.store.rows import State
from websim.indexer.store.shard import BY_SERIAL, Shard
from websim.indexer.store.statistics import TermTable, mtf
from websim.indexer.store.transaction import Transaction

T = TypeVar("T")
R = TypeVar("R")


def put_derived(txn: Transaction, serial: int, page: Page) -> None:
    key, derived = serial_key(serial), page.derived
    groups.join(txn, serial, page.info, derived)
    txn.put("features", key, records.encode_features(derived), last=True)
    txn.put_pieces("details", key, records.encode_details(derived, page.rendering.box_model))
    if derived.parts:
        txn.put("parts", key, records.encode_parts(derived.parts), last=True)


def commit(
    database: Database,
    coefficients: Sequence[float],
    step: Callable[["Change", T], R],
    items: Collection[T],
) -> list[R]:
    """Takes the step, `Change.add` or `Change.remove`, for all items in one commit."""

    def apply(txn: Transaction) -> list[R]:
        change = Change(Shard(txn, database), coefficients)
        results = [step(change, item) for item in items]
        change.finish()
        return results

    return database.write(apply)


class Change:
    def __init__(self, shard: Shard, coefficients: Sequence[float]) -> None:
        self._txn = shard.txn
        self._shard = shard
        self._coefficients = coefficients
        self._manifest = shard.manifest()
        self._model = self._manifest.model
        self._next_serial = self._manifest.next_serial
        self._tail = self._manifest.tail
        # By the segment's place in the manifest.
        self._states: dict[int, dict[int, State]] = defaultdict(dict)
        self._corrections: dict[int, list[TermTable]] = defaultdict(list)

    def add(self, page: Page) -> bool:
        """True if the capture is new, False if it was here already. Then it keeps its labels."""
        info = page.info
        captured_at, same = self._shard.place_of(info.url, info.captured_at, info.digest)
        labels = () if same is None else self._shard.info(same).meta
        info = replace(info, captured_at=captured_at, meta=relabelled(labels, info.meta))
        if same is not None:
            self.remove(same)

        serial, key = self._next_serial, serial_key(self._next_serial)
        self._next_serial += 1
        self._tail += 1
        self._txn.put("infos", key, records.encode_info(info), last=True)
        put_derived(self._txn, serial, page)
        self._txn.put_pieces("renderings", key, records.encode_rendering(page.rendering))
        self._txn.put_pieces("screenshots", key, page.rendering.screenshot)
        if page.rendering.phone:
            self._txn.put_pieces("phones", key, page.rendering.phone)
        self._txn.put("ids", bytes.fromhex(info.id), key)
        self._txn.put("captures", records.capture_key(info.url, info.captured_at), key)
        captures = self._shard.serials_of_url(info.url, most=2)
        if captures[-1] != serial or info.gone_at is not None:
            self._set_state(serial, State.EARLIER)
        if captures[-1] == serial and len(captures) > 1:
            self._set_state(captures[-2], State.EARLIER)
        self._model = page.derived.model
        return same is None

    def remove(self, serial: int) -> None:
        info = self._shard.info(serial)
        self._set_state(serial, State.REMOVED)
        groups.leave(self._txn, serial)
        for table in BY_SERIAL:
            self._txn.delete_pieces(table, serial_key(serial))
        self._txn.delete("ids", bytes.fromhex(info.id))
        self._txn.delete("captures", records.capture_key(info.url, info.captured_at))
        self._tail -= serial >= self._manifest.tail_start
        for newest in self._shard.serials_of_url(info.url, most=1):
            if self._shard.info(newest).gone_at is None:
                self._set_state(newest, State.LATEST)

    def finish(self) -> None:
        model = self._model if self._txn.count("infos") else None
        segments = tuple(map(self._amended, range(len(self._manifest.segments))))
        Manifest(self._next_serial, self._tail, model, segments).write(self._txn)

    def _set_state(self, serial: int, state: State) -> None:
        before = self._shard.state(serial)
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
                features = self._shard.features(serial)
                terms = features.terms[mtf(features.counts, self._coefficients) > 0]
                steps = np.full(len(terms), step, np.int32)
                self._corrections[place].append(TermTable(terms, steps))

    def _amended(self, place: int) -> SegmentEntry:
        segment = self._manifest.segments[place]
        if place not in self._states:
            return segment
        states: dict[int, int] = {}
        corrections = self._corrections[place]
        if earlier := self._shard.amendments(segment):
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
