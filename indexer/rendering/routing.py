"""Answers a tab's requests from the page's source."""

import asyncio
import base64
import contextlib
import re
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any

from playwright.async_api import Error

from websim.core.capture import Document, Request, Resource, Resources
from websim.core.errors import PageError
from websim.core.identity import normal_url, site_of
from websim.core.logins import url_without_login
from websim.core.settings import Limits
from websim.indexer.rendering.markup_limits import FrameAllowance

Message = dict[str, Any]  # of the DevTools protocol
Send = Callable[..., Awaitable[Message]]
Headers = Iterable[tuple[str, str]]

_DATA_KINDS = ("XHR", "Fetch")
_NEVER_DRAWN = ("Media", "Ping", "Manifest", "Prefetch", "CSPViolationReport", "TextTrack")
_MOST_REQUESTS = 3000  # for one page
_LONG_POLL_SECONDS = 6.0
_REFUSED = {"errorReason": "Aborted"}
_NO_FORMS = ("Content-Security-Policy", "form-action 'none'")
_DROPPED_HEADERS = re.compile(
    r"(content|access-control|cross-origin|transfer|x-frame|x-content|x-xss|strict|permissions)-.*"
    r"|cache-control|expires|pragma|vary|age|etag|last-modified|location|refresh|link|connection"
    r"|clear-site-data|report.*|nel|alt-svc|www-authenticate"
)
_HEADER = re.compile(r"[\w-]+:[ -~]*", re.ASCII)


class Router:
    """Serves one document at a time. A navigation away gets an empty reply, so the page stays."""

    def __init__(self, send: Send, main_frame: str, scripts: bool) -> None:
        self._command, self._main_frame, self._scripts = send, main_frame, scripts
        self._answers: dict[asyncio.Task[None], tuple[Request, float]] = {}
        self._sending: set[asyncio.Task[None]] = set()
        self._document: Document | None
        self.stop()

    def serve(self, document: Document, limits: Limits) -> None:
        self.stop()
        self._document, self._frames = document, FrameAllowance(limits)

    def fetch_from(self, resources: Resources) -> None:
        """For the further requests of the page that is being served."""
        self._document = self._document and replace(self._document, resources=resources)

    def stop(self) -> None:
        """Forgets the document, and refuses all requests until the next one is served."""
        while self._answers:
            self._answers.popitem()[0].cancel()
        self._document = None
        self._requests, self._has_sent_page = 0, False
        self._failed: dict[tuple[str, str], str] = {}
        self.origins: set[str] = set()  # of the page and its frames
        self.wanted_url: str | None = None  # where the page tried to go
        self.source_error: PageError | None = None  # the source itself could not be read

    @property
    def busy(self) -> bool:
        return bool(self._answers)

    @property
    def only_long_polls(self) -> bool:
        """Whether all open requests are ones for data that a server keeps open."""
        long_ago = time.monotonic() - _LONG_POLL_SECONDS
        open_now = self._answers.values()
        return self.busy and all(r.kind in _DATA_KINDS and at < long_ago for r, at in open_now)

    @property
    def missing(self) -> dict[tuple[str, str], str]:
        """By method and URL, the kind of each request that failed or is still open."""
        unanswered = {(r.method, r.url): _purpose(r) for r, _ in self._answers.values()}
        return self._failed | unanswered

    def paused(self, event: Message) -> None:
        asked, document, kind = event["request"], self._document, event["resourceType"]
        pieces = (base64.b64decode(e.get("bytes", "")) for e in asked.get("postDataEntries", ()))
        headers = tuple((name.lower(), value) for name, value in asked["headers"].items())
        request = Request(
            url_without_login(asked["url"]), asked["method"], headers, b"".join(pieces), kind
        )
        if document and kind == "Document":
            self.origins.add("/".join(request.url.split("/", 3)[:3]))
        if document is None:
            self._send(event, _REFUSED)
        elif kind == "Document" and event.get("frameId") == self._main_frame:
            self._send(event, self._page_reply(document, request, asked.get("urlFragment", "")))
        elif not self._has_sent_page:  # a late request of the tab's previous page
            self._send(event, _REFUSED)
        elif request.method == "OPTIONS":
            self._send(event, _reply(204, _cors_headers(request)))
        elif not _is_wanted(request) or self._requests >= _MOST_REQUESTS:
            self._send(event, _REFUSED)
        else:
            self._requests += 1
            task = asyncio.create_task(self._answer(event, document, request))
            self._answers[task] = request, time.monotonic()
            task.add_done_callback(lambda done: self._answers.pop(done, None))

    def _send(self, event: Message, reply: Message) -> None:
        task = asyncio.create_task(self._deliver(event["requestId"], reply))
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _deliver(self, request_id: str, reply: Message) -> None:
        """If the browser does not take the reply, the request is failed so that nothing waits."""
        if reply is not _REFUSED:
            with contextlib.suppress(Error):
                await self._command("Fetch.fulfillRequest", requestId=request_id, **reply)
                return
        with contextlib.suppress(Error):  # the page has given the request up, or is gone
            await self._command("Fetch.failRequest", requestId=request_id, **_REFUSED)

    def _page_reply(self, document: Document, request: Request, fragment: str) -> Message:
        if self._has_sent_page:
            self.wanted_url = request.url + fragment if request.method == "GET" else None
            return _reply(204, ())
        self._has_sent_page = True
        media = "application/xhtml+xml" if document.xhtml else "text/html"
        site = site_of(document.address) if self._scripts else None
        cookies = [("Set-Cookie", text) for url, text in document.cookies if site_of(url) == site]
        headers = [("Content-Type", f"{media}; charset=utf-8"), ("Cache-Control", "no-store")]
        return _reply(200, [*headers, _NO_FORMS, *cookies], document.html.encode(errors="replace"))

    async def _answer(self, event: Message, document: Document, request: Request) -> None:
        try:
            resource = await asyncio.to_thread(_fetched, document, self._frames, request)
        except Exception as error:  # whatever is wrong with one resource, the page goes without
            if isinstance(error, PageError) and error.reason == "unreadable":
                self.source_error = error
            resource = None
        if resource is None or resource.status >= 400:
            self._failed[request.method, request.url] = _purpose(request)
        reply = self._resource_reply(document, request, resource) if resource else _REFUSED
        self._send(event, reply)

    def _resource_reply(self, document: Document, request: Request, resource: Resource) -> Message:
        moved = resource.url != request.url and normal_url(resource.url) != normal_url(request.url)
        has_links = request.kind in ("Stylesheet", "Document", "Script")
        if moved and has_links and resource.url.startswith("http"):
            # Their relative links start from where they were found.
            return _reply(302, [("Location", resource.url), *_cors_headers(request)])
        is_data = request.kind in _DATA_KINDS
        cached = document.resources.scope is not None and not is_data
        own = [header for header in resource.headers if not _DROPPED_HEADERS.fullmatch(header[0])]
        own = own if self._scripts and (is_data or not cached) else []
        headers = [
            ("Content-Type", resource.content_type),
            ("Cache-Control", "max-age=86400" if cached else "no-store"),
            ("Vary", "Origin"),
            ("Access-Control-Expose-Headers", ", ".join(name for name, _ in own)),
            _NO_FORMS,
            *_cors_headers(request),
            *own,
        ]
        return _reply(resource.status, headers, resource.body)


