"""The one scoring function: `Text_Sim ** M * Vis_Sim ** N` of a query against stored rows."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import UsageError
from websim.core.settings import Scoring
from websim.indexer.store.look_index import look_lengths, look_scales, widen
from websim.indexer.store.records import url_hash
from websim.indexer.store.rows import VectorRows, gathered
from websim.indexer.store.settings import Basis
from websim.indexer.store.statistics import Statistics, locate, mtf
from websim.indexer.store.text_index import sketches
from websim.indexer.vectors import look_parts
from websim.search.kernels import loops
from websim.search.query import Query

Floats = NDArray[np.float32]
RowNumbers = NDArray[np.integer]

BLOCK_ROWS = 512  # scored at once; their temporary arrays still fit a core's cache
_LOOKUPS_PER_TERM = 0.25  # cost as much, one row at a time, as the MIDF of all terms at once
_TINY = np.float32(1e-30)


def score(
    text_sim: Floats | float, vis_sim: Floats | float, text_power: float, vis_power: float
) -> NDArray[np.float64]:
    """A zero exponent makes its factor 1, even where the similarity is 0 or unknown."""
    return (
        np.asarray(text_sim, np.float64) ** text_power
        * np.asarray(vis_sim, np.float64) ** vis_power
    )


@dataclass(frozen=True)
class QueryVectors:
    terms: NDArray[np.uint64]  # its content terms, ascending
    midf: Floats
    weights: Floats  # the text vector
    visual: Floats | None
    url: int | None  # hashed
    text_power: float
    vis_power: float

    @classmethod
    def of(cls, query: Query, scoring: Scoring, statistics: Statistics) -> "QueryVectors":
        frequencies = mtf(query.counts.counts, scoring.coefficients)
        content = frequencies > 0
        terms = query.counts.terms[content]
        midf = statistics.midf(terms)
        weights = frequencies[content] * midf
        weights /= max(np.sqrt(np.square(weights).sum()), _TINY)
        url = None if query.url is None else url_hash(query.url)
        if query.look is None:
            if scoring.text_power == 0:
                raise UsageError("words have no look, so M cannot be 0; make it positive")
            return cls(terms, midf, weights, None, url, scoring.text_power, 0.0)
        require_current(query.look)
        visual = look_parts.visual_vectors(query.look, scoring.look_weights)
        return cls(terms, midf, weights, visual, url, scoring.text_power, scoring.vis_power)

    @functools.cached_property
    def heaviest(self) -> NDArray[np.uint64]:
        return self.terms[np.argsort(-self.weights)]

    @functools.cached_property
    def sketch(self) -> NDArray[np.uint8]:
        return sketches(np.zeros(len(self.terms), np.int64), self.terms, self.weights, 1)

    def score(self, text_sim: Floats | float, vis_sim: Floats | float) -> NDArray[np.float64]:
        return score(text_sim, vis_sim, self.text_power, self.vis_power)


def require_current(look: NDArray[np.float16]) -> None:
    if look.shape != (look_parts.SIZE,):
        raise UsageError("the page is from another version of websim's model; run `websim rebuild`")


class WeightedRows:
    """Rows under one snapshot's MIDF and one set of look weights.

    MIDF and the lengths are worked out for the rows that queries meet, and then kept. So they are
    exact after every commit, and a commit to a large index costs the next query little. Threads
    may fill a place twice, with the same value.
    """

    def __init__(
        self,
        rows: VectorRows,
        statistics: Statistics,
        basis: Basis,
        known_look_lengths: Floats | None = None,
    ) -> None:
        self.rows = rows
        self.look_weights = basis.look_weights
        self._statistics = statistics
        self._look_scales = look_scales(basis.look_weights)
        self._midf = np.zeros(len(rows.terms), np.float32)
        self._text_lengths = np.zeros(len(rows), np.float32)
        self._look_lengths = (
            np.zeros(len(rows), np.float32) if known_look_lengths is None else known_look_lengths
        )
        self._has_all_midf = False
        self._lookups = 0
        self._spare: list[Floats] = []

    @contextlib.contextmanager
    def against(self, query: QueryVectors) -> Iterator["Pairing"]:
        places, found = locate(self.rows.terms, query.terms)
        columns = places[found]
        try:
            dense = self._spare.pop()  # clearing a new one takes longer than a whole query
        except IndexError:
            dense = np.zeros(len(self.rows.terms), np.float32)
        dense[columns] = (query.weights * query.midf)[found]
        yield Pairing(self, query, columns, query.weights[found], dense)
        dense[columns] = 0
        self._spare.append(dense)

    def all_midf(self) -> Floats:
        if not self._has_all_midf:
            self._midf = self._statistics.midf(self.rows.terms)
            self._has_all_midf = True
        return self._midf

    def text_lengths(self, rows: RowNumbers) -> Floats:
        lengths = self._text_lengths[rows]
        if not lengths.all():
            midf = self._midf_for(rows)
            loops.text_squares(lengths, _places(rows), *self.rows.text, midf)
            self._text_lengths[rows] = lengths = np.maximum(np.sqrt(lengths), _TINY)
        return lengths

    def vis_sims(self, rows: RowNumbers, visual: Floats) -> Floats:
        dots = np.empty(len(rows), np.float32)
        loops.look_dots(dots, _places(rows), self.rows.look, visual * self._look_scales)
        lengths = self._look_lengths[rows]
        if not lengths.all():
            looks = widen(self.rows.look.take(rows, axis=0))
            self._look_lengths[rows] = lengths = look_lengths(looks, self._look_scales)
        return np.asarray(np.minimum(np.maximum(dots / lengths, 0), 1), np.float32)

    def _midf_for(self, rows: RowNumbers) -> Floats:
        """Each term's MIDF, or 0 for some that these rows do not hold."""
        if self._has_all_midf or self._lookups > _LOOKUPS_PER_TERM * len(self._midf):
            return self.all_midf()
        known, columns = self._midf, gathered(rows, *self.rows.text)[1]
        self._lookups += len(columns)
        fresh = columns[known.take(columns) == 0]
        known[fresh] = self._statistics.midf(self.rows.terms, fresh)
        return known


@dataclass(frozen=True)
class Pairing:
    """One query against one set of rows. Its methods take rows in ascending order."""

    weighted: WeightedRows
    query: QueryVectors
    columns: NDArray[np.intp]  # of the query's terms that the rows know
    weights: Floats  # of those terms in the query's text vector
    _dense: Floats

    def text_sims(self, rows: RowNumbers) -> Floats:
        sims = np.empty(len(rows), np.float32)
        loops.text_dots(sims, _places(rows), *self.weighted.rows.text, self._dense)
        sims /= self.weighted.text_lengths(rows)
        return np.asarray(np.minimum(sims, 1), np.float32)

    def vis_sims(self, rows: RowNumbers) -> Floats:
        if self.query.visual is None:
            return np.full(len(rows), np.nan, np.float32)
        return self.weighted.vis_sims(rows, self.query.visual)


def _places(rows: RowNumbers) -> NDArray[np.int64]:
    return np.ascontiguousarray(rows, np.int64)
