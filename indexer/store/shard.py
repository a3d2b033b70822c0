"""Reading one shard's tables. All captures of a URL lie in the same shard.

A stored page has a serial number, which keys its records. Numbers only rise and are never used
again, so writes append, and a segment is a range of them.

Derived records and the manifest belong to an edition. An upgrade writes the next edition beside the
one in use, and the catalog then switches all shards to it in one commit.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from websim.core.identity import page_id
from websim.core.packing import unpack
from websim.core.page import Derived, Links, Page, PageInfo, PagePart, Rendering
from websim.indexer.store import records
from websim.indexer.store.database import Database, Transaction
from websim.indexer.store.manifest import Amendments, Manifest, SegmentEntry
from websim.indexer.store.records import Features, serial_key, serial_of
from websim.indexer.store.rows import NEVER, Entry, Rows, State

T = TypeVar("T")

# By serial number. A query reads only `infos` and `features`, apart from the large records.
DERIVED_TABLES = ("features", "details")
PAGE_TABLES = ("infos", "renderings", "screenshots")
TABLES = (*PAGE_TABLES, *DERIVED_TABLES, "ids", "captures", "earlier", "amendments", "state")
CHUNK_PAGES = 1024


def shard_of(url: str, shards: int) -> int:
    return records.url_hash(url) % shards


@dataclass(frozen=True)
class ShardReader:
    txn: Transaction
    edition: int

    @property
    def prefix(self) -> bytes:
        """Of the edition's keys. Format 1 has none, and later ones sort after it."""
        return b"e" + self.edition.to_bytes(4, "big") if self.edition else b""

    @property
    def manifest_key(self) -> bytes:
        return self.prefix or b"manifest"

    def derived_key(self, serial: int) -> bytes:
        return self.prefix + serial_key(serial)

    def parts_key(self, serial: int) -> bytes:
        """In the table `details`, right after the page's own record."""
        return self.derived_key(serial) + b"p"

    def manifest_bytes(self) -> bytes:
        return self.txn.require("state", self.manifest_key)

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

    def serial_of_id(self, id_: str) -> int | None:
        key = self.txn.get("ids", bytes.fromhex(id_))
        return None if key is None else serial_of(key)

    def serials_of_url(self, url: str, at: int | None = None, most: int | None = None) -> list[int]:
        """Its captures up to the time `at`, or the newest `most` of them, oldest first."""
        last = records.capture_key(url, NEVER if at is None else at)
        newest = self.txn.values_back("captures", records.url_key(url), last)
        return [*map(serial_of, itertools.islice(newest, most))][::-1]

    def place_of(self, url: str, captured_at: int, digest: str) -> tuple[int, int | None]:
        """The time under which this content is filed, and its serial if it is there already.

        Other content of the same URL and time keeps its id, so this takes the next microsecond.
        """
        while (serial := self.serial_of_id(page_id(url, captured_at))) is not None:
            if self.info(serial).digest == digest:
                break
            captured_at += 1
        return captured_at, serial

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
        return records.decode_features(self.txn.require("features", self.derived_key(serial)))

    def derived(self, serial: int) -> Derived:
        details = self.txn.require("details", self.derived_key(serial))
        return records.decode_derived(self.features(serial), details, self.parts(serial))

    def parts(self, serial: int) -> tuple[PagePart, ...]:
        stored = self.txn.get("details", self.parts_key(serial))
        return () if stored is None else records.decode_parts(stored)

    def part(self, serial: int, number: int) -> PagePart:
        stored = self.txn.get("details", self.parts_key(serial))
        assert stored, "a row of parts names it"
        return records.decode_part(stored, number)

    def screenshot(self, serial: int) -> bytes:
        return self.txn.require("screenshots", serial_key(serial))

    def rendering(self, serial: int) -> Rendering:
        stored = self.txn.require("renderings", serial_key(serial))
        return records.decode_rendering(stored, self.screenshot(serial))

    def page(self, serial: int) -> Page:
        return Page(self.info(serial), self.rendering(serial), self.derived(serial))

    def chunks(
        self,
        coefficients: Sequence[float],
        start: int = 0,
        end: int | None = None,
        parts: bool = False,
    ) -> Iterator[Rows]:
        """The pages from `start` to `end` as rows, or with `parts` their parts."""
        read = self._part_entries if parts else self._entry
        entries = itertools.chain.from_iterable(map(read, self.serials(start, end)))
        while chunk := list(itertools.islice(entries, CHUNK_PAGES)):
            yield Rows.of(chunk, coefficients)

    def _entry(self, serial: int) -> Iterator[Entry]:
        yield Entry(serial, self.state(serial), self.info(serial), self.features(serial))

    def _part_entries(self, serial: int) -> Iterator[Entry]:
        """Filters see each part as its page."""
        (page,) = self._entry(serial)
        bare = replace(page.features, links=Links(), meaning=page.features.meaning[:0])
        for number, part in enumerate(self.parts(serial)):
            terms, counts = part.counts.terms, part.counts.counts
            features = replace(bare, terms=terms, counts=counts, look=part.look)
            yield replace(page, features=features, part=number)


@dataclass(frozen=True)
class Shard:
    """One edition of a shard, for the writer."""

    database: Database
    edition: int

    @contextlib.contextmanager
    def read(self) -> Iterator[ShardReader]:
        with self.database.read() as txn:
            yield ShardReader(txn, self.edition)

    def write(self, change: Callable[[ShardReader], T]) -> T:
        return self.database.write(lambda txn: change(ShardReader(txn, self.edition)))

    def manifest(self) -> Manifest:
        with self.read() as reader:
            return reader.manifest()
