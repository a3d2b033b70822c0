"""The score: the product of the factors' similarities, each raised to its power."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from websim.core.errors import UsageError
from websim.core.settings import Powers
from websim.indexer.store.records import url_hash
from websim.search.engine.factors.factor import Factor, Scorer
from websim.search.engine.query import Query


def score(sims: Mapping[str, ArrayLike], powers: Powers) -> NDArray[np.float64]:
    """A factor that `sims` lacks counts as 1, so some of them give an upper bound."""
    product = np.ones((), np.float64)
    for name, power in powers.items():
        if name in sims:
            product = product * np.asarray(sims[name], np.float64) ** power
    return product


def nothing_counts() -> UsageError:
    return UsageError(
        "words and unrendered pages have no look to compare; give an M above 0, or index the "
        "pages without --no-render"
    )


@dataclass(frozen=True)
class Scorers:
    """One query, ready to be scored. It holds buffers until its `with` block ends."""

    by_factor: dict[str, Scorer]  # those that count, and those that hits show anyway
    powers: Powers  # of the factors that the query has
    url: int | None  # hashed

    @classmethod
    def of(cls, query: Query, factors: Mapping[str, Factor], powers: Powers) -> Self:
        scorers = {name: factor.scorer(query) for name, factor in factors.items()}
        by_factor = {name: scorer for name, scorer in scorers.items() if scorer}
        counting = {name: powers[name] for name in by_factor if name in powers}
        if not counting:
            raise nothing_counts()
        return cls(by_factor, Powers(**counting), url_hash(query.url) if query.url else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for scorer in self.by_factor.values():
            scorer.close()
