"""Cuts the neighbour graph into pieces that are small enough for a full table of similarities."""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array, csr_array

from websim.core.filters import Filters
from websim.core.identity import ID_BYTES
from websim.core.tree import Indexes
from websim.indexer.store.reader import Reader
from websim.search.clusters.linkage import Band
from websim.search.clusters.pages import Pages, blocks
from websim.search.engine.query import Options, Query
from websim.search.engine.search import rank

_NEIGHBOURS = 24  # each search that finds many spares as many others
_EFFORT = 0.03  # a missed neighbour costs little, since all pairs within a piece are compared
_BLOCK, _CROWDS = 256, 64  # so many pages at a time are compared with so many of the latest crowds


def neighbour_links(
    reader: Reader,
    pages: Pages,
    filters: Filters,
    band: Band,
    progress: Callable[[int, int], None] | None,
) -> csr_array:
    """The neighbour graph, through the indexes, where a search costs far less than a scan.

    A page that another has found above the ceiling has its place, and is not searched for itself.
    Nor is one that is as close to a page of a crowd, where searches would all find the same few.
    """
    options = Options(
        _NEIGHBOURS,
        pages.scoring,
        filters,
        min_score=band.floor,
        effort=_EFFORT,
        any_of_a_crowd=True,
    )
    row_of = {info.id: row for row, info in enumerate(pages.infos)}
    hits = np.zeros((len(pages), _NEIGHBOURS), np.int32)
    scores = np.zeros(hits.shape, np.float32)
    placed = np.zeros(len(pages), bool)
    in_crowds: deque[int] = deque(maxlen=_CROWDS)
    for block in blocks(np.arange(len(pages)), _BLOCK):
        if in_crowds:
            leaders = np.array(in_crowds)
            table = pages.vectors(block).similarities(pages.vectors(leaders))
            nearest, best = leaders[table.argmax(axis=1)], table.max(axis=1)
            is_close = best >= band.ceiling
            close = block[is_close]
            hits[close, 0], scores[close, 0] = nearest[is_close], best[is_close]
            placed[close] = True
            in_crowds = deque(np.unique(hits[close, 0]).tolist(), _CROWDS)  # those that go on
        for row in block.tolist():
            if not placed[row]:
                found = _search(reader, pages.infos[row].id, options)
                known = [(row_of[hit], score) for hit, score in found if hit in row_of]
                hits[row, : len(known)], scores[row, : len(known)] = np.reshape(known, (-1, 2)).T
                placed[hits[row, scores[row] >= band.ceiling]] = True
                if scores[row, -1] >= band.ceiling:
                    in_crowds.append(row)
            if progress:
                progress(row + 1, len(pages))
    rows, ranks = np.nonzero(scores)
    links = csr_array((scores[rows, ranks], (rows, hits[rows, ranks])), shape=(len(pages),) * 2)
    return links.maximum(links.T)


def _search(reader: Reader, page_id: str, options: Options) -> list[tuple[str, float]]:
    """Ids and scores alone. Reading the hits' records would cost more than finding them."""
    best = rank(reader, Query.stored(*reader.locate(page_id)), options).best
    return [(of.rows.id[row].ljust(ID_BYTES, b"\0").hex(), score) for of, row, score, _ in best]


def pieces(links: csr_array, group: Indexes, most: int) -> list[Indexes]:
    """Sets of at most `most` groups, such that few strong links run from one to another."""
    count = int(group.max()) + 1
    # A link weighs its square, so that many weak ones count little.
    piece, between = np.arange(count), _contracted(links.power(2).tocoo(), group)
    while count > most:
        joined = _join_neighbours(between, np.bincount(piece), most)
        if joined.max() == piece.max():
            break
        piece, between = joined[piece], _contracted(between, joined)
    # Pieces with nothing between them share a table. The graph may have missed their likeness.
    sizes = np.bincount(piece)
    bins, filled = np.zeros(len(sizes), np.intp), [0]
    for number in np.argsort(sizes, kind="stable").tolist():
        if filled[-1] + sizes[number] > most:
            filled.append(0)
        bins[number] = len(filled) - 1
        filled[-1] += int(sizes[number])
    return np.split(np.argsort(bins[piece], kind="stable"), np.cumsum(filled)[:-1])


def _contracted(links: coo_array, piece: Indexes) -> coo_array:
    """The sums of the links between pieces."""
    row, column = piece[links.row], piece[links.col]
    apart, count = row != column, int(piece.max()) + 1
    entries = links.data[apart], (row[apart], column[apart])
    return csr_array(entries, shape=(count, count)).tocoo()


def _join_neighbours(links: coo_array, sizes: Indexes, most: int) -> Indexes:
    """Each piece joins the one that it has most links to, the smallest first, while they fit."""
    fits = sizes[links.row] + sizes[links.col] <= most
    row, column = links.row[fits], links.col[fits]
    order = np.lexsort((-links.data[fits] / np.sqrt(sizes[column]), row, sizes[row]))
    best = order[np.diff(row[order], prepend=-1) != 0]
    head, size = list(range(len(sizes))), sizes.tolist()

    def find(piece: int) -> int:
        while head[piece] != piece:
            head[piece] = head[head[piece]]
            piece = head[piece]
        return piece

    for one, other in zip(row[best].tolist(), column[best].tolist(), strict=True):
        one, other = find(one), find(other)
        if one != other and size[one] + size[other] <= most:
            head[one] = other
            size[other] += size[one]
    return np.unique([find(piece) for piece in range(len(head))], return_inverse=True)[1]
