"""The classifier of kinds: linear models over a page's tokens, then boosted trees."""

import functools
from dataclasses import dataclass
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from websim.core.kinds import PageKind
from websim.core.packing import unpack
from websim.indexer.classifier.trees import Forest
from websim.indexer.kinds.features import VIEWS, Features, features_of
from websim.indexer.segmentation.layout import Layout

VERSION = 1  # raise it when the same page may get another kind
SHIPPED = "kinds.model"
KINDS = tuple(PageKind)


@dataclass(frozen=True)
class TokenModel:
    buckets: NDArray[np.int32]  # those that have weights, ascending, each view after the last
    weights: NDArray[np.float16]  # (buckets, kinds)

    def row(self, features: Features) -> NDArray[np.float32]:
        """What the trees read: the page's numbers, and each view's score for each kind."""
        tokens = features.tokens.tocoo()
        wanted = tokens.row * tokens.shape[1] + tokens.col
        at = self.buckets.searchsorted(wanted).clip(max=len(self.buckets) - 1)
        votes = self.weights[at] * (tokens.data * (self.buckets[at] == wanted))[:, None]
        scores = np.zeros((len(VIEWS), len(KINDS)))
        np.add.at(scores, tokens.row, votes)
        numbers = list(features.numbers.values())
        return np.concatenate([numbers, scores.ravel(), scores.sum(axis=0)], dtype=np.float32)


@dataclass(frozen=True)
class KindModel:
    tokens: TokenModel
    forest: Forest

    def kind(self, features: Features) -> PageKind:
        return KINDS[int(self.forest.probabilities(self.tokens.row(features)[None]).argmax())]


def kind_of(layout: Layout, classes: NDArray[np.uint8], url: str) -> PageKind:
    """The kind of a page.

    Args:
        layout: The page's blocks.
        classes: The class of each block.
        url: The page's URL. Any that is not `http` or `https`, or an empty one, is not read.
    """
    if not len(layout):
        return PageKind.SIGN_IN if layout.model.has_password else PageKind.OTHER
    return _shipped().kind(features_of(layout, classes, url))


@functools.cache
def _shipped() -> KindModel:
    return unpack(KindModel, resources.files(__package__).joinpath(SHIPPED).read_bytes())
