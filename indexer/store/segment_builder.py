"""Writes segments from stored pages. Sealing, merging and rebuilding all come down to this.

Pages pass through in chunks that wait in temporary files, so memory holds the vocabulary and one
FAISS index but never all the rows.
"""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.array_file import ArrayWriter, Spill
from websim.indexer.store.faiss_index import codes, widen, write_index
from websim.indexer.store.folder import sync
from websim.indexer.store.folding import LOOK_SIZE, TEXT_SIZE, Floats, folded_looks, folded_texts
from websim.indexer.store.manifest import SegmentEntry
from websim.indexer.store.postings import ROW_BITS, sorted_keys, write_postings
from websim.indexer.store.rows import PAGE_COLUMNS, Rows, State, row_sums
from websim.indexer.store.segment import LOOK, ROWS, SUFFIXES, TEXT, checksum
from websim.indexer.store.settings import IndexSettings, Weights
from websim.indexer.store.shard import CHUNK_PAGES, Shard
from websim.indexer.store.statistics import Statistics, TermTable

MOST_ROWS = 1 << ROW_BITS
MOST_TERMS = 1 << 25  # bounds the memory that a merge takes

Advance = Callable[[int], None]  # told how many more pages are done


def build_segments(
    shard: Shard,
    settings: IndexSettings,
    start: int,
    end: int | None,
    others: Statistics,
    advance: Advance | None,
) -> Iterator[SegmentEntry]:
    """As many as the pages from `start` to `end` fill, each with the segments of its parts.

    `others` are the statistics of the pages outside them. They only order the postings.
    """

    def build(start: int, end: int | None, parts: bool) -> Iterator[SegmentEntry]:
        weights = Weights.of(settings.scoring, parts)
        chunks = shard.chunks(weights.coefficients, start, end, parts)
        while (builder := _Builder(shard, chunks, None if parts else advance)).rows:
            yield builder.write(weights, Statistics(0, ()) if parts else others, not parts)

    for entry in build(start, end, parts=False):
        parts = build(start, entry.end, parts=True) if settings.extras.parts else ()
        yield replace(entry, parts=tuple(parts))
        start = entry.end


@dataclass(frozen=True)
class _Vectors:
    """What follows from a chunk once the segment's term statistics are known."""

    posting_keys: NDArray[np.uint64]
    text: Floats  # folded
    look: Floats  # folded; it has no rows if no page of the segment has a look


class _Builder:
    """Takes chunks until they end or the segment is full."""

    def __init__(self, shard: Shard, chunks: Iterator[Rows], advance: Advance | None) -> None:
        self._shard, self._folder = shard, shard.txn.path
        self._table = TermTable.sum([])
        self._chunks = Spill(self._folder, self._until_full(chunks, advance))
        self.rows = sum(map(len, self._chunks))
        self._has_looks = any(chunk.look.view(np.uint16).any() for chunk in self._chunks)

    def write(self, weights: Weights, others: Statistics, has_words: bool) -> SegmentEntry:
        name = secrets.token_hex(8)
        paths = {suffix: self._folder / (name + suffix) for suffix in SUFFIXES}
        vectors = Spill(self._folder, self._vectors(weights, others))
        self._write_arrays(paths[ROWS], vectors, has_words)
        write_index(paths[TEXT], TEXT_SIZE, lambda: (each.text for each in vectors))
        write_index(paths[LOOK], LOOK_SIZE, lambda: (each.look for each in vectors))
        for path in (*paths.values(), self._folder):
            sync(path)
        end = int(self._chunks.records[-1].serial[-1]) + 1
        files = {suffix: (path.stat().st_size, checksum(path)) for suffix, path in paths.items()}
        return SegmentEntry(name, end, self.rows, len(self._table.terms), files)

    def _until_full(self, chunks: Iterator[Rows], advance: Advance | None) -> Iterator[Rows]:
        """Sums their vocabularies on the way."""
        tables: list[TermTable] = []
        for count, chunk in enumerate(chunks, 1):
            yield chunk
            self._shard.database.let_go()
            if advance:
                advance(len(chunk))
            tables.append(chunk.table)
            if sum(len(table.terms) for table in tables[1:]) > len(tables[0].terms):
                tables = [TermTable.sum(tables, keep_zeros=True)]
            if (count + 1) * CHUNK_PAGES > MOST_ROWS or len(tables[0].terms) > MOST_TERMS:
                break
        self._table = TermTable.sum(tables, keep_zeros=True)

    def _columns(self, chunk: Rows) -> NDArray[np.int32]:
        """The chunk's, as the segment numbers them."""
        return self._table.terms.searchsorted(chunk.terms).astype(np.int32)[chunk.columns]

    def _vectors(self, weights: Weights, others: Statistics) -> Iterator[_Vectors]:
        from scipy.sparse import csr_array  # slow to import

        table, first_row = self._table, 0
        latest = sum(int((chunk.state == State.LATEST).sum()) for chunk in self._chunks)
        midf = Statistics(others.pages + latest, (*others.tables, table)).midf(table.terms)
        for chunk in self._chunks:
            columns, lengths = self._columns(chunk), np.diff(chunk.starts)
            values = chunk.mtf * midf[columns]
            values /= np.repeat(np.sqrt(row_sums(values * values, chunk.starts)), lengths)
            texts = csr_array((values, chunk.columns, chunk.starts), (len(chunk), len(chunk.terms)))
            looks = chunk.look if self._has_looks else chunk.look[:0]
            yield _Vectors(
                sorted_keys(np.repeat(first_row + np.arange(len(chunk)), lengths), columns, values),
                folded_texts(texts, chunk.terms),
                folded_looks(widen(looks), weights.look),
            )
            first_row += len(chunk)

    def _write_arrays(self, path: Path, vectors: Spill[_Vectors], has_words: bool) -> None:
        with path.open("wb") as file:
            out = ArrayWriter(file)
            self._write_pages(out, vectors)
            self._write_terms(out, vectors)
            if has_words:
                self._write_words(out)
            out.finish()

    def _write_pages(self, out: ArrayWriter, vectors: Spill[_Vectors]) -> None:
        chunks = self._chunks
        for column in PAGE_COLUMNS:
            out.add_joined(column, (getattr(chunk, column) for chunk in chunks))
        out.add("flag_sets", np.unique(np.concatenate([each.flag_sets.copy() for each in chunks])))
        if self._has_looks:
            out.add_joined("look", (chunk.look for chunk in chunks))
            out.add_joined("look_codes", (codes(each.look) for each in vectors))
        else:
            out.add("look", chunks.records[0].look[:1])
            out.add("look_codes", np.zeros((1, LOOK_SIZE), np.uint8))

    def _write_terms(self, out: ArrayWriter, vectors: Spill[_Vectors]) -> None:
        chunks, terms = self._chunks, self._table.terms
        lengths = np.concatenate([np.diff(chunk.starts) for chunk in chunks])
        out.add("terms", terms)
        out.add("holders", self._table.pages)
        out.add("starts", np.append([0], lengths.cumsum()))
        out.add_joined("columns", map(self._columns, chunks))
        out.add_joined("mtf", (chunk.mtf for chunk in chunks))
        write_postings(out, [each.posting_keys for each in vectors], len(terms), self._folder)

    def _write_words(self, out: ArrayWriter) -> None:
        from websim.indexer.store.word_index_builder import word_indexes  # not for every query

        serials = (serial for chunk in self._chunks for serial in chunk.serial.tolist())
        for number, index in enumerate(word_indexes(map(self._shard.search_text, serials))):
            out.add_fields(index, f"words/{number}/")
            self._shard.database.let_go()
