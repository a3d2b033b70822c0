"""Finds the WARC data in a file: all of it, or the members of a WACZ."""

import contextlib
import itertools
import re
import shutil
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, BinaryIO

from websim.indexer.sources import bodies, storage, zips
from websim.indexer.sources.archives.stream import BOMB_ALLOWANCE, BOMB_RATIO, ArchiveStream
from websim.indexer.sources.archives.zstd import ZstdStream
from websim.indexer.sources.bodies import GZIP_MAGIC, ZSTD_DICTIONARY_MAGIC, ZSTD_MAGIC
from websim.indexer.sources.storage import Entry
from websim.indexer.sources.zips import WACZ_NAME, WARC_NAME, ZIP_ERRORS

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

    name: str  # its location, or its path in the package
    package: Part | None = None  # it speaks only of the parts of this WACZ

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if wacz := self.package:
            zipped = zips.open_zip(wacz.location, wacz.start, wacz.end)
            with zipped as bundle, bundle.open(self.name) as member:
                yield bodies.unpacked(member)
        else:
            with storage.open_file(self.name) as file:
                yield bodies.unpacked(file)

    @property
    def package_name(self) -> str:
        return self.package.name if self.package else ""


class Contents:
    """What an archive file holds. Compressed members are unpacked, as they allow no seeking."""

    def __init__(self, entry: Entry, unpack_into: Path) -> None:
        self.parts: list[Part] = []
        self.listings: list[Listing] = []
        self.page_lists: list[Listing] = []
        self.refusals: list[str] = []
        self._folder, self._numbers = unpack_into, itertools.count()
        self._room = BOMB_ALLOWANCE + BOMB_RATIO * entry.size  # bytes that may still be unpacked
        whole = Part(entry.location, entry.location, 0, entry.size)
        with storage.open_file(entry.location) as file:
            is_zip = file.read(2) == b"PK"
        if is_zip:
            self._add_package(whole, 1)
        else:
            self.parts, self.listings = [whole], _cdxj_beside(entry.location)

    def _add_package(self, package: Part, depth: int) -> None:
        """Also the WACZs inside it: Browsertrix packs a collection so."""
        which = "the zip file"
        if package.package:
            which = f"the member {package.name.removeprefix(package.package + '/')!r}"
        before = len(self.parts), len(self.refusals)
        try:
            with zips.open_zip(package.location, package.start, package.end) as bundle:
                for member in bundle.infolist():
                    self._add_member(package, bundle, member, depth)
        except ZIP_ERRORS:
            self.refusals.append(f"{which} is cut short or damaged")
            found = zips.first_warc(package.location, package.start, package.end)
            if found and len(self.parts) == before[0]:
                name, start = f"{package.name}/{found[0]}", found[1]
                self.parts.append(replace(package, name=name, start=start, package=package.name))
        if package.package and (len(self.parts), len(self.refusals)) == before:
            self.refusals.append(f"{which} holds no WARC")

    def _add_member(
        self, package: Part, bundle: zipfile.ZipFile, member: zipfile.ZipInfo, depth: int
    ) -> None:
        path, steps = member.filename, re.split(r"[/\\]", member.filename)
        kinds = (WARC_NAME, WACZ_NAME, _CDXJ_NAME, _PAGES_NAME)
        kind = next((kind for kind in kinds if kind.fullmatch(path)), None)
        room = min(self._room, BOMB_ALLOWANCE + BOMB_RATIO * member.compress_size)
        if ".." in steps or not steps[0]:
            refusal: str | None = "is named to lie outside the archive"
        elif kind is None or steps[0] == "__MACOSX":
            return
        elif kind is WACZ_NAME and depth == _MAX_DEPTH:
            refusal = f"lies within {_MAX_DEPTH} zip files"
        elif not (refusal := zips.refusal_of(member)) and member.file_size > room:
            refusal = f"unpacks to more than {BOMB_RATIO} times its size"
        if refusal:
            self.refusals.append(f"the member {path!r} {refusal}, and was not read")
            return
        self._room -= member.file_size
        if kind is WACZ_NAME:
            self._add_package(self._place(package, bundle, member), depth + 1)
        elif kind is WARC_NAME:
            self.parts.append(self._place(package, bundle, member))
        else:
            listings = self.listings if kind is _CDXJ_NAME else self.page_lists
            listings.append(Listing(path, package))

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
                self.refusals.append(f"the member {member.filename!r} is damaged")
            return Part(name, path.as_posix(), 0, target.tell(), package.name)


def _cdxj_beside(location: str) -> list[Listing]:
    packed = re.sub(r"\.(gz|zst)$", "", location)
    stem = re.sub(r"\.w?arc$", "", packed)
    bases = location, packed, stem, storage.child_of(storage.parent_of(location), "index")
    names = dict.fromkeys(base + suffix for base in bases for suffix in (".cdxj", ".cdxj.gz"))
    return [Listing(name) for name in itertools.islice(filter(storage.entry_at, names), 1)]
