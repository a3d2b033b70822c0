"""Parses WARC and ARC records, and goes on past damaged ones.

warcio stops at the first damage, refuses a file that is gzipped whole, and does not bound memory.
"""

import calendar
import email.utils
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Self

from websim.core.identity import normal_url, page_url, route_of, to_micros
from websim.indexer.sources import content
from websim.indexer.sources.archives.stream import ArchiveStream, DamageError, Place

HEAD_BYTES = 1 << 18  # the most that the headers of a record, or of its response, may take
ROUTE_FIELD = "Websim-Route"  # the target URI has no fragment, so that any tool can replay it
_MOST_EXCESS_DAMAGE = 100  # how many more damaged records than sound ones a file may have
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
_REQUEST_LINE = re.compile(rb"\s{0,8}([A-Za-z-]{3,20}) [^\n]*\n?")
_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{1,3}))?)?(?:([T ].+)|Z)?")
_FIRST_CHUNK = re.compile(rb"[0-9a-fA-F]{1,12}[;\r\n]")
_LAST_CHUNK = re.compile(rb"(?:\A|\n)0++(?:[;\r\n]|\Z)")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_RECORD_END = re.compile(rb"\r\n\r\n|[\r\n\0]*\Z|.{0,16}WARC/\d|[\r\n]+W?A?R?C?/?\Z", re.DOTALL)
_ARC_RECORD_END = re.compile(rb"\Z|\r?\n|[a-z]{2,10}:")


@dataclass(frozen=True)
class Response:
    status: int
    lines: tuple[tuple[str, str], ...]  # the headers, with names in lower case
    body: bytes = b""  # still encoded

    @classmethod
    def of(cls, status: int, head: bytes, body: bytes = b"") -> Self:
        return cls(status, tuple(_field_lines(head)), body)

    @functools.cached_property
    def headers(self) -> dict[str, str]:
        return _by_name(self.lines)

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

    @functools.cached_property
    def url(self) -> str:
        return field_url(self.fields.get("warc-target-uri", ""))

    @property
    def route(self) -> str:
        """That of the page for which websim fetched it."""
        said = self.fields.get(ROUTE_FIELD.lower())
        return route_of(page_url(self.url + said)) if said else ""

    @property
    def captured_at(self) -> int | None:
        return parse_time(self.fields.get("warc-date", ""))

    @property
    def is_capture(self) -> bool:
        is_web = self.url.startswith(("http://", "https://"))
        return is_web and self.kind in ("response", "resource", "revisit")

    @property
    def segment(self) -> int:
        """Its number, from 1, if a long record was split into several. Else 0."""
        number = self.fields.get("warc-segment-number", "")
        return int(number) if re.fullmatch(r"[0-9]{1,9}", number) else 0

    @property
    def is_partial(self) -> bool:
        """Whether the crawler got only some of the body."""
        response = self.response
        headers, end = response.headers, response.body[-1024:]
        if "warc-truncated" in self.fields:
            return True
        if content.is_partial(response.status, headers.get("content-range", "")):
            return True
        # Some archives change a body and leave its headers, so a page's own end counts for more.
        if b"</html" in end.lower() or len(self.block) < self.length:
            return False
        if "chunked" in headers.get("transfer-encoding", "").lower():
            return bool(_FIRST_CHUNK.match(response.body)) and not _LAST_CHUNK.search(end)
        promised = headers.get("content-length", "")
        return bool(re.fullmatch(r"[0-9]{1,15}", promised)) and len(response.body) < int(promised)

    def request(self) -> tuple[str, dict[str, str], bytes]:
        """The method, headers and body in a `request` record."""
        line = _REQUEST_LINE.match(self.block)
        if line is None:
            return "GET", {}, b""
        blank = _BLANK_LINE.search(self.block, line.end() - 1)
        at = blank.end() if blank else len(self.block)
        method = line[1].decode().upper()
        body = b"" if method in ("GET", "HEAD") else self.block[at:]
        return method, parse_fields(self.block[line.end() : at]), body

    @functools.cached_property
    def response(self) -> Response:
        block = self.block
        if self.kind == "resource" or not _STATUS_LINE.match(block):
            own = self.fields.get("content-type", "")
            return Response(200, (("content-type", "" if "/http" in own else own),), block)
        status, head, at = 100, b"", 0
        while 100 <= status < 200 and (line := _STATUS_LINE.match(block, at)):
            blank = _BLANK_LINE.search(block, line.end() - 1, HEAD_BYTES)
            at = blank.end() if blank else len(block)
            status, head = int(line[1]), block[line.end() : min(at, HEAD_BYTES)]
        return Response.of(status, head, block[at:])


