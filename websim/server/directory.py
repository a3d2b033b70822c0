"""The index as people name its pages: by what they see of an address, by site and by label."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote

import numpy as np

from websim.core.filters import Filters
from websim.core.identity import page_url, site_of
from websim.core.page import PageInfo
from websim.indexer.links import link_key
from websim.indexer.store.reader import Reader
from websim.search.engine.filtering import chosen, infos_of, passing

_MOST_SITES, _MOST_VALUES = 5000, 200
_NOT_SHOWN = re.compile(r"^\w+:(//)?(www\.)?|/(index\.html?)?$")
_SAVED = re.compile(r"^file://|^upload:([0-9a-f]{12}/)?")


@dataclass(frozen=True)
class Facets:
    """What can be filtered by: the commonest `sites` and `labels` (KEY=VALUE), with their pages.

    `days` are those on which something was captured, in order. `sources` are the folders and
    archives with the most pages.
    """

    sites: dict[str, int]
    labels: dict[str, int]
    days: list[str]
    sources: dict[str, int]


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


def facets_of(reader: Reader) -> Facets:
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    sites: Counter[str] = Counter()
    sources: Counter[str] = Counter()
    for info in reader.infos():
        sites[info.site] += 1
        sources[info.source] += 1
        for key, value in info.meta:
            labels[key][f"{key}={value}"] += 1
    times = [np.empty(0, np.int64), *(s.rows.captured_at for s in reader.collection().segments)]
    days = np.unique(np.concatenate(times).astype("datetime64[us]").astype("datetime64[D]"))
    common = (pair for key in sorted(labels) for pair in labels[key].most_common(_MOST_VALUES))
    return Facets(
        dict(sites.most_common(_MOST_SITES)),
        dict(common),
        days.astype(str).tolist(),
        dict(sources.most_common(_MOST_VALUES)),
    )


def listing(reader: Reader, text: str, offset: int, limit: int) -> Listing:
    words = text.casefold().split()

    def has_words(info: PageInfo) -> bool:
        shown = f"{unquote(info.url)} {info.url} {info.site} {info.title}".casefold()
        return all(word in shown for word in words)

    found = sorted(
        filter(has_words, reader.infos()), key=lambda info: (-info.captured_at, info.url)
    )
    entries = [
        Entry(info.id, info.url, info.title, info.site, info.time)
        for info in found[offset : offset + limit]
    ]
    return Listing(len(found), entries)


def is_saved_as(url: str, name: str) -> bool:
    """By its path, which the interface shows decoded, and for an upload without its digest."""
    path = unquote(_SAVED.sub("", url))
    return any(path == _SAVED.sub("", each) for each in (name, unquote(name)))


def _saved_page(reader: Reader, name: str) -> PageInfo | None:
    """The one file or upload with this path."""
    prefix = "file:" if name.startswith("/") else "upload:"
    found = [url for url in reader.urls_under(prefix) if is_saved_as(url, name)]
    return reader.get(found[0]) if len(found) == 1 else None


def page_called(reader: Reader, name: str) -> PageInfo | None:
    """For a name that is no exact URL: another spelling, a canonical URL, the place of a saved
    page in a mirror, or a site that has one page."""
    if saved := _saved_page(reader, name):
        return saved
    url = page_url(name if "://" in name else f"http://{name}")
    plain = _NOT_SHOWN.sub("", url)
    latest, key = chosen(reader.collection(), Filters()), np.uint64(link_key(url))
    for column in (0, 1):  # a page's own URL, then its canonical one
        named = [(s, rows[s.rows.link_names[rows, column] == key]) for s, rows in latest]
        if found := infos_of(reader, named):
            return min(found, key=lambda info: (len(info.url), info.url))
    on_site = passing(reader, Filters(site=tuple(filter(None, (name, site_of(url))))))
    for info in on_site:
        own = _NOT_SHOWN.sub("", info.url)
        is_saved = site_of(info.url) is None
        if own == plain or (is_saved and own.endswith((f"/{plain}", f"/www.{plain}"))):
            return info
    is_site = len(on_site) == 1 and on_site[0].site == name.lower().removeprefix("www.")
    return on_site[0] if is_site else None
