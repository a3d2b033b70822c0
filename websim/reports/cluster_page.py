"""A clustering as one HTML page, with no script and nothing to load."""

from __future__ import annotations

from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from websim.indexer.store.reader import Reader
from websim.indexer.store.store import read_at
from websim.reports.canvas import encoded
from websim.reports.screenshots import stored_screenshot
from websim.reports.templates import render
from websim.search.layout.pictures import decode

if TYPE_CHECKING:
    from websim.search.clusters.clustering import Clustering

_THUMBNAIL_WIDTH = 320


def cluster_page(clustering: Clustering, index: Path) -> str:
    groups = groupby(clustering, lambda member: member.cluster)
    with read_at(index) as reader:
        return render(
            "cluster_page.html",
            name=index.name,
            clustering=clustering,
            members={cluster: list(members) for cluster, members in groups},
            thumbnail=partial(_thumbnail, reader),
        )


def _thumbnail(reader: Reader, page_id: str) -> bytes:
    jpeg = stored_screenshot(reader, page_id)
    return jpeg and encoded(decode(jpeg, _THUMBNAIL_WIDTH), "JPEG")
