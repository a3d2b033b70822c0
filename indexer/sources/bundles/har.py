"""Parses HAR, the network log of a browser's developer tools."""

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

from websim.core.errors import PageError
from websim.core.identity import normal_url
from websim.indexer.sources import charsets, content, navigation
from websim.indexer.sources.archives.records import parse_time
from websim.indexer.sources.bundles.bundle import Bundle, Item
from websim.indexer.sources.links import join_url
from websim.indexer.sources.matching import request_key
from websim.indexer.sources.navigation import PageJudge, RecordedRequest, Referrer

_MOST_MALFORMED = 100
_SECOND = 1_000_000
_ENTRIES = re.compile(r'"entries"\s*:\s*\[')
_BETWEEN = re.compile(r"[\s,]*")


@dataclass(frozen=True)
class _Entry:
    """An item with what tells a page from a frame or a fragment. Each browser logs some of it."""

    item: Item
    key: str
    asked: RecordedRequest
    visit: str
    frame: str

    @property
    def time(self) -> int:
        return self.item.captured_at or 0


def parse_har(data: bytes) -> Bundle:
    bundle, entries = Bundle(), list[_Entry]()
    for number, logged in enumerate(_entries(charsets.decode_text(data), bundle), 1):
        try:
            entry = _entry(logged)
        except (KeyError, TypeError, AttributeError, ValueError):
            bundle.damage.append(f"entry {number:,} is malformed; the others were read")
            if len(bundle.damage) > _MOST_MALFORMED + len(entries):
                raise PageError("damaged", "most entries are malformed; export it again") from None
            continue
        if entry.item.url.startswith(("http://", "https://")):
            bundle.add(entry.item, entry.key)
            entries.append(entry)
    entries.sort(key=lambda entry: entry.time)
    documents = {(d.url, d.captured_at, d.refusal is None): d for d in _documents(entries, bundle)}
    bundle.documents = list(documents.values())
    bundle.history = [entry.item for entry in entries if _may_be_history(entry)]
    return bundle


def _is_document(item: Item) -> bool:
    return content.media_type(item.content_type) in content.HTML_TYPES and not item.location


def _may_be_history(entry: _Entry) -> bool:
    is_wanted = entry.asked.method == "GET" and navigation.may_be_page(entry.item.url, entry.asked)
    return is_wanted and not _is_document(entry.item)


def _documents(entries: list[_Entry], bundle: Bundle) -> Iterator[Item]:
    judge = PageJudge()
    firsts: dict[str, _Entry] = {}
    last_loads = {e.asked.referrer: e.time for e in entries if not _is_document(e.item)}

    def referring(entry: _Entry) -> Referrer | None:
        url = entry.asked.referrer
        pages = (item for _, item in bundle.similar(request_key(url)) if item.url == url)
        ages = {entry.time - (page.captured_at or 0): page.body for page in pages if page.body}
        age = min(ages, key=abs, default=None)
        kept_loading = last_loads.get(url, 0) > entry.time + _SECOND
        return None if age is None else Referrer(ages[age], age, kept_loading)

    for entry in entries:
        item, asked = entry.item, entry.asked
        if item.location:
            judge.note_redirect(item.url, item.location)
        if not _is_document(item):
            continue
        if entry.visit and asked.destination in ("", "document"):
            asked = _with_destination(entry, firsts.setdefault(entry.visit, entry))
        if asked.method != "GET":
            refusal: PageError | None = navigation.not_get(asked.method)
        elif item.body is None and not asked.destination:
            refusal = None
        else:
            refusal = judge.refusal(item.url, item.body or b"", asked, partial(referring, entry))
        yield replace(item, refusal=refusal)


def _with_destination(entry: _Entry, first: _Entry) -> RecordedRequest:
    """A visit starts with its page. Later documents in it that name a referrer are its frames."""
    if entry.asked.destination:
        return entry.asked
    is_top = entry.frame == first.frame if entry.frame else not entry.asked.referrer
    return replace(entry.asked, destination="document" if is_top or entry is first else "iframe")


def _entry(logged: Any) -> _Entry:
    request, item = logged["request"], _item(logged)
    kind, visit, frame = (
        str(logged.get(n) or "") for n in ("_resourceType", "pageref", "_frameref")
    )
    asked = RecordedRequest.of(
        _string(request.get("method") or "GET"), dict(_headers(request)), kind
    )
    posted = request.get("postData") or {}
    fields = [(field["name"], field.get("value", "")) for field in posted.get("params") or ()]
    body = _string(posted.get("text") or urlencode(fields, errors="replace")).encode()
    return _Entry(item, request_key(item.url, asked.method, body), asked, visit, frame)


def _headers(message: Any) -> list[tuple[str, str]]:
    logged = message.get("headers") or ()
    return [(_string(each["name"]).lower(), _string(str(each["value"]))) for each in logged]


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
    lines = _headers(response)
    headers = dict(lines)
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
    is_partial = content.is_partial(status, headers.get("content-range", ""))
    return Item(url, content_type, body, started, status, location, tuple(lines), is_partial)


def _string(value: str) -> str:
    return value.encode(errors="replace").decode()  # JSON can spell half a surrogate pair
