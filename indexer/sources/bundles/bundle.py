"""Responses held in memory, as an MHTML or HAR file gives them, and their replay."""

from dataclasses import dataclass, field, replace

from websim.core.capture import Request, Resource
from websim.core.errors import PageError
from websim.core.identity import normal_url
from websim.core.settings import Limits
from websim.indexer.sources import content, matching
from websim.indexer.sources.links import MOST_REDIRECTS
from websim.indexer.sources.matching import request_key, without_fields


@dataclass(frozen=True)
class Item:
    url: str  # empty for a page that names no web address
    content_type: str
    body: bytes | None  # None: it was not recorded
    captured_at: int | None = None
    status: int = 200
    location: str | None = None  # of a redirect
    headers: tuple[tuple[str, str], ...] = ()
    is_partial: bool = False
    refusal: PageError | None = None  # why a document is no page


@dataclass
class Bundle:
    documents: list[Item] = field(default_factory=list)
    history: list[Item] = field(default_factory=list)  # may show that a page moved or went
    damage: list[str] = field(default_factory=list)
    _by_path: dict[str, list[tuple[str, Item]]] = field(default_factory=dict)

    def add(self, item: Item, key: str | None = None) -> None:
        """`key` is that of the request, if it is no GET for the item's URL."""
        key = key or request_key(item.url)
        self._by_path.setdefault(without_fields(key), []).append((key, item))

    def similar(self, key: str) -> list[tuple[str, Item]]:
        """The items for the same method and path, each with the key of its request."""
        return self._by_path.get(without_fields(key), [])


@dataclass(frozen=True)
class BundleResources:
    bundle: Bundle
    time: int
    page_encoding: str
    limits: Limits
    scope = None

    def fetch(self, request: Request) -> Resource | None:
        method = "GET" if request.method == "HEAD" else request.method
        url, visited = request.url, list[Item]()
        while len(visited) <= MOST_REDIRECTS:
            item = self._closest(normal_url(url), method, request.body, visited)
            if item is None or len(item.body or b"") > self.limits.resource_bytes:
                return None
            visited.append(item)
            if not item.location:
                body = matching.with_callback(item.body or b"", visited[0].url, request.url)
                resource = content.as_resource(url, item.content_type, body, self.page_encoding)
                return replace(resource, headers=item.headers)
            url, method = item.location, method if item.status in (307, 308) else "GET"
        return None

    def _closest(self, url: str, method: str, body: bytes, visited: list[Item]) -> Item | None:
        key = request_key(url, method, b"" if method == "GET" else body)
        ranked = (
            ((distance, item.is_partial, item.url != url, self._staleness(item)), item)
            for recorded, item in self.bundle.similar(key)
            if item not in visited
            and (item.location or (item.body is not None and item.status < 300))
            and (distance := matching.distance(key, recorded)) is not None
        )
        return min(ranked, key=lambda pair: pair[0], default=(None, None))[1]

    def _staleness(self, item: Item) -> tuple[bool, int]:
        return item.location is not None, abs((item.captured_at or 0) - self.time)
