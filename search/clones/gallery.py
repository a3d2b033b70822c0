"""Thumbnails, logos and names of all protected pages, to find one without decoding each."""

import contextlib
import threading
from collections import defaultdict
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from websim.core.errors import StoreError
from websim.core.packing import pack, unpack
from websim.core.page import is_screenshot
from websim.indexer.store.catalog import CACHE_NOTES
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.clones.logos import LIKELY_LOGO, Marks
from websim.search.clones.names import Name, Names
from websim.search.clones.profiles import Profile
from websim.search.layout.pictures import THUMBNAIL, Picture

_NOTE = f"{CACHE_NOTES}gallery/2"  # raise the number when its entries are made otherwise
_WORTH_KEEPING = 100  # new entries; fewer are made again sooner than all are written
_LEVELS = 400  # of a unit vector's entries, in a byte
_REMEMBERED = 256  # profiles

_LATEST: "WeakKeyDictionary[Store, Gallery]" = WeakKeyDictionary()
_LOCK = threading.Lock()


@dataclass(frozen=True)
class _Entry:
    key: str
    thumbnails: NDArray[np.int8]  # a row for each layout
    logos: Marks
    aliases: tuple[Name, ...]


@dataclass(frozen=True)
class _Saved:
    entries: tuple[_Entry, ...]


class Gallery:
    """Its entries are made once for each page, and kept in the index's notes."""

    def __init__(self, reader: Reader, kept_in: Store, earlier: "Gallery | None" = None) -> None:
        self._commit, self.statistics = _commit(reader), reader.collection().statistics
        self._profiles: LRUCache[str, Profile] = LRUCache(_REMEMBERED)
        note = None if earlier else reader.catalog.note(_NOTE)
        kept = earlier._entries if earlier else unpack(_Saved, note).entries if note else ()
        known, found = {entry.key: entry for entry in kept}, {}
        self.unrendered = self.without_phone = 0
        for info in reader.infos():
            if not info.is_rendered:
                self.unrendered += 1
                continue
            phone = len(reader.phone(info.id))
            self.without_phone += not (phone or is_screenshot(info))
            key = f"{info.id} {info.digest} {phone} {info.flags}"
            found[info.id] = known.get(key) or _entry(key, self._read(reader, info.id))
        self._entries: tuple[_Entry, ...] = tuple(found.values())
        thumbnails = [row for entry in self._entries for row in entry.thumbnails]
        self._thumbnails = np.array(thumbnails, np.float32).reshape(-1, np.prod(THUMBNAIL))
        self._pictured = [key for key, entry in found.items() for _ in entry.thumbnails]
        self._logos = Marks.joined([entry.logos for entry in self._entries])
        self._owners = [key for key, entry in found.items() for _ in range(len(entry.logos))]
        self._brands: dict[tuple[Name, ...], list[str]] = defaultdict(list)
        for key, entry in found.items():
            self._brands[entry.aliases].append(key)
        if sum(entry.key not in known for entry in self._entries) >= _WORTH_KEEPING:
            with contextlib.suppress(StoreError):  # the index may be read-only
                kept_in.put_notes({_NOTE: pack(_Saved(self._entries))})

    @classmethod
    def shared(cls, reader: Reader, store: Store) -> "Gallery":
        """The calls on one commit share one, so that a server answers the next suspect at once."""
        with _LOCK:
            last = _LATEST.get(store)
            if last is None or last._commit != _commit(reader):
                last = _LATEST[store] = cls(reader, store, last)
            return last

    def profile(self, reader: Reader, page_id: str) -> Profile:
        with _LOCK:
            if page_id not in self._profiles:
                self._profiles[page_id] = self._read(reader, page_id)
            return self._profiles[page_id]

    def _read(self, reader: Reader, page_id: str) -> Profile:
        return Profile(reader.page(page_id), self.statistics)

    def nearest(self, picture: Picture, count: int) -> list[str]:
        likeness = (self._thumbnails @ picture.slid_thumbnails().T).max(axis=1)
        return [self._pictured[row] for row in np.argsort(-likeness, kind="stable")[:count]]

    def with_logo(self, marks: Marks, count: int) -> list[str]:
        fits = self._logos.fits(marks).max(axis=1, initial=0)
        rows = np.argsort(-fits, kind="stable")[: (fits >= LIKELY_LOGO).sum()]
        return list(dict.fromkeys(self._owners[row] for row in rows))[:count]

    def named_by(self, names: Names, count: int) -> list[str]:
        """So many pages of each brand that the names mention."""
        return [
            key
            for brand in filter(names.mention, self._brands)
            for key in self._brands[brand][:count]
        ]


def _entry(key: str, profile: Profile) -> _Entry:
    phone = profile.page.rendering.phone
    pictures = [profile.picture, Picture.of(phone)] if phone else [profile.picture]
    levels = np.rint(np.array([picture.thumbnail() for picture in pictures]) * _LEVELS)
    return _Entry(key, levels.clip(-127, 127).astype(np.int8), profile.logos, profile.names.aliases)


def _commit(reader: Reader) -> str:
    return f"{reader.commit} {reader.settings.scoring}"
