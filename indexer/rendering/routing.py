"""Answers a tab's requests from the page's source."""

import asyncio
import base64
import contextlib
from typing import TYPE_CHECKING, Any

from websim.core.capture import Document, Request, Resource
from websim.core.identity import normal_url
from websim.core.settings import Limits
from websim.indexer.rendering.markup_limits import FrameAllowance

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

_NEVER_DRAWN = ("Media", "Ping", "Manifest", "Prefetch", "CSPViolationReport", "TextTrack")
_MOST_REQUESTS = 3000  # for one page


class Router:
    """Serves one document at a time. The page cannot leave: it is told that nothing is there."""

    def __init__(self, session: "CDPSession", main_frame: str) -> None:
        self._session = session
        self._main_frame = main_frame
        self._document: Document | None = None
        self._frames = FrameAllowance(Limits())
        self._served = False
        self._answers: set[asyncio.Task[None]] = set()
        self.requests = 0
        self.missing: dict[str, str] = {}  # URL to the kind of resource
        self.wanted_url: str | None = None  # where the page tried to go
        session.on("Fetch.requestPaused", self._paused)

    @property
    def busy(self) -> bool:
        return bool(self._answers)

    def serve(self, document: Document, limits: Limits) -> None:
        self._document, self._frames, self._served = document, FrameAllowance(limits), False
        self.requests, self.missing, self.wanted_url = 0, {}, None

    def stop(self) -> None:
        self._document = None

    def _paused(self, event: dict[str, Any]) -> None:
        task = asyncio.create_task(self._answer(event))
        self._answers.add(task)
        task.add_done_callback(self._answers.discard)

    async def _answer(self, event: dict[str, Any]) -> None:
        reply = await self._reply(event)
        method = "Fetch.failRequest" if "errorReason" in reply else "Fetch.fulfillRequest"
        with contextlib.suppress(Exception):  # the tab may be gone by now
            await self._session.send(method, {"requestId": event["requestId"], **reply})

    async def _reply(self, event: dict[str, Any]) -> dict[str, Any]:
        document, frames, missing = self._document, self._frames, self.missing
        url, kind = event["request"]["url"], event["resourceType"]
        if document is None:
            return {"errorReason": "Aborted"}
        if kind == "Document" and event.get("frameId") == self._main_frame:
            if self._served:
                self.wanted_url = url
                return {"responseCode": 204}
            self._served = True
            media = "application/xhtml+xml" if document.xhtml else "text/html"
            body = document.html.encode(errors="replace")
            return _found(Resource(url, f"{media}; charset=utf-8", body), cached=False)
        self.requests += 1
        asks = event["request"]["method"] == "GET" and url.startswith(("http:", "https:"))
        if not asks or kind in _NEVER_DRAWN or self.requests > _MOST_REQUESTS:
            return {"errorReason": "Aborted"}
        try:
            resource = await asyncio.to_thread(document.resources.fetch, Request(url))
        except Exception:  # whatever is wrong with one resource, the page renders without it
            resource = None
        if resource is None:
            missing[url] = kind
            return {"errorReason": "Aborted"}
        moved = normal_url(resource.url) != normal_url(url) and resource.url.startswith("http")
        if moved and kind in ("Stylesheet", "Document"):
            # Their relative links start from where they were found.
            return {"responseCode": 302, "responseHeaders": _headers({"Location": resource.url})}
        if kind == "Document" and not await asyncio.to_thread(frames.admits, resource.body):
            missing[url] = kind
            return {"errorReason": "Aborted"}
        return _found(resource, cached=document.resources.scope is not None)


def _found(resource: Resource, cached: bool) -> dict[str, Any]:
    headers = {"Cache-Control": "max-age=86400" if cached else "no-store"}
    if resource.content_type.isascii() and resource.content_type.isprintable():
        headers["Content-Type"] = resource.content_type
    return {
        "responseCode": 200,
        "responseHeaders": _headers(headers),
        "body": base64.b64encode(resource.body).decode(),
    }


def _headers(headers: dict[str, str]) -> list[dict[str, str]]:
    pairs = {"Access-Control-Allow-Origin": "*", **headers}.items()
    return [{"name": name, "value": value} for name, value in pairs if value]
