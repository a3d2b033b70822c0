"""`match`: which indexed page, if any, each suspect imitates."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.exceptions import HTTPException

from websim.core.arguments import Progress
from websim.core.rows import as_row
from websim.search.clones.verdicts import Verdict
from websim.server.marks import Mark
from websim.server.replies import Json, binary, schema_of
from websim.server.routes.jobs import STARTS_JOB, Offset, accepted
from websim.server.routes.pages import FILE_BODY
from websim.server.service import Served, Service
from websim.server.sources import Checked, Sources

router = APIRouter(prefix="/api", tags=["match"])


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid")

    own: list[str] = Field([], description="Further domains of yours, which are exempt.")
    only_own: bool = Field(False, description="The indexed pages' sites are not exempt.")
    threshold: float | None = Field(None, gt=0, le=1)
    defang: bool = False
    allow_post: bool = Field(False, description="Live suspects' scripts may send POST requests.")
    no_sandbox: bool = Field(False, description="Fetch URLs even if the browser has no sandbox.")


class FileTerms(Terms):
    url: str | None = Field(None, description="The page's URL, if the file is plain HTML.")


class Marking(BaseModel):
    mark: Mark | None


Number = Annotated[int, Path(ge=0, description="The verdict's place in the job, from 0.")]
Triaged = create_model(
    "Triaged", __base__=schema_of(Verdict), nearest_id=(str | None, ...), mark=(Mark | None, ...)
)


@router.post("/match", **STARTS_JOB)
def match(service: Served, suspects: Sources, terms: Annotated[Terms, Query()]) -> Json:
    """Judge URLs, pages given as text, or a folder. The result is a list of verdicts."""
    return _start_matching(service, suspects.checked(service), terms.model_dump())


@router.post("/match/file", **STARTS_JOB, openapi_extra=FILE_BODY)
async def match_file(
    service: Served, request: Request, terms: Annotated[FileTerms, Query()]
) -> Json:
    """Judge a screenshot, or each page of an HTML, MHTML, HAR, WARC, ARC or WACZ file."""
    checked = Checked.of_file(await request.body(), terms.url)
    return _start_matching(service, checked, terms.model_dump(exclude={"url"}))


def _start_matching(service: Service, checked: Checked, given: dict[str, Any]) -> Json:
    verdicts: list[Verdict] = []

    def work(progress: Progress) -> list[Verdict]:
        with checked.opened(pictures=True) as sources:
            verdicts.extend(service.index.match(*sources, progress=progress, **given))
        return verdicts

    return accepted(service.jobs.start("match", work, warnings=checked.warnings, _rows=verdicts))


@router.get("/match/{job}/verdicts", response_model=list[Triaged])  # type: ignore[valid-type]
def match_verdicts(service: Served, job: str, offset: Offset = 0) -> Json:
    """The verdicts that are ready, in the order of the suspects, each with its mark."""
    return Json(
        [
            {
                **as_row(each),
                "nearest_id": service.id_of(each.nearest),
                "mark": service.marks.of(each),
            }
            for each in service.jobs.rows(job, "match")[offset:]
        ]
    )


@router.get(
    "/match/{job}/evidence/{number}", response_class=Response, responses={200: binary("image/png")}
)
def match_evidence(service: Served, job: str, number: Number) -> Response:
    """An imitation or a suspicious page beside its original."""
    picture = _verdict(service, job, number).png()
    if picture is None:
        raise HTTPException(
            404, f"verdict {number} is neither an imitation nor suspicious, so it has no picture"
        )
    return Response(picture, media_type="image/png")


@router.get(
    "/match/{job}/screenshot/{number}",
    response_class=Response,
    responses={200: binary("image/jpeg")},
)
def match_screenshot(service: Served, job: str, number: Number) -> Response:
    """The suspect's first screen."""
    picture = _verdict(service, job, number).screenshot()
    if picture is None:
        raise HTTPException(404, f"suspect {number} was not seen, so it has no screenshot")
    return Response(picture, media_type="image/jpeg")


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
    verdicts: list[Verdict] = service.jobs.rows(job, "match")
    if number >= len(verdicts):
        raise HTTPException(
            404, f"there is no verdict {number}; the job has {len(verdicts)} so far"
        )
    return verdicts[number]
