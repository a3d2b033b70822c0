"""Takes a CDXJ's word for where records lie, after checking it against the archive."""

import base64
import hashlib
import heapq
import itertools
import re
from collections.abc import Iterator, Mapping

import orjson

from websim.indexer.sources import content, storage
from websim.indexer.sources.archives.parts import Listing
from websim.indexer.sources.archives.record_index import IndexedPart, Row
from websim.indexer.sources.archives.records import Damage, field_url, parse_time, scan
from websim.indexer.sources.archives.stream import BOMB_ALLOWANCE
from websim.indexer.sources.matching import request_key

_LINE_BYTES = 1 << 18
_GAPS_CHECKED = 8
_PAGE_URL = re.compile(rb'(?<!\\)"url"\s*:\s*("(?:[^"\\]|\\.)*+")')
_EMPTY_BODY_DIGESTS = {
    written.upper()
    for digest in (hashlib.new(name, usedforsecurity=False) for name in ("md5", "sha1", "sha256"))
    for written in (digest.hexdigest(), base64.b32encode(digest.digest()).decode().rstrip("="))
}


def listed_rows(cdxj: Listing, parts: Mapping[str, IndexedPart]) -> Iterator[Row]:
    """The rows for the parts, which go by file name. Raises ValueError if it is no sound CDXJ."""
    room = BOMB_ALLOWANCE + 10 * sum(part.end - part.start for part in parts.values())
    with cdxj.open() as file:
        while line := file.readline(_LINE_BYTES):
            room -= max(len(line), 100)
            if room < 0:
                raise ValueError("it is far larger than what it lists")
            if line.strip() and not line.startswith((b"!", b"@")):
                yield from _row(line, parts)


def _row(line: bytes, parts: Mapping[str, IndexedPart]) -> Iterator[Row]:
    _, stamp, rest = line.split(b" ", 2)
    try:
        fields = {name: str(value) for name, value in orjson.loads(rest).items()}
        url, name = field_url(fields["url"]), storage.name_of(fields["filename"])
        offset, length = int(fields["offset"]), int(fields["length"])
    except (KeyError, AttributeError) as error:
        raise ValueError("a line lacks a field") from error
    if name not in parts or not url.startswith(("http://", "https://")):
        return
    part, time = parts[name], parse_time(stamp.decode())
    if time is None or not 0 <= offset < offset + length <= part.end - part.start:
        raise ValueError("a line does not fit the archive")
    status, media = fields.get("status", ""), content.media_type(fields.get("mime", ""))
    revisit = media == "warc/revisit"
    yield Row(
        part.number,
        part.start + offset,
        url=url,
        time=time,
        status=int(status) if status.isdecimal() and len(status) == 3 else 0,
        media="" if revisit or media == "unk" else media,
        digest=plain_digest(fields.get("digest", "")),
        revisit=revisit,
        length=length,
        partial=status == "206",
        key=request_key(url),
    )


def plain_digest(labelled: str) -> str:
    """In one spelling. Empty for the digest of an empty body, which names no record."""
    digest = labelled.rpartition(":")[2].upper().rstrip("=")
    if digest in _EMPTY_BODY_DIGESTS:
        return ""
    if re.fullmatch(r"[0-9A-F]{40}|[0-9A-F]{64}", digest):
        return base64.b32encode(bytes.fromhex(digest)).decode().rstrip("=")
    return digest


def listed_pages(listing: Listing) -> Iterator[str]:
    """The keys of the URLs in a WACZ's `pages.jsonl`. A line may hold a page's whole text."""
    with listing.open() as file:
        while line := file.readline(_LINE_BYTES):
            if found := _PAGE_URL.search(line):
                yield request_key(field_url(orjson.loads(found[1])))


def matches_archive(part: IndexedPart, rows: Iterator[Row]) -> bool:
    """Whether a list is fresh and whole: its widest gaps, and its ends, hide no capture."""
    first = next(rows, None)
    if first is None:
        return False
    widest: list[tuple[int, int, Row]] = []
    last = first
    for row in rows:
        heapq.heappush(widest, (row.offset - last.offset - last.length, row.offset, last))
        if len(widest) > _GAPS_CHECKED:
            heapq.heappop(widest)
        last = row
    stretches = [(row, end) for _, end, row in widest] + [(last, part.end)]
    return _captures(part, part.start, first.offset) == [] and all(
        _captures(part, row.offset, end) == [row.url] for row, end in stretches
    )


def _captures(part: IndexedPart, start: int, end: int) -> list[str | None]:
    """The URLs of the first captures in a stretch, with None for damage."""
    with part.open() as file:
        found = (
            None if isinstance(item, Damage) else item.url
            for item in scan(part.stream(file, start, end), lambda _: 0)
            if isinstance(item, Damage) or item.is_capture or item.segment
        )
        return list(itertools.islice(found, 2))
