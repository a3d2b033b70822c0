"""`dedupe` and `changes`: what repeats, and what became of each URL."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from websim.search.changes.differing import PageDifference
from websim.server.jobs import reporting
from websim.server.replies import Json
from websim.server.routes.jobs import STARTS_JOB, accepted
from websim.server.routes.parameters import Parameters, TwoSides, with_filters
from websim.server.service import Served

router = APIRouter(prefix="/api", tags=["duplicates and changes"])

Capture = Annotated[str | None, Query(description="The id of a capture.")]


@with_filters()
class Deduping(Parameters):
    prefer: list[str] = Field([], description="Of copies, keep the one whose URL matches.")
    overlap: float | None = Field(None, gt=0, le=1, description="This share of text is enough.")
    explain: bool = Field(False, description="Add the words that differ from the kept page.")


class Period(TwoSides):
    page: str | None = Field(None, description="Only this URL.")


@router.post("/dedupe", **STARTS_JOB)
def dedupe(service: Served, deduping: Annotated[Deduping, Query()]) -> Json:
    """For every page: keep it, or which kept page it repeats. Nothing is removed."""
    work = reporting(service.index.dedupe, **deduping.given())
    return accepted(service.jobs.shared("dedupe", work, repr(deduping), service.answers_version()))


@router.post("/changes", **STARTS_JOB)
def changes(service: Served, period: Annotated[Period, Query()]) -> Json:
    """How each URL changed between the ends of two dates, or from `old` to `new`."""
    given = period.given()
    if period.page is not None:
        given["page"] = service.indexed(period.page)
    work = reporting(service.index.changes, **given)
    return accepted(service.jobs.shared("changes", work, repr(period), service.answers_version()))


@router.get("/difference", response_model=PageDifference)
def words_changed(
    service: Served,
    before: Capture = None,
    after: Capture = None,
    context: Annotated[int | None, Query(ge=0, description="Characters around a change.")] = None,
) -> Json:
    """The words, links and pictures that differ between two captures, and where."""
    found = service.index.difference(*(id_ and service.indexed(id_) for id_ in (before, after)))
    return Json(found if context is None else replace(found, passages=found.abridged(context)))
