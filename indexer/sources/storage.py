"""Files on the local disk or behind an fsspec URL. A location is an absolute path or such a URL."""

import contextlib
import io
import itertools
import os
import re
import stat
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast
from urllib.parse import quote

from websim.core.errors import SourceError
from websim.core.identity import file_url, to_micros
from websim.core.logins import url_without_login

_REMOTE = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_SORTED_AT_ONCE = 10_000  # a larger folder is sorted in runs, so that memory stays flat
_REMOTE_BLOCK = 1 << 18  # the default reads 50 MB ahead for every record
_LEAST_READ = 1 << 13  # Python's own default depends on its version
_REMOTE_RUN = 1 << 22
_RETRY_SECONDS = (0.1, 0.5, 2.0)  # before each further try, after the back end's own tries
_Result = TypeVar("_Result")
Version = tuple[int, int]  # of a remote object: its size, and the second in which it was written


class ReplacedError(OSError):
    def __init__(self) -> None:
        super().__init__("it was replaced while it was being read")


_PERMANENT_ERRORS = (
    FileNotFoundError,
    PermissionError,
    IsADirectoryError,
    NotADirectoryError,
    ReplacedError,
)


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
        return quote(url_without_login(location), safe=":/@", errors="surrogateescape")
    return file_url(Path(location))


def folder_url(location: str) -> str:
    """With the last slash, so that it begins the URLs of the folder's files and no others."""
    return child_of(url_of(location), "")


def real_location(location: str) -> str:
    """The location with its symbolic links followed."""
    if is_remote(location):
        return location.rstrip("/")
    return Path(os.path.realpath(location)).as_posix()


def is_inside(location: str, folder: str) -> bool:
    return real_location(location).startswith(child_of(folder, ""))


def open_file(location: str, in_order: bool = False, version: Version | None = None) -> BinaryIO:
    """`in_order` says that much of the file will be read, from front to back.

    A remote object raises ReplacedError if it changes during the read, or is not that `version`.
    """
    if not is_remote(location):
        return Path(location).open("rb")
    block = _REMOTE_RUN if in_order else _REMOTE_BLOCK
    return cast(BinaryIO, io.BufferedReader(_RemoteFile(location, block, version), _LEAST_READ))


def entry_at(location: str) -> Entry | None:
    """The regular file or folder at a location. Pipes and devices, which can block, are None."""
    try:
        if not is_remote(location):
            return _local_entry(location, Path(location).stat())
        system, path = _remote(location)
        return _remote_entry(location, _retried(lambda: system.info(path)))
    except PermissionError:
        raise
    except (OSError, ValueError) as error:  # ValueError: a NUL in the name
        if is_remote(location) and not isinstance(error, FileNotFoundError):
            raise
        return None


def list_folder(folder: str) -> Iterator[Entry]:
    """A folder's entries by name. Links are not followed."""
    if is_remote(folder):
        system, path = _remote(folder)
        infos = _retried(lambda: system.ls(path, detail=True))
        listed = {info["name"].rstrip("/"): info for info in infos}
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


def _remote(location: str) -> tuple[Any, str]:
    """The file system and path of a URL."""
    scheme = location.partition(":")[0]
    try:
        import fsspec

        return cast(tuple[Any, str], fsspec.url_to_fs(location))
    except ImportError as error:
        raise SourceError(
            f"{location}: reading {scheme}:// needs a package that is missing ({error}); "
            "run: pip install 'websim[cluster]'"
        ) from error
    except (ValueError, TypeError, OSError) as error:
        raise SourceError(
            f"{location}: cannot read {scheme}:// ({error}); name a file, a folder or an http URL"
        ) from error


def _retried(attempt: Callable[[], _Result]) -> _Result:
    """Each back end has errors of its own for a dropped connection. All come out as OSError."""
    pauses = iter(_RETRY_SECONDS)
    while True:
        try:
            return attempt()
        except _PERMANENT_ERRORS:
            raise
        except Exception as error:
            if (pause := next(pauses, None)) is None:
                cause = " ".join(str(error).split()) or type(error).__name__
                raise ConnectionError(f"{cause} (tried {len(_RETRY_SECONDS) + 1} times)") from error
            time.sleep(pause)


class Seekable(io.RawIOBase):
    """A read-only file of a known size. A subclass says how to get its bytes."""

    def __init__(self, size: int) -> None:
        self._size, self._position = size, 0

    def read_at(self, offset: int, size: int) -> bytes:
        raise NotImplementedError

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._size - self._position)
        data = self.read_at(self._position, size) if size > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class _RemoteFile(Seekable):
    """Opens the object again, and goes on at the same place, when a read fails."""

    def __init__(self, location: str, block: int, version: Version | None) -> None:
        self._version, self._tag = version, None
        self._file: Any = None
        self._system, self._path = _remote(location)
        self._block = block
        super().__init__(_retried(lambda: int(self._opened().seek(0, io.SEEK_END))))

    def read_at(self, offset: int, size: int) -> bytes:
        def attempt() -> bytes:
            try:
                self._opened().seek(offset)
                data: bytes = self._file.read(size)
                if len(data) < size:
                    raise ConnectionError("the data ended early")
            except Exception:
                self._discard_file()
                self._system.invalidate_cache()
                raise
            return data

        return _retried(attempt)

    def close(self) -> None:
        self._discard_file()
        super().close()

    def _opened(self) -> Any:
        if self._file is None:
            self._file = self._system.open(self._path, "rb", block_size=self._block)
            if details := getattr(self._file, "details", None):
                self._require_same(details)
        return self._file

    def _require_same(self, details: dict[str, Any]) -> None:
        entry = _remote_entry(self._path, details)
        version, tag = (entry.size, entry.modified // 1_000_000), details.get("ETag")
        if self._version not in (None, version) or self._tag not in (None, tag):
            self._discard_file()
            raise ReplacedError
        self._version, self._tag = version, tag

    def _discard_file(self) -> None:
        file, self._file = self._file, None
        with contextlib.suppress(Exception):  # its connection may be the one that dropped
            if file is not None:
                file.close()
