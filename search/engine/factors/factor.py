"""What every factor of the score supplies."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from websim.indexer.store.collection import Collection, Segment
from websim.indexer.store.folding import Floats as Floats
from websim.search.engine.filtering import Chosen, RowNumbers
from websim.search.engine.query import Query

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # slow to import

Matrix: TypeAlias = "Floats | csr_array"

BLOCK_ROWS = 512  # scored at once; their temporary arrays still fit a core's cache
_COMMON = 0.05  # a sparse column that a larger share of the rows fill is faster as a dense one


@dataclass(frozen=True)
class Evidence:
    similarity: float
    shares: dict[str, float]  # what adds to it, such as words or traits, the largest first


class Scorer(ABC):
    """One factor for one query. Similarities lie from 0 to 1."""

    @abstractmethod
    def similarities(self, segment: Segment, rows: RowNumbers) -> Floats:
        """Those of some rows to the query."""

    @abstractmethod
    def evidence(self, other: Query) -> Evidence | None:
        """None if `other` lacks what the factor compares."""


class Factor(ABC):
    """One factor for one collection. It keeps what its queries can share, and is thread-safe."""

    def __init__(self, collection: Collection) -> None:
        self.segments = collection.segments
        self.statistics = collection.statistics
        self.weights = collection.weights

    @abstractmethod
    def scorer(self, query: Query) -> Scorer | None:
        """None if the query lacks what the factor compares, which then does not count."""

    @abstractmethod
    def vectors(self, chosen: Chosen) -> Matrix:
        """A row for each chosen page. Their products, cut to 0..1, are the similarities."""


def products(a: Matrix, b: Matrix) -> Floats:
    """The similarity of each row of `a` to each row of `b`."""
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return np.asarray(np.maximum(a @ b.T, 0))
    in_a, in_b = (np.bincount(rows.indices, minlength=rows.shape[1]) for rows in (a, b))
    shared = np.flatnonzero((in_a > 0) & (in_b > 0))
    is_common = (in_a[shared] > _COMMON * a.shape[0]) & (in_b[shared] > _COMMON * b.shape[0])
    common, rare = shared[is_common], shared[~is_common]
    table = (a[:, rare] @ b[:, rare].T).toarray()
    table += a[:, common].toarray() @ b[:, common].toarray().T
    return np.asarray(np.maximum(table, 0))
