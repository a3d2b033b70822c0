"""Parses WARC and ARC records, and goes on past damaged ones.

warcio stops at the first damage, refuses a file that is gzipped whole, and does not bound memory.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from websim.core.identity import normal_url, to_micros
from websim.indexer.sources.archives.stream import ArchiveStream, DamageError, Place

HEAD_BYTES = 1 << 18  # the most that the headers of a record, or of its response, may take
_PATIENCE = 100  # how many more damaged records than sound ones a file may have
_REPEATABLE = ("x-robots-tag", "warc-concurrent-to")
_WARC_START = rb"WARC/\d\.\d\d?\r?\n"
_ARC_START = (  # URL, address, time, type (with more fields in version 2), length
    rb"(?>([a-z]{2,10}:[^\r\n]{1,8000}?) [\d.:a-fA-F-]{1,45} (\d{12,17}) )"
    rb"([^\r\n]{0,400}?) ?(\d{1,15})\r?\n"
)
_WARC_LINE = re.compile(_WARC_START)
_ARC_LINE = re.compile(_ARC_START)
_ANY_START = re.compile(_WARC_START + rb"(?=[\w-]+:)|(?<![^\n])" + _ARC_START)
_STATUS_LINE = re.compile(rb"\s{0,8}HTTP/[\d.]+ +(\d{3})[^\n]*\n?", re.IGNORECASE)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_RECORD_END = re.compile(rb"\r\n\r\n|[\r\n\0]*\Z|.{0,16}WARC/\d|[\r\n]+W?A?R?C?/?\Z", re.DOTALL)
_ARC_RECORD_END = re.compile(rb"\Z|\r?\n|[a-z]{2,10}:")


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]  # names in lower case
    body: bytes  # still encoded

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def location(self) -> str | None:
        is_redirect = self.status in (301, 302, 303, 307, 308)
        return self.headers.get("location") or None if is_redirect else None


@dataclass(frozen=True)
class Record:
    place: Place
    head: bytes
    fields: dict[str, str]  # those of an ARC record go by their WARC names
    length: int
    block: bytes = b""  # only its start, if it is longer than the reader wanted

    @property
    def kind(self) -> str:
        return self.fields.get("warc-type", "").lower()

    @property
    def url(self) -> str:
        return field_url(self.fields.get("warc-target-uri", ""))

    @property
    def captured_at(self) -> int | None:
        return parse_time(self.fields.get("warc-date", ""))

    @property
    def is_capture(self) -> bool:
        is_web = self.url.startswith(("http://", "https://"))
        return is_web and self.kind in ("response", "resource", "revisit")

    def response(self) -> Response:
        block = self.block
        if self.kind == "resource" or not _STATUS_LINE.match(block):
            own = self.fields.get("content-type", "")
            return Response(200, {"content-type": "" if "/http" in own else own}, block)
        status, headers, at = 100, {}, 0
        while 100 <= status < 200 and (line := _STATUS_LINE.match(block, at)):
            blank = _BLANK_LINE.search(block, line.end() - 1, HEAD_BYTES)
            at = blank.end() if blank else len(block)
            status, headers = int(line[1]), parse_fields(block[line.end() : min(at, HEAD_BYTES)])
        return Response(status, headers, block[at:])


@dataclass(frozen=True)
class Damage:
    place: Place
    what: str  # completes "the record ..."
    url: str = ""


def field_url(text: str) -> str:
    return normal_url(text.strip().removeprefix("<").removesuffix(">"))


def parse_time(text: str) -> int | None:
    """An ISO 8601 time, or the digits that ARC and CDXJ write."""
    try:
        if re.fullmatch(r"[0-9]{12,20}", text):
            text = f"{text[:8]}T{text[8:14].ljust(6, '0')}.{text[14:] or 0}"
        moment = datetime.fromisoformat(text)
        return to_micros(moment.astimezone(UTC) if moment.tzinfo else moment)
    except (ValueError, OverflowError):
        return None


def parse_fields(head: bytes) -> dict[str, str]:
    """Header lines by lower-case name. Lines that are no header are passed over.

    Of a repeated header the first counts, but each value of a `_REPEATABLE` one gets a line.
    """
    fields: dict[str, str] = {}
    for line in re.sub(rb"\r?\n[ \t]+", b" ", head).splitlines():
        name, colon, value = _text(line).partition(":")
        name, value = name.strip().lower(), value.strip()
        if name in _REPEATABLE and name in fields:
            fields[name] += f"\n{value}"
        elif colon:
            fields.setdefault(name, value)
    return fields


def scan(stream: ArchiveStream, wanted: Callable[[Record], int]) -> Iterator[Record | Damage]:
    """Every record, each with as many bytes of its block as `wanted` asks for."""
    patience, ends_in_damage = _PATIENCE, False
    while patience:
        record = mark = None
        try:
            if not stream.skip_padding():
                break
            place, mark = stream.place(), stream.mark()
            record = read_head(stream)
            block = stream.read(min(wanted(record), record.length))
            if not stream.skip(record.length - len(block)):
                raise DamageError("is cut short")
            _check_end(stream, record)
        except DamageError as error:
            patience, ends_in_damage = patience - 1, True
            yield Damage(
                place if mark else stream.place(), str(error), record.url if record else ""
            )
            if mark:  # a wrong length may have swallowed sound records
                stream.rewind(mark)
                stream.read(1, one_line=True)
            if not stream.find(_ANY_START):
                break
        else:
            patience, ends_in_damage = patience + 1, False
            yield replace(record, block=block)
    if stream.was_cut and not ends_in_damage:
        yield Damage(stream.place(), "is cut short")
    if stream.gave_up or not patience:
        yield Damage(stream.place(), "and the rest of the file are too damaged to read")


def read_head(stream: ArchiveStream) -> Record:
    place = stream.place()
    head = stream.read(HEAD_BYTES, one_line=True)
    if arc := _ARC_LINE.fullmatch(head):
        fields = {"warc-type": "response", "warc-target-uri": _text(arc[1])}
        fields |= {"warc-date": _text(arc[2]), "content-type": _text(arc[3]).partition(" ")[0]}
        return Record(place, head, fields, int(arc[4]))
    if not _WARC_LINE.fullmatch(head):
        raise DamageError("has no valid header")
    lines, room = [head], HEAD_BYTES
    while lines[-1].strip():
        lines.append(stream.read(room, one_line=True))
        room -= len(lines[-1])
        if not lines[-1].endswith(b"\n") or _WARC_LINE.search(lines[-1][-11:]):
            raise DamageError("is cut short within its header")
    head = b"".join(lines)
    fields = parse_fields(head)
    if not re.fullmatch(r"[0-9]{1,15}", fields.get("content-length", "")):
        raise DamageError("has no valid Content-Length")
    return Record(place, head, fields, int(fields["content-length"]))


def _check_end(stream: ArchiveStream, record: Record) -> None:
    """Looking ahead also makes zlib test the checksum of a record that is gzipped by itself."""
    following = stream.peek(64)
    if record.head.startswith(b"filedesc:"):  # writers disagree on whether its last line counts
        return
    is_warc = record.head.startswith(b"WARC/")
    if not (_RECORD_END if is_warc else _ARC_RECORD_END).match(following):
        raise DamageError("is not as long as its header says")


def _text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")
