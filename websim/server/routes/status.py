"""The server itself: what it holds and allows, its health, its metrics, and signing in."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest

from websim import __version__
from websim.search.contents.info import Info
from websim.server.directory import Facets
from websim.server.guard import cookie_names
from websim.server.replies import Json
from websim.server.service import Served
from websim.server.settings import BODY_BYTES, MOST_HITS

router = APIRouter(tags=["status"])


@dataclass(frozen=True)
class About:
    version: str
    index: Info
    allow_fetch: bool
    allow_write: bool
    allow_game: bool
    max_k: int
    max_upload_bytes: int
    max_folder_bytes: int
    needs_token: bool
    index_version: str  # changes with each commit


@router.get("/api/info", response_model=About)
def info(service: Served) -> Json:
    """What the index holds, and what this server allows."""
    settings = service.settings
    allowed = settings.allow_fetch, settings.allow_write, settings.saves_game
    limits = MOST_HITS, BODY_BYTES, settings.folder_bytes
    state = bool(settings.token), service.index.version
    return Json(About(__version__, service.info(), *allowed, *limits, *state))


@router.get("/api/facets", response_model=Facets)
def facets(service: Served) -> Json:
    """The sites, labels and days of the index, to choose filters from."""
    return Json(service.facets())


@router.post("/api/session", status_code=204)
def sign_in(service: Served, request: Request, response: Response) -> None:
    """Keep the token in a cookie, since a browser sends no header of its own with a picture."""
    if token := service.settings.token:
        secure = request.headers.get("origin", "").startswith("https:")
        name, _ = cookie_names(request.headers, token)
        response.set_cookie(name, token, httponly=True, samesite="strict", secure=secure)


@router.delete("/api/session", status_code=204)
def sign_out(service: Served, request: Request, response: Response) -> None:
    """Forget that cookie."""
    for name in cookie_names(request.headers, service.settings.token or ""):
        response.delete_cookie(name)


@router.get("/health", response_model=dict[str, str])
def health(service: Served) -> Json:
    """200 if the index can be read, else 503. Needs no token."""
    len(service.index)
    return Json({"status": "ok"})


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Served) -> str:
    """Pages, queues, and requests by route, for Prometheus."""
    return generate_latest(service.metrics).decode()
