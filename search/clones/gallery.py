"""Thumbnails and logos of all protected pages, to find a picture without decoding each."""

import contextlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel
from websim.core.errors import StoreError
from websim.core.packing import pack, unpack
from websim.core.page import Rendering
from websim.indexer.store.catalog import CACHE_NOTES
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.clones.logos import Marks, logos_of
from websim.search.layout.pictures import THUMBNAIL, Screenshot, decode

_NOTE = f"{CACHE_NOTES}gallery/1"  # raise the number when its entries are made otherwise
_WORTH_KEEPING = 100  # new entries; fewer are made again sooner than all are written
_LEVELS = 400  # of a unit vector's entries, in a byte
_LIKELY_LOGO = 0.7


@dataclass(frozen=True)
class _Entry:
    key: str
    thumbnail: NDArray[np.int8]
    logos: Marks


@dataclass(frozen=True)
class _Saved:
    entries: tuple[_Entry, ...]


class Gallery:
    """Made once for each page, and kept in the index's notes."""

    def __init__(self, reader: Reader, kept_in: Store) -> None:
        note = reader.catalog.note(_NOTE)
        known = {entry.key: entry for entry in unpack(_Saved, note).entries} if note else {}
        found: dict[str, _Entry] = {}
        self.lacks_some = False  # those that were never rendered
        for info in reader.infos():
            if not info.is_rendered:
                self.lacks_some = True
                continue
            key = f"{info.id} {info.digest}"
            found[info.id] = known.get(key) or _entry(key, reader.rendering(info.id))
        self._ids, entries = list(found), tuple(found.values())
        thumbnails = np.array([entry.thumbnail for entry in entries], np.float32)
        self._thumbnails = thumbnails.reshape(-1, np.prod(THUMBNAIL))
        self._logos = Marks.joined([entry.logos for entry in entries])
        self._owners = [key for key, entry in found.items() for _ in range(len(entry.logos))]
        if sum(entry.key not in known for entry in entries) >= _WORTH_KEEPING:
            with contextlib.suppress(StoreError):  # the index may be read-only
                kept_in.put_notes({_NOTE: pack(_Saved(entries))})

    def nearest(self, picture: Screenshot, count: int) -> list[str]:
        likeness = (self._thumbnails @ picture.slid_thumbnails().T).max(axis=1)
        return [self._ids[row] for row in np.argsort(-likeness, kind="stable")[:count]]

    def with_logo(self, marks: Marks, count: int) -> list[str]:
        fits = self._logos.fits(marks).max(axis=1, initial=0)
        rows = np.argsort(-fits, kind="stable")[: (fits >= _LIKELY_LOGO).sum()]
        return list(dict.fromkeys(self._owners[row] for row in rows))[:count]


def _entry(key: str, rendering: Rendering) -> _Entry:
    logos = logos_of(unpack(BoxModel, rendering.box_model), decode(rendering.screenshot))
    return _Entry(key, _thumbnail(rendering.screenshot), logos)


def _thumbnail(jpeg: bytes) -> NDArray[np.int8]:
    levels = np.rint(Screenshot.of(jpeg).thumbnail() * _LEVELS)
    return np.asarray(levels.clip(-127, 127), np.int8)
