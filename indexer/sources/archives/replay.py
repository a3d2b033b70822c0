"""Answers for a URL as the archived server did: revisits resolved, redirects followed."""

import contextlib
import itertools
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple

from websim.core.capture import Request, Resource
from websim.core.errors import PageError
from websim.core.identity import normal_url
from websim.core.settings import Limits
from websim.indexer.sources import bodies, content, matching
from websim.indexer.sources.archives import records
from websim.indexer.sources.archives.cdxj import plain_digest
from websim.indexer.sources.archives.pairing import Unpaired, paired
from websim.indexer.sources.archives.record_index import IndexedPart, RecordIndex, Row
from websim.indexer.sources.archives.records import HEAD_BYTES, Record, Response
from websim.indexer.sources.archives.stream import ArchiveStream, DamageError
from websim.indexer.sources.links import MOST_REDIRECTS, join_url

SECOND = 1_000_000
_REQUEST_SEARCH_BYTES = 1 << 18  # on each side of a response
_MOST_REQUESTS_READ = 32  # request records, to find the answer to one request


class Content(NamedTuple):
    content_type: str
    body: bytes  # decoded
    headers: tuple[tuple[str, str], ...]
    is_truncated: bool


class Replay:
    def __init__(self, index: RecordIndex, limits: Limits) -> None:
        self.index, self.limits = index, limits
        self._held: dict[str, BinaryIO] = {}

    @contextlib.contextmanager
    def holding(self, part: IndexedPart) -> Iterator[None]:
        """Keeps a file open while one thread goes through it, which spares remote requests."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._held.clear)
            with contextlib.suppress(OSError):  # each record will report it
                self._held[part.location] = stack.enter_context(part.open(in_order=True))
            yield

    @contextlib.contextmanager
    def _stream(self, part: IndexedPart, start: int, end: int) -> Iterator[ArchiveStream]:
        held = self._held.get(part.location)
        try:
            with contextlib.nullcontext(held) if held else part.open() as file:
                yield part.stream(file, start, end)
        except OSError as error:
            raise bodies.unreadable(error) from error

    def record(self, row: Row, most: int = 0) -> Record:
        """The record with its block, or with only the block's start if that exceeds `most`."""
        record = self._stored(row, most)
        return self._with_segments(record, most) if record.segment == 1 else record

    def _with_segments(self, first: Record, most: int) -> Record:
        """Joins a split record. It is cut short at the first segment that the archives lack."""
        listed = self.index.by_id(first.fields.get("warc-record-id", ""))
        rows = {row.segment: row for row in listed}
        segments, length = [first], first.length
        while len((last := segments[-1]).block) == last.length:
            if "warc-segment-total-length" in last.fields:
                break
            if (row := rows.get(len(segments) + 1)) is None:
                last = replace(last, fields={"warc-truncated": "unspecified"})
                break
            segments.append(self._stored(row, most - length))
            length += segments[-1].length
            if length > most + HEAD_BYTES:
                length = max(length, 1 + sum(len(each.block) for each in segments))
                break
        block = b"".join(each.block for each in segments)
        return replace(first, fields=last.fields | first.fields, length=length, block=block)

    def _stored(self, row: Row, most: int) -> Record:
        source = part = self.index.part(row.part)
        offset, skip = row.offset, row.skip
        if row.copy is not None:
            source = replace(part, location=part.copies.as_posix(), end=sys.maxsize)
            offset, skip = row.copy, 0
        try:
            with self._stream(source, offset, source.end) as stream:
                stream.skip(skip)
                record = records.read_head(stream)
                if record.url != row.url:
                    raise DamageError("is not the one that its index names")
                size = record.length if record.length <= most + HEAD_BYTES else HEAD_BYTES
                block = stream.read(size)
                stream.peek(64)  # reaches the checksum
                if len(block) < size:
                    raise DamageError("is cut short")
                return replace(record, block=block)
        except DamageError as error:
            where = f"{part.name}: the record at byte {row.offset - part.start:,}"
            raise PageError("damaged", f"{where} {error}") from error

    def with_request(self, row: Row) -> Row:
        """Adds what the request says to a row from a CDXJ, which lists only responses."""
        if row.method:
            return row
        if row.media.startswith(("image/", "font/")) and row.length > HEAD_BYTES // 64:
            return row._replace(method="GET")  # spares a remote read for most resources
        part = self.index.part(row.part)
        start, end = part.start, part.end
        for other in self.index.neighbours(row):
            if other.offset < row.offset:
                start = min(row.offset, other.offset + other.length)
            else:
                end = other.offset
        start = start if row.offset - start <= _REQUEST_SEARCH_BYTES else row.offset
        end = min(end, row.offset + row.length + _REQUEST_SEARCH_BYTES)
        with self._stream(part, start, end) as stream:
            items = records.scan(stream, lambda _: HEAD_BYTES)
            nearby = [each for each in itertools.islice(items, 8) if isinstance(each, Record)]
        unpaired = (
            Unpaired.of(each, None if each.kind == "request" else row)
            for each in nearby
            if each.kind == "request" or each.place.offset == row.offset
        )
        return next(paired(unpaired), row._replace(method="GET"))

    def response(self, record: Record) -> Response:
        """For a revisit that holds no headers, those of its original."""
        return (record if record.block else self.original(record, 0)).response

    def original(self, record: Record, most: int) -> Record:
        """The record itself, or for a revisit the one that holds its body."""
        if record.kind != "revisit":
            return record
        said = record.fields.get("warc-payload-digest", "")
        profile = record.fields.get("warc-profile", "")
        unmodified = "not-modified" in profile or record.response.status == 304
        is_empty = said and not plain_digest(said) and not unmodified
        refers = any(name.startswith("warc-refers-to") for name in record.fields)
        if refers or not is_empty:  # some writers give a revisit the digest of its own payload
            row = self._original_row(record, plain_digest(said), unmodified)
            if row:
                return self.record(row, most)
        if is_empty:
            return record
        detail = "it revisits a capture that these archives lack; name that archive too"
        raise PageError("missing_original", detail)

    def _original_row(self, revisit: Record, digest: str, unmodified: bool) -> Row | None:
        """A digest in a `server-not-modified` revisit may be that of the 304's own body."""
        named = revisit.fields.get("warc-refers-to")
        if named and (rows := self.index.by_id(named)) and rows[0].segment <= 1:
            return rows[0]
        if digest and (row := self.index.by_digest(digest)):
            return row
        url = records.field_url(revisit.fields.get("warc-refers-to-target-uri", "")) or revisit.url
        named_time = records.parse_time(revisit.fields.get("warc-refers-to-date", ""))
        time = named_time or revisit.captured_at or 0
        rows = self.index.with_body_before(matching.request_key(url), time + SECOND)
        for row in sorted(rows, key=lambda row: row.url != url):
            is_named = named_time is not None and abs(row.time - time) < SECOND
            # Digests of one kind that differ prove that the body was another.
            if is_named or unmodified or not digest or len(row.digest) != len(digest):
                holder = self.index.by_digest(row.digest) if row.revisit else row
                if holder and self.with_request(holder).method == "GET":
                    return holder
        return None

    def content(self, record: Record, limit: int, setting: str) -> Content:
        """For a record that was read with `most=limit`."""
        original = self.original(record, limit)
        if len(original.block) < original.length:
            raise bodies.too_large(limit, setting)
        response = original.response
        transfer = response.headers.get("transfer-encoding", "")
        encoding = response.headers.get("content-encoding", "")
        body = bodies.decode_body(response.body, transfer, encoding, limit, setting)
        own_type = record.response.content_type if record.block else ""
        return Content(own_type or response.content_type, body, response.lines, original.is_partial)

    def page(self, row: Row) -> Content:
        limit = self.limits.page_bytes
        return self.content(self.record(row, limit), limit, "page_bytes")

    def best(
        self, request: Request, time: int, visited: Collection[Row] = (), loosely: bool = False
    ) -> Row | None:
        """The capture that answers a request: one that worked, then the nearest in time."""
        url, find = request.url, self.index.similar if loosely else self.index.near
        key = matching.request_key(url, request.method, request.body)
        rows = find(key, time)
        if request.method != "GET":  # a CDXJ lists the answer to a POST under its URL alone
            unknown = [row for row in find(matching.request_key(url), time) if not row.method]
            unknown.sort(key=lambda row: abs(row.time - time))
            known = map(self.with_request, unknown[:_MOST_REQUESTS_READ])
            rows += [row for row in known if loosely or row.key == key]
        path = url.split("/", 3)[-1]
        distances = {row: matching.distance(key, row.key) for row in rows}

        def rank(row: Row) -> tuple[object, ...]:
            failed = row.status >= 400 or (row.status in (204, 304) and not row.revisit)
            other_path = row.url.split("/", 3)[-1] != path
            nearness = row.url != url, other_path, abs(row.time - time)
            return failed, row.partial, distances[row], nearness

        matches = sorted((row for row in rows if distances[row] is not None), key=rank)
        completed = map(self.with_request, matches[:_MOST_REQUESTS_READ])
        usable = (row for row in completed if key.startswith(f"{row.method} "))
        return next((row for row in usable if row not in visited), None)

    def follow(
        self, first: Row, most: int = 0, body: bytes = b""
    ) -> tuple[list[Row], Record, str | None]:
        """The captures on the way, the last record, and the URL that it leads to in vain."""
        way, record = [first], self.record(first, most)
        while location := (response := self.response(record)).location:
            request = Request(join_url(record.url, location) or location)
            if response.status in (307, 308) and way[-1].method != "GET":
                request = replace(request, method=way[-1].method, body=body)
            row = self.best(request, first.time, way) if len(way) <= MOST_REDIRECTS else None
            if row is None:
                return way, record, request.url
            way.append(row)
            record = self.record(row, most)
        return way, record, None


