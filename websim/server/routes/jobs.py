"""Following and stopping jobs, and the two that change the index: adding and removing."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field, create_model

from websim.core.arguments import Progress
from websim.core.errors import UsageError
from websim.indexer.build.report import Report
from websim.indexer.sources.inputs import Html, Source
from websim.search.clones.verdicts import Verdict
from websim.search.clusters.clustering import Cluster, Member
from websim.server.jobs import Job
from websim.server.replies import Json, schema_of
from websim.server.routes.pages import FILE_BODY
from websim.server.service import Served, Service
from websim.server.settings import MOST_SOURCES
from websim.server.uploads import source_of, web_url

router = APIRouter(prefix="/api", tags=["jobs"])

FileUrl = Annotated[str | None, Query(description="The page's URL, if the file is plain HTML.")]
_WRITER_SECONDS = 5.0  # to wait for a build in another process


@dataclass(frozen=True)
class Atlas:
    """The result of clustering, without the members."""

    clusters: list[Cluster]
    outliers: int
    _members: dict[int, list[Member]]

    def members(self, cluster: int) -> list[Member]:
        return self._members.get(cluster, [])


# By kind: add, remove, match, cluster.
_RESULT = schema_of(Report) | list[str] | list[schema_of(Verdict)] | schema_of(Atlas) | None  # type: ignore[misc]
_JOB = create_model("Job", __base__=schema_of(Job), result=(_RESULT, ...))
STARTS_JOB: dict[str, Any] = {"status_code": 202, "response_model": _JOB}


class GivenPage(BaseModel):
    html: str
    url: str | None = None


class Sources(BaseModel):
    model_config = ConfigDict(extra="forbid")

    urls: list[str] = Field([], max_length=MOST_SOURCES, description="Needs `--allow-fetch`.")
    pages: list[GivenPage] = Field([], max_length=MOST_SOURCES)

    def checked(self, service: Service) -> list[Source]:
        if not (self.urls or self.pages):
            raise UsageError("there is nothing to read; give `urls` or `pages`")
        given = (Html(page.html, page.url and web_url(page.url)) for page in self.pages)
        return [*map(service.fetchable, self.urls), *given]


@router.post("/pages", **STARTS_JOB)
def add(service: Served, sources: Sources) -> Json:
    """Index URLs and pages given as text. The result is a report. Needs `--allow-write`."""
    service.require_write()
    checked = sources.checked(service)

    def work(progress: Progress) -> Any:
        return service.index.add(*checked, progress=progress, wait=_WRITER_SECONDS)

    return accepted(service.jobs.start("add", work))


@router.post("/pages/file", **STARTS_JOB, openapi_extra=FILE_BODY)
async def add_file(service: Served, request: Request, url: FileUrl = None) -> Json:
    """Index an HTML, MHTML, HAR, WARC, ARC or WACZ file. Needs `--allow-write`."""
    service.require_write()
    url, body = url and web_url(url), await request.body()

    def work(progress: Progress) -> Any:
        with source_of(body, url) as source:
            return service.index.add(source, progress=progress, wait=_WRITER_SECONDS)

    return accepted(service.jobs.start("add", work))


@router.delete("/pages", **STARTS_JOB)
def remove(
    service: Served,
    page: Annotated[list[str], Query(description="An id is one capture; a URL is all of them.")],
) -> Json:
    """Remove pages. The result is the ids that went. Needs `--allow-write`."""
    service.require_write()
    for name in page:
        service.page(name)
    job = service.jobs.start("remove", lambda _: service.index.remove(*page, wait=_WRITER_SECONDS))
    return accepted(job)


@router.get("/jobs/{job}", response_model=_JOB)
async def get_job(service: Served, job: str) -> Json:
    """A job's progress, and at its end the result or the error."""
    return Json(service.jobs.get(job))


@router.delete("/jobs/{job}", response_model=_JOB)
async def cancel_job(service: Served, job: str) -> Json:
    """Stop a job at its next step. Pages that it has indexed stay."""
    found = service.jobs.get(job)
    found.cancel()
    return Json(found)


def accepted(job: Job) -> Json:
    return Json(job, 202, {"Location": f"/api/jobs/{job.id}"})
