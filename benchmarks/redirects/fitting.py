"""Fits the model's two networks, the second on what the first one found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.redirects.moves import Move
from websim.search.successors.context import in_context
from websim.search.successors.deciding import pairs_of
from websim.search.successors.model import Model, Network, shares
from websim.search.successors.pairs import Evidence, Pairs

# The decay is the best of those tried on held-out sites. A third round there gained nothing.
_HIDDEN = 16
_STEPS, _BATCH_PAGES, _RATE, _DECAY = 1500, 256, 0.02, 1.5e-3


@dataclass(frozen=True)
class Case:
    move: Move
    pairs: Pairs
    is_right: np.ndarray  # by pair
    is_labelled: np.ndarray  # by lacking page

    @classmethod
    def of(cls, move: Move) -> "Case":
        lacking = move.lacking
        pairs = pairs_of(move.read, move.sides, lacking, {})
        right = [move.right.get(address, set()) for address in lacking]
        pages = pairs.profiles.pages
        rows = zip(pairs.old, pairs.new, strict=True)
        is_right = np.array([pages[new].url in right[old] for old, new in rows], bool)
        return cls(move, pairs, is_right, np.array(list(map(bool, right))))


def fit(cases: Sequence[Case]) -> Model:
    cases = [case for case in cases if len(case.is_right)]
    alone = _fit_network(cases, [case.pairs.evidence for case in cases])
    evidence = [in_context(c.pairs, alone.chances(c.pairs.evidence, c.pairs.old)) for c in cases]
    return Model(alone, _fit_network(cases, evidence))


def _fit_network(cases: Sequence[Case], evidence: Sequence[Evidence]) -> Network:
    """Adam on the log loss of each page's choice. A move counts by the root of its size."""
    names, rng = list(evidence[0]), np.random.default_rng(0)
    measures = np.column_stack([np.concatenate([each[n] for each in evidence]) for n in names])
    is_right = np.concatenate([case.is_right for case in cases])
    sizes = np.concatenate([np.bincount(c.pairs.old, minlength=len(c.is_labelled)) for c in cases])
    starts = sizes.cumsum() - sizes
    weights = np.concatenate([c.is_labelled / c.is_labelled.sum() ** 0.5 for c in cases])
    drawn = rng.choice(len(sizes), (_STEPS, _BATCH_PAGES), p=weights / weights.sum())
    mean = measures.mean(axis=0)
    hidden, output = rng.normal(0, 0.1, (len(names), _HIDDEN)), rng.normal(0, 0.5, _HIDDEN)
    bias = np.zeros(_HIDDEN)
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in (hidden, bias, output)]
    for step, pages in enumerate(drawn, 1):
        old = np.arange(len(pages)).repeat(sizes[pages])
        rows = starts[pages][old] + np.arange(len(old)) - old.searchsorted(old)
        batch = measures[rows] - mean
        units = np.tanh(batch @ hidden + bias)
        errors = (shares(units @ output, old) - is_right[rows]) / len(pages)
        back = np.outer(errors, output) * (1 - units**2)
        slopes = batch.T @ back + _DECAY * hidden, back.sum(0), errors @ units + _DECAY * output
        for values, slope, (first, second) in zip(
            (hidden, bias, output), slopes, moments, strict=True
        ):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            values -= _RATE * (1 - step / _STEPS) * first / (np.sqrt(second) + 1e-8)
    by_name = dict(zip(names, hidden.round(3).tolist(), strict=True))
    return Network(by_name, (bias - mean @ hidden).round(3).tolist(), output.round(3).tolist())
