"""Folders that clients fill piece by piece, so that a job can read many files, or a large one."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path

from starlette.exceptions import HTTPException

from websim.core.errors import SourceError, UsageError
from websim.core.scratch import Scratch
from websim.core.settings import MIB
from websim.indexer.sources.folders import walk
from websim.indexer.sources.formats import Format, format_of, suffix_of
from websim.indexer.sources.inputs import Upload
from websim.indexer.sources.naming import identify
from websim.server.settings import FOLDER_FILES, KEPT_FOLDERS

FOLDER_PATTERN = r"^[0-9A-Za-z-]{16,64}$"
_STYLE_SUFFIXES = ("css", "js", "mjs", "woff", "woff2", "ttf", "otf")
_BAD_NAME = re.compile(r"\.{0,2}|.*[\0\\].*|[A-Za-z]:.*", re.DOTALL)


class Folder:
    """It is also deleted when the last reference to it goes, as with a cancelled job."""

    def __init__(self) -> None:
        self._scratch = Scratch()
        self.root = self._scratch.path / "upload"
        self.root.mkdir()
        self.sizes: dict[str, int] = {}

    def close(self) -> None:
        self._scratch.close()

    def write(self, name: str, offset: int, piece: bytes, modified: float | None) -> None:
        path = self.root / name
        if any(map(_BAD_NAME.fullmatch, name.split("/"))):
            raise UsageError(f"{name!r} is no path within a folder; give one like site/index.html")
        if offset > (size := self.sizes.get(name, 0)):
            raise HTTPException(409, f"{name} has {size:,} bytes so far; send the file again")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.truncate(offset)
                file.write(piece)
            if modified is not None:
                os.utime(path, (modified, modified))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise SourceError(f"{name}: the server cannot store it ({cause})") from None
        self.sizes[name] = offset + len(piece)

    def sources(self, warnings: list[str], pictures: bool) -> list[Upload]:
        """What a job is to read. `warnings` gets why each other top-level entry gives no page.

        With `pictures`, those are found under any name.
        """
        pages = [Path(found.entry.location) for found in walk(self.root.as_posix(), pictures)]
        tops = {path.relative_to(self.root).parts[0] for path in pages}
        names, sources = list(self._unused(tops)), []
        try:
            identify(self.root, Path, pictures)
            sources.append(Upload(self.root))
        except SourceError:  # it holds no page, so what the walk met is named one by one
            names += (path.relative_to(self.root).as_posix() for path in pages)
        for name in names:
            try:
                sources.append(self._checked(name))
            except SourceError as error:
                warnings.append(self._without_root(str(error)))
        return sources

    @contextlib.contextmanager
    def read(self) -> Iterator[Path]:
        """Deletes the folder afterwards, and keeps its path on the server out of errors."""
        try:
            yield self.root
        except SourceError as error:
            raise SourceError(self._without_root(str(error))) from None
        finally:
            self.close()

    def _without_root(self, message: str) -> str:
        return message.replace(f"{self.root}/", "").replace(str(self.root), "the upload")

    def _unused(self, tops: set[str]) -> Iterator[str]:
        """Top-level entries that hold no page, and are no page's style or resource folder."""
        stems = tuple(Path(top).stem for top in tops)
        for top in sorted({name.partition("/")[0] for name in self.sizes} - tops):
            is_file = top in self.sizes
            serves = suffix_of(top) in _STYLE_SUFFIXES if is_file else top.startswith(stems)
            if not (top.startswith(".") or (serves and tops)):
                yield top

    def _checked(self, name: str) -> Upload:
        path = self.root / name
        if self.sizes.get(name) and format_of(str(path)) is Format.TEXT:  # never a list to fetch
            raise SourceError(f"{name}: it is plain text, not a page; paste a list of URLs instead")
        identify(path, Path)
        return Upload(self.root, name)


class Folders:
    """Those that no job has taken yet. Together they hold at most `most_bytes`."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self._folders: dict[str, Folder] = {}
        self._lock = threading.Lock()

    def write(self, key: str, name: str, offset: int, piece: bytes, modified: float | None) -> None:
        with self._lock:
            folder = self._folders.pop(key) if key in self._folders else Folder()
            self._folders[key] = folder
            while len(self._folders) > KEPT_FOLDERS or self._bytes() + len(piece) > self.most_bytes:
                self._folders.pop(next(iter(self._folders))).close()  # the one idle for longest
                if key not in self._folders:
                    raise _too_large(f"{self.most_bytes // MIB:,} MiB")
            if len(folder.sizes) >= FOLDER_FILES:
                raise _too_large(f"{FOLDER_FILES:,} files")
            folder.write(name, offset, piece, modified)

    def take(self, key: str) -> Folder:
        with self._lock:
            if key not in self._folders:
                raise HTTPException(404, "the server no longer has these files; send them again")
            return self._folders.pop(key)

    def close(self) -> None:
        with self._lock:
            while self._folders:
                self._folders.popitem()[1].close()

    def _bytes(self) -> int:
        return sum(sum(folder.sizes.values()) for folder in self._folders.values())


def _too_large(limit: str) -> HTTPException:
    return HTTPException(413, f"the upload is over {limit}; use the command line for more")
