"""Following and stopping jobs, and those that change the index."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import Field, create_model
from starlette.exceptions import HTTPException

from websim.core.errors import UnknownPageError, WebsimError
from websim.core.meta import meta_of
from websim.indexer.build.report import Outcome, Report
from websim.indexer.sources.inputs import Source
from websim.search.changes.results import PageChange
from websim.search.clones.verdicts import Verdict
from websim.search.duplicates.deduping import Decision
from websim.search.redirects.rows import Redirect
from websim.server.cluster_keys import KeyedClusters
from websim.server.jobs import Job, reporting
from websim.server.replies import TAKES_FILE, Json, rows_of, schema_of
from websim.server.routes.parameters import FileUrl, Offset, Parameters
from websim.server.service import Served, Service, Writable
from websim.server.settings import WRITER_SECONDS
from websim.server.sources import Sources, reading_body

router = APIRouter(prefix="/api", tags=["jobs"])

_RESULT = (
    schema_of(Report)
    | list[str]
    | rows_of(Verdict)
    | schema_of(KeyedClusters)
    | rows_of(Decision)
    | rows_of(PageChange)
    | rows_of(Redirect)
    | int
    | None
)
_JOB = create_model("Job", __base__=schema_of(Job), result=(_RESULT, ...))
STARTS_JOB: dict[str, Any] = {"status_code": 202, "response_model": _JOB}


class Adding(Parameters):
    """There is no `encoder`: a client must not choose what the server loads."""

    meta: list[str] = Field([], description="Labels for the pages, each as KEY=VALUE.")
    parts: bool | None = Field(None, description="From now on the index stores parts too.")
    no_render: bool | None = Field(None, description="Read only the text, with no browser.")
    phone: bool | None = Field(None, description="Keep a phone's layout of all these pages.")
    frames: bool | None = Field(None, description="An archive's frames are pages too.")


class AddingFile(Adding):
    url: FileUrl = None


class Rebuilding(Parameters):
    parts: bool | None = Field(None, description="Store the pages' parts, or drop them.")


@router.post("/pages", **STARTS_JOB)
def add(service: Writable, sources: Sources, adding: Annotated[Adding, Query()]) -> Json:
    """Index URLs, pages given as text, or a folder. Gives a report. Needs `--allow-write`."""
    meta_of(adding.meta)  # a bad label is refused before the folder is used up
    return accepted(sources.start(service, "add", partial(_add, service, adding)))


@router.post("/pages/file", **STARTS_JOB, openapi_extra=TAKES_FILE)
async def add_file(
    service: Writable, request: Request, adding: Annotated[AddingFile, Query()]
) -> Json:
    """Index a screenshot, or an HTML, MHTML, HAR, WARC, ARC, WACZ, JSON Lines or Parquet file.

    Needs `--allow-write`.
    """
    work = reading_body(await request.body(), adding.url, partial(_add, service, adding))
    return accepted(service.jobs.start("add", work))


def _add(service: Service, adding: Adding, job: Job, sources: list[Source]) -> Report:
    def on_page(outcome: Outcome) -> None:
        job.indexed += outcome.status == "indexed"
        if outcome.status in ("skipped", "failed"):
            job.rows.append(outcome)

    given, before = adding.given(), service.capture_count()
    try:
        return service.index.add(
            *sources, progress=job.report, on_page=on_page, wait=WRITER_SECONDS, **given
        )
    except WebsimError:  # the commit of the last pages may be what failed
        job.indexed = min(job.indexed, max(service.capture_count() - before, 0))
        raise


@router.get("/jobs/{job}/left-out", response_model=list[Outcome])
def left_out(service: Served, job: str, offset: Offset = 0) -> Json:
    """The pages that an addition has skipped or failed on so far, each with its reason."""
    return Json(service.jobs.get(job, "add").rows[offset:])


@router.delete("/pages", **STARTS_JOB)
def remove(
    service: Writable,
    page: Annotated[tuple[str, ...], Query(description="An id is one capture; a URL, all.")] = (),
    site: Annotated[str | None, Query(description="All captures of this site.")] = None,
    url_prefix: Annotated[tuple[str, ...], Query(description="Or a folder, with its `/`.")] = (),
) -> Json:
    """Remove pages. The result is their ids. Needs `--allow-write`."""
    if not (page or url_prefix) and site is None:
        raise HTTPException(422, "there is nothing to remove; give `page`, `site` or `url_prefix`")
    for name in page:  # never a page that the name only resembles
        if name not in service.index:
            raise UnknownPageError(f"{name} is not in the index; give a page's id or exact URL")
    work = partial(
        service.index.remove, *page, site=site, url_prefix=url_prefix, wait=WRITER_SECONDS
    )
    return accepted(service.jobs.start("remove", lambda _: work()))


@router.post("/compact", **STARTS_JOB)
def compact(service: Writable) -> Json:
    """Free the space of removed pages. The result is the bytes freed. Needs `--allow-write`."""
    work = reporting(service.index.compact, wait=WRITER_SECONDS)
    return accepted(service.jobs.start("compact", work))


@router.post("/rebuild", **STARTS_JOB)
def rebuild(service: Writable, rebuilding: Annotated[Rebuilding, Query()]) -> Json:
    """Make the search files anew from the stored pages. Needs `--allow-write`."""
    work = reporting(service.index.rebuild, parts=rebuilding.parts, wait=WRITER_SECONDS)
    return accepted(service.jobs.start("rebuild", work))


@router.get("/jobs/{job}", response_model=_JOB)
def get_job(service: Served, job: str) -> Json:
    """A job's progress, and at its end the result or the error."""
    return Json(service.jobs.get(job))


@router.delete("/jobs/{job}", response_model=_JOB)
async def cancel_job(service: Served, job: str) -> Json:
    """Stop a job. Pages that it has indexed stay."""
    found = service.jobs.get(job)
    found.cancel()
    return Json(found)


def accepted(job: Job) -> Json:
    return Json(job, 202, {"Location": f"/api/jobs/{job.id}"})
