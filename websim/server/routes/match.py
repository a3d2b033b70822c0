"""`match`: which indexed page, if any, each suspect imitates."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field, create_model
from starlette.exceptions import HTTPException

from websim.core.rows import as_row
from websim.indexer.sources.inputs import Source
from websim.search.clones.report import MatchReport
from websim.search.clones.verdicts import Verdict
from websim.server.jobs import Job
from websim.server.marks import Mark
from websim.server.replies import TAKES_FILE, Json, binary, gives_file, schema_of
from websim.server.routes.jobs import STARTS_JOB, accepted
from websim.server.routes.parameters import FileUrl, Offset, Parameters
from websim.server.service import Served, Service
from websim.server.sources import Sources, reading_body

router = APIRouter(prefix="/api", tags=["match"])


class Matching(Parameters):
    own: list[str] = Field([], description="Further domains of yours, which are exempt.")
    only_own: bool = Field(False, description="The indexed pages' sites are not exempt.")
    threshold: float | None = Field(None, gt=0, le=1)
    defang: bool = False
    allow_post: bool = Field(False, description="Live suspects' scripts may send POST requests.")
    no_sandbox: bool = Field(False, description="Fetch URLs even if the browser has no sandbox.")


class MatchingFile(Matching):
    url: FileUrl = None


class Marking(BaseModel):
    mark: Mark | None


Number = Annotated[int, Path(ge=0, description="The verdict's place in the job, from 0.")]
Triaged = create_model(
    "Triaged",
    __base__=schema_of(Verdict),
    nearest_id=(str | None, ...),
    mark=(Mark | None, ...),
    explanation=(str, ...),
)


@router.post("/match", **STARTS_JOB)
def match(service: Served, suspects: Sources, matching: Annotated[Matching, Query()]) -> Json:
    """Judge URLs, pages given as text, or a folder. The result is a list of verdicts."""
    return accepted(suspects.start(service, "match", partial(_match, service, matching)))


@router.post("/match/file", **STARTS_JOB, openapi_extra=TAKES_FILE)
async def match_file(
    service: Served, request: Request, matching: Annotated[MatchingFile, Query()]
) -> Json:
    """Judge a screenshot, or each page of an HTML, MHTML, HAR, WARC, ARC or WACZ file."""
    work = reading_body(await request.body(), matching.url, partial(_match, service, matching))
    return accepted(service.jobs.start("match", work))


def _match(service: Service, matching: Matching, job: Job, suspects: list[Source]) -> list[Verdict]:
    job.rows.extend(service.index.match(*suspects, progress=job.report, **matching.given()))
    return job.rows


@router.get("/match/{job}/verdicts", response_model=list[Triaged])  # type: ignore[valid-type]
def match_verdicts(service: Served, job: str, offset: Offset = 0) -> Json:
    """The verdicts that are ready, in the order of the suspects, each with its mark."""
    rows = (
        {
            **as_row(each),
            "nearest_id": service.id_of(each.nearest),
            "mark": service.marks.of(each),
            "explanation": each.explanation(),
        }
        for each in service.jobs.get(job, "match").rows[offset:]
    )
    return Json(list(rows))


@router.get("/match/{job}/report", **gives_file("text/html"))
def match_report(service: Served, job: str) -> Response:
    """The verdicts that are ready as one file, with their evidence and marks."""
    report, is_complete = MatchReport(), service.jobs.get(job).status == "done"
    for verdict in service.jobs.get(job, "match").rows[:]:
        report.add(verdict, service.marks.of(verdict))
    download = {"Content-Disposition": 'attachment; filename="verdicts.html"'}
    return Response(report.html(is_complete), 200, download, "text/html")


@router.get("/match/{job}/evidence/{number}", **gives_file("image/png"))
def match_evidence(service: Served, job: str, number: Number) -> Response:
    """An imitation or a suspicious page beside its original."""
    if picture := _verdict(service, job, number).png():
        return Response(picture, media_type="image/png")
    message = f"verdict {number} is neither an imitation nor suspicious, so it has no picture"
    raise HTTPException(404, message)


@router.get("/match/{job}/screenshot/{number}", **gives_file("image/jpeg"))
def match_screenshot(service: Served, job: str, number: Number) -> Response:
    """The suspect's first screen."""
    if picture := _verdict(service, job, number).screenshot():
        return Response(picture, media_type="image/jpeg")
    raise HTTPException(404, f"suspect {number} was not seen, so it has no screenshot")


@router.put("/match/{job}/marks/{number}", status_code=204)
def mark_verdict(service: Served, job: str, number: Number, marking: Marking) -> None:
    """Say that a verdict is right or wrong. Only with `--allow-write` does the index store it."""
    service.marks.put(_verdict(service, job, number), marking.mark)


@router.get("/marks", response_model=list[dict[str, Any]], responses={200: binary("text/csv")})
def marks(service: Served, format: Literal["json", "csv"] = "json") -> Response:
    """Every marked verdict, the oldest mark first."""
    if format == "json":
        return Json(service.marks.rows())
    download = {"Content-Disposition": 'attachment; filename="marks.csv"'}
    return Response(service.marks.csv().encode(errors="replace"), 200, download, "text/csv")


def _verdict(service: Service, job: str, number: int) -> Verdict:
    verdicts: list[Verdict] = service.jobs.get(job, "match").rows
    if number >= len(verdicts):
        raise HTTPException(
            404, f"there is no verdict {number}; the job has {len(verdicts)} so far"
        )
    return verdicts[number]
