"""One LMDB environment: opened once in a process, and grown on demand."""

import contextlib
import os
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import lmdb

from websim.core.errors import StoreError
from websim.indexer.store import locks
from websim.indexer.store.madvise import let_go_of_file
from websim.indexer.store.transaction import Transaction, explained

T = TypeVar("T")

DATA, LOCK = "data.mdb", "lock.mdb"
# A map is only address space, unless that is limited. On Windows the file is as large as its map.
if sys.platform == "win32":
    _IS_MAP_FREE = False
else:
    import resource

    _IS_MAP_FREE = resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY
SMALLEST_MAP = 1 << (34 if _IS_MAP_FREE else 28)
# On macOS LMDB's write lock is a semaphore, which a killed writer never gives back.
LOCK_OUTLIVES_HOLDER = sys.platform == "darwin"
_COMMITTING = "committing"  # a file that is there during a commit on such a system
_GROWTH = 4
_MOST_READERS = 1022
_DRAIN_SECONDS = 10.0  # for the reads of this process to end, since growing the map ends them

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


class Database:
    """Thread-safe. It closes when nothing refers to it, or to one of its transactions."""

    def __init__(self, path: Path, tables: Sequence[str], create: bool) -> None:
        self.path, file = path, path / DATA
        size = file.stat().st_size if file.is_file() else 0
        if create:  # nobody else has it open, which resets a lock that a killed writer left
            (path / _COMMITTING).unlink(missing_ok=True)
        elif not size:
            raise StoreError(f"{file} is missing or empty; restore it from a copy of the index")
        self.writable = create or all(os.access(each, os.W_OK) for each in (path, file))
        self._locking = self.writable or os.access(path / LOCK, os.W_OK)
        self._reads: dict[Any, contextlib.ExitStack | None] = {}
        self._growing = threading.Lock()
        writing = self.writable and not self.is_stuck
        self.env = env = lmdb.open(
            str(path),
            map_size=max(SMALLEST_MAP, size * _GROWTH if _IS_MAP_FREE else size),
            max_dbs=len(tables),
            max_readers=_MOST_READERS,
            readonly=not writing,
            lock=self._locking,
            create=create,
            mode=0o777,
        )
        self.close = weakref.finalize(self, _close, env)
        self.close.atexit = False  # it would wait for the queries of daemon threads
        self.inode = file.stat().st_ino
        try:
            require_whole(env, file)
            with env.begin(write=True) if writing else contextlib.nullcontext() as txn:
                self._tables = {
                    name: env.open_db(name.encode(), txn, create=create) for name in tables
                }
        except BaseException:
            self.close()
            raise

    @classmethod
    def open(cls, path: Path, tables: Sequence[str], create: bool = False) -> "Database":
        """LMDB's locks break if one process opens an environment twice, so all share one."""
        with _opening:
            known, env = _open.get(path, (lambda: None, None))
            database, file = known(), path / DATA
            if database and database.close.alive and file.exists():
                if file.stat().st_ino == database.inode:
                    return database
            elif env:  # it is being dropped, or was inherited from the parent process
                env.close()
            try:
                database = cls(path, tables, create)
            except lmdb.Error as error:
                raise explained(path, error) from error
            _open[path] = weakref.ref(database), database.env
            return database

    @property
    def is_stuck(self) -> bool:
        """Whether a killed writer holds LMDB's lock. Only a copy can then be written."""
        if not (LOCK_OUTLIVES_HOLDER and (self.path / _COMMITTING).exists()):
            return False
        with locks.committing(self.path):
            return (self.path / _COMMITTING).exists()

    def read(self) -> Transaction:
        guard = None
        if not self._locking:
            guard = contextlib.ExitStack()
            guard.enter_context(locks.unlocked_reading(self.path))
        with self._growing:
            try:
                try:
                    raw = self.env.begin()
                except lmdb.MapResizedError:
                    self._grow()
                    raw = self.env.begin()
            except lmdb.Error as error:
                raise explained(self.path, error) from error
            self._reads[raw] = guard
        return Transaction(self.path, raw, self._tables, self._end_read)

    def write(self, change: Callable[[Transaction], T]) -> T:
        """Commits all of `change` or none. It runs again if the map has to grow."""
        try:
            with self._growing:
                info = self.env.info()
                used = info["last_pgno"] * self.env.stat()["psize"]
                if 2 * used > info["map_size"] and not self._reads:  # now it costs no reader
                    self._grow()
            while True:
                try:
                    return self._commit(change)
                except (lmdb.MapFullError, lmdb.MapResizedError):
                    with self._growing:
                        self._grow()
        except lmdb.Error as error:
            raise explained(self.path, error) from error

    def let_go(self) -> None:
        """Takes what was read out of resident memory. It stays readable."""
        with self._growing:
            let_go_of_file(self.path / DATA)

    def _commit(self, change: Callable[[Transaction], T]) -> T:
        with locks.committing(self.path), contextlib.ExitStack() as stack:
            if LOCK_OUTLIVES_HOLDER:
                (self.path / _COMMITTING).touch()
                stack.callback((self.path / _COMMITTING).unlink)
            with self.env.begin(write=True) as raw:
                return change(Transaction(self.path, raw, self._tables, lambda _: None))

    def _end_read(self, raw: Any) -> None:
        raw.abort()
        if guard := self._reads.pop(raw):
            guard.close()

    def _grow(self) -> None:
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self._reads and time.monotonic() < deadline:
            time.sleep(0.005)
        size = max(self.env.info()["map_size"], (self.path / DATA).stat().st_size)
        self.env.set_mapsize(_GROWTH * size)


_open: dict[Path, tuple[Callable[[], Database | None], Any]] = {}
_opening = threading.RLock()


def _close(env: Any) -> None:
    with _opening:
        env.close()


def _after_fork() -> None:
    """A child may use neither its parent's environments nor the locks of its threads."""
    global _opening
    _opening = threading.RLock()
    _open.update({path: (lambda: None, env) for path, (_, env) in _open.items()})


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def require_whole(env: Any, file: Path) -> None:
    """Reading past the end of a file that was cut short would kill this process with SIGBUS.

    A sound file can also end early, if its last pages are free. So another process finds out.
    """
    used = (env.info()["last_pgno"] + 1) * env.stat()["psize"]
    size = file.stat().st_size
    if size < used:
        given = env.path(), *(str(env.flags()[name]) for name in ("subdir", "lock"))
        command = [sys.executable, "-c", _READ_EVERYTHING, *given]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            raise StoreError(
                f"{file} is cut short, at {size:,} of {used:,} bytes; "
                "restore it from a copy of the index"
            )
