"""The pages to be clustered, and how alike groups of them are."""

import functools
import operator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from websim.core.filters import Filters
from websim.core.page import PageInfo, is_wordless
from websim.core.settings import Scoring
from websim.core.tree import Indexes
from websim.indexer.store.collection import Collection
from websim.indexer.store.reader import Reader
from websim.reports.wireframe import is_near_wireframe
from websim.search.clusters.linkage import Table
from websim.search.engine.factors.factor import Floats, Matrix, products
from websim.search.engine.factors.look import NEUTRAL_VIS_SIM
from websim.search.engine.factors.text import STAND_IN_POWER
from websim.search.engine.filtering import Chosen, blocks, chosen, infos_of
from websim.search.engine.scoring import factor

BLOCK_PAGES = 4096
_ALL = 0.999  # as a share that was summed in single precision


@dataclass(frozen=True)
class Means:
    """The mean vectors of some groups, for each factor that counts."""

    by_factor: dict[str, Matrix]
    rendered: Floats  # the share of each group's pages that have a look
    worded: Floats  # and that are no wordless screenshots

    def similarities(self, other: "Means", least_look: float = 0.0) -> Table:
        """For one factor, exactly the mean over all pairs of their pages. For more, the product.

        It is 0 where the Vis_Sim of the rendered pages is below `least_look`.
        """
        sims = {name: products(own, other.by_factor[name]) for name, own in self.by_factor.items()}
        if (look := sims.get("vis")) is not None:
            known = np.outer(self.rendered, other.rendered)
            sims["vis"] = (look + NEUTRAL_VIS_SIM * (1 - known)) * (look >= least_look * known)
            if "text" in sims and min(self.worded.min(), other.worded.min()) < _ALL:
                unread = 1 - np.outer(self.worded, other.worded)
                sims["text"] = np.minimum(sims["text"] + unread * look**STAND_IN_POWER, 1)
        return functools.reduce(operator.mul, sims.values())

    def averaged(self, shares: csr_array) -> "Means":
        by_factor = {name: shares @ vectors for name, vectors in self.by_factor.items()}
        return Means(by_factor, shares @ self.rendered, shares @ self.worded)

    def __add__(self, other: "Means") -> "Means":
        by_factor = {name: own + other.by_factor[name] for name, own in self.by_factor.items()}
        return Means(by_factor, self.rendered + other.rendered, self.worded + other.worded)


@dataclass(frozen=True)
class Pages:
    """Their vectors stay in the segments, and are read a block at a time."""

    infos: list[PageInfo]
    scoring: Scoring
    collection: Collection
    chosen: Chosen

    def __len__(self) -> int:
        return len(self.infos)

    @classmethod
    def of(
        cls, reader: Reader, scoring: Scoring, filters: Filters, from_wireframe: float | None = None
    ) -> "Pages":
        """`from_wireframe` is the most that a page's wireframe distance may be."""
        collection = reader.collection(scoring)
        rows = list(chosen(collection, filters))
        if from_wireframe is not None:
            for at, (segment, own) in enumerate(rows):
                renderings = (reader.rendering(i.id) for i in infos_of(reader, [(segment, own)]))
                rows[at] = segment, own[[is_near_wireframe(r, from_wireframe) for r in renderings]]
        return cls(infos_of(reader, rows), scoring, collection, rows)

    def vectors(self, pages: Indexes) -> Means:
        """Of some pages in ascending order, each as a group of its own."""
        some, first = [], 0
        for segment, rows in self.chosen:
            own = slice(*pages.searchsorted([first, first + len(rows)]))
            some.append((segment, rows[pages[own] - first]))
            first += len(rows)
        by_factor = {
            name: factor(self.collection, name).vectors(some) for name in self.scoring.powers
        }
        rendered = by_factor["vis"].sum(axis=1) > 0 if "vis" in by_factor else np.ones(len(pages))
        worded = [not is_wordless(self.infos[page]) for page in pages.tolist()]
        return Means(by_factor, rendered.astype(np.float32), np.array(worded, np.float32))

    def means(self, averaging: csr_array) -> Means:
        parts = (
            self.vectors(pages).averaged(averaging[:, pages])
            for pages in blocks(np.unique(averaging.indices), BLOCK_PAGES)
        )
        return functools.reduce(operator.add, parts)


def averaging(group: Indexes) -> csr_array:
    """The matrix that takes each group's mean over its pages. A page of group -1 is in none."""
    pages = np.flatnonzero(group >= 0).astype(np.int32)
    sizes = np.bincount(group[pages])
    shares = (1 / sizes[group[pages]]).astype(np.float32)
    places = group[pages].astype(np.int32), pages
    return csr_array((shares, places), shape=(len(sizes), len(group)))
