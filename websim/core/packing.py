"""Dataclasses of NumPy columns to compressed bytes and back, with no pickle.

Before compression: the length of a JSON header in four little-endian bytes, the header, then the
arrays' raw bytes. In the header an array is `{"dtype", "shape", "at"}`.

A field may name one of `websim.core.codes`, as in `Annotated[list[str], "texts"]`. It is then
`{"code", ...}` with that code's parts, unless the code cannot hold it. The other fields of a
`Table` share the code `rows`, under the key `*`.
"""

import dataclasses
import functools
import math
import operator
import threading
import typing
from typing import Any, TypeVar

import numpy as np
import orjson
import zstandard

from websim.core.codes import CODES

T = TypeVar("T")
_LEVEL = 6
_ROWS = "*"

# The zstd dictionary: what the headers of most pages say. Stored bytes depend on every letter.
_PRESET = (
    b'{"model":"","language":"en","canonical":"https://www.","main_text":"","words":{"code":"words"'
    b',"blocks":{"dtype":"|u1","shape":[{"rect":{"code":"rects","classes":{"dtype":"|u1","shape":['
    b'{"width":1280,"height":1000,"boxes":{"*":{"code":"rows","varints":{"size":,"at":0},"dtype":[['
    b'"kind","|u1"],["background","<u4"],["filled","|b1"],["pictured","|b1"],["borders","|u1"],["bo'
    b'rder_color","<u4"],["radius","<f4"],["link","|b1"]],"rows":{"size":,"at":},"tag":["html","bod'
    b'y","header","nav","main","section","form","input","button","table","tbody","tr","td","footer"'
    b'],"names":["","",""]},"rect":{"code":"rects","varints":{"size":,"at":}},"parent":{"code":"del'
    b'tas","varints":{"size":,"at":}}},"runs":{"*":{"code":"rows","varints":{"size":,"at":},"dtype"'
    b':[["font_size","<f4"],["font_weight","<u2"],["color","<u4"],["italic","|b1"],["underline","|b'
    b'1"],["line_height","<f4"]],"rows":{"size":,"at":},"font":["times new roman","monospace"]},"re'
    b'ct":{"code":"rects","varints":{"size":,"at":}},"box":{"code":"deltas","varints":{"size":,"at"'
    b':}},"text":{"code":"texts","varints":{"size":,"at":},"text":""}},"title":"","language":"en","'
    b'prompts":[],"elements":{"depth":{"dtype":"<i4","shape":[0],"at":0},"tag":{"dtype":"<i4","shap'
    b'e":[0],"at":0},"id":{"dtype":"<i4","shape":[0],"at":0},"classes":{"dtype":"<i4","shape":[0],"'
    b'at":0},"strings":[],"offset":{"dtype":"<i4","shape":[0],"at":0}},"fields":{"box":[],"type":[]'
    b',"name":[],"autocomplete":[],"placeholder":[],"label":[]},"canonical":"","missing":{"url":[],'
    b'"kind":[],"method":[]},"inputs":{"digest":"","url":[],"kind":[]}}'
)


class Table:
    """A dataclass whose fields are columns of one length, in which the same values recur."""


def serialize(value: Any) -> bytes:
    """`pack` without compression, for a value that is compressed later, inside another."""
    body = bytearray()

    def coded(item: Any, code: str | None) -> dict[str, Any] | None:
        if not (code and (parts := CODES[code].encode(item))):
            return None
        return {"code": code} | {n: span(p) if type(p) is bytes else p for n, p in parts.items()}

    def span(part: bytes) -> dict[str, int]:
        body.extend(part)
        return {"size": len(part), "at": len(body) - len(part)}

    def describe(item: Any) -> Any:
        if isinstance(item, bytes):
            item = np.frombuffer(item, np.uint8)
        if isinstance(item, np.ndarray):
            body.extend(bytes(-len(body) % item.dtype.alignment))
            entry = {
                "dtype": item.dtype.str,
                "shape": item.shape,
                "at": len(body) if item.size else 0,
            }
            body.extend(item.tobytes())
            return entry
        if dataclasses.is_dataclass(item):
            return describe_fields(item)
        if isinstance(item, tuple) and item and dataclasses.is_dataclass(item[0]):
            return [describe(each) for each in item]
        return item

    def describe_fields(item: Any) -> dict[str, Any]:
        codes = _field_codes(item.__class__)
        fields, entry = {name: getattr(item, name) for name in codes}, {}
        if isinstance(item, Table) and (
            rows := coded({name: fields[name] for name in codes if not codes[name]}, "rows")
        ):
            fields, entry = {name: fields[name] for name in codes if codes[name]}, {_ROWS: rows}
        return entry | {n: coded(field, codes[n]) or describe(field) for n, field in fields.items()}

    header = orjson.dumps(describe(value))
    return len(header).to_bytes(4, "little") + header + body


