"""Turns filters into a mask over each segment's rows, and lists the rows that pass."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from websim.core.filters import Filters
from websim.core.page import PageInfo
from websim.core.tree import Indexes, Mask
from websim.indexer.store.collection import Collection, Segment, per_collection
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import site_hash, tag_hash
from websim.indexer.store.rows import NEVER, Rows, State

RowNumbers = NDArray[np.integer]  # ascending
Chosen = Sequence[tuple[Segment, RowNumbers]]


class Admitted(NamedTuple):
    masks: list[Mask | None]  # for each segment; None where no row passes
    rows: int


@per_collection
def admitted(collection: Collection, filters: Filters, shard: int | None) -> Admitted:
    """The rows that pass the filters, in all shards or in one."""
    segments = collection.segments
    if "at" in filters:
        masks = _current_at(segments, filters["at"])
    elif "since" in filters or "until" in filters:
        masks = [segment.state != State.REMOVED for segment in segments]
    else:
        masks = [segment.state == State.LATEST for segment in segments]
    for segment, mask in zip(segments, masks, strict=True):
        mask &= shard in (None, segment.shard)
        for name, value in filters.items():
            for passing in _passing(segment.rows, name, value):
                mask &= passing
    count = sum(map(np.count_nonzero, masks))
    return Admitted([mask if mask.any() else None for mask in masks], int(count))


def chosen(collection: Collection, filters: Filters, shard: int | None = None) -> Chosen:
    masks = zip(collection.segments, admitted(collection, filters, shard).masks, strict=True)
    return [(segment, np.flatnonzero(mask)) for segment, mask in masks if mask is not None]


def blocks(pages: Indexes, size: int) -> list[Indexes]:
    return np.split(pages, range(size, len(pages), size))


def infos_of(reader: Reader, rows: Chosen) -> list[PageInfo]:
    return [
        reader.shards[segment.shard].info(serial)
        for segment, own in rows
        for serial in segment.rows.serial[own].tolist()
    ]


def passing(reader: Reader, filters: Filters) -> list[PageInfo]:
    return infos_of(reader, chosen(reader.collection(), filters))


def ids_ever_passing(reader: Reader, filters: Filters) -> set[str]:
    """Of the captures of any time."""
    return {info.id for info in passing(reader, Filters(filters, until=NEVER))}


def sample(reader: Reader, filters: Filters, count: int, seed: int) -> list[PageInfo]:
    """Up to `count` different pages that pass the filters, at random."""
    rows = sorted(chosen(reader.collection(), filters), key=lambda each: -len(each[1]))
    starts = np.cumsum([0, *(len(own) for _, own in rows)])
    drawn = np.random.default_rng(seed).choice(starts[-1], min(count, starts[-1]), False)
    places = starts.searchsorted(drawn, "right") - 1
    return infos_of(
        reader,
        [(rows[at][0], rows[at][1][[n - starts[at]]]) for at, n in zip(places, drawn, strict=True)],
    )


def _passing(rows: Rows, name: str, value: Any) -> Iterator[Mask]:
    """Several values are alternatives, except for flags and for labels of different keys."""
    match name:
        case "since":
            yield rows.captured_at >= value
        case "until":
            yield rows.captured_at <= value
        case "site" | "exclude_site":
            hashes = np.array([site_hash(site) for site in value], np.uint64)
            yield np.isin(rows.site, hashes, invert=name == "exclude_site")
        case "min_image_share":
            yield rows.image_share >= np.float32(value)
        case "max_image_share":
            yield rows.image_share <= np.float32(value)
        case "flag" | "exclude_flag":
            fits = set.issuperset if name == "flag" else set.isdisjoint
            sets = rows.flags_by_hash()
            yield np.isin(rows.flag_set, [key for key in sets if fits(sets[key], value)])
        case "kind" | "language":
            yield rows.tagged([tag_hash(name, each) for each in value])
        case "where":
            by_key = defaultdict(list)
            for key, label in value:
                by_key[key].append(tag_hash(f"meta:{key}", label))
            yield from map(rows.tagged, by_key.values())
        case "url_prefix":
            yield rows.beginning_with(value)
        case _:
            assert name == "at", name


def _current_at(segments: Sequence[Segment], at: int) -> list[Mask]:
    """Each URL's last capture up to `at`, unless it was gone by then."""
    if not segments:
        return []
    urls = np.concatenate([segment.rows.url for segment in segments])
    times = np.concatenate([segment.rows.captured_at for segment in segments])
    states = np.concatenate([segment.state for segment in segments])
    early = np.flatnonzero((times <= at) & (states != State.REMOVED))
    names, url_of = np.unique(urls[early], return_inverse=True)
    newest = np.full(len(names), np.iinfo(np.int64).min)
    np.maximum.at(newest, url_of, times[early])
    mask = np.zeros(len(urls), np.bool_)
    mask[early] = times[early] == newest[url_of]  # all parts of that capture, where rows are parts
    mask &= np.concatenate([segment.rows.gone_at for segment in segments]) > at
    return np.split(mask, np.cumsum([len(segment.rows) for segment in segments])[:-1])
