"""Pages that are given as text, with their resources."""

import time
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from websim.core.capture import Capture, Document, Problem
from websim.core.errors import PageError
from websim.core.identity import digest_of, page_url, site_of, to_micros, without_route
from websim.core.settings import Limits
from websim.indexer.sources import bodies, charsets, content
from websim.indexer.sources.bundles.bundle import Bundle, BundleResources, Item
from websim.indexer.sources.inputs import Html
from websim.indexer.sources.links import join_url
from websim.indexer.sources.saved_pages import made_up_origin, media_by_name


def read_html(page: Html, limits: Limits, source: str) -> Capture | Problem:
    body = _as_bytes(page.text)
    resources = {name: _as_bytes(data) for name, data in sorted(page.resources.items())}
    digest = digest_of(body)
    for name, data in resources.items():  # a change of one is a change of the page
        digest = digest_of(_as_bytes(f"{digest} {name} {digest_of(data)}"))
    url = page_url(page.url) if page.url else f"html:{digest[:16]}"
    captured_at = to_micros(page.captured_at) if page.captured_at else time.time_ns() // 1000
    try:
        bodies.check_size(len(body), limits.page_bytes)
        content.check_page(body)
    except PageError as error:
        return content.as_problem(error, url, source, captured_at, digest)
    site, address = site_of(url), without_route(url)
    path = address.removeprefix("file://") if url.startswith("file:///") else "/"
    opener = TextOpener(body, address if site else made_up_origin(digest) + path, resources, limits)
    capture = Capture(url, captured_at, source, digest, opener, site or url)
    return replace(capture, site_is_guess=site is None, undated=page.captured_at is None)


def _as_bytes(data: str | bytes) -> bytes:
    return data if isinstance(data, bytes) else data.encode(errors="replace")


@dataclass(frozen=True)
class TextOpener:
    body: bytes = field(repr=False)
    address: str
    resources: dict[str, bytes] = field(repr=False, hash=False)
    limits: Limits

    def open(self) -> Document:
        html, encoding = charsets.decode_html(self.body, url=self.address)
        bundle = Bundle()
        for name, body in self.resources.items():
            if url := join_url(self.address, name):
                bundle.add(Item(url, media_by_name(urlsplit(url).path, body), body))
        resources = BundleResources(bundle, 0, encoding, self.limits)
        return content.as_document(html, "text/html", self.address, resources)