def _is_wanted(request: Request) -> bool:
    methods = ("GET", "HEAD", "POST") if request.kind in _DATA_KINDS else ("GET",)
    is_web = request.url.startswith(("http:", "https:"))
    return is_web and request.method in methods and _purpose(request) not in _NEVER_DRAWN


def _purpose(request: Request) -> str:
    """The browser reports event streams and prefetches as data requests; only headers differ."""
    headers = dict(request.headers)
    if request.kind not in _DATA_KINDS:
        return request.kind
    if headers.get("accept", "").startswith("text/event-stream"):
        return "EventSource"
    hints = (value if name.endswith("purpose") else name for name, value in request.headers)
    return "Prefetch" if any("prefetch" in words for words in hints) else request.kind


def _fetched(document: Document, frames: FrameAllowance, request: Request) -> Resource | None:
    resource = document.resources.fetch(request)
    too_large = resource and request.kind == "Document" and not frames.admits(resource.body)
    return None if too_large else resource


def _cors_headers(request: Request) -> Headers:
    """The page may read all that the source holds, whatever CORS headers were recorded."""
    asked = dict(request.headers)
    return [
        ("Access-Control-Allow-Origin", asked.get("origin", "*")),
        ("Access-Control-Allow-Credentials", "true"),
        ("Access-Control-Allow-Methods", asked.get("access-control-request-method", "")),
        ("Access-Control-Allow-Headers", asked.get("access-control-request-headers", "")),
    ]


def _reply(status: int, headers: Headers, body: bytes = b"") -> Message:
    valid = [(n, value) for n, value in headers if value and _HEADER.fullmatch(f"{n}:{value}")]
    return {
        "responseCode": status,
        "responsePhrase": "Recorded",  # the browser knows none for an unusual status
        "responseHeaders": [{"name": name, "value": value} for name, value in valid],
        "body": base64.b64encode(body).decode(),
    }
