"""The folder of an index: the pointer to its databases, and its locks."""

import contextlib
import json
import math
import os
import re
import secrets
import shutil
import time
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from websim.core.errors import StoreError
from websim.core.waiting import HEARTBEAT_SECONDS, Heartbeat, no_heartbeat
from websim.indexer.store.settings import IndexSettings

FORMAT = 3
MOST_SHARDS = 256
POINTER = "websim.json"
NEXT_POINTER = "websim.json.new"
WRITER_LOCK, CATALOG_LOCK = "writer.lock", "catalog.lock"
RECORD_INDEXES = "records"  # what a build has learnt of its archives; it can scan them again
DRAFT = "draft-"  # begins the name of a folder that is still being written
_DATABASE = re.compile(r"(?:catalog|shard-\d{3})(?:-[0-9a-f]+)?")
_DRAFT = re.compile(rf"{DRAFT}[0-9a-f]{{16}}(?:-whole)?")


class OldFormatError(StoreError):
    """The index has to be migrated before it can be read."""


@dataclass(frozen=True)
class Pointer:
    """Which folders make up the index, and its settings. One rename switches them all."""

    catalog: str
    shards: tuple[str, ...]
    settings: IndexSettings

    @classmethod
    def read(cls, path: Path) -> Self:
        """Refuses what is no index of this format, before anything in it is opened or locked."""
        if not path.exists():
            raise StoreError(
                f"there is no index at {path}; check the path, "
                f"or make one with `websim index SOURCE --index {path}`"
            )
        if not (path / POINTER).is_file():
            raise StoreError(
                f"{path} is not a websim index (it has no {POINTER}); "
                "name an index, or a new or empty folder to make one in"
            )
        try:
            stored = json.loads((path / POINTER).read_bytes())
            if stored["format"] > FORMAT:
                raise StoreError(
                    f"{path} has format {stored['format']}, and this websim reads up to {FORMAT}; "
                    "upgrade websim"
                )
            if stored["format"] < FORMAT:
                raise OldFormatError(f"{path} was written by an earlier websim; open it again")
            catalog, first, *rest = names = stored["catalog"], *stored["shards"]
            if not all(map(_DATABASE.fullmatch, names)):
                raise ValueError(names)
            return cls(catalog, (first, *rest), IndexSettings.from_json(stored["settings"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise StoreError(
                f"{path / POINTER} is damaged; restore it from a copy of the index"
            ) from error

    def write(self, path: Path) -> None:
        stored = {"format": FORMAT, **vars(self), "settings": self.settings.to_json()}
        draft = path / NEXT_POINTER
        draft.write_text(json.dumps(stored) + "\n")
        if (path / POINTER).exists():
            copy_rights(path / POINTER, draft)
        # Readers tell pointers apart by their times, and the system's own are too coarse.
        os.utime(draft, ns=(time.time_ns(),) * 2)
        sync(draft)
        sync(path)
        draft.replace(path / POINTER)
        sync(path)


def new_name(shard: int | None) -> str:
    """For a shard's folder, or with None the catalog's. No name is ever used twice."""
    return f"{'catalog' if shard is None else f'shard-{shard:03}'}-{secrets.token_hex(4)}"


def is_vacant(path: Path) -> bool:
    """Whether an index may be made here. A creation that was killed has left its next pointer."""
    if not path.is_dir():
        return not path.exists()
    names = {entry.name for entry in path.iterdir()}
    is_empty = names <= {WRITER_LOCK, CATALOG_LOCK, "lost+found", ".DS_Store"}
    return POINTER not in names and (is_empty or NEXT_POINTER in names)


def sweep(path: Path, kept: Container[str] = ()) -> None:
    """Deletes the drafts, and the databases that the pointer does not name.

    Readers go on with the files that they have open. Windows keeps those, for the next sweep.
    """
    with locked(path, CATALOG_LOCK):
        pointer = Pointer.read(path)
        for entry in path.iterdir():
            is_ours = _DATABASE.fullmatch(entry.name) or _DRAFT.fullmatch(entry.name)
            is_used = entry.name in (pointer.catalog, *pointer.shards) or entry.name in kept
            if is_ours and not is_used:
                shutil.rmtree(entry, ignore_errors=True)


@contextlib.contextmanager
def locked(
    path: Path, name: str, wait: float = -1, heartbeat: Heartbeat = no_heartbeat
) -> Iterator[None]:
    """Holds one of the index's locks, which the system drops when its process ends."""
    import filelock  # it imports asyncio, which a query should not wait for

    lock = filelock.FileLock(path / name, thread_local=False)
    end = time.monotonic() + (wait if wait >= 0 else math.inf)
    while True:
        with disk_errors(path), contextlib.suppress(filelock.Timeout):
            lock.acquire(min(max(end - time.monotonic(), 0), HEARTBEAT_SECONDS))
            break
        if time.monotonic() >= end:
            raise StoreError(
                f"another writer is changing {path}; wait until it ends (queries work meanwhile)"
            )
        heartbeat()
    try:
        yield
    finally:
        lock.release()


def sync(path: Path) -> None:
    """Makes a file's bytes, or a folder's names, survive a power cut."""
    if path.is_dir() and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def copy_rights(old: Path, new: Path) -> None:
    shutil.copymode(old, new)
    with contextlib.suppress(OSError, AttributeError):  # only some users may give a file away
        shutil.chown(new, old.stat().st_uid, old.stat().st_gid)


def disk_bytes(path: Path, pattern: str = "*/**/*") -> int:
    total = 0
    with contextlib.suppress(FileNotFoundError):  # a whole folder was replaced meanwhile
        for file in path.glob(pattern):
            with contextlib.suppress(FileNotFoundError):
                total += file.stat().st_size if file.is_file() else 0
    return total


@contextlib.contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"{error.filename or path}: {error.strerror or error}; "
            "check the path, its permissions and the disk's free space, then try again"
        ) from error


def about_to_be_made(path: Path) -> Path | None:
    """The outermost folder that a new index at `path` creates or fills. None if one is there."""
    path = path.absolute()
    if path.is_dir() and not any(path.iterdir()):
        return path / "*"  # only what goes into it
    return next((step for step in [*reversed(path.parents), path] if not step.exists()), None)
