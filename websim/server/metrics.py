"""Requests counted and timed by route, for Prometheus."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2.5, 10.0)


class Metrics:
    """With a registry of its own, so that one process can run several servers."""

    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        self._pages = Gauge("websim_pages", "Pages in the index", registry=own)
        self._jobs = Gauge("websim_jobs_pending", "Jobs that wait or run", registry=own)
        self._renders = Gauge("websim_renders_pending", "Uploads under way", registry=own)
        self._requests = Counter("websim_requests", "Requests", ["route", "status"], registry=own)
        self._seconds = Histogram(
            "websim_request_seconds", "Time to answer", ["route"], buckets=_BUCKETS, registry=own
        )

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def text(self, pages: int, jobs: int, renders: int) -> str:
        self._pages.set(pages)
        self._jobs.set(jobs)
        self._renders.set(renders)
        return generate_latest(self._registry).decode()


class Metered:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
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
            self._metrics.count(route, status, time.perf_counter() - started)
