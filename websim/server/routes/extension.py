"""What the browser extension asks about a page that is open. Only `protect` keeps anything."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import anyio
from fastapi import APIRouter
from pydantic import Field
from starlette.exceptions import HTTPException

from websim.core import screenshot
from websim.core.errors import PageError
from websim.core.settings import MIB
from websim.server.pairing import ROUTES
from websim.server.replies import Json
from websim.server.routes.parameters import Parameters
from websim.server.service import Served, Service, Writable
from websim.server.settings import WRITER_SECONDS
from websim.server.uploads import web_url

router = APIRouter(prefix=ROUTES, tags=["extension"])

_HITS = 6
_LONGEST_SIDE = 8000  # a window of 1,920 pixels at the least zoom

Text = Annotated[str, Field(max_length=500)]
Length = Annotated[float, Field(ge=0, le=_LONGEST_SIDE)]
Box = Annotated[
    tuple[Length, Length, Length, Length],
    Field(description="x, y, width and height in the window, in CSS pixels."),
]


class SeenLine(Parameters):
    text: Text
    box: Box


class SeenField(Parameters):
    type: Text
    label: Text
    box: Box


class Seen(Parameters):
    """What a browser's window shows."""

    picture: str = Field(max_length=12 * MIB, description="A PNG, JPEG or WebP, in Base64.")
    url: str | None = Field(None, max_length=8000)
    title: Text = ""
    width: float = Field(ge=200, le=_LONGEST_SIDE, description="Of the window, in CSS pixels.")
    lines: list[SeenLine] = Field(max_length=2000)
    fields: list[SeenField] = Field(max_length=200)

    def screenshot(self) -> screenshot.Screenshot:
        try:
            picture = base64.b64decode(self.picture, validate=True)
        except ValueError:
            raise HTTPException(422, "picture: it is not Base64; encode the file's bytes") from None
        return screenshot.Screenshot(
            picture,
            url=None if self.url is None else web_url(self.url),
            title=self.title,
            width=self.width,
            lines=[screenshot.Line(each.text, each.box) for each in self.lines],
            fields=[screenshot.Field(each.type, each.label, each.box) for each in self.fields],
        )


@dataclass(frozen=True)
class Greeting:
    name: Literal["websim"]
    pages: int
    names: list[str]  # of the sites, which stay in a picture even if the user has typed them


@dataclass(frozen=True)
class Pictured:
    """An indexed page. Its `picture` is a JPEG in Base64, and empty if it was never rendered."""

    url: str
    title: str
    picture: str


@dataclass(frozen=True)
class Checked:
    """An imitation and a suspicious page have an `original`."""

    status: str
    original: Pictured | None


@router.post("/hello", response_model=Greeting)
def greet_extension(service: Served) -> Json:
    """How many pages are protected. It is a POST since browsers send no Origin with a GET."""
    return Json(Greeting("websim", len(service.index), service.site_names()))


@router.post("/match", response_model=Checked)
async def match_seen(service: Served, seen: Seen) -> Json:
    """Judge the page at once. Nothing of it is kept."""

    def judge() -> Checked:
        [verdict] = service.index.match(seen.screenshot())
        if verdict.status not in ("imitation", "suspicious", "clean", "own"):
            raise PageError(verdict.reason, verdict.detail)
        original = verdict.nearest if verdict.status in ("imitation", "suspicious") else None
        return Checked(verdict.status, _pictured(service, original) if original else None)

    return await _searched(service, judge)


@router.post("/similar", response_model=list[Pictured])
async def similar_to_seen(service: Served, seen: Seen) -> Json:
    """The indexed pages that are most like it. Nothing of it is kept."""

    def find() -> list[Pictured]:
        hits = service.index.similar(seen.screenshot(), k=_HITS)
        return [_pictured(service, hit.id) for hit in hits]

    return await _searched(service, find)


@router.post("/protect", response_model=Pictured)
def protect_seen(service: Writable, seen: Seen) -> Json:
    """Index the page as it was seen. Needs `--allow-write`."""
    if seen.url is None:
        raise HTTPException(422, "url: a protected page needs one, so that its site is exempt")
    report = service.index.add(seen.screenshot(), wait=WRITER_SECONDS)
    if report.problems:
        raise PageError(report.problems[0].reason, report.problems[0].detail)
    return Json(_pictured(service, seen.url))


async def _searched(service: Service, work: Callable[[], object]) -> Json:
    return Json(await anyio.to_thread.run_sync(work, limiter=service.searching))


def _pictured(service: Service, page: str) -> Pictured:
    record = service.index.get(page)
    picture = base64.b64encode(service.index.screenshot(record.id)).decode()
    return Pictured(record.url, record.title, picture)
