"""An archive's bytes as one stream, whether it is plain, gzipped by record or gzipped whole."""

import contextlib
import re
import zlib
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple

from websim.core.settings import MIB
from websim.indexer.sources.bodies import GZIP_MAGIC

# Real crawls shrink 3 to 20 times and deflate reaches 1,000. The allowance spares small files.
BOMB_RATIO = 200
BOMB_ALLOWANCE = 128 * MIB
_READ = 1 << 14
_INFLATE = 1 << 18
_SEARCH_OVERLAP = 1 << 13  # the longest first line of a record that a search can find
_NOT_PADDING = re.compile(rb"[^\s\0]")
_UNUSED_INFLATER = zlib.decompressobj(31)


class DamageError(Exception):
    """The message completes the sentence "the record ..."."""


class Place(NamedTuple):
    offset: int  # in the file: of the record, or of the gzip member that holds it
    skip: int = 0  # unpacked bytes of that member before the record


@dataclass
class Position:
    """All that the stream needs to go on from one spot."""

    next_read: int
    member: int
    buffer: bytes = b""
    at: int = 0  # in the buffer
    before: int = 0  # bytes of the member that precede the buffer
    packed: bytes = b""  # read, but not yet inflated
    in_member: bool = False
    inflater: "zlib._Decompress" = _UNUSED_INFLATER  # is copied, and never changed
    fault: str | None = None  # raised once the buffer is used up

    def begin_member(self, start: int, packed: bytes = b"") -> None:
        self.member, self.next_read, self.packed = start, start + len(packed), packed
        self.buffer, self.at, self.before = b"", 0, 0
        self.in_member, self.inflater = True, _UNUSED_INFLATER


class ArchiveStream:
    _magic = GZIP_MAGIC  # what a member starts with

    def __init__(self, file: BinaryIO, start: int, end: int, is_packed: bool) -> None:
        self._file, self._end, self._is_packed = file, end, is_packed
        self._now = Position(start, start)
        self.was_cut = False  # the file ended within a gzip member
        self._unpacked_total = 0
        self._read_total = 0
        # Going back after damage reads bytes again. A crafted file could make that quadratic.
        self._read_budget = 8 * (end - start) + 16 * MIB

    @property
    def gave_up(self) -> bool:
        return self._read_total > self._read_budget

    def place(self) -> Place:
        now = self._now
        if self._is_packed:
            return Place(now.member, now.before + now.at)
        return Place(now.next_read - len(now.buffer) + now.at)

    def mark(self) -> Position:
        return replace(self._now)

    def rewind(self, mark: Position) -> None:
        self._now = replace(mark)

    def skip_padding(self) -> bool:
        """Moves to the next byte that is no line end or padding. False at the end of the file."""
        while self._has_data():
            now = self._now
            if found := _NOT_PADDING.search(now.buffer, now.at):
                now.at = found.start()
                return True
            now.at = len(now.buffer)
        return False

    def peek(self, size: int) -> bytes:
        """Up to `size` bytes, but none of the next gzip member."""
        now = self._now
        while len(now.buffer) - now.at < size and self._extend():
            pass
        return now.buffer[now.at : now.at + size]

    def read(self, size: int, one_line: bool = False) -> bytes:
        pieces = []
        while size > 0 and self._has_data():
            now = self._now
            stop = min(now.at + size, len(now.buffer))
            if one_line and (newline := now.buffer.find(b"\n", now.at, stop)) >= 0:
                stop, size = newline + 1, 0
            pieces.append(now.buffer[now.at : stop])
            size -= stop - now.at
            now.at = stop
        return b"".join(pieces)

    def skip(self, size: int) -> bool:
        """False if the file ends first."""
        now = self._now
        if not self._is_packed and size > len(now.buffer) - now.at:
            target = self.place().offset + size
            self._now = Position(min(target, self._end), now.member)
            return target <= self._end
        while size > 0 and self._has_data():
            step = min(size, len(now.buffer) - now.at)
            now.at += step
            size -= step
        return size == 0

    def find(self, pattern: re.Pattern[bytes]) -> bool:
        """Moves to the next match, past any damage. False if there is none."""
        while True:
            try:
                if not self._has_data():
                    return False
                now = self._now
                if found := pattern.search(now.buffer, now.at):
                    now.at = found.start()
                    return True
                now.at = max(now.at, len(now.buffer) - _SEARCH_OVERLAP)
                if not self._extend():
                    now.at = len(now.buffer)
            except DamageError:
                self._seek_member(self._now.member + 1)

    def _has_data(self) -> bool:
        now = self._now
        while now.at == len(now.buffer):
            if not self._extend() and not (self._is_packed and self._begin_member()):
                return False
        return True

    def _extend(self) -> bool:
        """Adds to the buffer. False at the end of the file or of the gzip member."""
        now = self._now
        more = self._unpack() if self._is_packed else self._read_file()
        if more:
            now.before += now.at
            now.buffer, now.at = now.buffer[now.at :] + more, 0
        return bool(more)

    def _bytes(self, offset: int, size: int) -> bytes:
        if offset >= self._end or self.gave_up:
            return b""
        self._file.seek(offset)
        data = self._file.read(min(size, self._end - offset))
        self._read_total += len(data) if self._is_packed else 0
        return data

    def _read_file(self) -> bytes:
        data = self._bytes(self._now.next_read, _READ)
        self._now.next_read += len(data)
        return data

    def _begin_member(self) -> bool:
        now = self._now
        while not (packed := now.packed.lstrip(b"\0\r\n")):
            now.packed = self._read_file()
            if not now.packed:
                return False
        now.begin_member(now.next_read - len(packed), packed)
        return True

    def _unpack(self) -> bytes:
        now = self._now
        while now.in_member and not now.fault:
            data = self._unpack_step(now)
            self._watch_expansion(len(data))
            if data:
                return data
        if now.fault:
            raise DamageError(now.fault)
        return b""

    def _unpack_step(self, now: Position) -> bytes:
        packed, inflater = now.packed or self._read_file(), now.inflater.copy()
        try:
            data = inflater.decompress(packed, _INFLATE)
        except zlib.error:
            now.fault = "has damaged compression"
            return _salvage(now.inflater.copy(), packed)
        now.packed = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        self.was_cut = not (inflater.eof or packed or data)
        now.inflater, now.in_member = inflater, not (inflater.eof or self.was_cut)
        return data

    def _watch_expansion(self, added: int) -> None:
        now = self._now
        self._unpacked_total += added
        unpacked = now.before + len(now.buffer)
        packed = now.next_read - len(now.packed) - now.member
        over_all = self._unpacked_total > BOMB_ALLOWANCE + BOMB_RATIO * self._read_total
        if over_all and unpacked > MIB + BOMB_RATIO * packed:
            now.fault = now.fault or f"unpacks to more than {BOMB_RATIO} times its size"

    def _seek_member(self, offset: int) -> None:
        while True:
            self._now = Position(offset, offset)
            data = self._read_file()
            if (found := data.find(self._magic)) >= 0:
                self._now.packed = data[found:]
                return
            if len(data) < _READ:
                return
            offset += len(data) - len(self._magic)


def _salvage(inflater: "zlib._Decompress", packed: bytes) -> bytes:
    """What precedes the damage. zlib drops the whole output of a call that fails."""
    pieces = []
    with contextlib.suppress(zlib.error):
        for at in range(len(packed)):
            pieces.append(inflater.decompress(packed[at : at + 1]))
    return b"".join(pieces)
