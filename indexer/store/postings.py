"""For each term, the rows that hold it, heaviest first, so that a query can stop early."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.array_file import ArrayWriter, Spill
from websim.indexer.store.madvise import let_go_of_array

# A posting sorts as one 64-bit key: column, then falling impact, then row.
ROW_BITS = 20
_IMPACT_BITS = 16
_COLUMN_SHIFT = ROW_BITS + _IMPACT_BITS
FULL_IMPACT = (1 << _IMPACT_BITS) - 1
_KEYS_IN_MEMORY = 1 << 20


@dataclass(frozen=True)
class Postings:
    posting_starts: NDArray[np.int64]  # for each column of the rows
    posting_rows: NDArray[np.int32]
    # The term's weight in the page's text vector under the MIDF of the day, rounded up.
    posting_impacts: NDArray[np.uint16]


def sorted_keys(
    rows: NDArray[np.int64], columns: NDArray[np.int32], weights: NDArray[np.float32]
) -> NDArray[np.uint64]:
    lightness = FULL_IMPACT - np.clip(np.ceil(weights * FULL_IMPACT), 1, FULL_IMPACT)
    keys = columns.astype(np.uint64) << np.uint64(_COLUMN_SHIFT)
    keys |= lightness.astype(np.uint64) << np.uint64(ROW_BITS)
    keys |= rows.astype(np.uint64)
    keys.sort()
    return keys


def write_postings(
    out: ArrayWriter, runs: Sequence[NDArray[np.uint64]], columns: int, folder: Path
) -> None:
    """From mapped runs of sorted keys. `folder` takes a temporary file."""
    starts = np.zeros(columns + 1, np.int64)
    for run in runs:
        np.add.at(starts[1:], run >> np.uint64(_COLUMN_SHIFT), 1)
        let_go_of_array(run)
    out.add("posting_starts", starts.cumsum(out=starts))
    merged = Spill(folder, _merged(runs, starts))
    out.add_joined("posting_rows", (piece.rows for piece in merged))
    out.add_joined("posting_impacts", (piece.impacts for piece in merged))


@dataclass(frozen=True)
class _Piece:
    rows: NDArray[np.int32]
    impacts: NDArray[np.uint16]


def _merged(runs: Sequence[NDArray[np.uint64]], starts: NDArray[np.int64]) -> Iterator[_Piece]:
    """A range of columns at a time, which bounds the memory."""
    firsts = starts.searchsorted(np.arange(0, starts[-1] + 1, _KEYS_IN_MEMORY))
    bounds = np.append(firsts, len(starts)).astype(np.uint64) << np.uint64(_COLUMN_SHIFT)
    pieces = []
    for run in runs:
        pieces.append([run[a:b] for a, b in pairwise(run.searchsorted(bounds))])
        let_go_of_array(run)
    for same_columns in zip(*pieces, strict=True):
        keys = np.concatenate(same_columns)
        let_go_of_array(runs[0])
        keys.sort()
        rows = (keys & np.uint64((1 << ROW_BITS) - 1)).astype(np.int32)
        yield _Piece(rows, ~(keys >> np.uint64(ROW_BITS)).astype(np.uint16))
