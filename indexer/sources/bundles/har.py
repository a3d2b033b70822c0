"""Parses HAR, the network log of a browser's developer tools."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from websim.core.errors import PageError
from websim.core.identity import normal_url
from websim.indexer.sources import charsets, content
from websim.indexer.sources.archives.records import parse_time
from websim.indexer.sources.bundles.bundle import Bundle, Item
from websim.indexer.sources.links import join_url

_ENTRIES = re.compile(r'"entries"\s*:\s*\[')
_BETWEEN = re.compile(r"[\s,]*")


def parse_har(data: bytes) -> Bundle:
    bundle = Bundle()
    visits: dict[str, Item] = {}
    for number, entry in enumerate(_entries(charsets.decode_text(data), bundle), 1):
        try:
            item = _item(entry)
            visit = str(entry.get("pageref") or f"entry {number}")
            is_document = entry.get("_resourceType", "document") == "document"
        except (KeyError, TypeError, AttributeError, ValueError):
            bundle.damage.append(f"entry {number:,} is malformed; the others were read")
            continue
        if not item.url.startswith(("http://", "https://")):
            continue
        bundle.add(item)
        is_html = content.media_type(item.content_type) in content.HTML_TYPES
        # The first document of a visit is its page. The later ones are frames and fragments.
        if is_document and is_html and not item.location:
            first = visits.setdefault(visit, item)
            if (item.captured_at or 0) < (first.captured_at or 0):
                visits[visit] = item
    bundle.pages = list({(page.url, page.captured_at): page for page in visits.values()}.values())
    return bundle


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
    headers = {_string(h["name"]).lower(): h["value"] for h in response.get("headers") or ()}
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
