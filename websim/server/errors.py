"""Every failure as a status and one line."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from websim.core.errors import PageError, SourceError, UnknownPageError, UsageError, WebsimError
from websim.server.replies import Json, interface

log = logging.getLogger("websim")

UNEXPECTED = "the server met an unexpected error; its log has the details"
# The rest, a store or a browser that does not work, are the server's fault: 503.
_STATUS = {UsageError: 400, UnknownPageError: 404, PageError: 422, SourceError: 422}


def busy(what: str) -> HTTPException:
    return HTTPException(429, f"{what}; try again in a moment", {"Retry-After": "5"})


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        message = error.detail
        wants_html = "text/html" in request.headers.get("accept", "")
        if message == "Not Found" and wants_html and not request.url.path.startswith("/api/"):
            return interface(404)
        if message in ("Not Found", "Method Not Allowed"):
            message = (
                f"there is no {request.method} {request.url.path}; /openapi.json has the routes"
            )
        return Json({"error": message}, error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Json:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:] or first["loc"]))
        return Json({"error": f"{place}: {first['msg']}"}, 422)

    @app.exception_handler(WebsimError)
    async def failed(_: Request, error: WebsimError) -> Json:
        status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 503)
        if status == 503:
            log.warning("%s", error)
        return Json({"error": str(error)}, status)

    @app.exception_handler(ClientDisconnect)
    async def cut_short(_: Request, __: ClientDisconnect) -> Json:
        return Json({"error": "the request was cut short; send it again"}, 400)

    @app.exception_handler(Exception)
    async def crashed(_: Request, __: Exception) -> Json:
        return Json({"error": UNEXPECTED}, 500)
