"""Undoes transfer and content encodings, in bounded memory."""

import contextlib
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, BinaryIO, cast

import brotlicffi
import zstandard

from websim.core.errors import PageError
from websim.core.settings import MIB
from websim.indexer.sources import storage

GZIP_MAGIC = b"\x1f\x8b\x08"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZSTD_DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"  # the frame that a WARC keeps its dictionary in
READ_ERRORS = (OSError, EOFError, zlib.error, zstandard.ZstdError)
_STEP = 1 << 16
_BUFFERED_BYTES = 8 * MIB
_MOST_LAYERS = 3  # servers do compress twice by mistake
_CHUNK_LINE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,12})[ \t]*(?:;[^\r\n]{0,200})?\r?\n")
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_Decoder = Callable[[bytes], Iterator[bytes]]


def too_large(limit: int, setting: str) -> PageError:
    size = f"{limit / MIB:,.0f} MiB" if limit >= MIB else f"{limit:,} bytes"
    return PageError("too_large", f"it is larger than {size}; raise the limit {setting} to read it")


def check_size(size: int, limit: int, setting: str = "page_bytes") -> None:
    if size > limit:
        raise too_large(limit, setting)


def read_file(location: str, limit: int, setting: str = "page_bytes") -> bytes:
    """A file's bytes, unpacked if it is compressed."""
    try:
        with storage.open_file(location) as file:
            check_size(size := file.seek(0, io.SEEK_END), limit, setting)
            file.seek(0)
            return decode_body(file.read(size), "", "", limit, setting)
    except OSError as error:
        raise unreadable(error) from error


def unpacked(file: IO[bytes]) -> BinaryIO:
    """A file from its start, as a stream that undoes gzip or zstd. It raises `READ_ERRORS`."""
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic == ZSTD_MAGIC:
        reader = zstandard.ZstdDecompressor().stream_reader(
            file, read_across_frames=True, closefd=False
        )
        return cast(BinaryIO, io.BufferedReader(cast(io.RawIOBase, reader)))
    return cast(BinaryIO, gzip.GzipFile(fileobj=file) if magic.startswith(GZIP_MAGIC) else file)


def unreadable(error: OSError) -> PageError:
    return PageError("unreadable", f"it cannot be read: {error.strerror or error}")


def decode_body(
    body: bytes, transfer: str, content: str, limit: int, setting: str = "page_bytes"
) -> bytes:
    """The body as the server meant it. The headers are hints: archives often contradict them."""
    if "chunked" in transfer.lower():
        body = _join_chunks(body)
    claimed = re.findall(r"\b(?:br|deflate)\b", f"{content},{transfer}".lower())
    for _ in range(_MOST_LAYERS):
        decoder = _decoder_by_magic(body)
        certain = decoder is not None
        if decoder is None and claimed:
            decoder = _brotli if claimed.pop() == "br" else _deflate
        if decoder is None:
            break
        try:
            decoded = _gather(decoder, body, limit, setting)
        except (zlib.error, brotlicffi.error, zstandard.ZstdError) as error:
            if certain:
                raise PageError("bad_encoding", "its compressed body is damaged") from error
            break
        # Plain text can pass for the start of a stream that has no magic number.
        if not certain and len(decoded) < len(body) and not _CONTROL.search(body[:4096]):
            break
        body = decoded
    check_size(len(body), limit, setting)
    return body


def unpack_start(data: bytes, size: int) -> bytes:
    """The first bytes of data that may be compressed, cut short or damaged further on."""
    if data.startswith(ZSTD_MAGIC):
        try:
            return zstandard.ZstdDecompressor().stream_reader(data).read(size)
        except zstandard.ZstdError:
            return data[:size]
    if not data.startswith(GZIP_MAGIC):
        return data[:size]
    inflater, start = zlib.decompressobj(31), b""
    with contextlib.suppress(zlib.error):
        for at in range(0, len(data), 64):  # in small steps, to keep what precedes any damage
            start += inflater.decompress(data[at : at + 64], size - len(start))
            if len(start) >= size or inflater.eof:
                break
    return start


def _join_chunks(body: bytes) -> bytes:
    joined, at = bytearray(), 0
    while line := _CHUNK_LINE.match(body, at):
        size = int(line[1], 16)
        if size == 0:
            return bytes(joined)
        at = line.end() + size
        joined += body[line.end() : at]
    return bytes(joined) + body[at:]  # with no chunk line at all, the header was wrong


def _gather(decoder: _Decoder, body: bytes, limit: int, setting: str) -> bytes:
    """A large body is first only measured, so that a bomb never takes up the whole limit."""
    pieces, size = [], 0
    for piece in decoder(body):
        size += len(piece)
        check_size(size, limit, setting)
        if size <= _BUFFERED_BYTES:
            pieces.append(piece)
    return b"".join(pieces if size <= _BUFFERED_BYTES else decoder(body))


def _decoder_by_magic(body: bytes) -> _Decoder | None:
    if body.startswith(GZIP_MAGIC):
        return _inflate
    return _zstd if body.startswith(ZSTD_MAGIC) else None


def _deflate(body: bytes) -> Iterator[bytes]:
    has_header = len(body) > 1 and body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
    return _inflate(body, 15 if has_header else -15)


def _inflate(body: bytes, window: int = 31) -> Iterator[bytes]:
    inflater, at = zlib.decompressobj(window), 0
    while at < len(body):
        piece = body[at : at + 1024]  # deflate expands at most about 1,000 times
        yield inflater.decompress(piece)
        at += len(piece) - len(inflater.unused_data)
        if inflater.eof:
            if not body.startswith(GZIP_MAGIC, at):
                return
            inflater = zlib.decompressobj(31)


def _brotli(body: bytes) -> Iterator[bytes]:
    decompressor = brotlicffi.Decompressor()
    piece = decompressor.process(body, output_buffer_limit=_STEP)
    while piece:
        yield piece
        if decompressor.is_finished():
            return
        piece = decompressor.process(b"", output_buffer_limit=_STEP)


def _zstd(body: bytes) -> Iterator[bytes]:
    reader = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True)
    while piece := reader.read(_STEP):
        yield piece
