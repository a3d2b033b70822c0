"""The pages to be clustered, and how alike groups of them are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from websim.core.page import PageInfo
from websim.core.settings import Scoring
from websim.core.tree import Indexes
from websim.search.clusters.linkage import Table
from websim.search.engine.factors.factor import Floats, Matrix, products
from websim.search.engine.factors.look import NEUTRAL_VIS_SIM
from websim.search.engine.query import Filters
from websim.search.engine.searcher import Searcher


@dataclass(frozen=True)
class Means:
    """The mean vectors of some groups, for each factor that counts."""

    by_factor: dict[str, Matrix]
    rendered: Floats  # the share of each group's pages that have a look

    def similarities(self, other: "Means", least_look: float = 0.0) -> Table:
        """For one factor, exactly the mean over all pairs of their pages. For more, the product.

        It is 0 where the Vis_Sim of the rendered pages is below `least_look`.
        """
        table = np.ones((1, 1), np.float32)
        for name, vectors in self.by_factor.items():
            sims = products(vectors, other.by_factor[name])
            if name == "vis":
                known = np.outer(self.rendered, other.rendered)
                sims = (sims + NEUTRAL_VIS_SIM * (1 - known)) * (sims >= least_look * known)
            table = table * sims
        return table

    def __getitem__(self, rows: Indexes | slice) -> "Means":
        by_factor = {name: vectors[rows] for name, vectors in self.by_factor.items()}
        return Means(by_factor, self.rendered[rows])


@dataclass(frozen=True)
class Pages:
    infos: list[PageInfo]
    vectors: Means  # each page as a group of its own
    text: csr_array  # clusters are named by their terms, whatever they are made by
    terms: NDArray[np.uint64]
    scoring: Scoring

    def __len__(self) -> int:
        return len(self.infos)

    @classmethod
    def of(
        cls,
        searcher: Searcher,
        scoring: Scoring,
        filters: Filters,
        wanted: Callable[[PageInfo], bool] | None = None,
    ) -> "Pages":
        with searcher.moment(scoring) as moment:
            chosen = moment.chosen(filters)
            if wanted is not None:
                chosen = [
                    (s, rows[list(map(wanted, moment.infos([(s, rows)])))]) for s, rows in chosen
                ]
            view, infos = moment.view, moment.infos(chosen)
            vectors = {name: view.factor(name).vectors(chosen) for name in scoring.powers}
            text = vectors["text"] if "text" in vectors else view.text.vectors(chosen)
            rendered = vectors["vis"].sum(axis=1) > 0 if "vis" in vectors else np.ones(len(infos))
            return cls(
                infos,
                Means(vectors, rendered.astype(np.float32)),
                csr_array(text),
                view.text.terms,
                scoring,
            )

    def means(self, averaging: csr_array) -> Means:
        by_factor = {name: averaging @ rows for name, rows in self.vectors.by_factor.items()}
        return Means(by_factor, averaging @ self.vectors.rendered)


def averaging(group: Indexes) -> csr_array:
    """The matrix that takes each group's mean over its pages. A page of group -1 is in none."""
    pages = np.flatnonzero(group >= 0).astype(np.int32)
    sizes = np.bincount(group[pages])
    shares = (1 / sizes[group[pages]]).astype(np.float32)
    places = group[pages].astype(np.int32), pages
    return csr_array((shares, places), shape=(len(sizes), len(group)))
