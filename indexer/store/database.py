"""One LMDB environment: shared within the process, grown on demand, with checked values."""

import contextlib
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import lmdb
import xxhash

from websim.core.errors import StoreError
from websim.indexer.store import generations
from websim.indexer.store.residence import let_go_of_file
from websim.indexer.store.turns import committing, unlocked_reading

T = TypeVar("T")

SMALLEST_MAP = 1 << 28
_HEADROOM = 4  # the map is kept this many times the data, so one commit can rewrite all of it
_HELD_ROOM = 1 << (30 if os.name == "nt" else 36)  # the map cannot grow under a held transaction
# On macOS LMDB's write lock is a semaphore, which is only reset once nobody has the file open.
LOCK_OUTLIVES_HOLDER = sys.platform == "darwin"
_COMMITTING = "committing"  # a file that is there during a commit on such a system
_MOST_READERS = 1022
_CHECKSUM_BYTES = 4

_READ_EVERYTHING = """
import lmdb, sys
subdir, lock = (word == "True" for word in sys.argv[2:])
env = lmdb.open(sys.argv[1], readonly=True, subdir=subdir, lock=lock, max_dbs=64)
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


@dataclass(frozen=True)
class _Attached:
    file: Path
    inode: int
    env: Any
    tables: dict[str, Any]
    writing: bool
    successor: str

    @property
    def is_superseded(self) -> bool:
        return os.access(self.successor, os.F_OK) or self.is_gone

    @property
    def is_gone(self) -> bool:
        try:
            return self.file.stat().st_ino != self.inode
        except OSError:
            return True


class Transaction:
    """Tables by name. Each value ends with a checksum, since LMDB has none of its own."""

    def __init__(self, attached: "_Attached", write: bool = False) -> None:
        self._raw = attached.env.begin(write=write)
        self._tables = attached.tables
        self._file = attached.file

    @property
    def id(self) -> tuple[str, int]:
        """Changes with every commit."""
        return self._file.name, int(self._raw.id())

    def table_bytes(self, table: str) -> int:
        stat = self._raw.stat(self._tables[table])
        return int(stat["psize"] * sum(stat[f"{k}_pages"] for k in ("branch", "leaf", "overflow")))

    def let_go(self) -> None:
        """Of the pages that have been read so far."""
        let_go_of_file(self._file)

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

    def values_back(self, table: str, prefix: bytes, last: bytes) -> Iterator[bytes]:
        """Those whose keys begin with `prefix`, from the key `last` downwards."""
        cursor = self._raw.cursor(db=self._tables[table])
        if cursor.prev() if cursor.set_range(last + b"\0") else cursor.last():
            for key, value in cursor.iterprev():
                if not key.startswith(prefix):
                    return
                yield self._verified(table, key, value)

    def _verified(self, table: str, key: bytes, stored: bytes) -> bytes:
        value = stored[:-_CHECKSUM_BYTES]
        if xxhash.xxh32_digest(value) != stored[-_CHECKSUM_BYTES:]:
            raise self._damaged(table, key, "is damaged")
        return value

    def _damaged(self, table: str, key: bytes, how: str) -> StoreError:
        return StoreError(
            f"{self._file.parent}: record {key.hex()} of table {table} {how}; run `websim check`"
        )


class Database:
    def __init__(self, path: Path, tables: Sequence[str], create: bool) -> None:
        self.path = path
        file = generations.current(path)
        self.writable = create or all(os.access(p, os.W_OK) for p in (path, file))
        self._locking = self.writable or os.access(generations.lock_of(file), os.W_OK)
        self._users = 0
        self._begin_counting()
        self._names = tables
        self._attached: _Attached | None = None
        self._is_shut = False
        with self._reported():
            # Opening a table for writing would wait for another process's running commit.
            self._attach(writing=create, create=create)

    @classmethod
    def open(cls, path: Path, tables: Sequence[str], create: bool = False) -> "Database":
        path = path.resolve()
        with _opening:
            database = _open.get(path)
            if database and database._was_made_again():
                database._shut()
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
                with self._shared() as attached:
                    try:
                        txn = Transaction(attached)
                    except lmdb.MapResizedError:
                        pass
                    else:
                        with txn._raw:
                            yield txn
                        return
                self._grow(needed=True)

    @contextlib.contextmanager
    def hold(self) -> Iterator[Transaction]:
        """A read that may last, change threads, and have this process write beside it."""
        with self._reported(), _UNGUARDED if self._locking else unlocked_reading(self.path):
            if self.writable:
                self._attach_for_writing()
            self._grow(least=_HELD_ROOM)
            with self._shared() as attached, self._changed:
                txn = Transaction(attached)
                self._held += 1
            try:
                yield txn
            finally:
                txn._raw.abort()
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
                    with self._turn(), self._shared() as attached:
                        txn = Transaction(attached, write=True)
                        with txn._raw:
                            # A compaction may have held the lock that this has just got.
                            if not os.access(attached.successor, os.F_OK):
                                return change(txn)
                except (lmdb.MapFullError, lmdb.MapResizedError):
                    self._grow(needed=True)

    def clean_up(self) -> None:
        """For a new writer: undoes what killed processes left.

        A dead reader's slot would keep freed pages from ever being used again.
        """
        generations.drop_others(self.path)
        with self._reported(), self._shared() as attached:
            attached.env.reader_check()

    def compact(self, advance: Callable[[int], None]) -> None:
        """Moves the records to a new file that holds nothing else. Needs the writer's lock.

        `advance` is told of the bytes that are copied.
        """
        # As a write, since notes are written without the writer's lock.
        self.write(lambda txn: generations.write_next(txn._file, txn._raw, txn._tables, advance))
        self.move_on()

    def move_on(self) -> None:
        """To the data file that the writer has just put in place."""
        with self._reported(), self._changed:
            self._follow_compaction()
        generations.drop_others(self.path)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Around a commit. If a killed one holds LMDB's lock, a new generation has another."""
        with committing(self.path):
            if not LOCK_OUTLIVES_HOLDER:
                yield
                return
            if (mark := self.path / _COMMITTING).exists():
                with self._shared() as attached, attached.env.begin() as txn:
                    generations.write_next(attached.file, txn, attached.tables, lambda _: None)
                self.move_on()
            mark.touch()
            try:
                yield
            finally:
                mark.unlink()

    def _begin_counting(self) -> None:
        self._active = self._held = 0
        self._exclusive = False
        self._changed = threading.Condition()
        self._depth = threading.local()

    def _after_fork(self) -> None:
        """A child may use neither its parent's environment nor the locks of its threads."""
        self._begin_counting()
        if self._attached:
            with contextlib.suppress(StoreError, lmdb.Error, OSError):  # the next use says so
                self._attach(writing=False)

    def _was_made_again(self) -> bool:
        """Whether the folder was deleted, and another index has taken its place."""
        attached, file = self._attached, generations.current(self.path)
        if attached is None or not file.exists():
            return True
        is_later = generations.number_of(file) > generations.number_of(attached.file)
        return attached.is_gone and not is_later

    def _attach_for_writing(self) -> None:
        if self._attached and not self._attached.writing:
            if LOCK_OUTLIVES_HOLDER and (self.path / _COMMITTING).exists():
                with self._turn():  # opening the tables takes the lock too
                    pass
            with self._alone():
                if self._attached and not self._attached.writing:
                    self._attach(writing=True)

    def _attach(self, writing: bool, create: bool = False) -> None:
        self._detach()
        self._attached = self._opened(writing, create)

    def _detach(self) -> None:
        attached, self._attached = self._attached, None
        if attached:
            attached.env.close()

    def _opened(self, writing: bool, create: bool = False, size: int = 0) -> _Attached:
        while True:
            file = generations.current(self.path)
            try:
                return self._opened_at(file, writing, create, size or SMALLEST_MAP)
            except (StoreError, lmdb.Error, OSError):
                if generations.current(self.path) == file:  # else a compaction came between
                    raise

    def _opened_at(self, file: Path, writing: bool, create: bool, size: int) -> _Attached:
        if not create and not (file.is_file() and file.stat().st_size):
            raise StoreError(f"{file} is missing or empty; restore it from a copy of the index")
        place, is_folder = generations.place_of(file)
        env = lmdb.open(
            place,
            subdir=is_folder,
            map_size=max(size, _size_of(file)),
            max_dbs=len(self._names),
            max_readers=_MOST_READERS,
            readonly=not writing,
            lock=self._locking,
            create=create,
            mode=0o777,
        )
        try:
            _require_whole(env, file)
            tables = {name: env.open_db(name.encode(), create=create) for name in self._names}
            return _Attached(
                file, file.stat().st_ino, env, tables, writing, str(generations.successor_of(file))
            )
        except BaseException:
            env.close()
            raise

    def _follow_compaction(self) -> None:
        """The old environment closes when the last transaction lets go of it."""
        old = self._attached
        if old and old.is_superseded:
            file = generations.current(self.path)
            if generations.number_of(file) > generations.number_of(old.file):
                self._attached = self._opened(old.writing, size=old.env.info()["map_size"])

    def _grow(self, needed: bool = False, least: int = 0) -> None:
        with self._shared() as attached:
            info = attached.env.info()
            size, used = info["map_size"], (info["last_pgno"] + 1) * attached.env.stat()["psize"]
        wanted = max(used, size if needed else 0) * _HEADROOM
        if (wanted := max(wanted, least)) <= size or (self._held and not needed):
            return
        with self._alone():
            if self._attached and not self._held:
                env = self._attached.env
                env.set_mapsize(
                    max(
                        1 << wanted.bit_length(),
                        env.info()["map_size"],
                        _size_of(self._attached.file),
                    )
                )
            elif needed and self._held:
                raise StoreError(
                    f"{self.path.parent} has outgrown its memory map while an iterator reads it; "
                    "finish or close that iterator, then try again"
                )

    def _shut(self) -> None:
        if _open.get(self.path) is self:
            del _open[self.path]
        with self._alone():
            self._is_shut = True
            self._detach()

    @contextlib.contextmanager
    def _shared(self) -> Iterator[_Attached]:
        depth = getattr(self._depth, "value", 0)
        with self._changed:
            while self._exclusive and not depth:
                self._changed.wait()
            self._follow_compaction()
            if (attached := self._attached) is None:
                raise StoreError(f"{self.path.parent} was closed or replaced; open it again")
            self._active += 1
        self._depth.value = depth + 1
        try:
            yield attached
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
            if self._is_shut:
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


def _size_of(file: Path) -> int:
    """The least size of a map. On Windows a smaller one cuts the file, which a reader forbids."""
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0


def _require_whole(env: Any, file: Path) -> None:
    """Reading past the end of a file that was cut short would kill this process with SIGBUS.

    A sound file can also end early, if its last pages are free. So another process finds out.
    """
    used = (env.info()["last_pgno"] + 1) * env.stat()["psize"]
    size = file.stat().st_size
    if size < used:
        given = (*generations.place_of(file), env.flags()["lock"])
        command = [sys.executable, "-c", _READ_EVERYTHING, *map(str, given)]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            raise StoreError(
                f"{file} is cut short, at {size:,} of {used:,} bytes; "
                "restore it from a copy of the index"
            )
