"""Answers for a URL as the archived server did: revisits resolved, redirects followed."""

import contextlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

from websim.core.capture import Request, Resource
from websim.core.errors import PageError
from websim.core.identity import normal_url
from websim.core.settings import Limits
from websim.indexer.sources import bodies, content, storage
from websim.indexer.sources.archives.cdxj import plain_digest
from websim.indexer.sources.archives.parts import Part
from websim.indexer.sources.archives.record_index import RecordIndex, Row
from websim.indexer.sources.archives.records import (
    HEAD_BYTES,
    Record,
    Response,
    field_url,
    parse_time,
    read_head,
)
from websim.indexer.sources.archives.stream import DamageError
from websim.indexer.sources.links import MOST_REDIRECTS, join_url

SECOND = 1_000_000
_STATIC = re.compile(r"[^?]*\.(?:css|m?js|png|jpe?g|gif|webp|svg|woff2?|[ot]tf)(?:\?|$)")


class Replay:
    def __init__(self, index: RecordIndex, limits: Limits) -> None:
        self.index, self.limits = index, limits
        self._held: dict[str, BinaryIO] = {}

    @contextlib.contextmanager
    def holding(self, part: Part) -> Iterator[None]:
        """Keeps a file open while one thread goes through it, which spares remote requests."""
        try:
            with contextlib.suppress(OSError):  # each record will report it
                self._held[part.location] = storage.open_file(part.location, in_order=True)
            yield
        finally:
            while self._held:
                self._held.popitem()[1].close()

    def _open(self, location: str) -> contextlib.AbstractContextManager[BinaryIO]:
        held = self._held.get(location)
        return contextlib.nullcontext(held) if held else storage.open_file(location)

    def record(self, row: Row, most: int = 0) -> Record:
        """The record with its block, or with only the block's start if that exceeds `most`."""
        part = self.index.part(row.part)
        try:
            source, offset, skip = part, row.offset, row.skip
            if row.copy is not None:
                copies = self.index.copies_of(row.part)
                source = Part(part.name, copies.as_posix(), 0, copies.stat().st_size)
                offset, skip = row.copy, 0
            with self._open(source.location) as file:
                stream = source.stream(file, offset)
                stream.skip(skip)
                record = read_head(stream)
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
        except OSError as error:
            raise bodies.unreadable(error) from error

    def original(self, record: Record, most: int) -> Record:
        """The record itself, or for a revisit the one that holds its body."""
        if record.kind != "revisit":
            return record
        digest = plain_digest(record.fields.get("warc-payload-digest", ""))
        row = self.index.original(digest, record.fields.get("warc-refers-to", ""))
        row = row or self._original_by_url(record, digest)
        if row is None:
            detail = "it revisits a capture that these archives lack; name that archive too"
            raise PageError("missing_original", detail)
        return self.record(row, most)

    def _original_by_url(self, revisit: Record, digest: str) -> Row | None:
        url = field_url(revisit.fields.get("warc-refers-to-target-uri", "")) or revisit.url
        named_time = parse_time(revisit.fields.get("warc-refers-to-date", ""))
        time = named_time or revisit.captured_at or 0
        unmodified = "not-modified" in revisit.fields.get("warc-profile", "")
        for row in self.index.near(url, time):
            if row.revisit or row.status >= 300 or row.time >= time + SECOND:
                continue
            is_named = named_time is not None and abs(row.time - time) < SECOND
            # Digests of one kind that differ prove that the body was another.
            if is_named or unmodified or not digest or len(row.digest) != len(digest):
                return row
        return None

    def content(self, record: Record, limit: int, setting: str) -> tuple[str, bytes]:
        """The type and the decoded body of a record that was read with `most=limit`."""
        original = self.original(record, limit)
        if len(original.block) < original.length:
            raise bodies.too_large(limit, setting)
        response = original.response()
        transfer = response.headers.get("transfer-encoding", "")
        encoding = response.headers.get("content-encoding", "")
        body = bodies.decode_body(response.body, transfer, encoding, limit, setting)
        own_type = response.content_type if original is record else record.response().content_type
        return own_type or response.content_type, body

    def best(self, url: str, time: int, visited: Collection[Row] = ()) -> Row | None:
        """The capture that answers for a URL: one that worked, then the nearest in time."""
        rows = [row for row in self.index.near(url, time) if row not in visited]
        if not rows and not visited and _STATIC.match(url):  # the query only defeats caches
            rows = sorted(self.index.with_any_query(url), key=lambda row: abs(row.time - time))
        path = url.split("/", 3)[-1]

        def rank(row: Row) -> tuple[bool, bool, int, bool]:
            failed = row.status >= 400 or (row.status in (204, 304) and not row.revisit)
            other_path = row.url.split("/", 3)[-1] != path
            return failed, other_path, abs(row.time - time), row.url != url

        exact = [row for row in rows if row.url == url and not rank(row)[0]]
        return min(exact or rows, key=rank, default=None)

    def follow(self, first: Row, most: int = 0) -> tuple[list[Row], Record, str | None]:
        """The captures on the way, the last record, and the URL that it leads to in vain."""
        way, record = [first], self.record(first, most)
        while location := record.response().location:
            target = join_url(record.url, location) or location
            row = self.best(target, first.time, way) if len(way) <= MOST_REDIRECTS else None
            if row is None:
                return way, record, target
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

    @property
    def scope(self) -> str:
        return f"{self.replay.index.folder} {self.time} {self.page_encoding}"

    def fetch(self, request: Request) -> Resource | None:
        url = request.url
        replay, limit = self.replay, self.replay.limits.resource_bytes
        first = replay.best(normal_url(url), self.time)
        if first is None:
            return None
        try:
            way, record, _ = replay.follow(first, limit)
            check_response(record, record.response())
            content_type, body = replay.content(record, limit, "resource_bytes")
        except PageError:
            return None
        found_at = record.url if len(way) > 1 else url
        return content.as_resource(found_at, content_type, body, self.page_encoding)
