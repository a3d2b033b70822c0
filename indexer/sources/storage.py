"""Files on the local disk or behind an fsspec URL. A location is an absolute path or such a URL."""

import contextlib
import itertools
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, cast
from urllib.parse import quote

from websim.core.errors import SourceError
from websim.core.identity import file_url, to_micros

_REMOTE = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_SORTED_AT_ONCE = 10_000  # a larger folder is sorted in runs, so that memory stays flat
_REMOTE_BLOCK = 1 << 18  # the default reads 50 MB ahead for every record
_REMOTE_RUN = 1 << 22


@dataclass(frozen=True)
class Entry:
    location: str
    is_folder: bool = False
    is_link: bool = False
    size: int = 0
    modified: int = 0  # microseconds since 1970

    @property
    def name(self) -> str:
        return name_of(self.location)


def is_remote(location: str) -> bool:
    return _REMOTE.match(location) is not None


def name_of(location: str) -> str:
    return location.rpartition("/")[2]


def parent_of(location: str) -> str:
    return location.rpartition("/")[0] or "/"


def child_of(folder: str, path: str) -> str:
    return f"{folder.rstrip('/')}/{path}"


def url_of(location: str) -> str:
    if is_remote(location):
        return quote(location, safe=":/@", errors="surrogateescape")
    return file_url(Path(location))


def real_location(location: str) -> str:
    """The location with its symbolic links followed."""
    if is_remote(location):
        return location.rstrip("/")
    return Path(os.path.realpath(location)).as_posix()


def is_inside(location: str, folder: str) -> bool:
    return real_location(location).startswith(child_of(folder, ""))


def open_file(location: str, in_order: bool = False) -> BinaryIO:
    """`in_order` says that much of the file will be read, from front to back."""
    if not is_remote(location):
        return Path(location).open("rb")
    with _remote(location) as (system, path):
        block = _REMOTE_RUN if in_order else _REMOTE_BLOCK
        return cast(BinaryIO, system.open(path, "rb", block_size=block))


def entry_at(location: str) -> Entry | None:
    """The regular file or folder at a location. Pipes and devices, which can block, are None."""
    try:
        if not is_remote(location):
            return _local_entry(location, Path(location).stat())
        with _remote(location) as (system, path):
            return _remote_entry(location, system.info(path))
    except PermissionError:
        raise
    except (OSError, ValueError) as error:  # ValueError: a NUL in the name
        if is_remote(location) and not isinstance(error, FileNotFoundError):
            raise
        return None


def list_folder(folder: str) -> Iterator[Entry]:
    """A folder's entries by name. Links are not followed."""
    if is_remote(folder):
        with _remote(folder) as (system, path):
            listed = {info["name"].rstrip("/"): info for info in system.ls(path, detail=True)}
            system.invalidate_cache()  # or this process would never see a file that comes later
        for name in sorted(listed.keys() - {path.rstrip("/")}):
            yield _remote_entry(child_of(folder, name_of(name)), listed[name])
        return
    with os.scandir(folder) as listing:
        while names := sorted(item.name for item in itertools.islice(listing, _SORTED_AT_ONCE)):
            for name in names:
                location = child_of(folder, name)
                try:
                    entry = _local_entry(location, os.lstat(location))
                except FileNotFoundError:  # removed since it was listed
                    continue
                if entry:
                    yield entry


def _local_entry(location: str, status: os.stat_result) -> Entry | None:
    is_folder, is_link = stat.S_ISDIR(status.st_mode), stat.S_ISLNK(status.st_mode)
    if not (is_folder or is_link or stat.S_ISREG(status.st_mode)):
        return None
    return Entry(location, is_folder, is_link, status.st_size, status.st_mtime_ns // 1000)


def _remote_entry(location: str, info: dict[str, Any]) -> Entry:
    keys = ("LastModified", "last_modified", "mtime", "created")
    moment = next((info[key] for key in keys if info.get(key)), 0)
    if isinstance(moment, datetime):
        modified = to_micros(moment)
    else:
        modified = int(moment * 1e6) if isinstance(moment, int | float) else 0
    is_folder = info["type"] == "directory"
    return Entry(location, is_folder, bool(info.get("islink")), info.get("size") or 0, modified)


@contextlib.contextmanager
def _remote(location: str) -> Iterator[tuple[Any, str]]:
    """The file system and path of a URL. Each back end's own errors come out as OSError."""
    scheme = location.partition(":")[0]
    try:
        import fsspec

        found = fsspec.url_to_fs(location)
    except ImportError as error:
        raise SourceError(
            f"{location}: reading {scheme}:// needs a package that is missing ({error}); "
            "run: pip install 'websim[cluster]'"
        ) from error
    except (ValueError, TypeError, OSError) as error:
        raise SourceError(
            f"{location}: cannot read {scheme}:// ({error}); name a file, a folder or an http URL"
        ) from error
    try:
        yield found
    except OSError:
        raise
    except Exception as error:
        raise OSError(str(error)) from error
