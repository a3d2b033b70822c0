"""`redirects`: where each old URL should lead, a user's decisions, and a server's rules."""

from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from websim.search.redirects.decisions import PREFIX
from websim.search.redirects.redirects import Redirects
from websim.search.redirects.rows import Redirect
from websim.search.redirects.rules import Format
from websim.search.successors.deciding import SURE
from websim.server.directory import Entry
from websim.server.jobs import Job
from websim.server.replies import Json, gives_file, schema_of
from websim.server.routes.jobs import STARTS_JOB, accepted
from websim.server.routes.parameters import TwoSides
from websim.server.service import Served, Service

router = APIRouter(prefix="/api/redirects", tags=["redirects"])

_MOST_FOUND = 8
_FILES = {"nginx": "redirects.nginx.conf", "apache": "redirects.conf", "netlify": "_redirects"}
Number = Annotated[int, Path(ge=0, description="The row's place in the job's result, from 0.")]


class Deciding(BaseModel):
    to: str | None = Field(description="A page of the new site, or null if none succeeds it.")


@router.post("", **STARTS_JOB)
def redirects(service: Served, move: Annotated[TwoSides, Query()]) -> Json:
    """A row for each old URL that the new site lacks: by two dates, or by `old` and `new`."""

    def work(job: Job) -> Redirects:
        return _decided(service, service.index.redirects(**move.given(), progress=job.report))

    job = service.jobs.shared("redirects", work, repr(move), service.answers_version())
    if job.status == "done":
        _decided(service, job.result)
    return accepted(job)


@router.put("/{job}/decisions/{number}", response_model=schema_of(Redirect))
def decide_redirect(service: Served, job: str, number: Number, deciding: Deciding) -> Json:
    """Say where an old page went. Only with `--allow-write` does the index store it."""
    return _note(service, job, number, deciding)


@router.delete("/{job}/decisions/{number}", response_model=schema_of(Redirect))
def clear_redirect(service: Served, job: str, number: Number) -> Json:
    """Take a decision back."""
    return _note(service, job, number, None)


@router.get("/{job}/pages", response_model=list[Entry])
def new_pages(
    service: Served,
    job: str,
    text: Annotated[str, Query(description="Words that the URL or title must hold.")] = "",
) -> Json:
    """A few pages of the new site to choose from, first those whose titles have the words."""
    words, pages = text.casefold().split(), service.jobs.result(job, "redirects").sides.new.pages

    def has_words(shown: str) -> bool:
        return all(word in shown.casefold() for word in words)

    found = [p for p in pages.values() if has_words(f"{unquote(p.url)} {p.url} {p.title}")]
    found.sort(key=lambda page: (not has_words(page.title), len(page.url)))
    return Json([Entry(p.id, p.url, p.title, p.site, p.time) for p in found[:_MOST_FOUND]])


@router.get("/{job}/rules", **gives_file("text/plain"))
def redirect_rules(
    service: Served,
    job: str,
    format: Format,
    min_confidence: Annotated[float, Query(ge=0, le=1)] = SURE,
) -> Response:
    """A web server's rules, with the decisions so far. Its comments count what was left out."""
    rules = _decided(service, service.jobs.result(job, "redirects")).rules(format, min_confidence)
    download = {"Content-Disposition": f'attachment; filename="{_FILES[format]}"'}
    return Response(rules.text, 200, download, "text/plain")


def _decided(service: Service, found: Redirects) -> Redirects:
    with service.notes.lock:
        found.apply(service.notes.under(PREFIX))
    return found


def _note(service: Service, job: str, number: int, deciding: Deciding | None) -> Json:
    found: Redirects = service.jobs.result(job, "redirects")
    if number >= len(found):
        raise HTTPException(404, f"there is no row {number}; the job has {len(found)}")
    with service.notes.lock:
        row, decisions = found[number], found.decisions
        notes = {decisions.key(row): decisions.note(row, deciding.to) if deciding else None}
        service.notes.put(notes)
        found[number] = decisions.applied(row, notes)
        return Json(found[number])
