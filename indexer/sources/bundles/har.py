"""Parses HAR, the network log of a browser's developer tools."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from websim.core.errors import PageError
from websim.core.identity import normal_url
from websim.indexer.sources import charsets, content
from websim.indexer.sources.archives.records import parse_time
from websim.indexer.sources.bundles.bundle import Bundle, Item
from websim.indexer.sources.links import join_url

_MOST_MALFORMED = 100
_ENTRIES = re.compile(r'"entries"\s*:\s*\[')
_BETWEEN = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class _Request:
    """What tells a page from a frame or a fragment. Each browser logs some of it."""

    item: Item
    visit: str
    destination: str  # `document` for a page; empty if it is not known
    frame: str
    has_referrer: bool


def parse_har(data: bytes) -> Bundle:
    bundle, documents = Bundle(), []
    for number, entry in enumerate(_entries(charsets.decode_text(data), bundle), 1):
        try:
            request = _request(entry)
        except (KeyError, TypeError, AttributeError, ValueError):
            bundle.damage.append(f"entry {number:,} is malformed; the others were read")
            if len(bundle.damage) > _MOST_MALFORMED + len(bundle.items):
                raise PageError("damaged", "most entries are malformed; export it again") from None
            continue
        item = request.item
        if item.url.startswith(("http://", "https://")):
            bundle.add(item)
            if content.media_type(item.content_type) in content.HTML_TYPES and not item.location:
                documents.append(request)
    bundle.pages = list({(page.url, page.captured_at): page for page in _pages(documents)}.values())
    return bundle


def _pages(documents: list[_Request]) -> Iterator[Item]:
    firsts: dict[str, _Request] = {}
    for request in sorted(documents, key=lambda request: request.item.captured_at or 0):
        if request.destination not in ("", "document"):
            continue
        first = firsts.setdefault(request.visit, request)
        is_top = request.frame == first.frame if request.frame else not request.has_referrer
        if is_top or request.destination or request is first or not request.visit:
            yield request.item


def _request(entry: Any) -> _Request:
    headers = _headers(entry["request"])
    kind = str(entry.get("_resourceType") or "document")
    destination = str(headers.get("sec-fetch-dest") or ("" if kind == "document" else kind))
    visit, frame = (str(entry.get(name) or "") for name in ("pageref", "_frameref"))
    return _Request(_item(entry), visit, destination, frame, "referer" in headers)


def _headers(message: Any) -> dict[str, Any]:
    return {_string(each["name"]).lower(): each["value"] for each in message.get("headers") or ()}


def _entries(text: str, bundle: Bundle) -> Iterator[Any]:
    """One at a time, so that a file that is cut short still gives those before the cut."""
    start = _ENTRIES.search(text)
    if start is None:
        raise PageError("damaged", "it has no list of entries; export it again")
    decoder, at, count = json.JSONDecoder(strict=False), start.end(), 0
    while (gap := _BETWEEN.match(text, at)) and not text.startswith("]", gap.end()):
        count += 1
        try:
            entry, at = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            bundle.damage.append(f"entry {count:,} is cut short; the entries before it were read")
            return
        yield entry


def _item(entry: Any) -> Item:
    url, response = normal_url(_string(entry["request"]["url"])), entry["response"]
    headers = _headers(response)
    recorded = response.get("content") or {}
    content_type = _string(headers.get("content-type") or recorded.get("mimeType") or "")
    body = None
    if (text := recorded.get("text")) is not None:
        if recorded.get("encoding") == "base64":
            body = base64.b64decode(_string(text) + "==")
        else:
            body = _string(text).encode()
            content_type = f"{content.media_type(content_type)}; charset=utf-8"
    status = int(str(response["status"]))
    target = _string(response.get("redirectURL") or headers.get("location") or "")
    location = join_url(url, target) if target and 300 <= status < 400 else None
    if status == 304 and body:  # the browser logged its cached copy
        status = 200
    started = parse_time(_string(entry.get("startedDateTime") or ""))
    return Item(url, content_type, body, started, status, location)


def _string(value: str) -> str:
    return value.encode(errors="replace").decode()  # JSON can spell half a surrogate pair
