"""Many pages against many at once, exactly, by matrix products that release the GIL."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from websim.core.settings import Scoring
from websim.search.scoring import Floats, RowNumbers, score

_DENSE_SHARE = 0.08  # a term in more of the pages is cheaper as a dense column than as postings
_MOST_DENSE_TERMS = 768
_GROUPS_PER_HIT = 32


@dataclass(frozen=True)
class Pairs:
    """The hits of some queries. Each query's follow one another, best first."""

    counts: NDArray[np.intp]  # for each query
    pages: RowNumbers
    scores: NDArray[np.float64]
    text_sims: Floats
    vis_sims: Floats


class BatchSearch:
    """Pages are rows of the two matrices. Those that can be hits come first, `hits` of them."""

    def __init__(
        self,
        text: scipy.sparse.csr_array,
        visual: Floats,
        urls: NDArray[np.uint64],
        ids: NDArray[np.bytes_],
        hits: int,
        scoring: Scoring,
    ) -> None:
        self._text, self._visual, self._hits, self._scoring = text, visual, hits, scoring
        self._urls = urls
        self._by_url = urls[:hits].argsort()
        self._sorted_urls = urls[self._by_url]
        self._id_rank = ids[:hits].argsort().argsort()
        if scoring.text_power:
            self._postings = (text if hits == len(urls) else text[:hits]).T.tocsr()
            holders = np.diff(self._postings.indptr)
            common = np.flatnonzero(holders > _DENSE_SHARE * hits)
            self._common = common[np.argsort(-holders[common])[:_MOST_DENSE_TERMS]]
            self._dense = self._postings[self._common].toarray()
            self._dense_place = np.full(len(holders), -1, np.int32)
            self._dense_place[self._common] = np.arange(len(self._common))

    def search(self, queries: RowNumbers, k: int) -> Pairs:
        text_power, vis_power = self._scoring.text_power, self._scoring.vis_power
        text = self._text_sims(queries) if text_power else None
        vis = self._visual[queries] @ self._visual[: self._hits].T if vis_power else None
        keys = _ranking_keys(text, vis, text_power, vis_power)
        urls = self._urls[queries]
        firsts, ends = (
            self._sorted_urls.searchsorted(urls),
            self._sorted_urls.searchsorted(urls, "right"),
        )
        for row, (first, end) in enumerate(zip(firsts, ends, strict=True)):
            keys[row, self._by_url[first:end]] = 0

        asking, pages = np.divmod(np.flatnonzero(keys >= _floors(keys, k)[:, None]), self._hits)
        order = np.lexsort((self._id_rank[pages], -keys[asking, pages], asking))
        asking, pages = asking[order], pages[order]
        kept = np.arange(len(asking)) - asking.searchsorted(asking) < k
        asking, pages = asking[kept], pages[kept]

        if text is None:
            text_sims = (self._text[queries[asking]] * self._text[pages]).sum(axis=1)
        else:
            text_sims = text[asking, pages]
        if vis is None:
            vis_sims = np.einsum("ij,ij->i", self._visual[queries[asking]], self._visual[pages])
        else:
            vis_sims = vis[asking, pages]
        text_sims, vis_sims = np.clip(text_sims, 0, 1), np.clip(vis_sims, 0, 1)
        scores = score(text_sims, vis_sims, text_power, vis_power)
        order = np.lexsort((self._id_rank[pages], -scores, asking))
        order = order[scores[order] > 0]
        counts = np.bincount(asking[order], minlength=len(queries))
        return Pairs(counts, pages[order], scores[order], text_sims[order], vis_sims[order])

    def _text_sims(self, queries: RowNumbers) -> Floats:
        asked = self._text[queries]
        owner = np.repeat(np.arange(len(queries)), np.diff(asked.indptr))
        places = self._dense_place[asked.indices]
        rare = places < 0
        common = np.zeros((len(queries), len(self._common)), np.float32)
        common[owner[~rare], places[~rare]] = asked.data[~rare]

        # One row for each query that lists all its postings; `toarray` adds up the repeats.
        lists = self._postings[asked.indices[rare]]
        lists.data *= np.repeat(asked.data[rare], np.diff(lists.indptr))
        starts = lists.indptr[owner[rare].searchsorted(np.arange(len(queries) + 1))]
        shape = (len(queries), self._hits)
        sims: Floats = scipy.sparse.csr_array((lists.data, lists.indices, starts), shape).toarray()
        sims += common @ self._dense
        return sims


def _ranking_keys(text: Floats | None, vis: Floats | None, m: float, n: float) -> Floats:
    """A root of the scores, which has their order and does not underflow in float32."""
    if text is None or vis is None:
        alone = vis if text is None else text
        assert alone is not None
        return alone
    if m == n:
        return text * vis
    keys = np.maximum(vis, 0) ** np.float32(n / m) if n < m else text ** np.float32(m / n)
    keys *= text if n < m else vis
    return keys


def _floors(keys: Floats, k: int) -> Floats:
    """For each row a key above 0 that its k best reach: the k-th largest of some groups' maxima."""
    groups = _GROUPS_PER_HIT * k
    floors = np.zeros(len(keys), np.float32)
    if size := keys.shape[1] // groups:
        maxima = keys[:, : size * groups].reshape(len(keys), size, groups).max(axis=1)
        floors = np.partition(maxima, -k, axis=1)[:, -k]
    return np.asarray(np.maximum(floors, np.finfo(np.float32).tiny), np.float32)
