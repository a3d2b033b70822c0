"""The ASGI application: routes, the interface's files, and the middleware."""

import mimetypes

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from websim import __version__
from websim.server.errors import handle_errors
from websim.server.guard import Guard
from websim.server.metrics import Metrics
from websim.server.replies import STATIC, Failure, interface
from websim.server.routes import (
    changes,
    clusters,
    extension,
    game,
    jobs,
    match,
    pages,
    redirects,
    search,
    status,
)
from websim.server.service import Service

_VIEWS = [
    "search",
    "parts",
    "compare",
    "clusters",
    "duplicates",
    "changes",
    "redirects",
    "triage",
    "pages",
    "game",
]


def create_app(service: Service) -> FastAPI:
    failure = {"model": Failure, "description": "What was wrong, and what to do"}
    app = FastAPI(
        title="websim",
        summary="Find similar web pages by what they say and how they look.",
        version=__version__,
        docs_url=None,  # both viewers load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": failure, 503: failure},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    groups = search, pages, jobs, match, extension, clusters, changes, redirects, game, status
    for group in groups:
        app.include_router(group.router)

    for path in ("", *_VIEWS):
        app.add_api_route(
            f"/{path}",
            lambda: interface(),
            methods=["GET", "HEAD"],
            name="interface",
            include_in_schema=False,
        )
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app.mount("/static", StaticFiles(directory=STATIC), "static")

    handle_errors(app)
    app.add_middleware(Guard, service.settings, service.index.path)
    app.add_middleware(Metrics, service)
    if service.settings.token:
        document = app.openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
    return app
