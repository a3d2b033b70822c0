"""Lists and opens the pages of an MHTML or HAR file."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from websim.core.capture import Capture, Document, Problem
from websim.core.errors import PageError
from websim.core.identity import digest_of, site_of
from websim.core.settings import Limits
from websim.indexer.sources import bodies, charsets, content
from websim.indexer.sources.bundles.bundle import Bundle, BundleResources, Item
from websim.indexer.sources.bundles.har import parse_har
from websim.indexer.sources.bundles.mhtml import PARTS_ORIGIN, parse_mhtml
from websim.indexer.sources.formats import Format
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.saved_pages import File, printable, top_folder
from websim.indexer.sources.selection import selected


def read_bundle(file: File, options: ReadOptions) -> Iterator[Capture | Problem]:
    name, source = printable(file.entry.location), file.source
    try:
        bundle = _parsed(file, options.limits)
    except PageError as error:
        yield Problem("", source, error.reason, f"{name}: {error.detail}")
        return
    for number, page in enumerate(bundle.documents):
        is_local = page.url.startswith(PARTS_ORIGIN)
        url, time = file.url if is_local else page.url, page.captured_at or file.entry.modified
        if not selected(options, url, file.path if is_local else None):
            continue
        try:
            digest = digest_of(_page_body(page, options.limits, options.frames))
        except PageError as error:
            yield content.as_problem(error, url, source, time)
            continue
        site = site_of(url) or top_folder(file.root, file.path)
        opener = BundleOpener(file, number, options.limits)
        capture = Capture(url, time, source, digest, opener, site)
        if is_local:
            capture = replace(capture, site_is_guess=True, undated=True, folder=file.root)
        yield capture
    for item in bundle.history if options.history else ():
        time = item.captured_at or file.entry.modified
        problem = content.as_history(item.url, source, time, item.status, item.location)
        if problem and selected(options, item.url):
            yield problem
    for damage in bundle.damage:
        yield Problem("", source, "damaged", f"{name}: {damage}")
    if not bundle.documents and not bundle.damage:
        detail = f"{name}: no entry is an HTML page; record again, and reload the page meanwhile"
        yield Problem("", source, "no_pages", detail, skipped=True)


@functools.lru_cache(maxsize=2)  # the pages of one HAR are opened one after another
def _parsed(file: File, limits: Limits) -> Bundle:
    data = bodies.read_file(file.entry.location, limits.bundle_bytes, "bundle_bytes")
    return parse_har(data) if file.format is Format.HAR else parse_mhtml(data)


def _page_body(page: Item, limits: Limits, frames: bool = True) -> bytes:
    """Raises PageError. Of several reasons, it names the same one as an archive does."""
    refusal = None if frames and page.refusal and page.refusal.reason == "frame" else page.refusal
    if refusal and refusal.reason == "not_get":
        raise refusal
    content.check_status(page.status)
    if page.body is None:
        detail = "the HAR lists the page without its content; export it with content"
        raise refusal or PageError("no_content", detail)
    if not refusal:
        bodies.check_size(len(page.body), limits.page_bytes)
    content.check_page(page.body, page.content_type)
    if refusal:
        raise refusal
    return page.body


@dataclass(frozen=True)
class BundleOpener:
    file: File
    number: int
    limits: Limits

    def open(self) -> Document:
        bundle = _parsed(self.file, self.limits)
        if self.number >= len(bundle.documents):
            raise PageError("unreadable", "the file changed while it was read")
        page = bundle.documents[self.number]
        body = _page_body(page, self.limits)
        html, encoding = charsets.decode_html(body, page.content_type, page.url)
        resources = BundleResources(bundle, page.captured_at or 0, encoding, self.limits)
        return content.as_document(
            html, page.content_type, page.url, resources, page.headers, page.is_partial
        )
