"""Two pages side by side: their score and the evidence for it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.settings import Scoring
from websim.indexer.store.rows import VectorRows
from websim.indexer.store.settings import Basis
from websim.indexer.store.statistics import NO_STATISTICS, Statistics, mtf
from websim.indexer.vectors import look_parts
from websim.search.query import Query
from websim.search.scoring import Floats, QueryVectors, WeightedRows


@dataclass(frozen=True)
class Comparison:
    score: float
    text_sim: float
    vis_sim: float | None  # None if a side is only words
    terms: list[tuple[str, float]]  # each shared word and what it adds to text_sim, largest first
    look: dict[str, float]  # each part of the look and what it adds to vis_sim, largest first


def compare(
    a: Query, b: Query, scoring: Scoring | None = None, statistics: Statistics = NO_STATISTICS
) -> Comparison:
    """Without statistics MIDF is 1. With an index's, the score is the one that its search gives."""
    scoring = scoring or Scoring()
    ours = QueryVectors.of(a if b.look is not None else Query(a.counts), scoring, statistics)
    theirs = QueryVectors.of(b, scoring, statistics)
    frequencies = mtf(b.counts.counts, scoring.coefficients)
    row = VectorRows(
        look=np.array([() if b.look is None else b.look], np.float16),
        starts=np.array([0, len(theirs.terms)]),
        columns=np.arange(len(theirs.terms), dtype=np.int32),
        mtf=frequencies[frequencies > 0],
        terms=theirs.terms,
    )
    first = np.array([0])
    with WeightedRows(row, statistics, Basis.of(scoring)).against(ours) as pairing:
        text_sim, vis_sim = pairing.text_sims(first), pairing.vis_sims(first)
    shares = pairing.weights * theirs.weights[pairing.columns]
    terms = _spelled(a, theirs.terms[pairing.columns], shares, len(shares))
    score = float(ours.score(text_sim, vis_sim)[0])
    if ours.visual is None or theirs.visual is None:
        return Comparison(score, float(text_sim[0]), None, terms, {})
    look = look_parts.contributions(ours.visual, theirs.visual)
    return Comparison(score, float(text_sim[0]), float(vis_sim[0]), terms, look)


def top_terms(
    query: Query,
    count: int = 20,
    scoring: Scoring | None = None,
    statistics: Statistics = NO_STATISTICS,
) -> list[tuple[str, float]]:
    """The heaviest words of the text vector, with their weights."""
    by_text = Scoring(coefficients=(scoring or Scoring()).coefficients)
    vectors = QueryVectors.of(Query(query.counts), by_text, statistics)
    return _spelled(query, vectors.terms, vectors.weights, count)


def _spelled(
    query: Query, terms: NDArray[np.uint64], weights: Floats, count: int
) -> list[tuple[str, float]]:
    order = np.argsort(-weights, kind="stable")[:count]
    places = query.counts.terms.searchsorted(terms[order])
    words = [query.counts.words[place] for place in places.tolist()]
    return list(zip(words, weights[order].tolist(), strict=True))
