"""Joins each response in a WARC to its request, which is a record of its own.

wget writes the request first, and Heritrix and Browsertrix the response. Either may name the other
in `WARC-Concurrent-To`, other records may lie between them, and some writers name nothing.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from websim.indexer.sources.archives.record_index import Row
from websim.indexer.sources.archives.records import Record
from websim.indexer.sources.matching import request_key
from websim.indexer.sources.navigation import RecordedRequest

_WINDOW = 128  # records within which a request and its response are looked for
_ID_FIELDS = ("warc-record-id", "warc-concurrent-to")


@dataclass(eq=False)
class Unpaired:
    """What is kept of a record while it waits for its partner."""

    url: str
    time: int
    names: frozenset[str]  # its own id, and those that it names
    kind: str  # Browsertrix's resource type
    row: Row | None = None  # None for a request
    has_body: bool = False
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = ()
    key: str = ""
    partner: "Unpaired | None" = None

    @classmethod
    def of(cls, record: Record, row: Row | None = None) -> Self:
        """A response comes with its row."""
        ids = " ".join(record.fields.get(name, "") for name in _ID_FIELDS)
        names = frozenset(name.strip("<>") for name in ids.split()[:10])
        kind = record.fields.get("warc-resource-type", "")
        if row:
            return cls(row.url, row.time, names, kind, row, bool(record.response.body))
        method, headers, body = record.request()
        kept = tuple((name, value[:4096]) for name, value in headers.items())[:100]
        time, key = record.captured_at or 0, request_key(record.url, method, body)
        return cls(record.url, time, names, kind, method=method, headers=kept, key=key)

    def is_open_to(self, other: "Unpaired") -> bool:
        return self.partner is None and (self.row is None) != (other.row is None)


def paired(records: Iterable[Unpaired | Row]) -> Iterator[Row]:
    """The responses' rows, each with what its request says. Other rows pass as they are."""
    window: deque[Unpaired] = deque()
    by_url: dict[str, deque[Unpaired]] = {}

    def settle_oldest() -> Iterator[Row]:
        oldest = window.popleft()
        later = by_url[oldest.url]
        later.popleft()
        if not later:
            del by_url[oldest.url]
        if oldest.partner is None and (other := _by_position(oldest, later)):
            oldest.partner, other.partner = other, oldest
        if oldest.row:
            yield _with_request(oldest.row, oldest.kind, oldest.partner)

    for entry in records:
        if isinstance(entry, Row):
            yield entry
            continue
        earlier = by_url.setdefault(entry.url, deque())
        for other in reversed(earlier):
            if other.is_open_to(entry) and other.names & entry.names:
                entry.partner, other.partner = other, entry
                break
        earlier.append(entry)
        window.append(entry)
        if len(window) > _WINDOW:
            yield from settle_oldest()
    while window:
        yield from settle_oldest()


def _by_position(first: Unpaired, later: Iterable[Unpaired]) -> Unpaired | None:
    """The next record of the URL, unless it goes better with the one after it."""
    second, third, fourth = [*(entry for entry in later if not entry.partner), None, None, None][:3]
    if second is None or not second.is_open_to(first) or _mismatch(first, second)[0]:
        return None
    if third is None or not third.is_open_to(second):
        return second
    ours, theirs = _mismatch(first, second), _mismatch(second, third)
    if ours != theirs:
        return second if ours < theirs else None
    # One of the three has no partner, unless a fourth follows. A request then goes first.
    return second if first.row is None or (fourth and fourth.is_open_to(third)) else None


def _mismatch(one: Unpaired, other: Unpaired) -> tuple[bool, int]:
    head_has_body = "HEAD" in (one.method, other.method) and (one.has_body or other.has_body)
    return head_has_body, abs(one.time - other.time)


def _with_request(row: Row, kind: str, request: Unpaired | None) -> Row:
    if request is None:
        return row._replace(**vars(RecordedRequest.of("GET", {}, kind)))
    asked = RecordedRequest.of(request.method, dict(request.headers), kind or request.kind)
    return row._replace(key=request.key, **vars(asked))
