"""Thumbnails of all protected pages, to find a picture among them without decoding each."""

import contextlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import StoreError, UnknownPageError
from websim.core.packing import pack, unpack
from websim.indexer.store.store import Store
from websim.search.layout.pictures import THUMBNAIL, Screenshot

_NOTE = "watchlist/thumbnails/1"  # a cache: raise the number when thumbnails are made otherwise
_WORTH_KEEPING = 100  # new thumbnails; fewer are made again sooner than all are written
_LEVELS = 400  # of a unit vector's entries, in a byte


@dataclass(frozen=True)
class _Saved:
    keys: list[str]
    thumbnails: NDArray[np.int8]


class Gallery:
    """Made once for each page, and kept in the index's notes."""

    def __init__(self, store: Store) -> None:
        note = store.notes.get(_NOTE)
        saved = unpack(_Saved, note) if note else None
        known = dict(zip(saved.keys, saved.thumbnails, strict=True)) if saved else {}
        self._ids: list[str] = []
        found: dict[str, NDArray[np.int8]] = {}
        for info in store.infos():
            key = f"{info.id} {info.digest}"
            with contextlib.suppress(UnknownPageError):  # removed meanwhile
                found[key] = known[key] if key in known else _thumbnail(store.screenshot(info.id))
                self._ids.append(info.id)
        thumbnails = np.array(list(found.values()), np.int8).reshape(-1, np.prod(THUMBNAIL))
        self._thumbnails = thumbnails.astype(np.float32)
        if len(found.keys() - known.keys()) >= _WORTH_KEEPING:
            with contextlib.suppress(StoreError):  # the index may be read-only
                store.notes.put(_NOTE, pack(_Saved(list(found), thumbnails)))

    def nearest(self, picture: Screenshot, count: int) -> list[str]:
        likeness = (self._thumbnails @ picture.slid_thumbnails().T).max(axis=1)
        return [self._ids[row] for row in np.argsort(-likeness, kind="stable")[:count]]


def _thumbnail(jpeg: bytes) -> NDArray[np.int8]:
    levels = np.rint(Screenshot.of(jpeg).thumbnail() * _LEVELS)
    return np.asarray(levels.clip(-127, 127), np.int8)
