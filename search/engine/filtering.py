"""Turns filters into a mask over each segment's rows, which the search applies as it goes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import UsageError
from websim.indexer.store.records import site_hash
from websim.indexer.store.rows import State
from websim.indexer.store.snapshot import Segment
from websim.search.engine.query import Filters

Mask = NDArray[np.bool_]


def admitted(segments: Sequence[Segment], filters: Filters) -> list[Mask]:
    if filters.at is not None:
        masks = _current_at(segments, filters.at)
    elif filters.since is not None or filters.until is not None:
        masks = [segment.state != State.REMOVED for segment in segments]
    else:
        masks = [segment.state == State.LATEST for segment in segments]
    for segment, mask in zip(segments, masks, strict=True):
        rows = segment.rows
        if filters.since is not None:
            mask &= rows.captured_at >= filters.since
        if filters.until is not None:
            mask &= rows.captured_at <= filters.until
        if filters.sites:
            mask &= np.isin(rows.site, _hashes(filters.sites))
        if filters.exclude_sites:
            mask &= ~np.isin(rows.site, _hashes(filters.exclude_sites))
        if filters.min_image_share > 0:
            mask &= rows.image_share >= np.float32(filters.min_image_share)
        if filters.max_image_share < 1:
            mask &= rows.image_share <= np.float32(filters.max_image_share)
        if filters.flags or filters.exclude_flags:
            fitting = [
                key
                for key, flags in rows.flags_by_hash().items()
                if flags.issuperset(filters.flags) and flags.isdisjoint(filters.exclude_flags)
            ]
            mask &= np.isin(rows.flag_set, fitting)
        if (filters.tags or filters.url_prefixes) and not len(rows.url_lengths):
            raise UsageError(
                "an index of an earlier websim cannot filter by kind, language, label or URL "
                "prefix; upgrade it with `websim rebuild`"
            )
        for tags in filters.tags:
            mask &= rows.tagged(tags)
        if filters.url_prefixes:
            mask &= rows.beginning_with(filters.url_prefixes)
    return masks


def _hashes(sites: Sequence[str]) -> NDArray[np.uint64]:
    return np.array([site_hash(site) for site in sites], np.uint64)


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
    masks = np.split(mask, np.cumsum([len(segment.rows) for segment in segments])[:-1])
    for segment, own in zip(segments, masks, strict=True):
        if len(segment.rows.gone_at):
            own &= segment.rows.gone_at > at
    return masks
