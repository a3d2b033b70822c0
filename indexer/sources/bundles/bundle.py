"""What an MHTML or HAR file comes to, once parsed."""

from dataclasses import dataclass, field

from websim.core.errors import PageError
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
    history: list[Item] = field(default_factory=list)  # redirects, and URLs that were gone
    damage: list[str] = field(default_factory=list)
    _by_path: dict[str, list[tuple[str, Item]]] = field(default_factory=dict)

    def add(self, item: Item, key: str | None = None) -> None:
        """`key` is that of the request, if it is no GET for the item's URL."""
        key = key or request_key(item.url)
        self._by_path.setdefault(without_fields(key), []).append((key, item))

    def similar(self, key: str) -> list[tuple[str, Item]]:
        """The items for the same method and path, each with the key of its request."""
        return self._by_path.get(without_fields(key), [])
