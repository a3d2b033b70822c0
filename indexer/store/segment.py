"""An immutable segment: rows, postings and FAISS indexes, in mapped files."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray

from websim.core.errors import StoreError
from websim.indexer.store.array_file import map_arrays, pick
from websim.indexer.store.faiss_index import map_index
from websim.indexer.store.manifest import SegmentEntry
from websim.indexer.store.postings import Postings
from websim.indexer.store.rows import Rows
from websim.indexer.store.word_index import WordIndex

T = TypeVar("T")

SUFFIXES = ROWS, TEXT, LOOK = ".rows", ".text.faiss", ".look.faiss"
# Files up to this size are checked whole on opening. Larger ones would slow a cold query down.
_VERIFIED_BYTES = 8 << 20


class SegmentError(StoreError):
    """A segment's file is gone or damaged. LMDB holds all that it takes to make it again."""


def damaged_files(error: IndexError) -> StoreError:
    """For a large file, whose damage only a search meets."""
    return StoreError(
        f"the search files are damaged ({error}); run `websim rebuild` to make them again"
    )


class SegmentFiles:
    def __init__(self, folder: Path, entry: SegmentEntry) -> None:
        read = functools.partial(_read, folder, entry)
        # The look index's codes again, by row, from which the kernel bounds any page's Vis_Sim.
        self.rows, self.postings, self.look_codes, self.words = read(ROWS, _map)
        self.text, self.look = read(TEXT, map_index), read(LOOK, map_index)


def read_rows(folder: Path, entry: SegmentEntry) -> Rows:
    """Without the FAISS indexes, which take most of the time to open a large segment."""
    return _read(folder, entry, ROWS, _map)[0]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def fault(path: Path, size: int, expected: str | None) -> str | None:
    """What is wrong with a segment's file, if anything. Without a checksum, only its size."""
    try:
        found = path.stat().st_size
        if found != size:
            return f"has {found:,} bytes instead of {size:,}"
        if expected is not None and checksum(path) != expected:
            return "does not match its checksum"
    except FileNotFoundError:
        return "is missing"
    return None


def _map(path: Path) -> tuple[Rows, Postings, NDArray[np.uint8], list[WordIndex]]:
    with path.open("rb") as file:
        arrays = map_arrays(file)
    for name in ("look", "look_codes"):  # where no page has a look, one row stands for all
        arrays[name] = np.broadcast_to(arrays[name], (len(arrays["id"]), arrays[name].shape[1]))
    prefixes = [name.removesuffix("texts") for name in arrays if name.endswith("/texts")]
    words = [pick(WordIndex, arrays, prefix) for prefix in prefixes]
    return pick(Rows, arrays), pick(Postings, arrays), arrays["look_codes"], words


def _read(folder: Path, entry: SegmentEntry, suffix: str, reader: Callable[[Path], T]) -> T:
    path = folder / (entry.name + suffix)
    size, expected = entry.files[suffix]
    try:
        problem = fault(path, size, expected if size <= _VERIFIED_BYTES else None)
        if problem is None:
            return reader(path)
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    except (RuntimeError, ValueError, TypeError, KeyError):
        problem = "cannot be read"
    raise SegmentError(f"{path} {problem}; run `websim rebuild` to make it again")
