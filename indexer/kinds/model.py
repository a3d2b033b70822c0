"""The classifier of kinds.

A linear model tells placeholders by their signs. For any other page, linear models score its
tokens, and boosted trees combine those scores with its numbers.
"""

import functools
import math
from dataclasses import dataclass
from importlib import resources
from itertools import count

import numpy as np
from numpy.typing import NDArray

from websim.core.kinds import PageKind
from websim.core.packing import unpack
from websim.indexer.classifier.trees import Forest
from websim.indexer.kinds.features import Features, features_of
from websim.indexer.segmentation.layout import Layout

VERSION = 2  # raise it when the same page may get another kind
SHIPPED = "kinds.model"
TREE_KINDS = tuple(kind for kind in PageKind if kind != PageKind.PLACEHOLDER)


@dataclass(frozen=True)
class TokenModel:
    """A linear model over one of a page's sets of tokens."""

    tokens: list[str]
    weights: NDArray[np.float16]  # (tokens, kinds)

    def scores(self, tokens: set[str]) -> NDArray[np.float64]:
        row_of, weights = self._table
        rows = [row_of[token] for token in row_of.keys() & tokens]
        return np.asarray(weights.take(rows, axis=0).sum(axis=0) / math.sqrt(len(tokens) or 1))

    @functools.cached_property
    def _table(self) -> tuple[dict[str, int], NDArray[np.float64]]:
        """In double precision the sums are exact, so the order of a set cannot change them."""
        return dict(zip(self.tokens, count())), self.weights.astype(np.float64)


def tree_inputs(models: tuple[TokenModel, ...], features: Features) -> NDArray[np.float32]:
    """The page's numbers, each token model's score for each kind, and the sums of those."""
    scores = [model.scores(own) for model, own in zip(models, features.tokens, strict=True)]
    return np.concatenate([features.numbers, *scores, sum(scores)], dtype=np.float32)


@dataclass(frozen=True)
class KindModel:
    tokens: tuple[TokenModel, ...]
    forest: Forest
    notice_weights: NDArray[np.float64]
    notice_threshold: float

    def kind(self, features: Features) -> PageKind:
        if features.notice and self.notice_weights @ features.notice > self.notice_threshold:
            return PageKind.PLACEHOLDER
        row = tree_inputs(self.tokens, features)
        return TREE_KINDS[int(self.forest.probabilities(row[None]).argmax())]


def kind_of(layout: Layout, url: str) -> PageKind:
    """The kind of a page. A `url` that is not `http` or `https`, or is empty, is not read."""
    if not len(layout):
        return PageKind.SIGN_IN if layout.model.has_password else PageKind.OTHER
    return shipped().kind(features_of(layout, url))


@functools.cache
def shipped() -> KindModel:
    return unpack(KindModel, resources.files(__package__).joinpath(SHIPPED).read_bytes())
