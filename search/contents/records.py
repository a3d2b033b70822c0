"""What an index holds: `export`, `get` and `sample`."""

import hashlib
import random
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from websim.core.errors import UsageError
from websim.core.filters import Filters
from websim.core.page import Derived, PageInfo, is_wordless
from websim.core.replay import replay_url
from websim.core.rows import ON_REQUEST
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import text_bytes
from websim.indexer.store.rows import NEVER
from websim.search.engine import filtering


class _NoLabels(dict[str, str]):
    """An empty dict that `dataclasses.asdict`, and so pandas, copies as None. Parquet has no type
    for a column of empty dicts."""

    def __new__(cls, *copied: Any) -> Any:
        return (dict(*copied) or None) if copied else super().__new__(cls)


@dataclass(frozen=True)
class Record:
    """An indexed page.

    `words` counts those of the main text, and is None for a wordless screenshot. `text_digest` is
    the same for pages whose main texts differ at most in white space. `replay_url` needs the
    pattern that `add` takes. `template` is the same for the pages of a site that share a layout,
    and None where none was learnt.
    """

    id: str
    url: str
    title: str
    site: str
    captured_at: datetime | None  # None only for an uploaded screenshot
    source: str
    language: str
    flags: tuple[str, ...]
    missing_resources: int
    image_share: float
    main_text: str
    kind: str | None = None
    status: int | None = None  # of the HTTP response
    canonical: str | None = None
    words: int | None = 0
    text_digest: str | None = None
    meta: dict[str, str] = field(default_factory=dict, hash=False)
    replay_url: str | None = None
    template: str | None = None
    markdown: str | None = field(default=None, metadata=ON_REQUEST)


def record_of(info: PageInfo, derived: Derived, replay_pattern: str | None = None) -> Record:
    from websim.indexer.vectors.words import split_words

    text = text_bytes(" ".join(derived.main_text.split()))
    return Record(
        id=info.id,
        url=info.url,
        title=info.title,
        site=info.site,
        captured_at=info.time,
        source=info.source,
        language=derived.language,
        flags=info.flags + derived.flags,
        missing_resources=info.missing_resources,
        image_share=derived.image_share,
        main_text=derived.main_text,
        kind=derived.kind or None,
        status=info.status,
        canonical=derived.canonical or None,
        words=None if is_wordless(info) else len(split_words(derived.main_text)),
        text_digest=hashlib.sha256(text).hexdigest() if text else None,
        meta=dict(info.meta) or _NoLabels(),
        replay_url=replay_url(replay_pattern, info),
    )


def stored_record(reader: Reader, info: PageInfo, markdown: bool = False) -> Record:
    from websim.indexer.build.settling import template_of
    from websim.indexer.derive import stored_blocks, verdict_on
    from websim.search.contents.markdown import markdown_of

    shard, serial = reader.place_of(info)
    derived, box_model = shard.derived(serial), shard.box_model(serial)
    template = template_of(reader, info.site, derived.design)
    verdict = verdict_on(stored_blocks(derived), box_model, template) if template.digest else None
    return replace(
        record_of(info, derived, reader.settings.replay_url),
        template=verdict.name(info.site) if verdict else None,
        markdown=markdown_of(derived, box_model) if markdown else None,
    )


def export(
    reader: Reader,
    all_captures: bool,
    filters: Filters,
    left_out: Callable[[Reader, Filters], Container[str]] | None = None,
    markdown: bool = False,
) -> Iterator[Record]:
    """`left_out` picks ids among the pages that pass some filters.

    Without either it needs no search file, so it also saves the text of a damaged index.
    """
    if all_captures and "at" in filters:
        raise UsageError("`at` picks one capture of each URL; for all up to then, give `until`")
    among = Filters({"until": NEVER} | filters) if all_captures else filters
    unwanted = left_out(reader, among) if left_out else ()
    infos = filtering.passing(reader, among) if filters else reader.infos(all_captures)
    return (stored_record(reader, info, markdown) for info in infos if info.id not in unwanted)


def sample(reader: Reader, count: int, seed: int | None) -> list[Record]:
    if count < 1:
        raise UsageError(f"the count is {count}; give a whole number from 1 up")
    drawn = filtering.sample(reader, Filters(), count, random.Random(seed).getrandbits(32))
    return [stored_record(reader, info) for info in drawn]
