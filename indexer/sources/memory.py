"""Pages that are given as text."""

import time
from dataclasses import dataclass, field

from websim.core.capture import Capture, Document, Problem, Request, Resource
from websim.core.errors import PageError
from websim.core.identity import digest_of, normal_url, site_of, to_micros
from websim.core.settings import Limits
from websim.indexer.sources import bodies, charsets, content
from websim.indexer.sources.inputs import Html
from websim.indexer.sources.saved_pages import made_up_origin

SOURCE = "memory"


def read_html(page: Html, limits: Limits) -> Capture | Problem:
    body = page.text if isinstance(page.text, bytes) else page.text.encode(errors="replace")
    digest = digest_of(body)
    url = normal_url(page.url) if page.url else f"html:{digest[:16]}"
    captured_at = to_micros(page.captured_at) if page.captured_at else time.time_ns() // 1000
    try:
        if len(body) > limits.page_bytes:
            raise bodies.too_large(limits.page_bytes, "page_bytes")
        content.check_page(body)
    except PageError as error:
        return content.as_problem(error, url, SOURCE, captured_at, digest)
    site = site_of(url)
    opener = TextOpener(body, url if site else f"{made_up_origin(digest)}/")
    return Capture(
        url,
        captured_at,
        SOURCE,
        digest,
        opener,
        site or url,
        site_is_guess=site is None,
        undated=page.captured_at is None,
    )


@dataclass(frozen=True)
class TextOpener:
    body: bytes = field(repr=False)
    address: str

    def open(self) -> Document:
        html, _ = charsets.decode_html(self.body, url=self.address)
        return content.as_document(html, "text/html", self.address, NoResources())


class NoResources:
    scope = None

    def fetch(self, request: Request) -> Resource | None:
        return None
