"""A clustering as one HTML page, with no script and nothing to load."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from websim.indexer.store.store import Store
from websim.reports.canvas import encoded
from websim.reports.thumbnails import image, stored_screenshot
from websim.search.layout.pictures import decode

if TYPE_CHECKING:
    from websim.search.clusters.clustering import Cluster, Clustering, Member

# Together these keep the file under about 20 MB.
_MOST_CLUSTERS, _THUMBNAILS, _OUTLIER_THUMBNAILS, _LISTED = 200, 6, 18, 100
_NO_PICTURE = '<span class="missing">No picture</span>'
_THUMBNAIL_WIDTH = 320
_MOST_DISCS, _MOST_DOTS = 3000, 4000
_BY = {"both": "text and look", "text": "text", "look": "look"}


def cluster_page(clustering: Clustering, index: Path) -> str:
    template = files("websim.reports").joinpath("cluster_page.html").read_text(encoding="utf-8")
    clusters, outliers = clustering.clusters, clustering.outliers
    with Store.open(index) as store:
        sections = "".join(_sections(store, clustering))
    notes = []
    if len(clusters) > _MOST_CLUSTERS:
        notes.append(f"The {_MOST_CLUSTERS} largest are shown. --format csv lists every page.")
    if not clusters:
        notes.append("No group of pages is alike enough. Try another --by, or a lower --min-size.")
    return Template(template).substitute(
        name=escape(index.name),
        by=_BY[clustering.by],
        pages=f"{len(clustering):,}",
        clusters=f"{len(clusters):,}",
        outliers=f"{len(outliers):,}",
        map="".join(_map(clustering)),
        contents="".join(map(_entry, clusters[:_MOST_CLUSTERS])),
        notes=" ".join(notes),
        sections=sections,
    )


def _sections(store: Store, clustering: Clustering) -> Iterator[str]:
    start = 0
    for cluster in clustering.clusters[:_MOST_CLUSTERS]:
        members = clustering.members[start : start + cluster.size]
        start += cluster.size
        terms = "".join(f'<span dir="auto">{escape(term)}</span>' for term in cluster.terms)
        sites = ", ".join(f"{escape(site)} ({count:,})" for site, count in cluster.sites.items())
        yield (
            f'<section id="cluster-{cluster.cluster}" {_hue(cluster.cluster)}>'
            f"<h2><b>{cluster.cluster}</b> {cluster.size:,} pages <small>{sites}</small></h2>"
            f'<p class="terms">{terms}</p>{_pages(store, members, _THUMBNAILS)}</section>'
        )
    if outliers := clustering.outliers:
        yield (
            f'<section id="outliers"><h2>Outliers <small>{len(outliers):,} in no cluster</small>'
            f"</h2>{_pages(store, outliers, _OUTLIER_THUMBNAILS)}</section>"
        )


def _pages(store: Store, members: list[Member], thumbnails: int) -> str:
    """The thumbnails run from the typical page towards the cluster's edge."""
    shown = min(thumbnails, len(members))
    figures = (_figure(store, members[step * len(members) // shown]) for step in range(shown))
    rows = (
        f'<li><span dir="auto">{escape(page.title)}</span> <small>{escape(page.url)}</small></li>'
        for page in members[:_LISTED]
    )
    heading = "All pages" if len(members) <= _LISTED else f"The first {_LISTED} pages"
    return (
        f'<div class="pages">{"".join(figures)}</div>'
        f"<details><summary>{heading}</summary><ol>{''.join(rows)}</ol></details>"
    )


def _figure(store: Store, page: Member) -> str:
    jpeg = stored_screenshot(store, page.id)
    picture = image(encoded(decode(jpeg, _THUMBNAIL_WIDTH), "JPEG"), "") if jpeg else _NO_PICTURE
    return (
        f'<figure title="{escape(page.url)}">{"<em>typical</em>" * page.typical}'
        f'{picture}<figcaption dir="auto">{escape(page.title or page.url)}</figcaption></figure>'
    )


def _entry(cluster: Cluster) -> str:
    return (
        f'<a href="#cluster-{cluster.cluster}" {_hue(cluster.cluster)}><b>{cluster.cluster}</b>'
        f"<span>{escape(', '.join(cluster.terms[:5]) or cluster.title)}</span>"
        f"<small>{cluster.size:,}</small></a>"
    )


def _map(clustering: Clustering) -> Iterator[str]:
    outliers = clustering.outliers
    for page in outliers[:: len(outliers) // _MOST_DOTS + 1]:
        yield f'<circle class="outlier" cx="{page.x * 1000:.0f}" cy="{page.y * 1000:.0f}" r="4"/>'
    for cluster in clustering.clusters[:_MOST_DISCS]:
        x, y, radius = (f"{1000 * value:.1f}" for value in (cluster.x, cluster.y, cluster.radius))
        size = min(900 * cluster.radius, 44)
        number = f'<text x="{x}" y="{y}" font-size="{size:.0f}">{cluster.cluster}</text>'
        yield (
            f'<a href="#cluster-{cluster.cluster}" {_hue(cluster.cluster)}>'
            f"<title>{cluster.size:,} pages: {escape(', '.join(cluster.terms))}</title>"
            f'<circle cx="{x}" cy="{y}" r="{radius}"/>{number * (size >= 18)}</a>'
        )


def _hue(number: int) -> str:
    return f'style="--hue:{(250 + 137.5 * number) % 360:.0f}"'
