"""For each term, the rows that hold it, heaviest first, so that a query can stop early."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.array_file import ArrayWriter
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
    out: ArrayWriter, runs: Sequence[NDArray[np.uint64]], lengths: NDArray[np.int64]
) -> None:
    """Merges mapped runs of sorted keys, a range of columns at a time, which bounds the memory."""
    starts = np.append([0], lengths.cumsum())
    total = int(starts[-1])
    out.add("posting_starts", starts)
    out.reserve("posting_rows", np.int32, (total,))
    out.reserve("posting_impacts", np.uint16, (total,))
    cuts = np.append(starts.searchsorted(np.arange(0, total, _KEYS_IN_MEMORY)), [len(lengths)])
    bounds = cuts.astype(np.uint64) << np.uint64(_COLUMN_SHIFT)
    pieces = []
    for run in runs:
        pieces.append([run[a:b] for a, b in pairwise(run.searchsorted(bounds))])
        let_go_of_array(run)
    for same_columns in zip(*pieces, strict=True):
        keys = np.concatenate(same_columns)
        let_go_of_array(runs[0])
        keys.sort()
        out.extend("posting_rows", keys & np.uint64((1 << ROW_BITS) - 1))
        out.extend("posting_impacts", ~(keys >> np.uint64(ROW_BITS)).astype(np.uint16))
