"""Finds the WARC data in a file: all of it, or the members of a WACZ."""

import contextlib
import functools
import itertools
import re
import shutil
import struct
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, BinaryIO

from websim.indexer.sources import bodies, storage
from websim.indexer.sources.archives.stream import BOMB_ALLOWANCE, BOMB_RATIO, ArchiveStream
from websim.indexer.sources.archives.zstd import ZstdStream
from websim.indexer.sources.bodies import GZIP_MAGIC, ZSTD_DICTIONARY_MAGIC, ZSTD_MAGIC
from websim.indexer.sources.storage import Entry
from websim.indexer.sources.zips import WACZ_NAME, WARC_NAME, ZIP_ERRORS, first_warc, open_zip

_CDXJ_NAME = re.compile(r".*\.cdxj?(\.gz)?", re.IGNORECASE | re.DOTALL)
_PAGES_NAME = re.compile(r"pages/[^/]*\.jsonl")
_MAX_DEPTH = 4  # zip files within each other


@dataclass(frozen=True)
class Part:
    """One WARC or ARC: a stretch of a file."""

    name: str  # the file's location, with the member's name for a WACZ
    location: str
    start: int
    end: int
    package: str = ""  # the name of the WACZ that holds it

    def stream(self, file: BinaryIO, offset: int, end: int | None = None) -> ArchiveStream:
        """`file` is the one at `location`, and offsets count from its start."""
        file.seek(offset)
        first, end = file.read(16), self.end if end is None else end
        if re.match(rb"\s*(WARC/|[a-z]+:)", first):
            return ArchiveStream(file, offset, end, is_packed=False)
        if first.startswith(GZIP_MAGIC):
            return ArchiveStream(file, offset, end, is_packed=True)
        if first.startswith((ZSTD_MAGIC, ZSTD_DICTIONARY_MAGIC)) or self.name.endswith(".zst"):
            return ZstdStream(file, offset, end, dictionary_at=self.start)
        return ArchiveStream(file, offset, end, is_packed=self.name.endswith(".gz"))


@dataclass(frozen=True)
class Listing:
    """A CDXJ, or a WACZ's list of its pages."""

    name: str
    package: str  # it speaks only of the parts of this WACZ
    open: Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass
class Contents:
    parts: list[Part] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    page_lists: list[Listing] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


def contents_of(entry: Entry, unpack_into: Path) -> Contents:
    """What an archive file holds. Compressed members are unpacked, as they allow no seeking."""
    whole = Part(entry.location, entry.location, 0, entry.size)
    with storage.open_file(entry.location) as file:
        if file.read(2) != b"PK":
            return Contents([whole], list(_cdxj_beside(entry.location)))
    opening = _WaczReader(unpack_into, BOMB_ALLOWANCE + BOMB_RATIO * entry.size)
    opening.add_package(whole, 1)
    return opening.contents


def _cdxj_beside(location: str) -> Iterator[Listing]:
    packed = re.sub(r"\.(gz|zst)$", "", location)
    stem = re.sub(r"\.w?arc$", "", packed)
    shared = storage.child_of(storage.parent_of(location), "index")
    for base in dict.fromkeys([location, packed, stem, shared]):
        for name in (f"{base}.cdxj", f"{base}.cdxj.gz"):
            if storage.entry_at(name):
                yield Listing(name, "", functools.partial(_open_listing, name, None))
                return


class _WaczReader:
    """Goes through a WACZ, and through those inside it: Browsertrix packs a collection so."""

    def __init__(self, folder: Path, room: int) -> None:
        self.contents = Contents()
        self._folder = folder
        self._room = room  # bytes that may still be unpacked
        self._numbers = itertools.count()

    def add_package(self, package: Part, depth: int) -> None:
        contents, which = self.contents, "the zip file"
        if package.package:
            which = f"the member {package.name.removeprefix(package.package + '/')!r}"
        before = len(contents.parts), len(contents.refusals)
        try:
            with open_zip(package.location, package.start, package.end) as bundle:
                for member in bundle.infolist():
                    self._add_member(package, bundle, member, depth)
        except ZIP_ERRORS:
            contents.refusals.append(f"{which} is cut short or damaged")
            found = first_warc(package.location, package.start, package.end)
            if found and len(contents.parts) == before[0]:
                name, start = f"{package.name}/{found[0]}", found[1]
                contents.parts.append(
                    replace(package, name=name, start=start, package=package.name)
                )
        if package.package and (len(contents.parts), len(contents.refusals)) == before:
            contents.refusals.append(f"{which} holds no WARC")

    def _add_member(
        self, package: Part, bundle: zipfile.ZipFile, member: zipfile.ZipInfo, depth: int
    ) -> None:
        path, contents = member.filename, self.contents
        name, steps = f"{package.name}/{path}", re.split(r"[/\\]", path)
        kinds = (WARC_NAME, WACZ_NAME, _CDXJ_NAME, _PAGES_NAME)
        kind = next((kind for kind in kinds if kind.fullmatch(path)), None)
        if ".." in steps or not steps[0]:
            refusal: str | None = "is named to lie outside the archive"
        elif kind is None or steps[0] == "__MACOSX":
            return
        elif kind is WACZ_NAME and depth == _MAX_DEPTH:
            refusal = f"lies within {_MAX_DEPTH} zip files"
        else:
            refusal = self._refusal(member)
        if refusal:
            contents.refusals.append(f"the member {path!r} {refusal}, and was not read")
            return
        self._room -= member.file_size
        if kind is WACZ_NAME:
            self.add_package(self._place(package, bundle, member), depth + 1)
        elif kind is WARC_NAME:
            contents.parts.append(self._place(package, bundle, member))
        else:
            listing = Listing(name, package.name, functools.partial(_open_listing, path, package))
            (contents.listings if kind is _CDXJ_NAME else contents.page_lists).append(listing)

    def _refusal(self, member: zipfile.ZipInfo) -> str | None:
        if member.flag_bits & 1:
            return "is encrypted"
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return "is packed with a method other than deflate"
        if member.file_size > min(self._room, BOMB_ALLOWANCE + BOMB_RATIO * member.compress_size):
            return f"unpacks to more than {BOMB_RATIO} times its size"
        return None

    def _place(self, package: Part, bundle: zipfile.ZipFile, member: zipfile.ZipInfo) -> Part:
        name = f"{package.name}/{member.filename}"
        if member.compress_type == zipfile.ZIP_STORED and bundle.fp:
            header = max(0, member.header_offset)
            bundle.fp.seek(header + 26)
            start = package.start + header + 30 + sum(struct.unpack("<HH", bundle.fp.read(4)))
            end = min(start + member.file_size, package.end)
            return Part(name, package.location, min(start, end), end, package.name)
        path = self._folder / f"{next(self._numbers)}.cache"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as target:
            try:
                with bundle.open(member) as packed:
                    shutil.copyfileobj(packed, target, 1 << 12)
            except ZIP_ERRORS:
                self.contents.refusals.append(f"the member {member.filename!r} is damaged")
            return Part(name, path.as_posix(), 0, target.tell(), package.name)


@contextlib.contextmanager
def _open_listing(name: str, package: Part | None) -> Iterator[IO[bytes]]:
    with contextlib.ExitStack() as stack:
        if package:
            bundle = stack.enter_context(open_zip(package.location, package.start, package.end))
            file = stack.enter_context(bundle.open(name))
        else:
            file = stack.enter_context(storage.open_file(name))
        yield bodies.unpacked(file)
