"""From pages to their clusters, at any size."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import coo_array, csr_array

from websim.core.arguments import Progress
from websim.core.filters import Filters
from websim.core.tree import Indexes
from websim.indexer.store.reader import Reader
from websim.search.clusters.linkage import Band, Table, choose_clusters, join_above
from websim.search.clusters.pages import Pages, averaging
from websim.search.engine.neighbours import blocks_of, ranked, stored
from websim.search.engine.query import LOWEST_EFFORT, Options

PIECE = 2000  # groups that are compared all against all
# Chosen on the tuning sites of benchmarks/clusters.py.
BANDS = {"both": Band(0.03, 0.3), "text": Band(0.05, 0.4), "look": Band(0.55, 0.7)}
_MOST_KEPT_SHARE = 0.9  # another round follows one that leaves fewer than this share of the groups
_NEIGHBOURS = 16


def cluster_labels(
    pages: Pages, band: Band, min_size: int, graph: Callable[[], csr_array], piece: int = PIECE
) -> Indexes:
    """Each page's cluster, numbered from the largest, or -1.

    Up to `piece` pages, it is exact average linkage. More are cut into pieces along the neighbour
    graph. Within each, what lies above the ceiling becomes one group, and the groups are cut into
    pieces again. So a template of any size ends as one group, and the work is linear.
    """
    group = np.arange(len(pages))
    links = graph() if len(pages) > piece else csr_array((len(pages),) * 2)
    while (count := int(group.max(initial=-1)) + 1) > piece:
        head = np.arange(count)
        for members, table, sizes in _tables(pages, links, group, piece):
            head[members] = members[join_above(table, sizes, band.ceiling)]
        group = np.unique(head, return_inverse=True)[1][group]
        if group.max() + 1 > _MOST_KEPT_SHARE * count:
            break

    labels = np.full(int(group.max(initial=-1)) + 1, -1)
    for members, table, sizes in _tables(pages, links, group, piece) if len(pages) else ():
        found = choose_clusters(table, sizes, band, min_size, len(members) == len(labels))
        labels[members] = np.where(found < 0, -1, found + labels.max() + 1)
    return _largest_first(labels[group], [info.url for info in pages.infos])


def _tables(
    pages: Pages, links: csr_array, group: Indexes, piece: int
) -> Iterator[tuple[Indexes, Table, Indexes]]:
    shares, sizes = averaging(group), np.bincount(group)
    # Unrelated designs still have a Vis_Sim near 0.3, so the product alone would go by text.
    least_look = BANDS["look"].floor if len(pages.scoring.powers) > 1 else 0.0
    for members in _pieces(links, group, piece):
        means = pages.means(shares[members])
        table = means.similarities(means, least_look)
        # Rounding can leave it a little asymmetric, and a chain of nearest neighbours would cycle.
        yield members, np.maximum(table, table.T), sizes[members]


def _largest_first(labels: Indexes, urls: list[str]) -> Indexes:
    """Clusters of one size go by their first URL, so that the order of adding does not count."""
    first: dict[int, str] = {}
    for label, url in zip(labels.tolist(), urls, strict=True):
        first[label] = min(first.get(label, url), url)
    sizes = np.bincount(labels[labels >= 0])
    order = sorted(range(len(sizes)), key=lambda label: (-sizes[label], first[label]))
    return np.asarray(np.append(np.argsort(order), [-1]).astype(np.intp)[labels])


def neighbour_links(
    reader: Reader, pages: Pages, filters: Filters, band: Band, progress: Progress | None
) -> csr_array:
    """The neighbour graph, from FAISS's candidates alone.

    A missed neighbour costs little, since all pairs within a piece are compared.
    """
    options = Options(
        _NEIGHBOURS, pages.scoring, filters, min_score=band.floor, effort=LOWEST_EFFORT
    )
    numbers = {segment: np.full(len(segment.rows), -1) for segment in pages.collection.segments}
    first = 0
    for segment, rows in pages.chosen:
        numbers[segment][rows], first = first + np.arange(len(rows)), first + len(rows)
    hits = np.full((len(pages), _NEIGHBOURS), -1, np.int32)
    scores = np.zeros(hits.shape, np.float32)
    for segment, rows in blocks_of(pages.chosen, progress):
        rankings = ranked(reader, stored(segment, rows), options)
        for page, (best, _) in zip(numbers[segment][rows].tolist(), rankings, strict=True):
            hits[page, : len(best)] = [numbers[of][row] for of, row, _, _ in best]
            scores[page, : len(best)] = [score for _, _, score, _ in best]
    starts, ranks = np.nonzero(hits >= 0)
    ends = hits[starts, ranks]
    links = csr_array((scores[starts, ranks], (starts, ends)), shape=(len(pages),) * 2)
    return links.maximum(links.T)


def _pieces(links: csr_array, group: Indexes, most: int) -> list[Indexes]:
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
