"""The block classifier: two passes of boosted trees, and a third forest that sees no markup."""

import functools
import hashlib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Self

import numpy as np
import zstandard
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.errors import UsageError
from websim.core.packing import pack, unpack
from websim.core.tree import Indexes
from websim.indexer.classifier.columns import Columns, matrix
from websim.indexer.classifier.markup import Structure
from websim.indexer.classifier.passes import FEATURES, Passes
from websim.indexer.classifier.tokens import BUCKETS, TARGETS
from websim.indexer.classifier.trees import Forest
from websim.indexer.segmentation.layout import Layout

SHIPPED = "blocks.model"
# What each forest tells apart. In ROLES, Others stands for all of RESTS.
SEEN = (BlockClass.HEADING, BlockClass.MAIN_TEXT, BlockClass.LINKS, BlockClass.OTHERS)
ROLES = (BlockClass.HEADING, BlockClass.MAIN_TEXT, BlockClass.DATE_AUTHORS, BlockClass.OTHERS)
RESTS = (BlockClass.LINKS, BlockClass.NAVIGATION, BlockClass.OTHERS)


@dataclass(frozen=True)
class Classifier:
    features: int
    token_buckets: NDArray[np.int32]  # the buckets that have weights
    token_weights: NDArray[np.float16]  # (views, those buckets, targets)
    seen: Forest  # SEEN, from what is drawn alone: the look's classes
    content: Forest  # first pass: heading or main text, or neither
    roles: Forest  # second pass: ROLES
    rests: Forest  # second pass: RESTS

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls.from_bytes(Path(path).read_bytes())
        except OSError as error:
            raise UsageError(f"cannot read the model {path}: {error.strerror}") from None
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        try:
            model = unpack(cls, packed)
        except (zstandard.ZstdError, ValueError, KeyError, TypeError, AttributeError):
            raise UsageError("this is no block classifier; make one with `websim train`") from None
        if not 1 <= model.features <= FEATURES:
            raise UsageError("a later version of websim trained this model; train it again")
        return model

    def to_bytes(self) -> bytes:
        return pack(self)

    @functools.cached_property
    def digest(self) -> str:
        digest = hashlib.blake2b(self.token_weights.tobytes(), digest_size=4)
        for forest in (self.seen, self.content, self.roles, self.rests):
            digest.update(forest.value.tobytes())
        return digest.hexdigest()

    @functools.cached_property
    def _weights(self) -> NDArray[np.float32]:
        weights = np.zeros((len(self.token_weights), BUCKETS, len(TARGETS)), np.float32)
        weights[:, self.token_buckets] = self.token_weights
        return weights

    def seen_classes(self, drawn: Columns) -> Indexes:
        """Each block's place in SEEN."""
        return np.asarray(self.seen.probabilities(matrix(drawn)).argmax(axis=1))

    def classify(
        self, layout: Layout, drawn: Columns
    ) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        """Each block's class, and that class's probability."""
        passes = Passes(Structure(layout), self.features)
        rows = passes.second(passes.first(drawn, self._weights), self.content)
        roles = self.roles.probabilities(rows)
        content = roles[:, :2].sum(axis=1)
        is_content = (content >= _threshold(content, layout.chars)) & (content >= roles[:, 2])
        role = np.where(is_content, roles[:, :2].argmax(axis=1), 2 + roles[:, 2:].argmax(axis=1))
        classes, confidence = np.array(ROLES, np.uint8)[role], roles[np.arange(len(rows)), role]
        rest = classes == BlockClass.OTHERS
        rests = self.rests.probabilities(rows[rest])
        classes[rest] = np.array(RESTS)[rests.argmax(axis=1)]
        confidence[rest] *= rests.max(axis=1)
        return classes, confidence


def _threshold(content: NDArray[np.float64], chars: NDArray[np.float64]) -> float:
    """The probability from which a block raises the page's expected F1, which is half of that F1.

    A page that is in doubt thus keeps more.
    """
    order = np.argsort(-content)
    right = np.cumsum((content * chars)[order])
    return float((right / (np.cumsum(chars[order]) + right[-1])).max())


@functools.cache
def shipped() -> Classifier:
    return Classifier.from_bytes(resources.files(__package__).joinpath(SHIPPED).read_bytes())
