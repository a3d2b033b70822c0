"""`cluster`: the groups that an index's pages fall into."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from numbers import Integral
from pathlib import Path
from typing import overload

from websim.core.arguments import Progress
from websim.core.errors import UsageError
from websim.core.filters import Filters
from websim.core.tree import Indexes
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import read_at
from websim.reports.canvas import encoded
from websim.reports.templates import render, stored_screenshot
from websim.search.clusters.chart import chart
from websim.search.clusters.grouping import BANDS, cluster_labels, neighbour_links
from websim.search.clusters.linkage import Band
from websim.search.clusters.names import generator_of, template_names, topic_name
from websim.search.clusters.pages import Pages
from websim.search.clusters.summaries import summaries
from websim.search.engine.arguments import check_wireframe_distance
from websim.search.engine.filtering import admitted
from websim.search.layout.pictures import decode

log = logging.getLogger("websim")

_LISTED_SITES = 5
_DIGITS = 5
_THUMBNAIL_WIDTH = 320


@dataclass(frozen=True)
class Member:
    """A page and its cluster, which is -1 for an outlier. `x` and `y` place it on the map."""

    id: str
    url: str
    title: str
    site: str
    cluster: int
    typical: bool
    x: float
    y: float


@dataclass(frozen=True)
class Cluster:
    """`typical` is the id of the page most like all the others. `sites` has the five commonest.

    `generator` is what its pages say they were made with, or empty. By look, `name` gives the
    sites and the generator, and otherwise the first `terms`.
    """

    cluster: int
    size: int
    typical: str
    typical_url: str
    title: str
    terms: list[str]
    sites: dict[str, int]
    x: float
    y: float
    radius: float
    name: str
    generator: str


@dataclass(frozen=True, repr=False)
class Clustering(Sequence[Member]):
    """The clusters from the largest, and their members from the most typical. Outliers come last.

    On the map, from 0 to 1 each way, a cluster is a disc near a larger one that it resembles.
    """

    by: str
    clusters: list[Cluster]
    members: list[Member]
    _index: Path

    def html(self) -> str:
        """One self-contained page that shows each cluster as thumbnails."""
        members = {label: list(own) for label, own in groupby(self, lambda page: page.cluster)}
        with read_at(self._index) as reader:
            return render(
                "cluster_page.html",
                name=self._index.name,
                clustering=self,
                members=members,
                thumbnail=partial(_thumbnail, reader),
            )

    @property
    def outliers(self) -> list[Member]:
        return self.members[sum(cluster.size for cluster in self.clusters) :]

    @overload
    def __getitem__(self, place: int) -> Member: ...
    @overload
    def __getitem__(self, place: slice) -> list[Member]: ...
    def __getitem__(self, place: int | slice) -> Member | list[Member]:
        return self.members[place]

    def __iter__(self) -> Iterator[Member]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def __repr__(self) -> str:
        counts = f"pages={len(self)}, clusters={len(self.clusters)}, outliers={len(self.outliers)}"
        return f"Clustering(by={self.by!r}, {counts})"


def cluster(
    reader: Reader,
    by: str,
    min_size: int,
    threshold: float | None,
    filters: Filters,
    max_wireframe_distance: float | None,
    progress: Progress | None,
) -> Clustering:
    if by not in BANDS:
        raise UsageError(f"pages cannot be clustered by {by!r}; choose from {', '.join(BANDS)}")
    if not isinstance(min_size, Integral) or min_size < 2:
        raise UsageError(f"the least size of a cluster is {min_size}; give 2 or more")
    if threshold is not None and not 0 < threshold <= 1:
        raise UsageError(f"the threshold is {threshold}; give a similarity above 0, up to 1")
    check_wireframe_distance(max_wireframe_distance)

    if by == "look":
        filters = _with_a_look(reader, filters)
    scoring = reader.settings.scoring.by(text=float(by != "look"), vis=float(by != "text"))
    pages = Pages.of(reader, scoring, filters, max_wireframe_distance)
    # Equal pages may score a rounding error below 1.
    band = BANDS[by] if threshold is None else Band(*[min(threshold, 1 - 1e-4)] * 2)
    labels = cluster_labels(
        pages, band, min_size, lambda: neighbour_links(reader, pages, filters, band, progress)
    )
    return Clustering(by, *_described(reader, pages, labels, by), reader.path.resolve())


def _thumbnail(reader: Reader, page_id: str) -> bytes:
    jpeg = stored_screenshot(reader, page_id)
    return jpeg and encoded(decode(jpeg, _THUMBNAIL_WIDTH), "JPEG")


def _with_a_look(reader: Reader, filters: Filters) -> Filters:
    rendered = filters.rendered()
    chosen, left = (admitted(reader.collection(), f, None).rows for f in (filters, rendered))
    if chosen and not left:
        raise UsageError(
            "these pages have no look; index them without --no-render, or use --by text"
        )
    if left < chosen:
        log.warning("%d unrendered page(s) have no look, and are left out", chosen - left)
    return rendered


def _described(
    reader: Reader, pages: Pages, labels: Indexes, by: str
) -> tuple[list[Cluster], list[Member]]:
    found = list(summaries(reader, pages, labels))
    ranked = [each.members for each in found]
    points, radii = chart(ranked, [each.anchor for each in found], len(pages))
    places = points.round(_DIGITS).tolist()
    infos = [[pages.infos[row] for row in rows.tolist()] for rows in ranked]
    generators = [generator_of(reader, own) for own in infos]
    if by == "look":
        names = template_names(infos, generators)
    else:
        names = [topic_name(each.terms, own[0]) for each, own in zip(found, infos, strict=True)]

    def member(row: int, typical: bool = False) -> Member:
        info, place = pages.infos[row], places[row]
        facts = info.id, info.url, info.title, info.site
        return Member(*facts, int(labels[row]), typical, place.real, place.imag)

    clusters, members = [], []
    for label, rows in enumerate(ranked):
        typical = member(rows[0], typical=True)
        own = [typical, *map(member, rows[1:].tolist())]
        members += own
        clusters.append(
            Cluster(
                cluster=label,
                size=len(own),
                typical=typical.id,
                typical_url=typical.url,
                title=typical.title,
                terms=found[label].terms,
                sites=dict(Counter(page.site for page in own).most_common(_LISTED_SITES)),
                x=typical.x,
                y=typical.y,
                radius=round(float(radii[label]), _DIGITS),
                name=names[label],
                generator=generators[label],
            )
        )
    outliers = map(member, (labels < 0).nonzero()[0].tolist())
    return clusters, members + sorted(outliers, key=lambda page: page.url)
