"""Many pages against many at once, exactly, by matrix products that release the GIL."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from websim.core.settings import Powers
from websim.search.engine.factors.factor import Floats, Matrix, RowNumbers
from websim.search.engine.scoring import score

_DENSE_SHARE = 0.08  # a term in more of the pages is cheaper as a dense column than as postings
_MOST_DENSE_TERMS = 768
_GROUPS_PER_HIT = 32


@dataclass(frozen=True)
class Pairs:
    """The hits of some queries. Each query's follow one another, best first."""

    counts: NDArray[np.intp]  # for each query
    pages: RowNumbers
    scores: NDArray[np.float64]
    sims: dict[str, Floats]  # by factor


class BatchSearch:
    """Pages are the rows of each factor's matrix. The first `hits` of them can be hits."""

    def __init__(
        self,
        vectors: dict[str, Matrix],
        urls: NDArray[np.uint64],
        ids: NDArray[np.bytes_],
        hits: int,
        powers: Powers,
    ) -> None:
        self._vectors, self._hits, self._powers = vectors, hits, powers
        self._products = {name: _multiplier(vectors[name], hits) for name in powers}
        self._urls = urls
        self._by_url = urls[:hits].argsort()
        self._sorted_urls = urls[self._by_url]
        self._id_rank = ids[:hits].argsort().argsort()

    def search(self, queries: RowNumbers, k: int) -> Pairs:
        tables = {name: multiply(queries) for name, multiply in self._products.items()}
        keys = _ranking_keys(tables, self._powers)
        urls = self._urls[queries]
        firsts, ends = (
            self._sorted_urls.searchsorted(urls),
            self._sorted_urls.searchsorted(urls, "right"),
        )
        for row, (first, end) in enumerate(zip(firsts, ends, strict=True)):
            keys[row, self._by_url[first:end]] = 0

        reaching = np.flatnonzero(keys >= _thresholds(keys, k)[:, None])
        asking, pages = np.divmod(reaching, self._hits)
        order = np.lexsort((self._id_rank[pages], -keys[asking, pages], asking))
        asking, pages = asking[order], pages[order]
        kept = np.arange(len(asking)) - asking.searchsorted(asking) < k
        asking, pages = asking[kept], pages[kept]

        sims = {
            name: tables[name][asking, pages]
            if name in tables
            else (vectors[queries[asking]] * vectors[pages]).sum(axis=1)
            for name, vectors in self._vectors.items()
        }
        sims = {name: np.clip(found, 0, 1) for name, found in sims.items()}
        scores = score(sims, self._powers)
        order = np.lexsort((self._id_rank[pages], -scores, asking))
        order = order[scores[order] > 0]
        counts = np.bincount(asking[order], minlength=len(queries))
        return Pairs(counts, pages[order], scores[order], {n: s[order] for n, s in sims.items()})


def _multiplier(vectors: Matrix, hits: int) -> Callable[[RowNumbers], Floats]:
    """A function from some rows to their products with the first `hits` rows."""
    if isinstance(vectors, np.ndarray):
        return lambda queries: vectors[queries] @ vectors[:hits].T
    postings = (vectors if hits == vectors.shape[0] else vectors[:hits]).T.tocsr()
    holders = np.diff(postings.indptr)
    common = np.flatnonzero(holders > _DENSE_SHARE * hits)
    common = common[np.argsort(-holders[common])[:_MOST_DENSE_TERMS]]
    dense = postings[common].toarray()
    dense_place = np.full(len(holders), -1, np.int32)
    dense_place[common] = np.arange(len(common))

    def multiply(queries: RowNumbers) -> Floats:
        asked = vectors[queries]
        owner = np.repeat(np.arange(len(queries)), np.diff(asked.indptr))
        places = dense_place[asked.indices]
        rare = places < 0
        weights = np.zeros((len(queries), len(common)), np.float32)
        weights[owner[~rare], places[~rare]] = asked.data[~rare]

        # One row for each query that lists all its postings; `toarray` adds up the repeats.
        lists = postings[asked.indices[rare]]
        lists.data *= np.repeat(asked.data[rare], np.diff(lists.indptr))
        starts = lists.indptr[owner[rare].searchsorted(np.arange(len(queries) + 1))]
        shape = (len(queries), hits)
        sims: Floats = scipy.sparse.csr_array((lists.data, lists.indices, starts), shape).toarray()
        sims += weights @ dense
        return sims

    return multiply


def _ranking_keys(tables: dict[str, Floats], powers: Powers) -> Floats:
    """A root of the scores, which has their order and does not underflow in float32."""
    largest = max(powers.values())
    roots = (
        table
        if powers[name] == largest
        else np.maximum(table, 0) ** np.float32(powers[name] / largest)
        for name, table in tables.items()
    )
    return functools.reduce(np.multiply, roots)


def _thresholds(keys: Floats, k: int) -> Floats:
    """For each row a key above 0 that its k best reach: the k-th largest of some groups' maxima."""
    groups = _GROUPS_PER_HIT * k
    thresholds = np.zeros(len(keys), np.float32)
    if size := keys.shape[1] // groups:
        maxima = keys[:, : size * groups].reshape(len(keys), size, groups).max(axis=1)
        thresholds = np.partition(maxima, -k, axis=1)[:, -k]
    return np.asarray(np.maximum(thresholds, np.finfo(np.float32).tiny), np.float32)
