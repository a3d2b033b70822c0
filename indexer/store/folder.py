"""The folder of an index: its marker file, its shards and the one-writer lock."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from websim.core.errors import StoreError, UsageError

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT = 3
MOST_SHARDS = 256
MARKER = "websim.json"
_DRAFT = "websim.json.new"
RECORD_INDEXES = "records"  # what a build has learnt of its archives; it can scan them again
PARCELS = "parcels"  # pages that workers have written, on their way into the shards
_LOCK = "writer.lock"
_POLL_SECONDS = 0.05
_CREATION_SECONDS = 60.0


def shard_path(path: Path, number: int) -> Path:
    return path / f"shard-{number:03}"


def catalog_path(path: Path) -> Path:
    return path / "catalog"


def read_shard_count(path: Path) -> int:
    """Refuses what is no index of this format, before anything in it is opened or locked."""
    if not path.exists():
        raise StoreError(
            f"there is no index at {path}; check the path, "
            f"or make one with `websim index SOURCE --index {path}`"
        )
    if not (path / MARKER).is_file():
        raise StoreError(
            f"{path} is not a websim index (it has no {MARKER}); "
            "name an index, or a new or empty folder to make one in"
        )
    try:
        marker = json.loads((path / MARKER).read_bytes())
        if marker["format"] > FORMAT:
            raise StoreError(
                f"{path} has format {marker['format']}, and this websim reads up to {FORMAT}; "
                "upgrade websim"
            )
        return range(1, MOST_SHARDS + 1).index(marker["shards"]) + 1
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(
            f"{path / MARKER} is damaged; it should read like {_marker(1)}, "
            "with the number of shard folders"
        ) from error


def create_if_absent(path: Path, shards: int, fill: Callable[[], None]) -> None:
    """The marker comes last, so a creation that was killed is simply done again."""
    if not 1 <= shards <= MOST_SHARDS:
        raise UsageError(f"asked for {shards} shards; give a number from 1 to {MOST_SHARDS}")
    deadline = time.monotonic() + _CREATION_SECONDS
    while _is_vacant(path):
        path.mkdir(parents=True, exist_ok=True)
        lock = _try_lock(path)
        if lock is None:
            _pause(path, deadline)
            continue
        try:
            if not (path / MARKER).exists():
                _write_draft(path, shards)
                fill()
                mark_as_current(path, shards)
        finally:
            lock.release()


def mark_as_current(path: Path, shards: int) -> None:
    """From here on, a websim that knows only an older format refuses the folder."""
    _write_draft(path, shards)
    (path / _DRAFT).replace(path / MARKER)
    sync(path)


def lock_for_writing(path: Path, wait: float) -> "BaseFileLock":
    """The system drops the lock when its process ends, so a killed writer leaves none behind."""
    deadline = time.monotonic() + wait
    while (lock := _try_lock(path)) is None:
        _pause(path, deadline)
    return lock


def sync(path: Path) -> None:
    """Makes a file's bytes, or a folder's names, survive a power cut."""
    if path.is_dir() and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def disk_bytes(path: Path, pattern: str = "*/**/*") -> int:
    total = 0
    for file in path.glob(pattern):
        with contextlib.suppress(FileNotFoundError):  # merged away meanwhile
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


def _write_draft(path: Path, shards: int) -> None:
    (path / _DRAFT).write_text(_marker(shards) + "\n")
    sync(path / _DRAFT)


def _marker(shards: int) -> str:
    return json.dumps({"format": FORMAT, "shards": shards})


def _is_vacant(path: Path) -> bool:
    if not path.is_dir():
        return not path.exists()
    names = {entry.name for entry in path.iterdir()}
    return MARKER not in names and (_DRAFT in names or names <= {_LOCK, "lost+found", ".DS_Store"})


def _try_lock(path: Path) -> "BaseFileLock | None":
    import filelock  # it imports asyncio, which a query should not wait for

    lock = filelock.FileLock(path / _LOCK, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return None
    return lock


def _pause(path: Path, deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise StoreError(
            f"another writer is changing {path}; wait until it ends (queries work meanwhile)"
        )
    time.sleep(_POLL_SECONDS)


def about_to_be_made(path: Path) -> Path | None:
    """The outermost folder that a new index at `path` creates or fills. None if one is there."""
    path = path.absolute()
    if path.is_dir() and not any(path.iterdir()):
        return path / "*"  # only what goes into it
    return next((step for step in [*reversed(path.parents), path] if not step.exists()), None)
