"""Parses MHTML. Python's email parser finds no parts after a header that Chrome failed to fold."""

import binascii
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote, unquote

from websim.core.errors import PageError
from websim.indexer.sources import charsets, content
from websim.indexer.sources.archives.records import HEAD_BYTES, parse_fields, parse_http_date
from websim.indexer.sources.bundles.bundle import Bundle, Item
from websim.indexer.sources.links import join_url

# Browsers ask no one for a `cid:` or `file:` URL, so such parts get web addresses.
PARTS_ORIGIN = "https://parts.invalid/"
_LOCAL_URL = re.compile(rb"""(?<=["'(=])(?:cid:|file:///?)[^"'()<>\s]{1,2000}""")
_SHADOW_MODE = re.compile(rb"(<template\s+shadow)(?=mode=)")  # Chrome's own spelling in MHTML
_BLANK_LINE = re.compile(rb"(?:\A|\n)\r?\n")
_MOST_PARTS = 100_000
_MAX_DEPTH = 4


def parse_mhtml(data: bytes) -> Bundle:
    bundle = Bundle()
    fields, body = _split(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    parts = list(_leaves(fields, body, bundle, 0))
    pages = [part for part in parts if _media(part[0]) in content.HTML_TYPES]
    if not pages:
        raise PageError("damaged", "no part of it is an HTML page; save the page again")
    start = _parameter(fields, "start")
    root = next((page for page in pages if start and page[0].get("content-id") == start), pages[0])
    named = fields.get("snapshot-content-location") or root[0].get("content-location", "")
    base = _address(PARTS_ORIGIN, named) or PARTS_ORIGIN
    saved_at = parse_http_date(fields.get("date", ""))
    for part in parts:
        item = _item(*part, base, saved_at)
        bundle.add(item)
        name = part[0].get("content-id", "").strip("<>")
        if name and (address := _address(base, f"cid:{name}")):
            bundle.add(replace(item, url=address))
        if part is root:
            bundle.documents.append(replace(item, url=base))
    return bundle


def _leaves(
    fields: dict[str, str], body: bytes, bundle: Bundle, depth: int
) -> Iterator[tuple[dict[str, str], bytes]]:
    boundary = _parameter(fields, "boundary")
    if not boundary or depth == _MAX_DEPTH:
        yield fields, body
        return
    delimiter = rb"(?:\A|\r?\n)--" + re.escape(boundary.encode()) + rb"(--)?[ \t]*(?:\r?\n|\Z)"
    start = None
    for count, found in enumerate(re.finditer(delimiter, body)):
        if start is not None:
            yield from _leaves(*_split(body[start : found.start()]), bundle, depth + 1)
        if found[1]:
            return
        if count == _MOST_PARTS:
            raise PageError("too_large", f"it has more than {_MOST_PARTS:,} parts")
        start = found.end()
    if start is not None:
        yield from _leaves(*_split(body[start:]), bundle, depth + 1)
        bundle.damage.append(f"it is cut short in part {count + 1:,}; what precedes that was read")


def _split(entity: bytes) -> tuple[dict[str, str], bytes]:
    blank = _BLANK_LINE.search(entity, 0, HEAD_BYTES)
    if blank is None:
        return parse_fields(entity[:HEAD_BYTES]), b""
    return parse_fields(entity[: blank.start()]), entity[blank.end() :]


def _item(fields: dict[str, str], body: bytes, base: str, saved_at: int | None) -> Item:
    transfer = fields.get("content-transfer-encoding", "").lower()
    if transfer == "quoted-printable":
        body = binascii.a2b_qp(re.sub(rb"=[ \t]++(?=\r?\n)", b"=", body))  # RFC 2045 allows padding
    elif transfer == "base64":
        letters = re.sub(rb"[^A-Za-z0-9+/]+", b"", body)
        body = binascii.a2b_base64(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")
    content_type = fields.get("content-type", "")
    if _media(fields) in content.HTML_TYPES:
        url = fields.get("content-location")
        body = charsets.decode_html(body, content_type, url)[0].encode(errors="replace")
        body = _SHADOW_MODE.sub(rb"\1root", body)
        content_type = f"{_media(fields)}; charset=utf-8"
    if _media(fields) in (*content.HTML_TYPES, "text/css"):
        body = _LOCAL_URL.sub(lambda url: _local(url[0].decode(errors="replace")).encode(), body)
    location = fields.get("content-location", "")
    return Item((location and _address(base, location)) or "", content_type, body, saved_at)


def _address(base: str, location: str) -> str | None:
    if location.startswith(("cid:", "file:")):
        return join_url(PARTS_ORIGIN, _local(location))
    return join_url(base, location)


def _local(url: str) -> str:
    return PARTS_ORIGIN + quote(unquote(url).replace(":", "/", 1).replace("\\", "/"))


def _media(fields: dict[str, str]) -> str:
    return content.media_type(fields.get("content-type", ""))


def _parameter(fields: dict[str, str], name: str) -> str | None:
    pattern = rf'\b{name}\s*=\s*(?:"([^"]*)"|([^\s;]+))'
    found = re.search(pattern, fields.get("content-type", ""), re.IGNORECASE)
    return found[1] or found[2] if found else None
