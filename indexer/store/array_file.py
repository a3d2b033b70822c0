"""Named arrays in one file that is written from start to end and read by mapping it.

The arrays come first, each at a multiple of 64 bytes, then a JSON table of contents, then that
table's length in eight little-endian bytes. Writing never goes through a map, where a full disk
would kill the process instead of raising an error.
"""

import dataclasses
import json
import math
import mmap
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.madvise import let_go_of_array

T = TypeVar("T")

_ALIGNMENT = 64
# Linux keeps what is written in whole pieces of this size in huge pages, which map much faster.
HUGE_PAGE = 2 << 20


class ArrayWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._contents: dict[str, tuple[str, tuple[int, ...], int]] = {}
        self._waiting = bytearray()
        self._size = 0

    def add(self, name: str, array: NDArray[Any]) -> None:
        self.add_joined(name, [array])

    def add_joined(self, name: str, pieces: Iterable[NDArray[Any]]) -> None:
        """One array from one or more pieces of the same type, which never meet in memory."""
        start, length = self._size, 0
        for piece in pieces:
            self._write(np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data)
            length += len(piece)
        self._contents[name] = piece.dtype.str, (length, *piece.shape[1:]), start
        self._write(bytes(-self._size % _ALIGNMENT))

    def add_fields(self, record: object, prefix: str) -> None:
        """A dataclass of arrays, which `pick` makes again."""
        for name, array in vars(record).items():
            self.add(prefix + name, array)

    def finish(self) -> None:
        contents = json.dumps(self._contents).encode()
        self._file.write(self._waiting + contents + len(contents).to_bytes(8, "little"))
        self._file.flush()

    def _write(self, data: bytes | memoryview) -> None:
        self._waiting += data
        self._size += len(data)
        if whole := len(self._waiting) // HUGE_PAGE * HUGE_PAGE:
            self._file.write(memoryview(self._waiting)[:whole])
            self._waiting = self._waiting[whole:]


def map_arrays(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    """Read-only arrays that outlive `file`. Raises ValueError if it is no such file."""
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    length = int.from_bytes(data[-8:], "little")
    return {
        name: np.frombuffer(data, dtype, math.prod(shape), at).reshape(shape)
        for name, (dtype, shape, at) in json.loads(data[-8 - length : -8]).items()
    }


def pick(kind: type[T], arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> T:
    """The dataclass whose fields are the arrays of those names."""
    fields = dataclasses.fields(kind)  # type: ignore[arg-type]
    return kind(**{field.name: arrays[prefix + field.name] for field in fields})


class Spill(Generic[T]):
    """Dataclasses of arrays that wait in a temporary file, for any number of passes.

    Each leaves resident memory once a pass has moved on.
    """

    def __init__(self, folder: Path, records: Iterable[T]) -> None:
        with tempfile.TemporaryFile(dir=folder) as file:
            out, kinds = ArrayWriter(file), {}
            for number, record in enumerate(records):
                kinds[f"{number}/"] = type(record)
                out.add_fields(record, f"{number}/")
            out.finish()
            arrays = map_arrays(file)
        self.records = [pick(kind, arrays, prefix) for prefix, kind in kinds.items()]

    def __iter__(self) -> Iterator[T]:
        for record in self.records:
            yield record
            let_go_of_array(next(iter(vars(record).values())))
