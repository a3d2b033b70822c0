"""An open index. It follows the pointer, and gives a Reader of the latest commit."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from websim.core.errors import StoreError, UsageError
from websim.indexer.store import catalog, folder, rewriting, shard
from websim.indexer.store.catalog import Catalog
from websim.indexer.store.collection import Collections
from websim.indexer.store.database import Database
from websim.indexer.store.folder import Pointer
from websim.indexer.store.reader import Reader
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.shard import Shard

T = TypeVar("T")


@dataclass(frozen=True)
class Databases:
    """What one pointer names."""

    stamp: object  # of the pointer's file, and of the process that opened them
    pointer: Pointer
    catalog: Database
    shards: list[Database]
    collections: Collections


class Store:
    """Thread-safe. `path` is as the user gave it, and `folder` is where that led."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.resolve()
        self._pointer_file = str(self.folder / folder.POINTER)
        self._databases: Databases | None = self._open(path)

    @classmethod
    def open(
        cls,
        path: str | Path,
        create: bool = False,
        shards: int | None = None,
        settings: IndexSettings | None = None,
    ) -> Self:
        """`settings` apply only if the index is created by this call."""
        path = Path(path).expanduser()
        if create:
            with folder.disk_errors(path):
                _create_if_absent(path, 1 if shards is None else shards, settings)
        store = cls(path)
        if shards not in (None, count := len(store.databases().shards)):
            store.close()
            raise UsageError(
                f"{path} has {count} shard(s), not {shards}; "
                "leave the number out, or merge it into a new index"
            )
        return store

    def close(self) -> None:
        self._databases = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def databases(self) -> Databases:
        """Those that the pointer names now."""
        databases = self._databases or self.require_open()
        if databases.stamp != self._stamp():
            databases = self._databases = self._open(self.folder)
        return databases

    @property
    def settings(self) -> IndexSettings:
        return self.databases().pointer.settings

    def reader(self) -> Reader:
        now = self.databases()
        shards = [Shard(database.read(), database) for database in now.shards]
        listed = Catalog(now.catalog.read())
        return Reader(self.path, now.pointer.settings, listed, shards, now.collections)

    def write_catalog(self, change: Callable[[Catalog], T]) -> T:
        """In one commit. It needs no writer lock, so notes can be written during a build."""
        self.require_writable()
        if self.databases().catalog.is_stuck:
            self.compact_catalog()
        with folder.locked(self.folder, folder.CATALOG_LOCK):
            return self.databases().catalog.write(lambda txn: change(Catalog(txn)))

    def put_notes(self, notes: Mapping[str, bytes | None]) -> None:
        self.write_catalog(lambda listed: listed.put_notes(notes))

    def compact_catalog(self) -> None:
        with folder.locked(self.folder, folder.CATALOG_LOCK), folder.disk_errors(self.path):
            now = self.databases()
            name = rewriting.copy_catalog(now.catalog)
            replace(now.pointer, catalog=name).write(self.folder)

    def switch(self, **changes: Any) -> None:
        """Changes fields of the pointer. The caller holds the writer lock."""
        with folder.locked(self.folder, folder.CATALOG_LOCK), folder.disk_errors(self.path):
            replace(self.databases().pointer, **changes).write(self.folder)

    def require_open(self) -> Databases:
        if (databases := self._databases) is None:
            raise StoreError(f"{self.path} was closed; open it again")
        return databases

    def require_writable(self) -> None:
        now = self.databases()
        if not all(database.writable for database in (now.catalog, *now.shards)):
            raise StoreError(f"{self.path} is read-only; copy it to a folder that you can write")

    def _stamp(self) -> object:
        try:
            stat = os.stat(self._pointer_file)  # noqa: PTH116 - every query comes here
        except OSError:
            return None
        return stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, os.getpid()

    def _open(self, path: Path) -> Databases:
        while True:
            stamp = self._stamp()
            try:
                with folder.disk_errors(path):
                    pointer = Pointer.read(path)
                    listed = self._database(pointer.catalog, catalog.TABLES)
                    shards = [self._database(name, shard.TABLES) for name in pointer.shards]
            except StoreError:
                if stamp == self._stamp():  # otherwise a writer has just replaced those folders
                    raise
            else:
                return Databases(
                    stamp, pointer, listed, shards, Collections(pointer.settings.scoring)
                )

    def _database(self, name: str, tables: tuple[str, ...]) -> Database:
        if not (self.folder / name).is_dir():
            raise StoreError(f"{self.path} lacks {name}; restore or mount that folder")
        return Database.open(self.folder / name, tables)


def _create_if_absent(path: Path, shards: int, settings: IndexSettings | None) -> None:
    """The pointer comes last, so a creation that was killed is simply done again."""
    if not 1 <= shards <= folder.MOST_SHARDS:
        raise UsageError(f"asked for {shards} shards; give a number from 1 to {folder.MOST_SHARDS}")
    if not folder.is_vacant(path):
        return
    path.mkdir(parents=True, exist_ok=True)
    with folder.locked(path, folder.CATALOG_LOCK):
        if not (path / folder.POINTER).exists():
            (path / folder.NEXT_POINTER).touch()
            names = tuple(map(folder.new_name, range(shards)))
            pointer = Pointer(folder.new_name(None), names, settings or IndexSettings())
            for name in (pointer.catalog, *names):
                tables = shard.TABLES if name in names else catalog.TABLES
                Database.open(path.resolve() / name, tables, create=True)
                folder.sync(path / name)
            pointer.write(path)


@contextlib.contextmanager
def read_at(path: Path) -> Iterator[Reader]:
    """For a result that outlives the call which made it."""
    with Store.open(path) as store, store.reader() as reader:
        yield reader
