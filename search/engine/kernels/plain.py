"""The loops in NumPy. Each writes into its first argument, and `compiled.c` has its twin."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.look_index import widen
from websim.indexer.store.rows import gathered, row_sums

Floats = NDArray[np.float32]
Places = NDArray[np.int64]
Numbers = NDArray[np.int32]
Steps = NDArray[np.uint16]

_POSTINGS_AT_ONCE = 1 << 15  # so that their temporary arrays stay in the core's cache


def add_postings(
    sums: Steps, rows: Numbers, impacts: Steps, firsts: Places, ends: Places, factors: Steps
) -> None:
    """Adds stretches of postings, each times its factor in 16.16 fixed point, rounded up."""
    sizes = ends - firsts
    stretches = list(map(slice, firsts.tolist(), ends.tolist()))
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // _POSTINGS_AT_ONCE)) + 1
    for first, end in pairwise([0, *cuts.tolist(), len(sizes)] if len(sizes) else ()):
        some = stretches[first:end]
        gains = np.concatenate([impacts[stretch] for stretch in some], dtype=np.uint32)
        gains *= np.repeat(factors[first:end], sizes[first:end])
        gains >>= 16
        steps = gains.astype(np.uint16)
        steps += 1
        np.add.at(sums, np.concatenate([rows[stretch] for stretch in some], dtype=np.intp), steps)


def rows_reaching(found: Places, sums: Steps, cells: Numbers, least: Steps) -> int:
    """Lists the rows whose sum reaches the `least` of their cell, and says how many they are."""
    rows = np.flatnonzero(sums >= least.min())
    rows = rows[sums.take(rows) >= least.take(cells.take(rows))]
    found[: len(rows)] = rows
    return len(rows)


def text_dots(
    out: Floats, rows: Places, starts: Places, columns: Numbers, values: Floats, table: Floats
) -> None:
    """For ascending rows of a CSR matrix, the sum of each value times its column's in `table`."""
    starts, places, values = gathered(rows, starts, columns, values)
    out[:] = row_sums(table.take(places) * values, starts)


def text_squares(
    out: Floats, rows: Places, starts: Places, columns: Numbers, values: Floats, table: Floats
) -> None:
    """Like `text_dots`, but sums the products' squares."""
    starts, places, values = gathered(rows, starts, columns, values)
    out[:] = row_sums(np.square(table.take(places) * values), starts)


def look_dots(out: Floats, rows: Places, looks: NDArray[np.float16], vector: Floats) -> None:
    # einsum, because BLAS rounds a row by its place in the block, which would break ties.
    np.einsum("ij,j->i", widen(looks.take(rows, axis=0)), vector, out=out)
