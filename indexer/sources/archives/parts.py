"""Finds the WARC data in a file: all of it, or the members of a WACZ."""

import contextlib
import functools
import gzip
import re
import shutil
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, BinaryIO

from websim.core.settings import MIB
from websim.indexer.sources import storage
from websim.indexer.sources.archives.stream import BOMB_ALLOWANCE, BOMB_RATIO, ArchiveStream
from websim.indexer.sources.bodies import GZIP_MAGIC
from websim.indexer.sources.storage import Entry

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, struct.error)
_ARCHIVE_NAME = re.compile(r".*\.w?arc(\.gz)?", re.IGNORECASE | re.DOTALL)
_CDXJ_NAME = re.compile(r".*\.cdxj?(\.gz)?", re.IGNORECASE | re.DOTALL)
_LOCAL_HEADER = re.compile(rb"PK\x03\x04.{22}(..)(..)([\w./-]{1,300}?\.warc(?:\.gz)?)", re.DOTALL)
_SALVAGE_BYTES = 16 * MIB  # how far into a cut WACZ its first WARC is looked for


@dataclass(frozen=True)
class Part:
    """One WARC or ARC: a stretch of a file."""

    name: str  # the file's location, with the member's name for a WACZ
    location: str
    start: int
    end: int

    def stream(self, file: BinaryIO, offset: int) -> ArchiveStream:
        """`file` is the one at `location`, and offsets count from its start."""
        file.seek(offset)
        first = file.read(16)
        is_plain = re.match(rb"\s*(WARC/|[a-z]+:)", first) or not self.name.endswith(".gz")
        return ArchiveStream(file, offset, self.end, first.startswith(GZIP_MAGIC) or not is_plain)


@dataclass(frozen=True)
class Cdxj:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass
class Contents:
    parts: list[Part] = field(default_factory=list)
    listings: list[Cdxj] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


def contents_of(entry: Entry, unpack_into: Path) -> Contents:
    """What an archive file holds. Compressed members are unpacked, as they allow no seeking."""
    whole = Part(entry.location, entry.location, 0, entry.size)
    with storage.open_file(entry.location) as file:
        if file.read(2) != b"PK":
            return Contents([whole], list(_neighbours(entry.location)))
        try:
            with zipfile.ZipFile(file) as bundle:
                return _members(entry, file, bundle, unpack_into)
        except ZIP_ERRORS:
            return _salvage(entry, file)


def holds_archive(location: str) -> bool:
    """False for a sound zip file that is no WACZ."""
    try:
        with storage.open_file(location) as file, zipfile.ZipFile(file) as bundle:
            return any(_ARCHIVE_NAME.fullmatch(name) for name in bundle.namelist())
    except ZIP_ERRORS:
        return True


def _neighbours(location: str) -> Iterator[Cdxj]:
    stem = re.sub(r"\.w?arc(\.gz)?$", "", location)
    shared = storage.child_of(storage.parent_of(location), "index")
    for base in dict.fromkeys([location, location.removesuffix(".gz"), stem, shared]):
        for name in (f"{base}.cdxj", f"{base}.cdxj.gz"):
            if storage.entry_at(name):
                yield Cdxj(name, functools.partial(_open_cdxj, name, None))
                return


def _members(entry: Entry, file: BinaryIO, bundle: zipfile.ZipFile, folder: Path) -> Contents:
    contents, room = Contents(), BOMB_ALLOWANCE + BOMB_RATIO * entry.size
    for number, member in enumerate(bundle.infolist()):
        name = f"{entry.location}/{member.filename}"
        is_archive = _ARCHIVE_NAME.fullmatch(member.filename)
        is_wanted = is_archive or _CDXJ_NAME.fullmatch(member.filename)
        steps = re.split(r"[/\\]", member.filename)
        refusal = None
        if ".." in steps or not steps[0]:
            refusal = "is named to lie outside the archive"
        elif not is_wanted:
            continue
        elif member.flag_bits & 1:
            refusal = "is encrypted"
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            refusal = "is packed with a method other than deflate"
        elif member.file_size > min(room, BOMB_ALLOWANCE + BOMB_RATIO * member.compress_size):
            refusal = f"unpacks to more than {BOMB_RATIO} times its size"
        if refusal:
            contents.refusals.append(f"the member {member.filename!r} {refusal}, and was not read")
            continue
        room -= member.file_size
        if not is_archive:
            opener = functools.partial(_open_cdxj, entry.location, member.filename)
            contents.listings.append(Cdxj(name, opener))
        elif member.compress_type == zipfile.ZIP_STORED:
            file.seek(max(0, member.header_offset) + 26)
            start = member.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
            end = min(start + member.file_size, entry.size)
            contents.parts.append(Part(name, entry.location, max(0, start), end))
        else:
            contents.parts.append(
                _unpack(bundle, member, name, folder / f"{number}.cache", contents)
            )
    return contents


def _unpack(
    bundle: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, path: Path, contents: Contents
) -> Part:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as target:
        try:
            with bundle.open(member) as packed:
                shutil.copyfileobj(packed, target, 1 << 12)
        except ZIP_ERRORS:
            contents.refusals.append(f"the member {member.filename!r} is damaged")
        return Part(name, path.as_posix(), 0, target.tell())


def _salvage(entry: Entry, file: BinaryIO) -> Contents:
    """A zip file's directory is at its end, but the WARCs in a cut WACZ lie there as they are."""
    contents = Contents(refusals=["the zip file is cut short or damaged"])
    file.seek(0)
    if found := _LOCAL_HEADER.search(file.read(_SALVAGE_BYTES)):
        start = found.start(3) + sum(struct.unpack("<HH", found[1] + found[2]))
        name = f"{entry.location}/{found[3].decode()}"
        contents.parts.append(Part(name, entry.location, start, entry.size))
    return contents


@contextlib.contextmanager
def _open_cdxj(location: str, member: str | None) -> Iterator[IO[bytes]]:
    with contextlib.ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(storage.open_file(location))
        if member:
            file = stack.enter_context(stack.enter_context(zipfile.ZipFile(file)).open(member))
        if (member or location).endswith(".gz"):
            file = stack.enter_context(gzip.open(file))  # type: ignore[arg-type]
        yield file
