"""What an index holds: `export`, `get` and `sample`."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from websim.core.errors import UsageError
from websim.core.identity import from_micros
from websim.core.page import Derived, PageInfo
from websim.indexer.store.store import Store
from websim.search.context import Context
from websim.search.engine.query import Filters


@dataclass(frozen=True)
class Record:
    """An indexed page."""

    id: str
    url: str
    title: str
    site: str
    captured_at: datetime
    source: str
    language: str
    flags: tuple[str, ...]
    missing_resources: int
    image_share: float
    main_text: str


def record_of(info: PageInfo, derived: Derived) -> Record:
    return Record(
        id=info.id,
        url=info.url,
        title=info.title,
        site=info.site,
        captured_at=from_micros(info.captured_at),
        source=info.source,
        language=derived.language,
        flags=info.flags + derived.flags,
        missing_resources=info.missing_resources,
        image_share=derived.image_share,
        main_text=derived.main_text,
    )


def export(store: Store, all_captures: bool) -> Iterator[Record]:
    return (record_of(info, derived) for info, derived in store.entries(all_captures))


def sample(context: Context, count: int, seed: int | None) -> list[Record]:
    if count < 1:
        raise UsageError(f"the count is {count}; give a whole number from 1 up")
    drawn = context.sample(Filters(), count, random.Random(seed).getrandbits(32))
    return [record_of(info, context.store.derived(info.id)) for info in drawn]
