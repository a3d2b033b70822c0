"""Writes a segment from stored pages. Sealing, merging and rebuilding all come down to this.

Pages pass through in chunks that wait in temporary files, so memory holds the vocabulary and one
FAISS index but never all the rows.
"""

import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.array_file import ArrayWriter, map_arrays
from websim.indexer.store.faiss_index import codes, widen, write_index
from websim.indexer.store.folder import sync
from websim.indexer.store.folding import LOOK_SIZE, TEXT_SIZE, Floats, folded_looks, folded_texts
from websim.indexer.store.madvise import let_go_of_array
from websim.indexer.store.manifest import SegmentEntry
from websim.indexer.store.postings import ROW_BITS, sorted_keys, write_postings
from websim.indexer.store.rows import PAGE_COLUMNS, Rows, State, row_sums
from websim.indexer.store.segment import LOOK, ROWS, SUFFIXES, TEXT, checksum, pick
from websim.indexer.store.settings import Weights
from websim.indexer.store.shard import CHUNK_PAGES
from websim.indexer.store.statistics import Statistics, TermTable
from websim.indexer.store.word_index import WordIndex

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # slow to import

MOST_ROWS = 1 << ROW_BITS
MOST_TERMS = 1 << 25  # bounds the memory that a merge takes


def build_segment(
    folder: Path,
    chunks: Iterator[Rows],
    weights: Weights,
    others: Statistics,
    words: Callable[[Iterable[int]], Iterable[WordIndex]],
) -> SegmentEntry | None:
    """Takes chunks until they end or the segment is full. None if there was none.

    `others` are the statistics of the pages outside the segment. They only order its postings.
    `words` indexes the words of the pages with some serial numbers.
    """
    name = secrets.token_hex(8)
    paths = {suffix: folder / (name + suffix) for suffix in SUFFIXES}
    with tempfile.TemporaryFile(dir=folder) as waiting:
        kept, table = _set_aside(chunks, waiting)
        if not kept:
            return None
        latest = sum(int((chunk.state == State.LATEST).sum()) for chunk in _each(kept))
        statistics = Statistics(others.pages + latest, (*others.tables, table))
        midf = statistics.midf(table.terms)
        rows = sum(map(len, kept))
        rendered = kept if any(chunk.look.view(np.uint16).any() for chunk in _each(kept)) else []

        def texts() -> Iterator[Floats]:
            for chunk in _each(kept):
                own = midf[table.terms.searchsorted(chunk.terms)]
                yield folded_texts(_text_vectors(chunk, own), chunk.terms)

        def looks() -> Iterator[Floats]:
            return (folded_looks(widen(chunk.look), weights.look) for chunk in _each(rendered))

        with paths[ROWS].open("w+b") as file, tempfile.TemporaryFile(dir=folder) as runs:
            out = ArrayWriter(file)
            _write_pages(out, kept)
            if rendered:
                _write_joined(out, "look", rows, (chunk.look for chunk in _each(kept)))
                _write_joined(out, "look_codes", rows, map(codes, looks()))
            else:
                out.add("look", kept[0].look[:1])
                out.add("look_codes", np.zeros((1, LOOK_SIZE), np.uint8))
            _write_terms(out, kept, table, midf, runs)
            serials = (serial for chunk in _each(kept) for serial in chunk.serial.tolist())
            for number, index in enumerate(words(serials)):
                for column, array in vars(index).items():
                    out.add(f"words/{number}/{column}", array)
            out.finish()
        write_index(paths[TEXT], TEXT_SIZE, rows, texts)
        write_index(paths[LOOK], LOOK_SIZE, rows if rendered else 0, looks)
    for path in (*paths.values(), folder):
        sync(path)
    return SegmentEntry(
        name=name,
        end=int(kept[-1].serial[-1]) + 1,
        rows=rows,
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


def _write_joined(out: ArrayWriter, name: str, count: int, pieces: Iterator[NDArray[Any]]) -> None:
    for number, piece in enumerate(pieces):
        if not number:
            out.reserve(name, piece.dtype, (count, *piece.shape[1:]))
        out.extend(name, piece)


def _write_pages(out: ArrayWriter, kept: Sequence[Rows]) -> None:
    for column in PAGE_COLUMNS:
        count = sum(len(getattr(chunk, column)) for chunk in kept)
        _write_joined(out, column, count, (getattr(chunk, column) for chunk in _each(kept)))
    out.add(
        "flag_sets", np.unique(np.concatenate([chunk.flag_sets.copy() for chunk in _each(kept)]))
    )


def _write_terms(
    out: ArrayWriter,
    kept: Sequence[Rows],
    table: TermTable,
    midf: Floats,
    runs_file: IO[bytes],
) -> None:
    starts = np.append(
        [0], np.concatenate([np.diff(chunk.starts) for chunk in _each(kept)]).cumsum()
    )
    out.add("terms", table.terms)
    out.add("holders", table.pages)
    out.add("starts", starts)
    out.reserve("columns", np.int32, (int(starts[-1]),))
    out.reserve("mtf", np.float32, (int(starts[-1]),))
    lengths = np.zeros(len(table.terms), np.int64)
    runs = ArrayWriter(runs_file)
    first_row = 0
    for chunk in _each(kept):
        renumbered = table.terms.searchsorted(chunk.terms).astype(np.int32)
        columns = renumbered[chunk.columns]
        out.extend("columns", columns)
        out.extend("mtf", chunk.mtf)
        lengths[renumbered] += np.bincount(chunk.columns, minlength=len(renumbered))

        rows = np.repeat(first_row + np.arange(len(chunk)), np.diff(chunk.starts))
        weights = _text_vectors(chunk, midf[renumbered]).data
        runs.add(str(first_row), sorted_keys(rows, columns, weights))
        first_row += len(chunk)
    runs.finish()
    write_postings(out, list(map_arrays(runs_file).values()), lengths)


def _text_vectors(chunk: Rows, midf: Floats) -> "csr_array":
    """`midf` is that of the chunk's own terms."""
    from scipy.sparse import csr_array

    weights = chunk.mtf * midf[chunk.columns]
    weights /= np.repeat(np.sqrt(row_sums(weights * weights, chunk.starts)), np.diff(chunk.starts))
    return csr_array((weights, chunk.columns, chunk.starts), shape=(len(chunk), len(midf)))
