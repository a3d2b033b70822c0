"""One LMDB environment: shared within the process, grown on demand, with checked values."""

import contextlib
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import lmdb
import xxhash

from websim.core.errors import StoreError
from websim.indexer.store.turns import committing, unlocked_reading

T = TypeVar("T")

SMALLEST_MAP = 1 << 28
_HEADROOM = 4  # the map is kept this many times the data, so one commit can rewrite all of it
_HELD_ROOM = 1 << (30 if os.name == "nt" else 36)  # the map cannot grow under a held transaction
_MOST_READERS = 1022
_CHECKSUM_BYTES = 4

_READ_EVERYTHING = """
import lmdb, sys
env = lmdb.open(sys.argv[1], readonly=True, lock=sys.argv[2] == "True", max_dbs=64)
with env.begin() as txn:
    names = [name for name, _ in txn.cursor()]
for table in [env.open_db(name) for name in names]:
    with env.begin(table) as txn:
        sum(1 for _ in txn.cursor())
"""

# LMDB's locks break if one process opens an environment twice.
_open: "weakref.WeakValueDictionary[Path, Database]" = weakref.WeakValueDictionary()
_opening = threading.RLock()
_UNGUARDED = contextlib.nullcontext()


class Transaction:
    """Tables by name. Each value ends with a checksum, since LMDB has none of its own."""

    def __init__(self, raw: Any, database: "Database") -> None:
        self._raw = raw
        self._tables = database.tables
        self._path = database.path

    @property
    def id(self) -> int:
        """Rises with every commit."""
        return int(self._raw.id())

    def get(self, table: str, key: bytes) -> bytes | None:
        value = self._raw.get(key, db=self._tables[table])
        return None if value is None else self._verified(table, key, value)

    def require(self, table: str, key: bytes) -> bytes:
        value = self.get(table, key)
        if value is None:
            raise self._damaged(table, key, "is missing")
        return value

    def has(self, table: str, key: bytes) -> bool:
        return self._raw.get(key, db=self._tables[table]) is not None

    def put(self, table: str, key: bytes, value: bytes, last: bool = False) -> None:
        """`last` promises that the key sorts after all others, which packs pages full."""
        stored = value + xxhash.xxh32_digest(value)
        if not self._raw.put(key, stored, append=last, db=self._tables[table]):
            raise self._damaged(table, key, "is out of order")

    def delete(self, table: str, key: bytes) -> None:
        self._raw.delete(key, db=self._tables[table])

    def count(self, table: str) -> int:
        return int(self._raw.stat(self._tables[table])["entries"])

    def keys(self, table: str, start: bytes = b"") -> Iterator[bytes]:
        cursor = self._raw.cursor(db=self._tables[table])
        if cursor.set_range(start):
            yield from cursor.iternext(values=False)

    def items(
        self, table: str, prefix: bytes = b"", start: bytes = b""
    ) -> Iterator[tuple[bytes, bytes]]:
        cursor = self._raw.cursor(db=self._tables[table])
        if cursor.set_range(max(prefix, start)):
            for key, value in cursor:
                if not key.startswith(prefix):
                    return
                yield key, self._verified(table, key, value)

    def _verified(self, table: str, key: bytes, stored: bytes) -> bytes:
        value = stored[:-_CHECKSUM_BYTES]
        if xxhash.xxh32_digest(value) != stored[-_CHECKSUM_BYTES:]:
            raise self._damaged(table, key, "is damaged")
        return value

    def _damaged(self, table: str, key: bytes, how: str) -> StoreError:
        return StoreError(
            f"{self._path}: record {key.hex()} of table {table} {how}; run `websim check`"
        )


