"""From pages to their clusters, at any size."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from websim.core.tree import Indexes
from websim.search.clusters.linkage import Band, Table, choose_clusters, join_above
from websim.search.clusters.pages import Pages, averaging
from websim.search.clusters.pieces import pieces

PIECE = 2000  # groups that are compared all against all
# Chosen on the tuning sites of benchmarks/clusters.py.
BANDS = {"both": Band(0.03, 0.3), "text": Band(0.05, 0.4), "look": Band(0.55, 0.7)}
_MOST_KEPT_SHARE = 0.9  # another round follows one that leaves fewer than this share of the groups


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
    for members in pieces(links, group, piece):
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