def pack(value: Any, context: bytes = b"") -> bytes:
    """`context` is another packed value. What both hold takes almost no room in this one, which
    can then be unpacked only with the same context."""
    raw = memoryview(serialize(value))
    end = 4 + int.from_bytes(raw[:4], "little")
    compressor = _compressor(context) if context else _codecs.compressor
    stream = compressor.compressobj(len(raw))
    # Text and numbers go into separate blocks, so that each gets a Huffman table of its own.
    header = stream.compress(raw[:end]) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
    return header + stream.compress(raw[end:]) + stream.flush()


def unpack(kind: type[T], packed: bytes, *path: str | int, context: bytes = b"") -> T:
    """Takes what `pack` or `serialize` gave. Arrays of the result may be read-only.

    A field that `packed` lacks takes its default, and one that `kind` lacks is left out.
    `path` leads to one field or item, which is then all that is restored.
    """
    raw = _decompressed(packed, context)
    end = 4 + int.from_bytes(raw[:4], "little")
    body = raw[end:]

    def restore(wanted: Any, item: Any) -> Any:
        if dataclasses.is_dataclass(wanted) and isinstance(wanted, type):
            types = _field_types(wanted)
            columns = restore(dict, item[_ROWS]) if _ROWS in item else {}
            return wanted(
                **{name: column for name, column in columns.items() if name in types},
                **{name: restore(types[name], item[name]) for name in item if name in types},
            )
        if wanted is bytes:
            return body[item["at"] : item["at"] + item["shape"][0]]
        if isinstance(item, dict):
            if code := item.pop("code", None):
                return CODES[code].decode(**{name: restore(Any, item[name]) for name in item})
            if "size" in item:
                return body[item["at"] : item["at"] + item["size"]]
            count = math.prod(item["shape"])
            return np.frombuffer(body, item["dtype"], count, item["at"]).reshape(item["shape"])
        if not isinstance(item, list) or typing.get_origin(wanted) is not tuple:
            return item
        first = typing.get_args(wanted)[0]
        return tuple(restore(first, each) for each in item)

    return typing.cast(
        T, restore(kind, functools.reduce(operator.getitem, path, orjson.loads(raw[4:end])))
    )


def _decompressed(packed: bytes, context: bytes = b"") -> bytes:
    if not packed.startswith(zstandard.FRAME_HEADER):  # as a header's length it would be 4 GB
        return packed
    return (_decompressor(context) if context else _codecs.decompressor).decompress(packed)


def _compressor(context: bytes) -> zstandard.ZstdCompressor:
    return zstandard.ZstdCompressor(_LEVEL, _dictionary(context))


def _decompressor(context: bytes) -> zstandard.ZstdDecompressor:
    return zstandard.ZstdDecompressor(_dictionary(context))


def _dictionary(context: bytes) -> zstandard.ZstdCompressionDict:
    content = _PRESET + _decompressed(context)
    return zstandard.ZstdCompressionDict(content, zstandard.DICT_TYPE_RAWCONTENT)


class _Codecs(threading.local):
    """They are costly to make, and not thread-safe."""

    def __init__(self) -> None:
        self.compressor, self.decompressor = _compressor(b""), _decompressor(b"")


_codecs = _Codecs()


@functools.cache
def _field_types(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


@functools.cache
def _field_codes(kind: type) -> dict[str, str | None]:
    return {f.name: getattr(f.type, "__metadata__", [None])[0] for f in dataclasses.fields(kind)}
