"""Link_Sim: whether the same pages link to two pages, and whether the two link to the same."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from websim.core.page import Links
from websim.indexer.store.collection import Collection, Segment
from websim.indexer.store.rows import State
from websim.indexer.store.statistics import locate
from websim.search.engine.factors.factor import Evidence, Factor, Floats, Matrix, Scorer
from websim.search.engine.filtering import Chosen, RowNumbers
from websim.search.engine.query import Query

Hashes = NDArray[np.uint64]

# Both were chosen on one university of `webkb`; see benchmarks.quality.links.
FLOOR = 0.02  # what two pages get that share no link, so that the other factors still order them
INCOMING_SHARE = 0.9
_SHOWN_LINKS = 12


class LinkFactor(Factor):
    """The graph is that of the latest captures in all shards. It is built on first use."""

    def __init__(self, collection: Collection) -> None:
        super().__init__(collection)
        segments = self.segments
        ends = np.cumsum([0, *(len(segment.rows) for segment in segments)]).tolist()
        self.spans = dict(zip(segments, map(slice, ends, ends[1:]), strict=False))
        no_hashes = np.empty(0, np.uint64)
        names = np.concatenate([no_hashes.reshape(0, 2), *(s.rows.link_names for s in segments)])
        targets = np.concatenate([no_hashes, *(s.rows.link_targets for s in segments)])
        starts = np.concatenate([[0], *(s.rows.link_counts for s in segments)]).cumsum()
        latest = np.concatenate([[], *(s.state for s in segments)]) == State.LATEST

        self._names = names
        self._targets, columns = np.unique(targets, return_inverse=True)
        shape = len(names), len(self._targets)
        outgoing = csr_array((np.ones(len(columns), np.float32), columns, starts), shape)
        self._sources = csr_array(outgoing.T * latest.astype(np.float32))  # of each target
        self._sources.eliminate_zeros()
        incoming = self._incoming(names)
        # A page that links to many says little of each, and so does a target that many link to.
        pages = max(int(latest.sum()), 1)
        self._source_weights = _rarity(incoming[np.flatnonzero(latest)].sum(axis=0), pages)
        self._target_weights = _rarity(np.diff(self._sources.indptr), pages)
        self._rows = self._joined(incoming, outgoing)
        self.by_column = self._rows.T.tocsr()

    def scorer(self, query: Query) -> "LinkScorer | None":
        return None if query.links is None else LinkScorer(self, self.vector(query.links))

    def vectors(self, chosen: Chosen) -> Matrix:
        rows = self._rows[np.concatenate([self.spans[s].start + rows for s, rows in chosen])]
        floors = np.full((rows.shape[0], 1), FLOOR**0.5, np.float32)
        return hstack([rows, floors], format="csr")

    def vector(self, links: Links) -> csr_array:
        """One row, with a column for each page that could link here, and then for each target."""
        places, known = locate(self._targets, links.targets)
        ones, shape = np.ones(known.sum(), np.float32), (1, len(self._targets))
        outgoing = csr_array((ones, places[known], [0, len(ones)]), shape)
        return self._joined(self._incoming(np.array([links.names], np.uint64)), outgoing)

    def describe(self, column: int) -> str:
        if column < len(self._names):
            return f"from {self._url(column)}"
        named = self._names == self._targets[column - len(self._names)]
        rows = np.flatnonzero(named.any(axis=1))
        return f"to {self._url(rows[0])}" if len(rows) else "to pages outside the index"

    def _url(self, row: int) -> str:
        segment, span = next((s, span) for s, span in self.spans.items() if row < span.stop)
        return next(segment.rows.urls(np.arange(len(segment.rows)) == row - span.start))

    def _incoming(self, names: Hashes) -> csr_array:
        places, known = locate(self._targets, names.ravel())
        entries = np.ones(known.sum(), np.float32), (np.flatnonzero(known) // 2, places[known])
        return (csr_array(entries, (len(names), len(self._targets))) @ self._sources).sign()

    def _joined(self, incoming: csr_array, outgoing: csr_array) -> csr_array:
        halves = [
            _scaled(incoming * self._source_weights, INCOMING_SHARE),
            _scaled(outgoing * self._target_weights, 1 - INCOMING_SHARE),
        ]
        return _scaled(hstack(halves, format="csr"), 1 - FLOOR)


class LinkScorer(Scorer):
    def __init__(self, factor: LinkFactor, vector: csr_array) -> None:
        self._factor, self._vector = factor, vector
        shared = (vector @ factor.by_column).toarray()[0]
        self._sims: Floats = np.minimum(shared + np.float32(FLOOR), 1)

    def similarities(self, segment: Segment, rows: RowNumbers) -> Floats:
        return self._sims[self._factor.spans[segment]][rows]

    def evidence(self, other: Query) -> Evidence | None:
        if other.links is None:
            return None
        shared = (self._vector * self._factor.vector(other.links)).tocsr()
        shares: dict[str, float] = {}
        for at in np.argsort(-shared.data, kind="stable")[:_SHOWN_LINKS]:
            name = self._factor.describe(shared.indices[at])
            shares[name] = shares.get(name, 0.0) + float(shared.data[at])
        largest_first = dict(sorted(shares.items(), key=lambda share: (-share[1], share[0])))
        return Evidence(min(FLOOR + float(shared.sum()), 1.0), largest_first)


def _rarity(holders: NDArray[np.number], pages: int) -> Floats:
    return np.asarray(np.log1p(pages / np.maximum(holders, 1)), np.float32)


def _scaled(rows: csr_array, square: float) -> csr_array:
    """Each row that is not empty gets a length whose square is `square`."""
    factors = np.sqrt(square / np.maximum(rows.power(2).sum(axis=1), 1e-12))
    return (rows * factors[:, None].astype(np.float32)).tocsr()
