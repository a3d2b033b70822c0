"""Opens a zip file, which may itself be a stretch of another, and finds the archives in it."""

import contextlib
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from websim.core.settings import MIB
from websim.indexer.sources import storage
from websim.indexer.sources.storage import Entry

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, struct.error)
WARC_NAME = re.compile(r".*\.w?arc(\.gz|\.zstd?)?(\.open)?", re.IGNORECASE | re.DOTALL)
WACZ_NAME = re.compile(r".*\.wacz", re.IGNORECASE | re.DOTALL)
_LOCAL_HEADER = re.compile(rb"PK\x03\x04.{22}(..)(..)([\w./-]{1,300}?\.warc(?:\.gz)?)", re.DOTALL)
_SALVAGE_BYTES = 16 * MIB  # how far into a cut WACZ its first WARC is looked for


@contextlib.contextmanager
def open_zip(location: str, start: int, end: int) -> Iterator[zipfile.ZipFile]:
    with storage.open_file(location) as file:
        try:
            bundle = zipfile.ZipFile(_FileSlice(file, start, end))
        except zipfile.BadZipFile as error:
            if isinstance(error.__context__, OSError):  # zipfile takes a failed read for damage
                raise error.__context__ from None
            raise
        with bundle:
            yield bundle


def holds_archive(entry: Entry) -> bool:
    """A damaged zip file counts if it has a WARC in it or is named as a WACZ."""
    if (names := member_names(entry)) is None:
        return bool(WACZ_NAME.fullmatch(entry.name) or first_warc(entry.location, 0, entry.size))
    return any(WARC_NAME.fullmatch(name) or WACZ_NAME.fullmatch(name) for name in names)


def member_names(entry: Entry) -> list[str] | None:
    """None if the zip file is damaged."""
    try:
        with open_zip(entry.location, 0, entry.size) as bundle:
            return bundle.namelist()
    except ZIP_ERRORS:
        return None


def refusal_of(member: zipfile.ZipInfo) -> str | None:
    """Completes "the member ..."."""
    if member.flag_bits & 1:
        return "is encrypted"
    # Python unpacks the others without a limit.
    is_bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    return None if is_bounded else "is packed with a method other than deflate"


def first_warc(location: str, start: int, end: int) -> tuple[str, int] | None:
    """Its name and offset. A cut zip file lacks its directory, but its WARCs lie as they are."""
    with storage.open_file(location) as file:
        file.seek(start)
        found = _LOCAL_HEADER.search(file.read(min(_SALVAGE_BYTES, end - start)))
    if found is None:
        return None
    name_and_extra = sum(struct.unpack("<HH", found[1] + found[2]))
    return found[3].decode(), start + found.start(3) + name_and_extra


class _FileSlice(storage.Seekable):
    """A part of a file, as a file of its own."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        super().__init__(end - start)
        self._file, self._start = file, start

    def read_at(self, offset: int, size: int) -> bytes:
        self._file.seek(self._start + offset)
        return self._file.read(size)
