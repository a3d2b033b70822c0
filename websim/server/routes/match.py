"""`match`: which indexed page, if any, each suspect imitates."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from websim.core.arguments import Progress
from websim.search.clones.verdicts import Verdict
from websim.server.replies import Json, binary
from websim.server.routes.jobs import STARTS_JOB, Sources, accepted
from websim.server.routes.pages import FILE_BODY
from websim.server.service import Served
from websim.server.uploads import source_of, web_url

router = APIRouter(prefix="/api/match", tags=["match"])


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid")

    own: list[str] = Field([], description="Further domains of yours, which are exempt.")
    only_own: bool = Field(False, description="The indexed pages' sites are not exempt.")
    threshold: float | None = Field(None, gt=0, le=1)
    defang: bool = False


class FileTerms(Terms):
    url: str | None = Field(None, description="The page's URL, if the file is plain HTML.")


@router.post("", **STARTS_JOB)
def match(service: Served, suspects: Sources, terms: Annotated[Terms, Query()]) -> Json:
    """Judge URLs and pages given as text. The result is a list of verdicts."""
    checked = suspects.checked(service)

    def work(progress: Progress) -> list[Verdict]:
        return list(service.index.match(*checked, progress=progress, **terms.model_dump()))

    return accepted(service.jobs.start("match", work))


@router.post("/file", **STARTS_JOB, openapi_extra=FILE_BODY)
async def match_file(
    service: Served, request: Request, terms: Annotated[FileTerms, Query()]
) -> Json:
    """Judge each page of an HTML, MHTML, HAR, WARC, ARC or WACZ file."""
    url, body = terms.url and web_url(terms.url), await request.body()
    given = terms.model_dump(exclude={"url"})

    def work(progress: Progress) -> list[Verdict]:
        with source_of(body, url) as source:
            return list(service.index.match(source, progress=progress, **given))

    return accepted(service.jobs.start("match", work))


@router.get(
    "/{job}/evidence/{number}", response_class=Response, responses={200: binary("image/png")}
)
def match_evidence(service: Served, job: str, number: Annotated[int, Path(ge=0)]) -> Response:
    """An imitation beside its original. `number` is its place in the job's result, from 0."""
    verdicts: list[Verdict] = service.jobs.result(job, "match")
    picture = verdicts[number].png() if number < len(verdicts) else None
    if picture is None:
        raise HTTPException(404, f"verdict {number} is no imitation, so it has no picture")
    return Response(picture, media_type="image/png")
