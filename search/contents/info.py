"""`info`: the size and settings of an index."""

from collections import Counter
from dataclasses import dataclass

import xxhash

from websim.core.blocks import by_class
from websim.indexer.store.store import Store
from websim.indexer.store.usage import disk_usage
from websim.search.context import Context


@dataclass(frozen=True)
class Info:
    """What an index holds, and the settings that it was built with."""

    path: str
    pages: int
    captures: int
    sites: int
    terms: int
    not_indexed: dict[str, int]  # by reason
    flags: dict[str, int]
    text_power: float
    vis_power: float
    coefficients: dict[str, float]
    look_weights: dict[str, float]
    viewport: tuple[int, int]
    scripts: bool | None
    user_agent: str | None
    browser: str | None
    model: str | None
    format: int
    shards: int
    segments: int
    disk_bytes: int
    disk: dict[str, int]  # the bytes by what they hold; `compact` gives back those that are `free`
    kinds: dict[str, int]
    languages: dict[str, int]
    links: int  # that its pages have, to any URL
    parts: bool  # it stores the parts of its pages
    encoder: str | None
    replay_url: str | None


def describe(store: Store) -> Info:
    summary, settings = store.summary(), store.settings
    return Info(
        path=str(store.path),
        pages=summary.pages,
        captures=summary.captures,
        sites=summary.sites,
        terms=summary.terms,
        not_indexed=dict(Counter(problem.reason for problem in store.failures()).most_common()),
        flags=summary.flags,
        text_power=settings.scoring.powers["text"],
        vis_power=settings.scoring.powers["vis"],
        coefficients=by_class(settings.scoring.coefficients),
        look_weights=store.traits.named(settings.scoring.look_weights),
        viewport=(settings.render.width, settings.render.height),
        scripts=settings.render.scripts,
        user_agent=settings.render.user_agent,
        browser=settings.fingerprint.get("browser"),
        model=summary.model,
        format=summary.format,
        shards=summary.shards,
        segments=summary.segments,
        disk_bytes=summary.disk_bytes,
        disk=disk_usage(store),
        kinds=summary.kinds,
        languages=summary.languages,
        links=summary.links,
        parts=settings.extras.parts,
        encoder=settings.extras.encoder.name if settings.extras.encoder else None,
        replay_url=settings.replay_url,
    )


def version(context: Context) -> str:
    with context.searcher.moment() as moment:
        return xxhash.xxh3_64_hexdigest(f"{moment.name} {moment.scoring}".encode())
