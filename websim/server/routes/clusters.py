"""Clusters. A large index has too many pages for one answer, so members come apart."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from websim.core.arguments import Progress
from websim.search.clusters.clustering import Member
from websim.server.replies import Json
from websim.server.routes.jobs import STARTS_JOB, Atlas, accepted
from websim.server.service import Served

router = APIRouter(prefix="/api/clusters", tags=["clusters"])

_MOST_MEMBERS = 5000


@router.post("", **STARTS_JOB)
def cluster(
    service: Served,
    by: Literal["both", "text", "look"] = "both",
    min_size: Annotated[int, Query(ge=2, le=1_000_000)] = 3,
    threshold: Annotated[float | None, Query(gt=0, le=1)] = None,
) -> Json:
    """Group the pages. The result has `clusters`, largest first, and the number of `outliers`.

    Until the index changes, the same request gets the same job.
    """

    def work(progress: Progress) -> Atlas:
        found = service.index.cluster(by, min_size=min_size, threshold=threshold, progress=progress)
        members: dict[int, list[Member]] = {}
        for member in found:
            members.setdefault(member.cluster, []).append(member)
        return Atlas(found.clusters, len(found.outliers), members)

    key = by, min_size, threshold
    return accepted(service.jobs.shared("cluster", work, key, service.index.version))


@router.get("/{job}/members", response_model=list[Member])
def cluster_members(
    service: Served,
    job: str,
    cluster: Annotated[int, Query(description="-1 for the outliers.")],
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST_MEMBERS)] = _MOST_MEMBERS,
) -> Json:
    """One cluster's pages, the most typical first, each with its place on the map."""
    atlas: Atlas = service.jobs.result(job, "cluster")
    return Json(atlas.members(cluster)[offset : offset + limit])
