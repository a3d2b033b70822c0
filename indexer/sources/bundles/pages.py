"""Lists and opens the pages of an MHTML or HAR file."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NoReturn

from websim.core.capture import Capture, Document, Problem
from websim.core.errors import PageError
from websim.core.identity import digest_of, site_of
from websim.core.settings import Limits
from websim.indexer.sources import bodies, charsets, content, storage
from websim.indexer.sources.bundles.bundle import Bundle, BundleResources, Item
from websim.indexer.sources.bundles.har import parse_har
from websim.indexer.sources.bundles.mhtml import PARTS_ORIGIN, parse_mhtml
from websim.indexer.sources.formats import Format
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.saved_pages import path_within, printable, top_folder
from websim.indexer.sources.selection import selected
from websim.indexer.sources.storage import Entry


def read_bundle(
    entry: Entry, kind: Format, root: str, source: str, options: ReadOptions
) -> Iterator[Capture | Problem]:
    name, path = printable(entry.location), path_within(root, entry.location)
    try:
        bundle = _parsed(entry, kind, options.limits)
    except PageError as error:
        yield Problem("", source, error.reason, f"{name}: {error.detail}")
        return
    for number, page in enumerate(bundle.documents):
        is_local = page.url.startswith(PARTS_ORIGIN)
        url = storage.url_of(entry.location) if is_local else page.url
        if not selected(options, url, path if is_local else None):
            continue
        time = page.captured_at or entry.modified
        try:
            if page.refusal and not (page.refusal.reason == "frame" and options.frames):
                _refuse(page, page.refusal)
            body = _page_body(page, options.limits)
        except PageError as error:
            yield content.as_problem(error, url, source, time)
            continue
        opener = BundleOpener(entry, kind, number, options.limits)
        site = site_of(url) or top_folder(root, path)
        capture = Capture(url, time, source, digest_of(body), opener, site)
        yield (
            replace(capture, site_is_guess=True, undated=True, folder=root) if is_local else capture
        )
    for item in bundle.history if options.history else ():
        time = item.captured_at or entry.modified
        problem = content.as_history(item.url, source, time, item.status, item.location)
        if problem and selected(options, item.url):
            yield problem
    for damage in bundle.damage:
        yield Problem("", source, "damaged", f"{name}: {damage}")
    if not bundle.documents and not bundle.damage:
        detail = f"{name}: no entry is an HTML page; record again, and reload the page meanwhile"
        yield Problem("", source, "no_pages", detail, skipped=True)


@functools.lru_cache(maxsize=2)  # the pages of one HAR are opened one after another
def _parsed(entry: Entry, kind: Format, limits: Limits) -> Bundle:
    data = bodies.read_file(entry.location, limits.bundle_bytes, "bundle_bytes")
    return parse_har(data) if kind is Format.HAR else parse_mhtml(data)


def _refuse(document: Item, refusal: PageError) -> NoReturn:
    """Names the same reason as an archive does, where there are several."""
    if refusal.reason != "not_get":
        content.check_status(document.status)
        if document.body is not None:
            content.check_page(document.body, document.content_type)
    raise refusal


def _page_body(page: Item, limits: Limits) -> bytes:
    content.check_status(page.status)
    if page.body is None:
        detail = "the HAR lists the page without its content; export it with content"
        raise PageError("no_content", detail)
    bodies.check_size(len(page.body), limits.page_bytes)
    content.check_page(page.body, page.content_type)
    return page.body


@dataclass(frozen=True)
class BundleOpener:
    entry: Entry
    kind: Format
    number: int
    limits: Limits

    def open(self) -> Document:
        bundle = _parsed(self.entry, self.kind, self.limits)
        if self.number >= len(bundle.documents):
            raise PageError("unreadable", "the file changed while it was read")
        page = bundle.documents[self.number]
        html, encoding = charsets.decode_html(
            _page_body(page, self.limits), page.content_type, page.url
        )
        resources = BundleResources(bundle, page.captured_at or 0, encoding, self.limits)
        return content.as_document(
            html, page.content_type, page.url, resources, page.headers, page.is_partial
        )
