"""What an index holds: `export`, `sample` and `info`."""

import contextlib
import random
from collections import Counter
from collections.abc import Iterator

import xxhash

from websim.api.arguments import by_class
from websim.api.parts import Parts
from websim.api.results import Info, Record
from websim.core.errors import UnknownPageError, UsageError
from websim.core.identity import from_micros
from websim.core.page import Derived, PageInfo
from websim.core.settings import Scoring
from websim.indexer.store.store import Store
from websim.indexer.vectors.look_parts import DEFAULT_WEIGHTS, PARTS
from websim.search.query import Filters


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


def sample_infos(parts: Parts, filters: Filters, count: int, seed: int) -> list[PageInfo]:
    with parts.searcher.moment() as moment:
        drawn = moment.view.draw(filters, count, seed)
        return [moment.readers[part.shard].info(int(part.rows.serial[row])) for part, row in drawn]


def sample(parts: Parts, count: int, seed: int | None) -> list[Record]:
    if count < 1:
        raise UsageError(f"the count is {count}; give a whole number from 1 up")
    records = []
    for info in sample_infos(parts, Filters(), count, random.Random(seed).getrandbits(32)):
        with contextlib.suppress(UnknownPageError):  # removed since it was drawn
            records.append(record_of(info, parts.store.derived(info.id)))
    return records


def version(parts: Parts) -> str:
    with parts.searcher.moment() as moment:
        return xxhash.xxh3_64_hexdigest(f"{moment.name} {moment.scoring}".encode())


def describe(store: Store) -> Info:
    summary, settings = store.summary(), store.settings
    return Info(
        path=str(store.path),
        pages=summary.pages,
        captures=summary.captures,
        sites=summary.sites,
        terms=summary.terms,
        not_indexed=dict(Counter(problem.reason for problem in store.problems()).most_common()),
        flags=summary.flags,
        text_power=settings.scoring.text_power,
        vis_power=settings.scoring.vis_power,
        coefficients=by_class(settings.scoring.coefficients),
        look_weights=look_weights_of(settings.scoring),
        viewport=(settings.render.width, settings.render.height),
        scripts=settings.render.scripts,
        user_agent=settings.render.user_agent,
        browser=settings.fingerprint.get("browser"),
        model=summary.model,
        format=summary.format,
        shards=summary.shards,
        segments=summary.segments,
        disk_bytes=summary.disk_bytes,
    )


def look_weights_of(scoring: Scoring) -> dict[str, float]:
    weights = scoring.look_weights or DEFAULT_WEIGHTS
    return {part.name: weight for part, weight in zip(PARTS, weights, strict=False)}
