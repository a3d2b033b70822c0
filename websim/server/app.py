"""The ASGI application: routes, the interface's files, and what stands before them."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from websim import __version__
from websim.server.errors import handle_errors
from websim.server.guard import Guard
from websim.server.metrics import Metered
from websim.server.replies import Failure
from websim.server.routes import clusters, game, jobs, match, pages, search, status
from websim.server.service import Service

_STATIC = Path(__file__).parent / "static"
_VIEWS = ("/", "/search", "/compare", "/clusters", "/game")
_REVALIDATED = {"Cache-Control": "no-cache"}  # else an upgrade could mix old and new modules


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **named: Any) -> Response:
        response = super().file_response(*arguments, **named)
        response.headers.update(_REVALIDATED)
        return response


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
    for group in (search, pages, jobs, match, clusters, game, status):
        app.include_router(group.router)

    async def interface() -> FileResponse:
        return FileResponse(_STATIC / "index.html", headers=_REVALIDATED)

    for path in _VIEWS:
        app.add_api_route(path, interface, methods=["GET", "HEAD"], include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app.mount("/static", _Files(directory=_STATIC), "static")

    handle_errors(app)
    app.add_middleware(Guard, service.settings)
    app.add_middleware(Metered, service.metrics)
    if service.settings.token:
        document = app.openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
    return app
