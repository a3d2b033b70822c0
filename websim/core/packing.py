"""Dataclasses of NumPy columns to compressed bytes and back, with no pickle.

Before compression: the length of a JSON header in four little-endian bytes, the header, then the
arrays' raw bytes. In the header an array is `{"dtype", "shape", "at"}`.
"""

import dataclasses
import functools
import math
import operator
import typing
from typing import Any, TypeVar

import numpy as np
import orjson
import zstandard

T = TypeVar("T")
_LEVEL = 3


def pack(value: Any) -> bytes:
    body = bytearray()

    def describe(item: Any) -> Any:
        if isinstance(item, bytes):
            item = np.frombuffer(item, np.uint8)
        if isinstance(item, np.ndarray):
            entry = {"dtype": item.dtype.str, "shape": item.shape, "at": len(body)}
            body.extend(item.tobytes())
            body.extend(bytes(-len(body) % 8))
            return entry
        if dataclasses.is_dataclass(item):
            return {f.name: describe(getattr(item, f.name)) for f in dataclasses.fields(item)}
        if isinstance(item, tuple) and item and dataclasses.is_dataclass(item[0]):
            return [describe(each) for each in item]
        return item

    header = orjson.dumps(describe(value))
    return zstandard.compress(len(header).to_bytes(4, "little") + header + body, _LEVEL)


def unpack(kind: type[T], packed: bytes, *path: str | int) -> T:
    """The arrays of the result are read-only. A field that `packed` lacks takes its default,
    and one that `kind` lacks is left out.

    `path` leads to one field or item, which is then all that is restored.
    """
    raw = zstandard.decompress(packed)
    end = 4 + int.from_bytes(raw[:4], "little")
    body = raw[end:]

    def restore(wanted: Any, item: Any) -> Any:
        if dataclasses.is_dataclass(wanted) and isinstance(wanted, type):
            types = _field_types(wanted)
            return wanted(
                **{name: restore(types[name], part) for name, part in item.items() if name in types}
            )
        if wanted is bytes:
            return body[item["at"] : item["at"] + item["shape"][0]]
        if isinstance(item, dict):
            count = math.prod(item["shape"])
            return np.frombuffer(body, item["dtype"], count, item["at"]).reshape(item["shape"])
        if typing.get_origin(wanted) is not tuple:
            return item
        first = typing.get_args(wanted)[0]
        return tuple(restore(first, each) for each in item)

    return typing.cast(
        T, restore(kind, functools.reduce(operator.getitem, path, orjson.loads(raw[4:end])))
    )


@functools.cache
def _field_types(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)
