"""The few new pages that each lacking page is compared with, at a bounded cost for each."""

from collections.abc import Iterator

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from websim.core.arrays import once_each
from websim.search.successors.profiles import Floats, Profiles, Rows

_POSTINGS = 3000  # that one page's search may read, those of its rarest terms first
_RESCORED = 12  # by all terms, of the pages that the rare ones give
_CHUNK_PAGES, _CHUNK_TERMS = 500, 2_000_000
_MEANINGS_PER_LIST, _PROBES = 1000, 3


def shortlist(profiles: Profiles, redirects: dict[int, int]) -> tuple[Rows, Rows]:
    """The rows of the old and the new page of each pair, ascending."""
    lacking, first, size = profiles.lacking, profiles.first_new, len(profiles.pages)
    content, names = profiles.content, profiles.vectors["names"]
    # A search by rare terms can miss even an unchanged page among thousands of near copies.
    marks = (content @ np.random.default_rng(0).random(content.shape[1])).tolist()
    copies = dict(zip(marks[first:], range(first, size), strict=True))
    unchanged = [(old, copies[mark]) for old, mark in enumerate(marks[:lacking]) if mark in copies]
    keys = [np.array([old * size + new for old, new in (*redirects.items(), *unchanged)], np.intp)]
    for old, new, _ in (
        nearest(content[:lacking], content[first:], 4),
        nearest(names[:lacking], names[first:], 4),
        # The share of a page that another holds, since a cosine misses a merge into a long page.
        nearest(content[:lacking].power(2), content[first:].sign(), 2),
    ):
        keys.append(old * size + first + new)
    if profiles.meaning[:lacking].any():
        found = _nearest_meanings(profiles.meaning[:lacking], profiles.meaning[first:])
        keys.append((np.arange(lacking)[:, None] * size + first + found)[found >= 0])
    return np.divmod(once_each(np.concatenate(keys)), size)


def nearest(queries: csr_array, pages: csr_array, most: int) -> tuple[Rows, Rows, Floats]:
    """Each query's number, with the numbers and cosines of the `most` pages nearest to it."""
    postings, found = pages.T.tocsr(), []
    lengths = np.diff(postings.indptr)
    for start in range(0, queries.shape[0], _CHUNK_PAGES):
        rare = queries[start : start + _CHUNK_PAGES].copy()
        costs, rows = lengths[rare.indices], rare.tocoo().row
        order = np.lexsort((costs, rows))
        spent = np.concatenate([[0], costs[order].cumsum()])
        rare.data[order[spent[1:] - spent[rare.indptr[rows]] > _POSTINGS]] = 0
        rare.eliminate_zeros()
        rough = rare @ postings
        for row in range(rough.shape[0]):
            own = slice(*rough.indptr[row : row + 2])
            scores, columns = rough.data[own], rough.indices[own]
            last = min(_RESCORED, len(scores)) - 1
            found.append(columns[np.argpartition(-scores, last)[: last + 1]])
    query = np.arange(len(found)).repeat(list(map(len, found)))
    page = np.concatenate(found).astype(np.intp)
    cosines = dots(queries, query, pages, page)
    ranks = np.arange(len(query)) - query.searchsorted(query)
    best = np.lexsort((page, -cosines, query))[ranks < most]
    return query[best], page[best], cosines[best]


def dots(ours: csr_array, our_rows: Rows, theirs: csr_array, their_rows: Rows) -> Floats:
    found = np.zeros(len(our_rows), np.float32)
    for some in chunks(np.diff(ours.indptr)[our_rows] + np.diff(theirs.indptr)[their_rows]):
        found[some] = (ours[our_rows[some]] * theirs[their_rows[some]]).sum(axis=1)
    return found


def chunks(sizes: Rows) -> Iterator[slice]:
    """Runs of pairs whose vectors together take a bounded amount of memory."""
    starts = np.flatnonzero(np.diff(sizes.cumsum() // _CHUNK_TERMS, prepend=-1))
    return map(slice, starts, [*starts[1:], None])


def _nearest_meanings(queries: NDArray[np.float16], pages: NDArray[np.float16]) -> Rows:
    lists = len(pages) // _MEANINGS_PER_LIST
    index = faiss.index_factory(pages.shape[1], f"IVF{lists},SQfp16" if lists > _PROBES else "Flat")
    if lists > _PROBES:
        faiss.extract_index_ivf(index).nprobe = _PROBES
    vectors = pages.astype(np.float32)
    index.train(vectors)
    index.add(vectors)
    return np.asarray(index.search(queries.astype(np.float32), 2)[1])
