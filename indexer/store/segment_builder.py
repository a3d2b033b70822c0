"""Writes a segment from stored pages. Sealing, merging and rebuilding all come down to this.

Pages pass through in chunks that wait in temporary files, so memory holds the vocabulary and the
FAISS codes but never all the rows.
"""

import secrets
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import faiss
import numpy as np

from websim.indexer.store.array_file import HUGE_PAGE, ArrayWriter, map_arrays
from websim.indexer.store.folder import sync
from websim.indexer.store.madvise import let_go_of_array
from websim.indexer.store.manifest import SegmentEntry
from websim.indexer.store.postings import ROW_BITS, sorted_keys, write_postings
from websim.indexer.store.rows import PAGE_COLUMNS, Rows, State, row_sums
from websim.indexer.store.segment import LOOK, ROWS, SUFFIXES, TEXT, checksum, pick
from websim.indexer.store.settings import Weights
from websim.indexer.store.shard import CHUNK_PAGES
from websim.indexer.store.sketches import Sketches
from websim.indexer.store.statistics import Statistics, TermTable

MOST_ROWS = 1 << ROW_BITS
MOST_TERMS = 1 << 25  # bounds the memory that a merge takes


def build_segment(
    folder: Path, chunks: Iterator[Rows], weights: Weights, others: Statistics
) -> SegmentEntry | None:
    """Takes chunks until they end or the segment is full. None if there was none.

    `others` are the statistics of the pages outside the segment. They only order its postings.
    """
    name = secrets.token_hex(8)
    paths = {suffix: folder / (name + suffix) for suffix in SUFFIXES}
    with tempfile.TemporaryFile(dir=folder) as waiting:
        kept, table = _set_aside(chunks, waiting)
        if not kept:
            return None
        latest = sum(int((chunk.state == State.LATEST).sum()) for chunk in _each(kept))
        statistics = Statistics(others.pages + latest, (*others.tables, table))
        with paths[ROWS].open("w+b") as file, tempfile.TemporaryFile(dir=folder) as runs:
            out = ArrayWriter(file)
            _write_pages(out, kept)
            text = _write_terms(out, kept, table, statistics, runs)
            _write_faiss(text, paths[TEXT])
            del text
            out.finish()
        look = Sketches.of_looks((chunk.look for chunk in _each(kept)), weights.look)
        _write_faiss(look, paths[LOOK])
    for path in (*paths.values(), folder):
        sync(path)
    return SegmentEntry(
        name=name,
        end=int(kept[-1].serial[-1]) + 1,
        rows=sum(map(len, kept)),
        terms=len(table.terms),
        files={suffix: (path.stat().st_size, checksum(path)) for suffix, path in paths.items()},
    )


def _set_aside(chunks: Iterator[Rows], file: IO[bytes]) -> tuple[list[Rows], TermTable]:
    """The chunks, moved from memory to `file`, and their joint vocabulary."""
    out = ArrayWriter(file)
    tables: list[TermTable] = []
    count = 0
    for count, chunk in enumerate(chunks, 1):
        for column, array in vars(chunk).items():
            out.add(f"{count}/{column}", array)
        tables.append(chunk.table)
        if sum(len(table.terms) for table in tables[1:]) > len(tables[0].terms):
            tables = [TermTable.sum(tables, keep_zeros=True)]
        if (count + 1) * CHUNK_PAGES > MOST_ROWS or len(tables[0].terms) > MOST_TERMS:
            break
    out.finish()
    arrays = map_arrays(file)
    kept = [pick(Rows, arrays, f"{number}/") for number in range(1, count + 1)]
    return kept, TermTable.sum(tables, keep_zeros=True)


def _each(kept: Sequence[Rows]) -> Iterator[Rows]:
    for chunk in kept:
        yield chunk
        let_go_of_array(chunk.serial)


def _write_pages(out: ArrayWriter, kept: Sequence[Rows]) -> None:
    for column in PAGE_COLUMNS:
        first = getattr(kept[0], column)
        count = sum(len(getattr(chunk, column)) for chunk in kept)
        out.reserve(column, first.dtype, (count, *first.shape[1:]))
        for chunk in _each(kept):
            out.extend(column, getattr(chunk, column))
    out.add(
        "flag_sets", np.unique(np.concatenate([chunk.flag_sets.copy() for chunk in _each(kept)]))
    )


def _write_terms(
    out: ArrayWriter,
    kept: Sequence[Rows],
    table: TermTable,
    statistics: Statistics,
    runs_file: IO[bytes],
) -> Sketches:
    starts = np.append(
        [0], np.concatenate([np.diff(chunk.starts) for chunk in _each(kept)]).cumsum()
    )
    out.add("terms", table.terms)
    out.add("holders", table.pages)
    out.add("starts", starts)
    out.reserve("columns", np.int32, (int(starts[-1]),))
    out.reserve("mtf", np.float32, (int(starts[-1]),))
    midf = statistics.midf(table.terms)
    lengths = np.zeros(len(table.terms), np.int64)
    text = Sketches()
    runs = ArrayWriter(runs_file)
    first_row = 0
    for chunk in _each(kept):
        renumbered = table.terms.searchsorted(chunk.terms).astype(np.int32)
        columns = renumbered[chunk.columns]
        out.extend("columns", columns)
        out.extend("mtf", chunk.mtf)
        lengths[renumbered] += np.bincount(chunk.columns, minlength=len(renumbered))

        rows = np.repeat(np.arange(len(chunk)), np.diff(chunk.starts))
        weights = chunk.mtf * midf[renumbered][chunk.columns]
        weights /= np.sqrt(row_sums(weights * weights, chunk.starts))[rows]
        runs.add(str(first_row), sorted_keys(rows + first_row, columns, weights))
        text.add_texts(rows, chunk.terms[chunk.columns], weights, len(chunk))
        first_row += len(chunk)
    runs.finish()
    write_postings(out, list(map_arrays(runs_file).values()), lengths)
    return text


def _write_faiss(sketches: Sketches, path: Path) -> None:
    # Through Python's file, because FAISS only prints an error that comes as its own file closes.
    with path.open("wb", buffering=8 * HUGE_PAGE) as file:
        failures: list[OSError] = []

        def take(piece: bytes) -> int:
            try:
                return file.write(piece)
            except OSError as error:
                failures.append(error)
                return len(piece)

        faiss.write_index_binary(sketches.index, faiss.PyCallbackIOWriter(take))  # type: ignore[attr-defined]
        if failures:
            raise failures[0]
