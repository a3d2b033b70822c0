"""Reading one shard's tables. All captures of a URL lie in the same shard.

A stored page has a serial number, which keys its records. Numbers only rise and are never used
again, so writes append, and a segment is a range of them.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from websim.core.errors import StoreError
from websim.core.identity import page_id
from websim.core.packing import unpack
from websim.core.page import Derived, Links, Page, PageInfo, PagePart, Rendering, SearchText
from websim.indexer.store import groups, records
from websim.indexer.store.database import DATA, Database
from websim.indexer.store.manifest import Amendments, Manifest, SegmentEntry
from websim.indexer.store.records import Features, serial_key, serial_of
from websim.indexer.store.rows import NEVER, Entry, Rows, State
from websim.indexer.store.transaction import Transaction

# By serial number. A query reads only `infos` and `features`, apart from the large records.
DERIVED_TABLES = ("features", "details", "parts")
PAGE_TABLES = ("infos", "renderings", "screenshots")
BY_SERIAL = (*PAGE_TABLES, *DERIVED_TABLES, "phones")  # few pages have a record in the last
RECORD_TABLES = (*BY_SERIAL, *groups.TABLES, "ids", "captures", "earlier")
TABLES = (*RECORD_TABLES, "amendments", "state")  # the last two describe the segments
CHUNK_PAGES = 1024


class Shard:
    """One transaction of a shard."""

    def __init__(self, txn: Transaction, database: Database) -> None:
        self.txn = txn
        self.database = database

    def is_latest(self) -> bool:
        """Whether no writer has committed to the shard, or replaced it, since."""
        last: int = self.database.env.info()["last_txnid"]
        return last == self.txn.id and (self.txn.path / DATA).exists()

    def manifest(self) -> Manifest:
        return Manifest.read(self.txn)

    def amendments(self, segment: SegmentEntry) -> Amendments | None:
        if not segment.amended:
            return None
        return unpack(Amendments, self.txn.require("amendments", segment.name.encode()))

    def serial_of_id(self, id_: str) -> int | None:
        key = self.txn.get("ids", bytes.fromhex(id_))
        return None if key is None else serial_of(key)

    def serials_of_url(self, url: str, at: int | None = None, most: int | None = None) -> list[int]:
        """Its captures up to the time `at`, or the newest `most` of them, oldest first."""
        first = records.url_key(url)
        last = first + records.time_key(NEVER if at is None else at)
        return [*map(serial_of, self.txn.last_values("captures", first, last, most))]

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

    def has(self, serial: int) -> bool:
        return self.txn.has("infos", serial_key(serial))

    def state(self, serial: int) -> State:
        return State.EARLIER if self.txn.has("earlier", serial_key(serial)) else State.LATEST

    def info(self, serial: int) -> PageInfo:
        return records.decode_info(self.txn.require("infos", serial_key(serial)))

    def features(self, serial: int) -> Features:
        return records.decode_features(self.txn.require("features", serial_key(serial)))

    def box_model(self, serial: int) -> bytes:
        return records.decode_box_model(self.txn.require_pieces("renderings", serial_key(serial)))

    def derived(self, serial: int, box_model: bytes = b"") -> Derived:
        """It needs the page's box model, which a caller may have at hand."""
        stored = self.txn.require_pieces("details", serial_key(serial))
        details = unpack(records.Details, stored, context=box_model or self.box_model(serial))
        return records.derived_of(self.features(serial), details, self.parts(serial))

    def search_text(self, serial: int) -> tuple[SearchText, str]:
        """With the page's language. A damaged page has none, and `check` names it."""
        try:
            details = self.txn.require_pieces("details", serial_key(serial))
            return records.decode_search_text(details, self.box_model(serial))
        except StoreError:
            return SearchText(), "en"

    def parts(self, serial: int) -> tuple[PagePart, ...]:
        stored = self.txn.get("parts", serial_key(serial))
        return () if stored is None else records.decode_parts(stored)

    def part(self, serial: int, number: int) -> PagePart:
        return records.decode_part(self.txn.require("parts", serial_key(serial)), number)

    def screenshot(self, serial: int) -> bytes:
        return self.txn.require_pieces("screenshots", serial_key(serial))

    def phone(self, serial: int) -> bytes:
        key = serial_key(serial)
        return self.txn.require_pieces("phones", key) if self.txn.has("phones", key) else b""

    def rendering(self, serial: int) -> Rendering:
        stored = self.txn.require_pieces("renderings", serial_key(serial))
        return records.decode_rendering(stored, self.screenshot(serial), self.phone(serial))

    def page(self, serial: int) -> Page:
        info, rendering = self.info(serial), self.rendering(serial)
        return Page(info, rendering, self.derived(serial, rendering.box_model))

    def chunks(
        self,
        coefficients: Sequence[float],
        start: int = 0,
        end: int | None = None,
        parts: bool = False,
    ) -> Iterator[Rows]:
        """The pages from `start` to `end` as rows, or with `parts` their parts."""
        entries: Iterator[Entry] = (
            Entry(serial, self.state(serial), self.info(serial), self.features(serial))
            for serial in self.serials(start, end)
        )
        if parts:
            entries = itertools.chain.from_iterable(map(self._part_entries, entries))
        while chunk := list(itertools.islice(entries, CHUNK_PAGES)):
            yield Rows.of(chunk, coefficients)

    def _part_entries(self, page: Entry) -> Iterator[Entry]:
        """Filters see each part as its page."""
        bare = replace(page.features, links=Links(), meaning=page.features.meaning[:0])
        for number, part in enumerate(self.parts(page.serial)):
            terms, counts = part.counts.terms, part.counts.counts
            features = replace(bare, terms=terms, counts=counts, look=part.look)
            yield replace(page, features=features, part=number)
