"""From evidence to chances. `python -m benchmarks.redirects fit` writes the weights."""

import functools
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from websim.search.successors.context import in_context
from websim.search.successors.pairs import Evidence, Pairs
from websim.search.successors.profiles import Floats, Rows

WEIGHTS = Path(__file__).with_name("model.json")
_CHUNK_PAIRS = 1 << 16


class Network(NamedTuple):
    """It has one hidden layer, and gives a pair's log odds against "no successor"."""

    hidden: dict[str, list[float]]  # by measure
    bias: list[float]
    output: list[float]

    def chances(self, evidence: Evidence, old: Rows) -> Floats:
        odds, weights = np.zeros(len(old), np.float32), np.array(list(self.hidden.values()))
        for start in range(0, len(old), _CHUNK_PAIRS):
            some = slice(start, start + _CHUNK_PAIRS)
            measures = np.column_stack([evidence[name][some] for name in self.hidden])
            odds[some] = np.tanh(measures @ weights + self.bias) @ self.output
        return shares(odds, old)


class Model(NamedTuple):
    first: Network  # sees the pairs alone
    second: Network  # also sees where the first one put the other pages

    def judge(self, pairs: Pairs) -> tuple[Floats, Evidence]:
        evidence = in_context(pairs, self.first.chances(pairs.evidence, pairs.old))
        return self.second.chances(evidence, pairs.old), evidence


def shares(log_odds: Floats, old: Rows) -> Floats:
    """What the pairs of one old page leave of 1 is the chance that it has no successor."""
    odds = np.exp(log_odds.astype(float))
    return np.asarray(odds / (1 + np.bincount(old, odds)[old]), np.float32)


@functools.cache
def shipped() -> Model:
    return Model(*(Network(*each) for each in json.loads(WEIGHTS.read_bytes())))
