"""Requests counted and timed by route, for Prometheus."""

import time

from prometheus_client import Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from websim.server.service import Service

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2.5, 10.0)


class Metrics:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, own = app, service.metrics
        for name, meaning, read in (
            ("websim_pages", "Pages in the index", lambda: len(service.index)),
            ("websim_jobs_pending", "Jobs that wait or run", service.jobs.pending),
            ("websim_renders_pending", "Uploads under way", lambda: service.uploads.queued),
        ):
            Gauge(name, meaning, registry=own).set_function(read)
        self._requests = Counter("websim_requests", "Requests", ["route", "status"], registry=own)
        self._seconds = Histogram(
            "websim_request_seconds", "Time to answer", ["route"], buckets=_BUCKETS, registry=own
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        finally:
            # A route's name, never a path that the client chose, so that the labels stay few.
            route = getattr(scope.get("route"), "name", None) or "other"
            self._requests.labels(route, status).inc()
            self._seconds.labels(route).observe(time.perf_counter() - started)