def check_response(record: Record, response: Response) -> None:
    if not (record.kind == "revisit" and response.status == 304):
        content.check_status(response.status)


@dataclass(frozen=True)
class ArchiveResources:
    replay: Replay
    time: int
    page_encoding: str
    is_unfinished: bool = False  # the page's file could not be scanned to its end

    @property
    def scope(self) -> str:
        return f"{self.replay.index.folder} {self.time} {self.page_encoding}"

    def fetch(self, request: Request) -> Resource | None:
        """Raises PageError if the archive cannot be reached, so that the page is tried again."""
        try:
            return self._fetch(request)
        except PageError as error:
            if error.reason == "unreadable":
                raise
            return None

    def _fetch(self, request: Request) -> Resource | None:
        replay, limit = self.replay, self.replay.limits.resource_bytes
        method = "GET" if request.method == "HEAD" else request.method
        asked = Request(normal_url(request.url), method, (), request.body)
        first = replay.best(asked, self.time) or replay.best(asked, self.time, loosely=True)
        if first is None and self.is_unfinished:
            raise PageError("unreadable", "its resources may lie where the archive was not read")
        if first is None:
            return None
        way, record, _ = replay.follow(first, limit, request.body)
        check_response(record, replay.response(record))
        found = replay.content(record, limit, "resource_bytes")
        body = matching.with_callback(found.body, first.url, request.url)
        url = record.url if len(way) > 1 else request.url
        resource = content.as_resource(url, found.content_type, body, self.page_encoding)
        return replace(resource, headers=found.headers)
