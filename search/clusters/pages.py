"""The pages to be clustered, and how alike groups of them are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from websim.core.page import PageInfo
from websim.core.settings import Scoring
from websim.core.tree import Indexes
from websim.indexer.store.statistics import TermTable
from websim.search.clusters.linkage import Table
from websim.search.query import Filters
from websim.search.searcher import Searcher
from websim.search.vectors import matrices


@dataclass(frozen=True)
class Means:
    """The mean vectors of some groups. A factor that does not count is None."""

    text: csr_array | None
    visual: NDArray[np.float32] | None

    def similarities(self, other: "Means", least_look: float = 0.0) -> Table:
        """For one factor, exactly the mean over all pairs of their pages. For both, the product.

        It is 0 where Vis_Sim is below `least_look`.
        """
        table = np.ones((1, 1), np.float32)
        if self.text is not None and other.text is not None:
            table = table * (self.text @ other.text.T).toarray()
        if self.visual is not None and other.visual is not None:
            looks = self.visual @ other.visual.T
            table = table * looks * (looks >= least_look)
        return table

    def __getitem__(self, rows: Indexes | slice) -> "Means":
        text, visual = self.text, self.visual
        return Means(None if text is None else text[rows], None if visual is None else visual[rows])


@dataclass(frozen=True)
class Pages:
    infos: list[PageInfo]
    text: csr_array
    visual: NDArray[np.float32]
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
            view = moment.view
            chosen = [(part, np.flatnonzero(mask)) for part, mask, _ in view.admitted(filters)]
            infos = [
                moment.readers[part.shard].info(serial)
                for part, rows in chosen
                for serial in part.rows.serial[rows].tolist()
            ]
            terms = TermTable.sum(view.snapshot.statistics.tables).terms
            text, visual = matrices([(view.weighted[part], rows) for part, rows in chosen], terms)
        if wanted is not None:
            kept = np.flatnonzero([wanted(info) for info in infos])
            infos, text, visual = [infos[row] for row in kept], text[kept], visual[kept]
        return cls(infos, text, visual, terms, scoring)

    @property
    def vectors(self) -> Means:
        """Each page as a group of its own."""
        by_text, by_look = self.scoring.text_power, self.scoring.vis_power
        return Means(self.text if by_text else None, self.visual if by_look else None)

    def means(self, averaging: csr_array) -> Means:
        text, visual = self.vectors.text, self.vectors.visual
        return Means(
            None if text is None else averaging @ text,
            None if visual is None else averaging @ visual,
        )


def averaging(group: Indexes) -> csr_array:
    """The matrix that takes each group's mean over its pages. A page of group -1 is in none."""
    pages = np.flatnonzero(group >= 0).astype(np.int32)
    sizes = np.bincount(group[pages])
    shares = (1 / sizes[group[pages]]).astype(np.float32)
    places = group[pages].astype(np.int32), pages
    return csr_array((shares, places), shape=(len(sizes), len(group)))
