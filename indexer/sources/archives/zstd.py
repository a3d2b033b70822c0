"""WARC in Zstandard: a frame for each record, after a dictionary that they may share.

https://iipc.github.io/warc-specifications/specifications/warc-zstd
"""

import functools
import re
from typing import BinaryIO

import zstandard

from websim.core.errors import PageError
from websim.core.settings import MIB
from websim.indexer.sources import bodies
from websim.indexer.sources.archives.stream import ArchiveStream, Position

_DICTIONARY_BYTES = 32 * MIB  # the specification asks readers for 8
_SKIPPABLE = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18(....)", re.DOTALL)
_LONGEST_FRAME_HEADER = 18
_BLOCK_HEADER = 3
_RUN_LENGTH_BLOCK = 1
_CHECKSUM = 4


class ZstdStream(ArchiveStream):
    """Unpacks one block at a time, which bounds the output of each step at 128 KiB.

    A decoder cannot be copied, so going back after damage unpacks the frame again from its start.
    """

    _magic = bodies.ZSTD_MAGIC

    def __init__(self, file: BinaryIO, start: int, end: int, dictionary_at: int) -> None:
        """`dictionary_at` is where the WARC starts in the file."""
        super().__init__(file, start, end, is_packed=True)
        self._dictionary_at = dictionary_at
        self._decoder: zstandard.ZstdDecompressionObj | None = None
        self._decoded_to = -1
        self._has_checksum = False

    @functools.cached_property
    def _decompressor(self) -> zstandard.ZstdDecompressor:
        head = self._bytes(self._dictionary_at, 8)
        if not head.startswith(bodies.ZSTD_DICTIONARY_MAGIC):
            return zstandard.ZstdDecompressor()
        size = min(int.from_bytes(head[4:], "little"), _DICTIONARY_BYTES)
        self._read_budget += size
        stored = self._bytes(self._dictionary_at + 8, size)
        return zstandard.ZstdDecompressor(dict_data=_dictionary(stored))

    def _begin_member(self) -> bool:
        now = self._now
        start = now.next_read - len(now.packed)
        while skippable := _SKIPPABLE.match(head := self._bytes(start, 8)):
            start += 8 + int.from_bytes(skippable[1], "little")
        self.was_cut |= start > self._end
        if not head.strip(b"\0") and start + len(head) >= self._end:
            return False
        now.begin_member(start)
        now.in_member = bool(head)
        return now.in_member

    def _unpack_step(self, now: Position) -> bytes:
        try:
            if self._decoded_to != now.next_read or now.next_read == now.member:
                self._restart(now.member, now.next_read)
            data, now.in_member = self._next_block()
        except (zstandard.ZstdError, PageError):
            now.fault, self._decoded_to = "has damaged compression", -1
            return b""
        now.next_read = self._decoded_to
        return data

    def _restart(self, frame: int, block: int) -> None:
        header = self._bytes(frame, _LONGEST_FRAME_HEADER)
        self._has_checksum = zstandard.get_frame_parameters(header).has_checksum
        size = zstandard.frame_header_size(header)
        self._decoder, self._decoded_to = self._decompressor.decompressobj(), frame + size
        self._decoder.decompress(header[:size])
        while self._decoded_to < block and self._next_block()[1]:
            pass

    def _next_block(self) -> tuple[bytes, bool]:
        """Its content, and whether the frame has more."""
        header = int.from_bytes(self._bytes(self._decoded_to, _BLOCK_HEADER), "little")
        is_last, kind = bool(header & 1), header >> 1 & 3
        size = _BLOCK_HEADER + (1 if kind == _RUN_LENGTH_BLOCK else header >> 3)
        size += _CHECKSUM if is_last and self._has_checksum else 0
        block = self._bytes(self._decoded_to, size)
        self._decoded_to += len(block)
        self.was_cut = len(block) < size
        assert self._decoder is not None
        return self._decoder.decompress(block), not (is_last or self.was_cut)


@functools.lru_cache(maxsize=2)
def _dictionary(stored: bytes) -> zstandard.ZstdCompressionDict:
    """It may be compressed itself."""
    return zstandard.ZstdCompressionDict(bodies.decode_body(stored, "", "", _DICTIONARY_BYTES))
