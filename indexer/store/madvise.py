"""Takes mapped files out of the process's resident memory once a pass over them has moved on.

The system keeps them cached while there is room, and they stay readable. Without this a merge
seems as large as the index, and a scheduler that watches resident memory ends it.
"""

import ctypes
import mmap
import os
import sys
from pathlib import Path
from typing import Any

from numpy.typing import NDArray


def let_go_of_array(mapped: NDArray[Any]) -> None:
    """And of all others that `map_arrays` gave with it."""
    source: Any = mapped
    while not isinstance(source, mmap.mmap):
        source = source.obj if isinstance(source, memoryview) else source.base
    if sys.platform == "linux":
        source.madvise(mmap.MADV_DONTNEED)


def let_go_of_file(file: Path) -> None:
    """For a map that a library holds. The caller must keep it from being moved or closed."""
    maps = Path("/proc/self/maps")
    if sys.platform == "linux" and maps.exists():
        for line in maps.read_bytes().splitlines():
            span, rights, *_, path = line.split(maxsplit=5)
            if rights == b"r--s" and path == os.fsencode(file):
                start, end = (int(address, 16) for address in span.split(b"-"))
                place = ctypes.c_void_p(start), ctypes.c_size_t(end - start)
                ctypes.CDLL(None).madvise(*place, mmap.MADV_DONTNEED)
