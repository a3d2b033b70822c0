"""Reading and writing the tables of one database. LMDB has no checksums, so each value has one."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import lmdb
from xxhash import xxh32_digest

from websim.core.errors import StoreError

_CHECKSUM_BYTES = 4
_PAGE_HEADER = 16  # LMDB's, at the start of a run of overflow pages
_PIECE = 400  # bytes; smaller ones cost more in keys, and larger ones leave more of a leaf empty
_DAMAGE = (
    lmdb.CorruptedError,
    lmdb.InvalidError,
    lmdb.PageNotFoundError,
    lmdb.NotFoundError,
    lmdb.IncompatibleError,
    lmdb.VersionMismatchError,
)


class Transaction:
    """One thread at a time may use it. It ends with its `with` block, or when it is dropped."""

    def __init__(
        self, path: Path, raw: Any, tables: Mapping[str, Any], on_end: Callable[[Any], None]
    ) -> None:
        self.path = path
        self.id: int = raw.id()  # rises with every commit
        self.raw = raw
        self.tables = tables
        self._on_end: Callable[[Any], None] | None = on_end

    def end(self) -> None:
        if on_end := self._on_end:
            self._on_end = None
            on_end(self.raw)

    __del__ = end

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: object) -> None:
        self.end()
        if isinstance(error, lmdb.Error):
            raise explained(self.path, error) from error

    def get(self, table: str, key: bytes) -> bytes | None:
        stored = self.raw.get(key, db=self.tables[table])
        return None if stored is None else self._verified(table, key, stored)

    def require(self, table: str, key: bytes) -> bytes:
        stored = self.raw.get(key, db=self.tables[table])
        if stored is None:
            raise self._damaged(table, key, "is missing")
        return self._verified(table, key, stored)

    def has(self, table: str, key: bytes) -> bool:
        return self.raw.get(key, db=self.tables[table]) is not None

    def put(self, table: str, key: bytes, value: bytes, last: bool = False) -> None:
        """`last` promises that the key sorts after all others, which packs pages full."""
        if not self.raw.put(key, value + xxh32_digest(value), append=last, db=self.tables[table]):
            raise self._damaged(table, key, "is out of order")

    def delete(self, table: str, key: bytes) -> None:
        self.raw.delete(key, db=self.tables[table])

    def put_pieces(self, table: str, key: bytes, value: bytes) -> None:
        """For a large value whose key sorts after all others, and has their length.

        LMDB rounds a large value up to whole pages. So `key` gets only what fills whole pages, and
        the rest follows in small pieces, under `key` and one byte, which share pages with others.
        """
        db, stored = self.tables[table], value + xxh32_digest(value)
        page = self.raw.stat(db)["psize"]
        first = max((len(stored) + _PAGE_HEADER + _PIECE) // page * page - _PAGE_HEADER, _PIECE)
        pieces = [(key, stored[:first])] + [
            (key + bytes([number]), stored[at : at + _PIECE])
            for number, at in enumerate(range(first, len(stored), _PIECE))
        ]
        if self.raw.cursor(db=db).putmulti(pieces, append=True)[1] != len(pieces):
            raise self._damaged(table, key, "is out of order")

    def require_pieces(self, table: str, key: bytes) -> bytes:
        if not (pieces := [piece for _, piece in self._raw_items(table, key)]):
            raise self._damaged(table, key, "is missing")
        return self._verified(table, key, b"".join(pieces))

    def delete_pieces(self, table: str, key: bytes) -> None:
        """Also deletes a value that is in one piece."""
        for each in dict(self._raw_items(table, key)):
            self.delete(table, each)

    def count(self, table: str) -> int:
        return int(self.raw.stat(self.tables[table])["entries"])

    def table_bytes(self, table: str) -> int:
        stat = self.raw.stat(self.tables[table])
        return int(stat["psize"] * sum(stat[f"{k}_pages"] for k in ("branch", "leaf", "overflow")))

    def last_key(self, table: str) -> bytes | None:
        cursor = self.raw.cursor(db=self.tables[table])
        return bytes(cursor.key()) if cursor.last() else None

    def keys(self, table: str, start: bytes = b"") -> Iterator[bytes]:
        cursor = self.raw.cursor(db=self.tables[table])
        if cursor.set_range(start):
            yield from cursor.iternext(values=False)

    def items(self, table: str, prefix: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        for key, stored in self._raw_items(table, prefix):
            yield key, self._verified(table, key, stored)

    def last_values(self, table: str, first: bytes, last: bytes, most: int | None) -> list[bytes]:
        """Those of the keys from `first` to `last`, or only the `most` last of them."""
        cursor, values = self.raw.cursor(db=self.tables[table]), list[bytes]()
        cursor.set_range(last + b"\0")  # past the end, a step back is to the last record
        for key, value in cursor.iterprev() if cursor.prev() else ():
            if key < first:
                break
            values.append(self._verified(table, key, value))
            if len(values) == most:
                break
        return values[::-1]

    def _raw_items(self, table: str, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        cursor = self.raw.cursor(db=self.tables[table])
        for key, stored in cursor if cursor.set_range(prefix) else ():
            if not key.startswith(prefix):
                break
            yield key, stored

    def _verified(self, table: str, key: bytes, stored: bytes) -> bytes:
        value = stored[:-_CHECKSUM_BYTES]
        if xxh32_digest(value) != stored[-_CHECKSUM_BYTES:]:
            raise self._damaged(table, key, "is damaged")
        return value

    def _damaged(self, table: str, key: bytes, how: str) -> StoreError:
        return StoreError(
            f"{self.path}: record {key.hex()} of table {table} {how}; run `websim check`"
        )


def explained(path: Path, error: lmdb.Error) -> StoreError:
    if isinstance(error, _DAMAGE):
        fix = "data.mdb is damaged, so restore it from a copy of the index"
    elif type(error) is lmdb.Error and "closed" in str(error):
        fix = "the index was replaced or outgrew its memory map during the call, so try again"
    else:
        fix = "check that the disk has free space and can be written, then try again"
    return StoreError(f"{path}: {str(error).removeprefix(f'{path}: ')}; {fix}")
