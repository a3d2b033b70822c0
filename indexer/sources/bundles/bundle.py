"""What an MHTML or HAR file comes to, once parsed."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Item:
    url: str  # empty for a page that names no web address
    content_type: str
    body: bytes | None  # None: it was not recorded
    captured_at: int | None = None
    status: int = 200
    location: str | None = None  # of a redirect


@dataclass
class Bundle:
    pages: list[Item] = field(default_factory=list)
    items: dict[str, list[Item]] = field(default_factory=dict)
    damage: list[str] = field(default_factory=list)

    def add(self, item: Item, url: str | None = None) -> None:
        self.items.setdefault(url or item.url, []).append(item)
