"""Text_Sim: the cosine of two MTF-IDF vectors. It rounds where the kernel's text.h does."""

import functools
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.rows import TextRows, gathered, row_sums
from websim.indexer.store.settings import Basis
from websim.indexer.store.snapshot import Segment, Snapshot
from websim.indexer.store.statistics import Statistics, TermTable, locate, mtf
from websim.search.engine.factors.factor import (
    BLOCK_ROWS,
    Chosen,
    Evidence,
    Factor,
    Floats,
    Matrix,
    RowNumbers,
    Scorer,
)
from websim.search.engine.query import Query

_LOOKUPS_PER_TERM = 0.25  # cost as much, one row at a time, as the MIDF of all terms at once
_TINY = np.float32(1e-30)


class TextFactor(Factor):
    always_shown = True

    def __init__(self, snapshot: Snapshot, basis: Basis) -> None:
        super().__init__(snapshot, basis)
        self.weighted = {
            segment: WeightedRows(segment.rows, snapshot.statistics)
            for segment in snapshot.segments
        }

    def scorer(self, query: Query) -> "TextScorer":
        return TextScorer(self, query)

    @functools.cached_property
    def terms(self) -> NDArray[np.uint64]:
        """The hash of each column of `vectors`."""
        tables = [segment.rows.table for segment in self.snapshot.segments]
        return TermTable.sum(tables, keep_zeros=True).terms

    @functools.cached_property
    def _renumbered(self) -> dict[Segment, NDArray[np.intp]]:
        return {segment: self.terms.searchsorted(segment.rows.terms) for segment in self.weighted}

    def vectors(self, chosen: Chosen) -> Matrix:
        from scipy.sparse import csr_array

        lengths = [np.diff(segment.rows.starts)[rows] for segment, rows in chosen]
        starts = np.concatenate([[0], *lengths]).cumsum()
        kind = np.int32 if starts[-1] < 2**31 else np.int64
        weights, columns = np.empty(starts[-1], np.float32), np.empty(starts[-1], kind)
        row = 0
        for segment, rows in chosen:
            weighted = self.weighted[segment]
            midf, renumbered = weighted.all_midf(), self._renumbered[segment]
            for at in range(0, len(rows), BLOCK_ROWS):
                block = rows[at : at + BLOCK_ROWS]
                own_starts, own_columns, frequencies = gathered(block, *segment.rows.text)
                norms = np.repeat(weighted.lengths(block), np.diff(own_starts))
                places = slice(starts[row], starts[row + len(block)])
                weights[places] = frequencies * midf[own_columns] / norms
                columns[places] = renumbered[own_columns]
                row += len(block)
        return csr_array((weights, columns, starts.astype(kind)), shape=(row, len(self.terms)))


class WeightedRows:
    """Rows under one snapshot's MIDF.

    MIDF and the lengths are worked out for the rows that queries meet, and then kept. So they are
    exact after every commit, and a commit to a large index costs the next query little. Threads
    may fill a place twice, with the same value.
    """

    def __init__(self, rows: TextRows, statistics: Statistics) -> None:
        self.rows = rows
        self.spare: list[Floats] = []  # clearing a new one takes longer than a whole query
        self._statistics = statistics
        self._midf = np.zeros(len(rows.terms), np.float32)
        self._lengths = np.zeros(len(rows), np.float32)
        self._has_all_midf = False
        self._lookups = 0

    def all_midf(self) -> Floats:
        if not self._has_all_midf:
            self._midf = self._statistics.midf(self.rows.terms)
            self._has_all_midf = True
        return self._midf

    def lengths(self, rows: RowNumbers) -> Floats:
        lengths = self._lengths[rows]
        if not lengths.all():
            starts, columns, frequencies = gathered(rows, *self.rows.text)
            weights = frequencies.astype(np.float64) * self._midf_for(columns)
            self._lengths[rows] = np.maximum(np.sqrt(row_sums(weights * weights, starts)), _TINY)
            return self._lengths[rows]
        return lengths

    def _midf_for(self, columns: NDArray[np.intp]) -> Floats:
        if self._has_all_midf or self._lookups > _LOOKUPS_PER_TERM * len(self._midf):
            return self.all_midf()[columns]
        known = self._midf
        self._lookups += len(columns)
        fresh = columns[known.take(columns) == 0]
        known[fresh] = self._statistics.midf(self.rows.terms, fresh)
        return known[columns]


@dataclass(frozen=True)
class Pairing:
    """A query's text vector in the columns of some rows."""

    columns: NDArray[np.intp]  # of the query's terms that the rows know
    dense: Floats


class TextScorer(Scorer):
    def __init__(self, factor: TextFactor, query: Query) -> None:
        self._factor, self._counts = factor, query.counts
        frequencies = mtf(query.counts.counts, factor.basis.coefficients)
        self._content = np.flatnonzero(frequencies)
        self._mtf = frequencies[self._content]
        self.terms = query.counts.terms[self._content]
        self._midf = factor.snapshot.statistics.midf(self.terms)
        self.weights = self._mtf.astype(np.float64) * self._midf
        self.weights /= max(np.sqrt(np.square(self.weights).sum()), _TINY)
        self._pairings: dict[WeightedRows, Pairing] = {}

    def similarities(self, segment: Segment, rows: RowNumbers) -> Floats:
        return self._similarities(self._factor.weighted[segment], rows)

    def evidence(self, other: Query) -> Evidence:
        theirs = TextScorer(self._factor, other)
        count = len(theirs.terms)
        row = TextRows(
            np.array([0, count]), np.arange(count, dtype=np.int32), theirs._mtf, theirs.terms
        )
        similarity = self._similarities(
            WeightedRows(row, self._factor.snapshot.statistics), np.array([0])
        )
        places, shared = locate(theirs.terms, self.terms)
        shares = np.zeros_like(self.weights)
        shares[shared] = self.weights[shared] * theirs.weights[places[shared]]
        return Evidence(float(similarity[0]), self._spelled(shares))

    def top_terms(self, count: int) -> dict[str, float]:
        """The heaviest words of the text vector, with their weights."""
        return dict(islice(self._spelled(self.weights).items(), count))

    def close(self) -> None:
        while self._pairings:
            weighted, pairing = self._pairings.popitem()
            pairing.dense[pairing.columns] = 0
            weighted.spare.append(pairing.dense)

    def _pairing(self, weighted: WeightedRows) -> Pairing:
        if weighted not in self._pairings:
            places, found = locate(weighted.rows.terms, self.terms)
            try:
                dense = weighted.spare.pop()
            except IndexError:
                dense = np.zeros(len(weighted.rows.terms), np.float32)
            dense[places[found]] = (self.weights * self._midf)[found]
            self._pairings[weighted] = Pairing(places[found], dense)
        return self._pairings[weighted]

    def _similarities(self, weighted: WeightedRows, rows: RowNumbers) -> Floats:
        starts, columns, frequencies = gathered(rows, *weighted.rows.text)
        products = self._pairing(weighted).dense.take(columns) * frequencies.astype(np.float64)
        sims = row_sums(products, starts) / weighted.lengths(rows)
        return np.asarray(np.minimum(sims, 1), np.float32)

    def _spelled(self, amounts: NDArray[np.float64]) -> dict[str, float]:
        spelled: dict[str, float] = {}
        for place in np.argsort(-amounts, kind="stable")[: np.count_nonzero(amounts)].tolist():
            word = self._counts.words[self._content[place]]
            spelled[word] = spelled.get(word, 0.0) + float(amounts[place])
        return spelled
