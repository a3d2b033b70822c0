"""The index as people name its pages: by what they see of an address, by site and by label."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote

import numpy as np

from websim.core.identity import from_micros, normal_url, site_of
from websim.core.page import PageInfo
from websim.indexer.links import link_key
from websim.indexer.store.store import Store
from websim.search.context import Context
from websim.search.engine.query import Filters

_MOST_SITES, _MOST_VALUES = 5000, 200
_NOT_SHOWN = re.compile(r"^\w+:(//)?(www\.)?|/(index\.html?)?$")


@dataclass(frozen=True)
class Facets:
    """What can be filtered by: the commonest `sites` and `labels` (KEY=VALUE), with their pages.

    `days` are those on which something was captured, in order.
    """

    sites: dict[str, int]
    labels: dict[str, int]
    days: list[str]


@dataclass(frozen=True)
class Entry:
    id: str
    url: str
    title: str
    site: str
    captured_at: datetime


@dataclass(frozen=True)
class Listing:
    """`pages` are the newest of `total`."""

    total: int
    pages: list[Entry]


def facets_of(store: Store) -> Facets:
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    sites: Counter[str] = Counter()
    for info in store.infos():
        sites[info.site] += 1
        for key, value in info.meta:
            labels[key][f"{key}={value}"] += 1
    with store.searching() as (snapshot, _):
        times = [np.empty(0, np.int64), *(each.rows.captured_at for each in snapshot.segments)]
    days = np.unique(np.concatenate(times).astype("datetime64[us]").astype("datetime64[D]"))
    common = (pair for key in sorted(labels) for pair in labels[key].most_common(_MOST_VALUES))
    return Facets(dict(sites.most_common(_MOST_SITES)), dict(common), days.astype(str).tolist())


def listing(store: Store, text: str, offset: int, limit: int) -> Listing:
    words = text.casefold().split()

    def has_words(info: PageInfo) -> bool:
        shown = f"{unquote(info.url)} {info.url} {info.site} {info.title}".casefold()
        return all(word in shown for word in words)

    found = sorted(filter(has_words, store.infos()), key=lambda info: (-info.captured_at, info.url))
    entries = [
        Entry(info.id, info.url, info.title, info.site, from_micros(info.captured_at))
        for info in found[offset : offset + limit]
    ]
    return Listing(len(found), entries)


def _uploaded_as(store: Store, name: str) -> PageInfo | None:
    """The one upload with this path. Before format 3 its URL had no digest."""
    path = unquote(name.removeprefix("upload:"))
    found = [
        url
        for url in store.urls_under("upload:")
        if path in (shown := unquote(url.removeprefix("upload:")), shown.partition("/")[2])
    ]
    return store.get(found[0]) if len(found) == 1 else None


def page_called(context: Context, name: str) -> PageInfo | None:
    """For a name that is no exact URL: another spelling, a canonical URL, the place of a saved
    page in a mirror, or a site that has one page."""
    if uploaded := _uploaded_as(context.store, name):
        return uploaded
    url = normal_url(name if "://" in name else f"http://{name}")
    plain = _NOT_SHOWN.sub("", url)
    with context.searcher.moment() as moment:
        latest, key = moment.chosen(Filters()), np.uint64(link_key(url))
        for column in (0, 1):  # a page's own URL, then its canonical one
            named = [
                (segment, rows[segment.rows.link_names[rows, column] == key])
                for segment, rows in latest
                if len(segment.rows.link_names)
            ]
            if found := moment.infos(named):
                return min(found, key=lambda info: (len(info.url), info.url))
        sites = tuple(filter(None, (name, site_of(url))))
        on_site = moment.infos(moment.chosen(Filters(sites=sites)))
    for info in on_site:
        own = _NOT_SHOWN.sub("", info.url)
        is_saved = site_of(info.url) is None
        if own == plain or (is_saved and own.endswith((f"/{plain}", f"/www.{plain}"))):
            return info
    is_site = len(on_site) == 1 and on_site[0].site == name.lower().removeprefix("www.")
    return on_site[0] if is_site else None
