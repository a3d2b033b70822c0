"""Named arrays in one file that is written in pieces and read by mapping it.

The arrays come first, each at a multiple of 64 bytes, then a JSON table of contents, then that
table's length in eight little-endian bytes. Writing never goes through a map, where a full disk
would kill the process instead of raising an error.
"""

import json
import math
import mmap
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_ALIGNMENT = 64
# Linux keeps what is written in whole pieces of this size in huge pages, which map much faster.
HUGE_PAGE = 2 << 20


class ArrayWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._contents: dict[str, tuple[str, tuple[int, ...], int]] = {}
        self._next: dict[str, int] = {}
        self._ends: dict[str, int] = {}
        self._waiting: dict[str, bytearray] = {}
        self._end = 0

    def reserve(self, name: str, dtype: DTypeLike, shape: tuple[int, ...]) -> None:
        """Makes room for an array that `extend` will fill."""
        kind = np.dtype(dtype)
        self._contents[name] = (kind.str, shape, self._end)
        self._next[name] = self._end
        self._waiting[name] = bytearray()
        self._ends[name] = self._end + kind.itemsize * math.prod(shape)
        self._end = -(-self._ends[name] // _ALIGNMENT) * _ALIGNMENT

    def extend(self, name: str, piece: NDArray[Any]) -> None:
        piece = np.ascontiguousarray(piece, self._contents[name][0])
        waiting = self._waiting[name]
        waiting += piece.reshape(-1).view(np.uint8).data
        end = self._next[name] + len(waiting)
        self._write(
            name, len(waiting) if end == self._ends[name] else len(waiting) - end % HUGE_PAGE
        )

    def add(self, name: str, array: NDArray[Any]) -> None:
        self.reserve(name, array.dtype, array.shape)
        self.extend(name, array)

    def finish(self) -> None:
        contents = json.dumps(self._contents).encode()
        self._file.seek(self._end)
        self._file.write(contents + len(contents).to_bytes(8, "little"))
        self._file.flush()

    def _write(self, name: str, count: int) -> None:
        if count > 0:
            waiting = self._waiting[name]
            self._file.seek(self._next[name])
            self._file.write(memoryview(waiting)[:count])
            self._next[name] += count
            self._waiting[name] = waiting[count:]


def map_arrays(file: IO[bytes]) -> dict[str, NDArray[Any]]:
    """Read-only arrays that outlive `file`. Raises ValueError if it is no such file."""
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    length = int.from_bytes(data[-8:], "little")
    return {
        name: np.frombuffer(data, dtype, math.prod(shape), at).reshape(shape)
        for name, (dtype, shape, at) in json.loads(data[-8 - length : -8]).items()
    }
