"""A live page once it is fetched, and the requests that it makes while it renders."""

import contextlib
import threading
import zlib
from collections.abc import MutableMapping
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from websim.core.capture import Capture, Document, Request, Resource
from websim.core.errors import PageError
from websim.core.identity import digest_of, site_of
from websim.core.settings import MIB
from websim.indexer.sources import charsets, content
from websim.indexer.sources.links import Links, imports_of, links_of
from websim.indexer.sources.live.client import Answer, Client

_CACHE_BYTES = 48 * MIB
_ENTRY_BYTES = 1024  # so that misses and tiny bodies count too
_MOST_STYLESHEETS = 50
# Spares a site the same stylesheet for each of its pages. The key is a scope and a URL.
_cache: MutableMapping[tuple[str, str], Resource | None] = LRUCache(
    _CACHE_BYTES, lambda resource: _ENTRY_BYTES + (len(resource.body) if resource else 0)
)
_cache_lock = threading.Lock()


def capture_of(
    answer: Answer, requested_url: str, source: str, client: Client, reading: str
) -> tuple[Capture, Links]:
    """Raises PageError if the answer is no page. Pages of one `reading` share their resources."""
    content.check_status(answer.response.status)
    content_type = answer.response.content_type
    body = answer.body(client.limits.page_bytes)
    content.check_page(body, content_type)
    html, encoding = charsets.decode_html(body, content_type, answer.url)
    resources = LiveResources(client, reading, answer.trusted_host, encoding, site_of(answer.url))
    links = links_of(html, answer.url)
    if client.save_warc:  # the page may never be rendered, and must still replay with its CSS
        _fetch_stylesheets(links.stylesheets, resources)
    packed = zlib.compress(html.encode(errors="replace"), 1)
    capture = Capture(
        answer.page_url,
        answer.received_at,
        source,
        digest_of(body),
        LiveOpener(packed, content_type, answer.url, resources, answer.cookies),
        site_of(answer.url) or answer.url,
        live=True,
        status=answer.response.status,
        requested_url=requested_url if requested_url != answer.page_url else None,
    )
    return capture, links


def _fetch_stylesheets(urls: list[str], resources: "LiveResources") -> None:
    waiting = list(urls)
    for _ in range(_MOST_STYLESHEETS):
        if waiting and (sheet := resources.fetch(Request(waiting.pop(0)))):
            waiting += imports_of(sheet.body, sheet.url)


@dataclass(frozen=True)
class LiveOpener:
    """Carries the page itself: a second request might get another."""

    packed_html: bytes = field(repr=False)
    content_type: str
    url: str
    resources: "LiveResources"
    cookies: tuple[tuple[str, str], ...] = field(repr=False)

    def open(self) -> Document:
        html = zlib.decompress(self.packed_html).decode()
        document = content.as_document(html, self.content_type, self.url, self.resources)
        return replace(document, cookies=self.cookies)


@dataclass(frozen=True)
class LiveResources:
    client: Client
    reading: str
    trusted_host: str | None
    page_encoding: str
    site: str | None

    @property
    def scope(self) -> str:
        return f"{self.reading} {self.trusted_host} {self.page_encoding}"

    def fetch(self, request: Request) -> Resource | None:
        """Data depends on the page's own headers and cookies, so no other page gets it."""
        url, is_data = request.url, request.kind in ("XHR", "Fetch")
        resource = None
        with _cache_lock:
            if not is_data and (self.scope, url) in _cache:
                return _cache[self.scope, url]
        try:
            if request.method == "POST" and not self._may_post(request):
                return None
            answer = self.client.get(request, self.trusted_host)
            status = answer.response.status
            if is_data or status not in content.GONE:
                if not is_data:
                    content.check_status(status)
                body = answer.body(self.client.limits.resource_bytes, "resource_bytes")
                content_type = answer.response.content_type
                resource = content.as_resource(answer.url, content_type, body, self.page_encoding)
        except (PageError, ValueError):  # not remembered, since it may work for the next page
            return None
        if resource and is_data:
            headers = [pair for pair in answer.response.headers.items() if pair[0] != "set-cookie"]
            headers += [("set-cookie", said) for at, said in answer.cookies if at == url]
            return replace(resource, status=status, headers=tuple(headers))
        with _cache_lock, contextlib.suppress(ValueError):  # it is larger than the whole cache
            _cache.update({(self.scope, name): resource for name in (url, answer.url)})
        return resource

    def _may_post(self, request: Request) -> bool:
        """Another site has to say first that it takes requests from the page."""
        if not self.client.allow_post or site_of(request.url) == self.site:
            return self.client.allow_post
        origin = dict(request.headers).get("origin", "null")
        headers = ("origin", origin), ("access-control-request-method", "POST")
        asked = Request(request.url, "OPTIONS", headers)
        answer = self.client.get(asked, self.trusted_host)
        return answer.response.headers.get("access-control-allow-origin") in ("*", origin)
