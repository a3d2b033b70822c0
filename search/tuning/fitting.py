"""Fit M, N and the weights inside both factors to a user's judgments.

A ranking measure is flat almost everywhere, so the search is coordinate ascent over short grids.
The measure is mean average precision.
"""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from websim.core.errors import UsageError
from websim.core.page import TermCounts
from websim.core.settings import Scoring
from websim.indexer.vectors.traits import LATEST, visual_vectors
from websim.search.engine.factors.factor import Matrix, products
from websim.search.engine.scoring import score

Knob = Literal["powers", "coefficients", "look"]
DEFAULT_KNOBS: tuple[Knob, ...] = ("powers", "coefficients")
MIN_QUESTIONS = 4

# Only the ratio of M to N changes a ranking.
_POWERS = ((1.0, 0.0), *((1.0, 2.0**n) for n in range(-2, 4)), (0.25, 8.0), (0.0, 1.0))
_WEIGHTS = (0.0, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0)
_ROUNDS = 3
_MIN_GAIN = 0.002  # a smaller step is more likely noise in the labels than a better setting
_MAX_QUESTIONS = 400  # on each side of the split; every step scores them against all pages
_HELD_OUT_SHARE = 1 / 3
_MIN_GROUPS_TO_SPLIT = 4


@dataclass(frozen=True)
class Question:
    """A query page and the pages that should come first, all as row numbers."""

    query: int
    relevant: NDArray[np.intp]
    among: NDArray[np.intp] | None = None  # the pages to rank; None: all


@dataclass(frozen=True)
class Fitted:
    scoring: Scoring
    before: float  # mean average precision of the held-out questions
    after: float
    trained_on: int
    held_out: int
    powers_by_kind: dict[str, tuple[float, float]] | None = None


class Pages:
    """Counts and looks, ready to be scored under any settings. MIDF comes from these pages."""

    def __init__(
        self,
        counts: Sequence[TermCounts],
        looks: NDArray[np.floating],
        others: Mapping[str, Matrix] | None = None,
    ) -> None:
        """`others` are the vectors of further factors, which have no weights to fit."""
        self.others = others or {}
        terms, self._columns = np.unique(
            np.concatenate([page.terms for page in counts]), return_inverse=True
        )
        self._starts = np.cumsum([0, *(len(page.terms) for page in counts)])
        self._counts = np.concatenate([page.counts for page in counts]).astype(np.float32)
        self._shape = (len(counts), len(terms))
        self._looks = looks

    def measure(self, questions: Sequence[Question]) -> Callable[[Scoring], float]:
        """A function from settings to the mean average precision of these questions."""
        queries = np.array([question.query for question in questions])

        fixed = {name: products(rows[queries], rows) for name, rows in self.others.items()}

        # A step changes one factor, so the other is the one that was just used.
        @functools.lru_cache(maxsize=2)
        def text_sims(coefficients: tuple[float, ...]) -> NDArray[np.float64]:
            vectors = self._text_vectors(coefficients)
            return np.asarray((vectors[queries] @ vectors.T).toarray(), np.float64)

        @functools.lru_cache(maxsize=2)
        def vis_sims(weights: tuple[float, ...] | None) -> NDArray[np.float64]:
            vectors = visual_vectors(self._looks, weights)
            return np.asarray(vectors[queries] @ vectors.T, np.float64)

        def mean_average_precision(scoring: Scoring) -> float:
            sims = {"text": text_sims(scoring.coefficients), "vis": vis_sims(scoring.look_weights)}
            scores = score({**sims, **fixed}, scoring.powers)
            return float(np.mean(list(map(_average_precision, scores, questions))))

        return mean_average_precision

    def _text_vectors(self, coefficients: tuple[float, ...]) -> sparse.csr_array:
        mtf = self._counts @ np.array(coefficients, np.float32)
        holders = np.bincount(self._columns[mtf > 0], minlength=self._shape[1])
        midf = 1 + np.log(self._shape[0] / np.maximum(holders, 1))
        entries = (mtf * midf[self._columns], self._columns, self._starts)
        vectors = sparse.csr_array(entries, self._shape, copy=True)
        vectors.eliminate_zeros()
        lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
        vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
        return vectors


def fit(
    pages: Pages,
    questions: Sequence[Question],
    start: Scoring,
    knobs: Collection[Knob] = DEFAULT_KNOBS,
) -> Scoring:
    """The best settings that were found. Each stays as in `start` unless a change clearly helps."""
    measure = pages.measure(questions)
    best, best_value = start, measure(start)
    for _ in range(_ROUNDS):
        before = best
        for move in _moves(knobs, pages):
            trials = [(measure(trial), trial) for trial in move(best)]
            top = max((value for value, _ in trials), default=0.0)
            if top > best_value + _MIN_GAIN:
                best_value, best = next(trial for trial in trials if trial[0] == top)
        if best == before:
            break
    return best


def tune(
    pages: Pages,
    questions: Sequence[Question],
    start: Scoring,
    knobs: Collection[Knob] = DEFAULT_KNOBS,
    seed: int = 0,
) -> Fitted:
    """Fit on two thirds of the questions, and measure the gain on the rest."""
    training, held_out = split(questions, seed)
    scoring = fit(pages, training, start, knobs)
    measure = pages.measure(held_out)
    return Fitted(scoring, measure(start), measure(scoring), len(training), len(held_out))


