"""What an index holds: `export`, `get` and `sample`."""

import hashlib
import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from websim.core.errors import UsageError
from websim.core.identity import from_micros
from websim.core.page import Derived, PageInfo
from websim.core.replay import replay_url
from websim.indexer.store.records import text_bytes
from websim.indexer.store.store import Store
from websim.search.context import Context
from websim.search.engine.query import Filters


@dataclass(frozen=True)
class Record:
    """An indexed page.

    `words` counts those of the main text. `text_digest` is the same for pages whose main texts
    differ at most in white space. `replay_url` needs the pattern that `add` takes.
    """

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
    kind: str | None = None
    status: int | None = None  # of the HTTP response
    canonical: str | None = None
    words: int = 0
    text_digest: str | None = None
    meta: dict[str, str] = field(default_factory=dict, hash=False)
    replay_url: str | None = None


def record_of(info: PageInfo, derived: Derived, replay_pattern: str | None = None) -> Record:
    from websim.indexer.vectors.words import split_words

    text = text_bytes(" ".join(derived.main_text.split()))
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
        kind=derived.kind or None,
        status=info.status,
        canonical=derived.canonical or None,
        words=len(split_words(derived.main_text)),
        text_digest=hashlib.sha256(text).hexdigest() if text else None,
        meta=dict(info.meta),
        replay_url=replay_url(replay_pattern, info),
    )


def stored_record(store: Store, info: PageInfo) -> Record:
    return record_of(info, store.derived(info.id), store.settings.replay_url)


def export(store: Store, all_captures: bool) -> Iterator[Record]:
    pattern = store.settings.replay_url
    return (record_of(info, derived, pattern) for info, derived in store.entries(all_captures))


def export_filtered(context: Context, all_captures: bool, filters: Filters) -> Iterator[Record]:
    """Without filters it needs no search file, so it also saves the text of a damaged index."""
    if filters == Filters():
        return export(context.store, all_captures)
    if all_captures and filters.at is not None:
        raise UsageError("`at` picks one capture of each URL; for all up to then, give `until`")
    if all_captures and filters.until is None:
        filters = replace(filters, until=(1 << 63) - 1)
    with context.searcher.moment() as moment:
        infos = moment.infos(moment.chosen(filters))
    return (stored_record(context.store, info) for info in infos)


def sample(context: Context, count: int, seed: int | None) -> list[Record]:
    if count < 1:
        raise UsageError(f"the count is {count}; give a whole number from 1 up")
    drawn = context.sample(Filters(), count, random.Random(seed).getrandbits(32))
    return [stored_record(context.store, info) for info in drawn]
