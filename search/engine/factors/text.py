"""Text_Sim: the cosine of two MTF-IDF vectors. It rounds where the kernel's text.h does."""

import functools
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.collection import Collection, Segment
from websim.indexer.store.rows import gathered, row_sums
from websim.indexer.store.statistics import TermTable, locate, mtf
from websim.search.engine.factors.factor import BLOCK_ROWS, Evidence, Factor, Floats, Matrix, Scorer
from websim.search.engine.filtering import Chosen, RowNumbers
from websim.search.engine.query import Query

# Vis_Sim to this power stands in for the Text_Sim of a wordless screenshot. It is not tuned: it
# takes two strangers' Vis_Sim of 0.3 below their usual Text_Sim, and leaves a look-alike's high.
STAND_IN_POWER = 4
_TINY = np.float32(1e-30)


class TextFactor(Factor):
    """MIDF and the lengths of the rows are 0 until a query needs them, here or in the kernel.

    So they are exact after every commit, and a commit to a large index costs the next query little.
    Threads may fill a place twice, with the same value.
    """

    def __init__(self, collection: Collection) -> None:
        super().__init__(collection)
        self.midf = {each: np.zeros(len(each.rows.terms), np.float32) for each in self.segments}
        self.lengths = {each: np.zeros(len(each.rows), np.float32) for each in self.segments}

    def scorer(self, query: Query) -> "TextScorer":
        return TextScorer(self, query)

    @functools.cached_property
    def terms(self) -> NDArray[np.uint64]:
        """The hash of each column of `vectors`."""
        return TermTable.sum([each.rows.table for each in self.segments], keep_zeros=True).terms

    @functools.cached_property
    def _renumbered(self) -> dict[Segment, NDArray[np.intp]]:
        return {segment: self.terms.searchsorted(segment.rows.terms) for segment in self.segments}

    def vectors(self, chosen: Chosen) -> Matrix:
        from scipy.sparse import csr_array

        lengths = [np.diff(segment.rows.starts)[rows] for segment, rows in chosen]
        starts = np.concatenate([[0], *lengths]).cumsum()
        kind = np.int32 if starts[-1] < 2**31 else np.int64
        weights, columns = np.empty(starts[-1], np.float32), np.empty(starts[-1], kind)
        row = 0
        for segment, rows in chosen:
            for at in range(0, len(rows), BLOCK_ROWS):
                block = rows[at : at + BLOCK_ROWS]
                own_starts, own_columns, frequencies = gathered(block, *segment.rows.text)
                norms = np.repeat(self.lengths_of(segment, block), np.diff(own_starts))
                places = slice(starts[row], starts[row + len(block)])
                weights[places] = frequencies * self._midf_of(segment, own_columns) / norms
                columns[places] = self._renumbered[segment][own_columns]
                row += len(block)
        return csr_array((weights, columns, starts.astype(kind)), shape=(row, len(self.terms)))

    def lengths_of(self, segment: Segment, rows: RowNumbers) -> Floats:
        known = self.lengths[segment]
        if not known[rows].all():
            starts, columns, frequencies = gathered(rows, *segment.rows.text)
            weights = frequencies.astype(np.float64) * self._midf_of(segment, columns)
            known[rows] = np.maximum(np.sqrt(row_sums(weights * weights, starts)), _TINY)
        return known[rows]

    def _midf_of(self, segment: Segment, columns: NDArray[np.intp]) -> Floats:
        known = self.midf[segment]
        fresh = np.unique(columns[known[columns] == 0])
        known[fresh] = self.statistics.midf(segment.rows.terms, fresh)
        return known[columns]


class TextScorer(Scorer):
    """`weights` is the query's text vector over its `terms`."""

    def __init__(self, factor: TextFactor, query: Query) -> None:
        self._factor, self._words = factor, query.counts.words
        self._is_wordless = query.wordless
        frequencies = mtf(query.counts.counts, factor.weights.coefficients)
        self._content = np.flatnonzero(frequencies)
        self._mtf = frequencies[self._content].astype(np.float64)
        self.terms = query.counts.terms[self._content]
        midf = factor.statistics.midf(self.terms)
        self._length = max(np.sqrt(np.square(self._mtf * midf).sum()), _TINY)
        self.weights = self._mtf * midf / self._length
        self._per_mtf = (self.weights * midf).astype(np.float32)  # of the other page
        self._dense: dict[Segment, Floats] = {}

    def similarities(self, segment: Segment, rows: RowNumbers) -> Floats:
        if segment not in self._dense:
            places, found = locate(segment.rows.terms, self.terms)
            self._dense[segment] = np.zeros(len(segment.rows.terms), np.float32)
            self._dense[segment][places[found]] = self._per_mtf[found]
        starts, columns, frequencies = gathered(rows, *segment.rows.text)
        products = self._dense[segment].take(columns) * frequencies.astype(np.float64)
        sims = row_sums(products, starts) / self._factor.lengths_of(segment, rows)
        return np.asarray(np.minimum(sims, 1), np.float32)

    def evidence(self, other: Query) -> Evidence | None:
        if self._is_wordless or other.wordless:
            return None
        theirs = TextScorer(self._factor, other)
        places, shared = locate(theirs.terms, self.terms)
        product = self._per_mtf[shared] @ theirs._mtf[places[shared]]
        similarity = np.float32(min(float(product) / float(np.float32(theirs._length)), 1.0))
        shares = np.zeros_like(self.weights)
        shares[shared] = self.weights[shared] * theirs.weights[places[shared]]
        return Evidence(float(similarity), self._by_word(shares))

    def top_terms(self, count: int) -> dict[str, float]:
        """The heaviest words of the text vector, with their weights."""
        return dict(islice(self._by_word(self.weights).items(), count))

    def _by_word(self, amounts: NDArray[np.float64]) -> dict[str, float]:
        words: dict[str, float] = {}
        for place in np.argsort(-amounts, kind="stable")[: np.count_nonzero(amounts)].tolist():
            word = self._words[self._content[place]]
            words[word] = words.get(word, 0.0) + float(amounts[place])
        return words
