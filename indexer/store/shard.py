"""Reading one shard's tables. All captures of a URL lie in the same shard.

A stored page has a serial number, which keys its records. Numbers only rise and are never used
again, so writes append, and a segment is a range of them.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from websim.core.packing import unpack
from websim.core.page import Derived, Page, PageInfo, Rendering
from websim.indexer.store import records
from websim.indexer.store.database import Transaction
from websim.indexer.store.manifest import Amendments, Manifest, SegmentEntry
from websim.indexer.store.records import Features, serial_key, serial_of
from websim.indexer.store.rows import Entry, Rows, State

# By serial number. A query reads only the first two, which lie apart from the large records.
PAGE_TABLES = ("infos", "features", "details", "renderings", "screenshots")
TABLES = (*PAGE_TABLES, "ids", "captures", "earlier", "amendments", "state")
MANIFEST_KEY = b"manifest"
CHUNK_PAGES = 1024


def shard_of(url: str, shards: int) -> int:
    return records.url_hash(url) % shards


@dataclass(frozen=True)
class ShardReader:
    txn: Transaction

    def manifest_bytes(self) -> bytes:
        return self.txn.require("state", MANIFEST_KEY)

    def manifest(self) -> Manifest:
        return Manifest.from_bytes(self.manifest_bytes())

    def amendments(self, segment: SegmentEntry) -> Amendments | None:
        if not segment.amended:
            return None
        return unpack(Amendments, self.txn.require("amendments", segment.name.encode()))

    def capture_count(self) -> int:
        return self.txn.count("infos")

    def page_count(self) -> int:
        return self.txn.count("infos") - self.txn.count("earlier")

    def serial_of_id(self, page_id: str) -> int | None:
        key = self.txn.get("ids", bytes.fromhex(page_id))
        return None if key is None else serial_of(key)

    def serials_of_url(self, url: str, at: int | None = None) -> list[int]:
        """Its captures up to the time `at`, oldest first."""
        last = None if at is None else records.capture_key(url, at)
        return [
            serial_of(value)
            for key, value in self.txn.items("captures", records.url_key(url))
            if last is None or key <= last
        ]

    def serials(self, start: int = 0, end: int | None = None) -> Iterator[int]:
        numbers = map(serial_of, self.txn.keys("infos", serial_key(start)))
        return numbers if end is None else itertools.takewhile(end.__gt__, numbers)

    def holds(self, serial: int) -> bool:
        return self.txn.has("infos", serial_key(serial))

    def state(self, serial: int) -> State:
        return State.EARLIER if self.txn.has("earlier", serial_key(serial)) else State.LATEST

    def info(self, serial: int) -> PageInfo:
        return records.decode_info(self.txn.require("infos", serial_key(serial)))

    def features(self, serial: int) -> Features:
        return records.decode_features(self.txn.require("features", serial_key(serial)))

    def derived(self, serial: int) -> Derived:
        details = self.txn.require("details", serial_key(serial))
        return records.decode_derived(self.features(serial), details)

    def screenshot(self, serial: int) -> bytes:
        return self.txn.require("screenshots", serial_key(serial))

    def rendering(self, serial: int) -> Rendering:
        stored = self.txn.require("renderings", serial_key(serial))
        return records.decode_rendering(stored, self.screenshot(serial))

    def page(self, serial: int) -> Page:
        return Page(self.info(serial), self.rendering(serial), self.derived(serial))

    def chunks(
        self, coefficients: Sequence[float], start: int = 0, end: int | None = None
    ) -> Iterator[Rows]:
        entries = (
            Entry(serial, self.state(serial), self.info(serial), self.features(serial))
            for serial in self.serials(start, end)
        )
        while chunk := list(itertools.islice(entries, CHUNK_PAGES)):
            yield Rows.of(chunk, coefficients)
