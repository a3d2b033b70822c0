"""Reads an index of format 1 or 2, and changes nothing in it.

Its `websim.json` has the number of shards, and its folders have fixed names. The settings lie in
the catalog. Format 2 keeps a page's derived records under the key of an edition, which is one
derivation of all pages. Its workers may have left finished pages in `parcels/`.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import lmdb
import xxhash
import zstandard

from websim.core.boxes import BoxModel
from websim.core.errors import StoreError
from websim.core.packing import pack, unpack
from websim.core.page import Derived, PageInfo, Rendering, SearchText
from websim.indexer.store import records
from websim.indexer.store.catalog import Catalog
from websim.indexer.store.database import DATA, LOCK, require_whole
from websim.indexer.store.folder import POINTER, disk_errors
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.transaction import Transaction, explained

PARCELS = "parcels"
_CATALOG_TABLES = ("settings", "aliases", "problems", "notes")
_SHARD_TABLES = ("infos", "renderings", "screenshots", "features", "details")


@dataclass(frozen=True)
class OldPage:
    """Its records, still encoded. One that is damaged is empty.

    `info` is a JSON object. `details` is the length of a zstd frame in 4 bytes, that frame of JSON,
    and the packed blocks. The other records are as they are today, but packed without codes.
    """

    info: bytes
    features: bytes
    details: bytes
    parts: bytes
    rendering: bytes
    screenshot: bytes

    def decoded(self) -> tuple[PageInfo, Rendering, Derived | None]:
        """What format 1 derived is of no use, and neither is a damaged record of it."""
        rendering = records.decode_rendering(self.rendering, self.screenshot)
        rendering = replace(rendering, box_model=pack(unpack(BoxModel, rendering.box_model)))
        derived = self._derived() if self.features and self.details else None
        return decode_info(self.info), rendering, derived

    def _derived(self) -> Derived:
        end = 4 + int.from_bytes(self.details[:4], "little")
        texts = json.loads(zstandard.decompress(self.details[4:end]))
        model, language, main_text, words, canonical = texts
        details = records.Details(
            model, language, canonical, main_text, words, self.details[end:], 0, 0, SearchText()
        )
        parts = records.decode_parts(self.parts) if self.parts else ()
        return records.derived_of(records.decode_features(self.features), details, parts)


def decode_info(stored: bytes) -> PageInfo:
    fields = json.loads(stored)
    fields["flags"] = tuple(fields["flags"])
    fields["meta"] = tuple(map(tuple, fields.get("meta", ())))
    return PageInfo(**fields)


@dataclass(frozen=True)
class _Parcel:
    pages: tuple[OldPage, ...]


class OldIndex:
    def __init__(self, path: Path) -> None:
        self.path = path
        with contextlib.ExitStack() as stack, disk_errors(path):
            count = json.loads((path / POINTER).read_bytes())["shards"]
            if count not in range(1, 257):
                raise StoreError(
                    f"{path / POINTER} is damaged; restore it from a copy of the index"
                )
            self.catalog = Catalog(_begin(stack, path / "catalog", _CATALOG_TABLES))
            folders = (path / f"shard-{number:03}" for number in range(count))
            self.shards = [_begin(stack, folder, _SHARD_TABLES) for folder in folders]
            stored = self.catalog.txn
            self.settings = IndexSettings.from_json(
                json.loads(stored.require("settings", b"index"))
            )
            self.classifier = stored.get("settings", b"classifier")
            self._edition = int(stored.get("settings", b"edition") or 0)
            self._parcels = sorted(path.glob(f"{PARCELS}/*/*.pages"))
            self._open = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._open.__exit__(*error)

    @property
    def commit(self) -> str:
        """Changes if an earlier websim writes to it."""
        state = [(txn.id, txn.raw.stat()) for txn in (self.catalog.txn, *self.shards)]
        return xxhash.xxh3_64_hexdigest(repr((state, [p.name for p in self._parcels])).encode())

    def __len__(self) -> int:
        return sum(txn.count("infos") for txn in self.shards)

    def pages(self) -> Iterator[OldPage]:
        edition = b"e" + self._edition.to_bytes(4, "big")
        for txn in self.shards:
            read = partial(_record, txn)
            for key in txn.keys("infos"):
                yield OldPage(
                    read("infos", key),
                    read("features", edition + key),
                    read("details", edition + key),
                    read("details", edition + key + b"p"),
                    read("renderings", key),
                    read("screenshots", key),
                )
        for file in self._parcels:
            packed = file.read_bytes()
            if not file.stem.endswith(xxhash.xxh3_64_hexdigest(packed)):
                raise StoreError(f"{file} is damaged; delete it, and index the same sources again")
            yield from unpack(_Parcel, packed).pages


def _record(txn: Transaction, table: str, key: bytes) -> bytes:
    with contextlib.suppress(StoreError):
        return txn.get(table, key) or b""
    return b""


def _begin(stack: contextlib.ExitStack, folder: Path, tables: tuple[str, ...]) -> Transaction:
    """Each compaction wrote a `data-N.mdb`, and the highest number counts."""
    later = folder.glob("data-[0-9]*.mdb")
    file = max(later, key=lambda file: int(file.stem[5:]), default=folder / DATA)
    if not (file.is_file() and file.stat().st_size):
        raise StoreError(f"{file} is missing or empty; restore it from a copy of the index")
    place, lock = (folder, folder / LOCK) if file.name == DATA else (file, f"{file}-lock")
    try:
        options = {"subdir": place is folder, "lock": os.access(lock, os.W_OK), "max_dbs": 16}
        env = stack.enter_context(lmdb.open(str(place), readonly=True, **options))  # type: ignore[arg-type]
        require_whole(env, file)
        handles = {name: env.open_db(name.encode(), create=False) for name in tables}
        return stack.enter_context(
            Transaction(folder, env.begin(), handles, lambda raw: raw.abort())
        )
    except lmdb.Error as error:
        raise explained(folder, error) from error
