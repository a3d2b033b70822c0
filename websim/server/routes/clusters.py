"""Clusters. A large index has too many pages for one answer, so members have a route."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.exceptions import HTTPException

from websim.search.clusters.clustering import Cluster, Member
from websim.server.cluster_keys import KeyedClusters
from websim.server.jobs import Job
from websim.server.replies import Json
from websim.server.routes.jobs import STARTS_JOB, accepted
from websim.server.routes.parameters import Offset, Parameters, with_filters
from websim.server.service import Served

router = APIRouter(prefix="/api/clusters", tags=["clusters"])

_MOST_MEMBERS = 5000


@with_filters()
class Grouping(Parameters):
    by: Literal["both", "text", "look"] = "both"
    min_size: int = Field(3, ge=2, le=1_000_000)
    threshold: float | None = Field(None, gt=0, le=1)


@router.post("", **STARTS_JOB)
def cluster(service: Served, grouping: Annotated[Grouping, Query()]) -> Json:
    """Group the pages. The result has `clusters`, largest first, and the number of `outliers`.

    Until the index changes, the same request gets the same job.
    """

    def work(job: Job) -> KeyedClusters:
        return KeyedClusters.of(service.index.cluster(progress=job.report, **grouping.given()))

    return accepted(service.jobs.shared("cluster", work, repr(grouping), service.index.version))


@router.get("/{job}/cluster", response_model=Cluster)
def cluster_of_key(service: Served, job: str, key: Annotated[str, Query(max_length=200)]) -> Json:
    """This job's cluster for one of the `keys` of any clustering, or 404 if it is gone."""
    clusters: KeyedClusters = service.jobs.result(job, "cluster")
    if found := clusters.find(key):
        return Json(found)
    raise HTTPException(404, "that cluster is gone: its pages were removed, or no longer form one")


@router.get("/{job}/members", response_model=list[Member])
def cluster_members(
    service: Served,
    job: str,
    cluster: Annotated[int, Query(description="-1 for the outliers.")],
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST_MEMBERS)] = _MOST_MEMBERS,
) -> Json:
    """One cluster's pages, the most typical first, each with its place on the map."""
    clusters: KeyedClusters = service.jobs.result(job, "cluster")
    return Json(clusters.members(cluster)[offset : offset + limit])