@dataclass(frozen=True)
class Damage:
    place: Place
    what: str  # completes "the record ..."
    url: str = ""


def field_url(text: str) -> str:
    return normal_url(text.strip().removeprefix("<").removesuffix(">"))


def parse_time(text: str) -> int | None:
    """ISO 8601 to any precision, the digits that ARC and CDXJ write, or an HTTP date."""
    if text[:1].isalpha():
        return parse_http_date(text)
    try:
        if re.fullmatch(r"[0-9]{12,20}", text):
            text = f"{text[:8]}T{text[8:14].ljust(6, '0')}.{text[14:] or 0}"
        elif found := _DATE.fullmatch(text.upper()):
            year, month, day = (int(number or 1) for number in found.groups()[:3])
            text = _date(year, month, day).isoformat() + re.sub(r":60", ":59", found[4] or "")
        moment = datetime.fromisoformat(text)
        return to_micros(moment.astimezone(UTC) if moment.tzinfo else moment)
    except (ValueError, OverflowError):
        return None


def parse_http_date(text: str) -> int | None:
    try:
        return to_micros(email.utils.parsedate_to_datetime(text))
    except (ValueError, OverflowError):
        return None


def _date(year: int, month: int, day: int) -> date:
    """ClueWeb09 has the day of the year in place of the day: 2009-03-65 is 6 March."""
    if 31 < day <= 365 + calendar.isleap(year):
        return date(year, 1, 1) + timedelta(day - 1)
    return date(year, month, day)


def parse_fields(head: bytes) -> dict[str, str]:
    """Header lines by lower-case name. Lines that are no header are passed over.

    Of a repeated header the first counts, but each value of a `_REPEATABLE` one gets a line.
    """
    return _by_name(_field_lines(head))


def _field_lines(head: bytes) -> list[tuple[str, str]]:
    unfolded = re.sub(rb"\r?\n[ \t]+", b" ", head).splitlines()
    split = (_text(line).partition(":") for line in unfolded)
    return [(name.strip().lower(), value.strip()) for name, colon, value in split if colon]


def _by_name(lines: Sequence[tuple[str, str]]) -> dict[str, str]:
    fields = dict(reversed(lines))
    for repeatable in fields.keys() & _REPEATABLE:
        fields[repeatable] = "\n".join(value for name, value in lines if name == repeatable)
    return fields


def scan(stream: ArchiveStream, wanted: Callable[[Record], int]) -> Iterator[Record | Damage]:
    """Every record, each with as many bytes of its block as `wanted` asks for."""
    damage_allowed, ends_in_damage = _MOST_EXCESS_DAMAGE, False
    while damage_allowed:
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
            damage_allowed, ends_in_damage = damage_allowed - 1, True
            yield Damage(
                place if mark else stream.place(), str(error), record.url if record else ""
            )
            if mark:  # a wrong length may have swallowed sound records
                stream.rewind(mark)
                stream.read(1, one_line=True)
            if not stream.find(_ANY_START):
                break
        else:
            damage_allowed, ends_in_damage = damage_allowed + 1, False
            yield replace(record, block=block)
    if stream.was_cut and not ends_in_damage:
        yield Damage(stream.place(), "is cut short")
    if stream.gave_up or not damage_allowed:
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