class Database:
    def __init__(self, path: Path, tables: Sequence[str], create: bool) -> None:
        self.path = path
        self.writable = create or all(os.access(p, os.W_OK) for p in (path, path / "data.mdb"))
        self._locking = self.writable or os.access(path / "lock.mdb", os.W_OK)
        self._users = 0
        self._begin_counting()
        self._names = tables
        self._env: Any = None
        with self._reported():
            # Opening a table for writing would wait for another process's running commit.
            self._attach(writing=create, create=create)
        self._inode = (path / "data.mdb").stat().st_ino

    @classmethod
    def open(cls, path: Path, tables: Sequence[str], create: bool = False) -> "Database":
        path = path.resolve()
        data = path / "data.mdb"
        if not create and not (data.is_file() and data.stat().st_size):
            raise StoreError(f"{data} is missing or empty; restore it from a copy of the index")
        with _opening:
            database = _open.get(path)
            if database and not (data.exists() and data.stat().st_ino == database._inode):
                database._shut()  # the folder was deleted and made again
                database = None
            if database is None:
                database = _open[path] = cls(path, tables, create)
            database._users += 1
            return database

    def release(self) -> None:
        with _opening:
            self._users -= 1
            if self._users == 0:
                self._shut()

    @contextlib.contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._reported(), _UNGUARDED if self._locking else unlocked_reading(self.path):
            while True:
                with self._shared():
                    try:
                        raw = self._env.begin()
                    except lmdb.MapResizedError:
                        pass
                    else:
                        with raw:
                            yield Transaction(raw, self)
                        return
                self._grow(needed=True)

    @contextlib.contextmanager
    def hold(self) -> Iterator[Transaction]:
        """A read that may last, change threads, and have this process write beside it."""
        with self._reported(), _UNGUARDED if self._locking else unlocked_reading(self.path):
            if self.writable:
                self._attach_for_writing()
            self._grow(least=_HELD_ROOM)
            with self._shared(), self._changed:
                raw = self._env.begin()
                self._held += 1
            try:
                yield Transaction(raw, self)
            finally:
                raw.abort()
                with self._changed:
                    self._held -= 1

    def write(self, change: Callable[[Transaction], T]) -> T:
        """Commits all of `change` or none. It runs again if the map has to grow."""
        if not self.writable:
            raise StoreError(f"{self.path} is read-only; copy the index to a folder you can write")
        with self._reported():
            self._attach_for_writing()
            self._grow()
            while True:
                try:
                    with committing(self.path), self._shared(), self._env.begin(write=True) as raw:
                        return change(Transaction(raw, self))
                except (lmdb.MapFullError, lmdb.MapResizedError):
                    self._grow(needed=True)

    def drop_dead_readers(self) -> None:
        """A killed reader's slot would keep freed pages from ever being used again."""
        with self._reported(), self._shared():
            self._env.reader_check()

    def _begin_counting(self) -> None:
        self._active = self._held = 0
        self._exclusive = False
        self._changed = threading.Condition()
        self._depth = threading.local()

    def _after_fork(self) -> None:
        """A child may use neither its parent's environment nor the locks of its threads."""
        self._begin_counting()
        if self._env is not None:
            with contextlib.suppress(StoreError, lmdb.Error, OSError):  # the next use says so
                self._attach(writing=False)

    def _attach_for_writing(self) -> None:
        if not self._writing:
            with self._alone():
                if not self._writing and self._env is not None:
                    self._attach(writing=True)

    def _attach(self, writing: bool, create: bool = False) -> None:
        if self._env is not None:
            self._env.close()
            self._env = None
        env = lmdb.open(
            str(self.path),
            map_size=SMALLEST_MAP,
            max_dbs=len(self._names),
            max_readers=_MOST_READERS,
            readonly=not writing,
            lock=self._locking,
            create=create,
            mode=0o777,
        )
        try:
            _require_whole(env, self.path)
            self.tables = {name: env.open_db(name.encode(), create=create) for name in self._names}
        except BaseException:
            env.close()
            raise
        self._env, self._writing = env, writing

    def _grow(self, needed: bool = False, least: int = 0) -> None:
        with self._shared():
            size = self._env.info()["map_size"]
        wanted = max((self.path / "data.mdb").stat().st_size, size if needed else 0) * _HEADROOM
        if (wanted := max(wanted, least)) <= size or (self._held and not needed):
            return
        with self._alone():
            if not self._held:
                self._env.set_mapsize(max(1 << wanted.bit_length(), self._env.info()["map_size"]))
            elif needed:
                raise StoreError(
                    f"{self.path.parent} has outgrown its memory map while an iterator reads it; "
                    "finish or close that iterator, then try again"
                )

    def _shut(self) -> None:
        if _open.get(self.path) is self:
            del _open[self.path]
        with self._alone():
            if self._env is not None:
                self._env.close()
                self._env = None

    @contextlib.contextmanager
    def _shared(self) -> Iterator[None]:
        depth = getattr(self._depth, "value", 0)
        with self._changed:
            while self._exclusive and not depth:
                self._changed.wait()
            if self._env is None:
                raise StoreError(f"{self.path.parent} was closed or replaced; open it again")
            self._active += 1
        self._depth.value = depth + 1
        try:
            yield
        finally:
            self._depth.value = depth
            with self._changed:
                self._active -= 1
                if self._exclusive:
                    self._changed.notify_all()

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """Moving or closing the map under a running transaction would crash the process."""
        if getattr(self._depth, "value", 0):
            raise StoreError(f"{self.path.parent} changed in the middle of a read; try again")
        with self._changed:
            self._changed.wait_for(lambda: not self._exclusive)
            self._exclusive = True
            try:
                self._changed.wait_for(lambda: not self._active)
                yield
            finally:
                self._exclusive = False
                self._changed.notify_all()

    @contextlib.contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except lmdb.Error as error:
            if self._env is None and hasattr(self, "tables"):
                raise StoreError(f"{self.path.parent} was closed; open it again") from None
            broken = (
                lmdb.CorruptedError,
                lmdb.InvalidError,
                lmdb.PageNotFoundError,
                lmdb.NotFoundError,
                lmdb.IncompatibleError,
                lmdb.VersionMismatchError,
            )
            if isinstance(error, broken):
                fix = "data.mdb is damaged, so restore it from a copy of the index"
            else:
                fix = "check that the disk has free space and can be written, then try again"
            cause = str(error).removeprefix(f"{self.path}: ")
            raise StoreError(f"{self.path}: {cause}; {fix}") from error


def _after_fork() -> None:
    global _opening
    _opening = threading.RLock()
    for database in list(_open.values()):
        database._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _require_whole(env: Any, path: Path) -> None:
    """Reading past the end of a file that was cut short would kill this process with SIGBUS.

    A sound file can also end early, if its last pages are free. So another process finds out.
    """
    used = (env.info()["last_pgno"] + 1) * env.stat()["psize"]
    size = (path / "data.mdb").stat().st_size
    if size < used:
        command = [sys.executable, "-c", _READ_EVERYTHING, str(path), str(env.flags()["lock"])]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            raise StoreError(
                f"{path / 'data.mdb'} is cut short, at {size:,} of {used:,} bytes; "
                "restore it from a copy of the index"
            )