def tune_by_kind(
    pages: Pages,
    questions: Sequence[Question],
    kinds: Sequence[str],
    start: Scoring,
    had: Mapping[str, tuple[float, float]],
    seed: int = 0,
) -> Fitted:
    """M and N for each of the pages' `kinds`. One with too few questions keeps what it `had`."""

    def scoring(kind: str, table: Mapping[str, tuple[float, float]]) -> Scoring:
        m, n = table.get(kind, (start.powers["text"], start.powers["vis"]))
        return start.by(**{**start.powers, "text": m, "vis": n})

    def by_kind(some: Sequence[Question]) -> dict[str, list[Question]]:
        groups: dict[str, list[Question]] = {}
        for question in some:
            groups.setdefault(kinds[question.query], []).append(question)
        return groups

    training, held_out = split(questions, seed)
    fitted = dict(had)
    for kind, own in by_kind(training).items():
        if len(own) >= MIN_QUESTIONS:
            powers = fit(pages, own, scoring(kind, had), ["powers"]).powers
            fitted[kind] = powers["text"], powers["vis"]
    measures = [(kind, pages.measure(own), len(own)) for kind, own in by_kind(held_out).items()]
    before, after = (
        sum(measure(scoring(kind, table)) * count for kind, measure, count in measures)
        / len(held_out)
        for table in (had, fitted)
    )
    return Fitted(start, before, after, len(training), len(held_out), fitted)


def split(questions: Sequence[Question], seed: int) -> tuple[list[Question], list[Question]]:
    """Training and held-out questions. A group stays on one side, where there are enough groups."""
    if len(questions) < MIN_QUESTIONS:
        raise UsageError(
            f"only {len(questions)} labelled pages have a similar page; label at least "
            f"{MIN_QUESTIONS}, and some dozens for a result to rely on"
        )
    rng = np.random.default_rng(seed)
    drawn = rng.permutation(len(questions))[: round(_MAX_QUESTIONS / (1 - _HELD_OUT_SHARE))]
    questions = [questions[i] for i in drawn]
    queries = np.array([question.query for question in questions])
    heads = np.repeat(queries, [len(question.relevant) for question in questions])
    tails = np.concatenate([question.relevant for question in questions])
    size = max(queries.max(), tails.max()) + 1
    graph = sparse.coo_array((np.ones(len(heads)), (heads, tails)), (size, size))
    groups = connected_components(graph, directed=False)[1][queries]
    if len(set(groups)) < _MIN_GROUPS_TO_SPLIT:
        groups = np.arange(len(questions))
    names = rng.permutation(np.unique(groups))
    held = np.isin(groups, names[: max(1, round(len(names) * _HELD_OUT_SHARE))])
    return (
        [question for question, out in zip(questions, held, strict=True) if not out],
        [question for question, out in zip(questions, held, strict=True) if out],
    )


def _moves(knobs: Collection[Knob], pages: Pages) -> Iterator[Callable[[Scoring], list[Scoring]]]:
    if "powers" in knobs:
        yield _other_powers
        for name in pages.others:
            yield functools.partial(_other_power, name)
    if "coefficients" in knobs:
        for place in range(len(Scoring().coefficients)):
            yield functools.partial(_other_coefficients, place)
    if "look" in knobs:
        for place in range(len(LATEST.names)):
            yield functools.partial(_other_look_weights, place)


def _other_powers(scoring: Scoring) -> list[Scoring]:
    trials = [scoring.by(**{**scoring.powers, "text": m, "vis": n}) for m, n in _POWERS]
    # Of equally good powers the nearest wins, so that a factor is dropped only for a reason.
    return sorted(trials, key=lambda trial: abs(_look_share(trial) - _look_share(scoring)))


def _look_share(scoring: Scoring) -> float:
    return scoring.powers["vis"] / sum(scoring.powers.values())


def _other_power(name: str, scoring: Scoring) -> list[Scoring]:
    powers = _WEIGHTS if set(scoring.powers) - {name} else ()
    return [scoring.by(**{**scoring.powers, name: power}) for power in powers]


def _other_coefficients(place: int, scoring: Scoring) -> list[Scoring]:
    return [replace(scoring, coefficients=trial) for trial in _varied(scoring.coefficients, place)]


def _other_look_weights(place: int, scoring: Scoring) -> list[Scoring]:
    weights = LATEST.resolved(scoring.look_weights)
    return [replace(scoring, look_weights=trial) for trial in _varied(weights, place)]


def _varied(weights: tuple[float, ...], place: int) -> list[tuple[float, ...]]:
    nearest_first = sorted(_WEIGHTS, key=lambda weight: abs(weight - weights[place]))
    trials = [(*weights[:place], weight, *weights[place + 1 :]) for weight in nearest_first]
    return [trial for trial in trials if any(trial) and trial != weights]


def _average_precision(scores: NDArray[np.float64], question: Question) -> float:
    """Pages with equal scores all take the last of their ranks, so that a tie earns nothing."""
    among = np.arange(len(scores)) if question.among is None else question.among
    ranked = np.sort(scores[among[among != question.query]])
    wanted = np.sort(scores[question.relevant[question.relevant != question.query]])
    ranks = len(ranked) - np.searchsorted(ranked, wanted)
    found = len(wanted) - np.searchsorted(wanted, wanted)
    return float(np.mean(found / ranks))
