"""`info`: the size and settings of an index."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import xxhash

from websim.core.blocks import by_class
from websim.indexer.store import folder
from websim.indexer.store.database import LOCK
from websim.indexer.store.reader import Reader
from websim.indexer.store.rows import State
from websim.indexer.store.statistics import TermTable
from websim.indexer.vectors.traits import LATEST

_USES = {  # of the tables
    "screenshots": "screenshots",
    "phones": "screenshots",
    "renderings": "box_models",
    "details": "texts",
    "parts": "texts",
    "features": "vectors",
}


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


def describe(reader: Reader) -> Info:
    settings, collection = reader.settings, reader.collection()
    latest = [(each.rows, each.state == State.LATEST) for each in collection.segments]
    sites = np.concatenate([np.empty(0, np.uint64), *(rows.site[own] for rows, own in latest)])
    flags = Counter[str]()
    for rows, own in latest:
        for key, names in rows.flags_by_hash().items():
            flags.update(dict.fromkeys(names, int((rows.flag_set[own] == key).sum())))
    disk = _disk_usage(reader)
    return Info(
        path=str(reader.path),
        pages=reader.page_count,
        captures=reader.capture_count,
        sites=len(np.unique(sites)),
        terms=len(TermTable.sum(collection.statistics.tables).terms),
        not_indexed=dict(Counter(each.reason for each in reader.catalog.failures()).most_common()),
        flags=dict(sorted((+flags).items())),
        text_power=settings.scoring.powers["text"],
        vis_power=settings.scoring.powers["vis"],
        coefficients=by_class(settings.scoring.coefficients),
        look_weights=LATEST.named(settings.scoring.look_weights),
        viewport=(settings.render.width, settings.render.height),
        scripts=settings.render.scripts,
        user_agent=settings.render.user_agent,
        browser=settings.fingerprint.get("browser"),
        model=reader.model,
        format=folder.FORMAT,
        shards=len(reader.shards),
        segments=sum(len(shard.manifest().segments) for shard in reader.shards),
        disk_bytes=sum(disk.values()),
        disk=disk,
        kinds=_tally(reader, "kind", 0),
        languages=_tally(reader, "language", 1),
        links=sum(int(rows.link_counts[own].sum()) for rows, own in latest),
        parts=settings.extras.parts,
        encoder=settings.extras.encoder.name if settings.extras.encoder else None,
        replay_url=settings.replay_url,
    )


def version(reader: Reader) -> str:
    return xxhash.xxh3_64_hexdigest(f"{reader.commit} {reader.settings.scoring}".encode())


def _tally(reader: Reader, name: str, place: int) -> dict[str, int]:
    """Of the tag at that place in each row. One page with a tag tells what its hash stands for."""
    counts = Counter[str]()
    for segment in reader.collection().segments:
        rows, latest = segment.rows, np.flatnonzero(segment.state == State.LATEST)
        firsts = (rows.tag_counts.cumsum(dtype=np.int64) - rows.tag_counts)[latest]
        _, one, many = np.unique(rows.tags[firsts + place], True, return_counts=True)
        for serial, count in zip(rows.serial[latest[one]].tolist(), many.tolist(), strict=True):
            counts[getattr(reader.shards[segment.shard].features(serial), name)] += count
    return {value: count for value, count in counts.most_common() if value}


def _disk_usage(reader: Reader) -> dict[str, int]:
    """By what the bytes hold. All that is left is `free`, which `compact` gives back."""
    root = reader.catalog.txn.path.parent
    usage = dict.fromkeys([*_USES.values(), "metadata", "search_files"], 0)
    usage["metadata"] = folder.disk_bytes(reader.catalog.txn.path, "*")
    for shard in reader.shards:
        for table in shard.txn.tables:
            usage[_USES.get(table, "metadata")] += shard.txn.table_bytes(table)
        usage["metadata"] += folder.disk_bytes(shard.txn.path, LOCK)
        files = (file for entry in shard.manifest().entries for file in entry.files.values())
        usage["search_files"] += sum(size for size, _ in files)
    usage["record_indexes"] = folder.disk_bytes(root, f"{folder.RECORD_INDEXES}/**/*")
    return usage | {"free": max(folder.disk_bytes(root) - sum(usage.values()), 0)}
