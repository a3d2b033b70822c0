"""Requests counted and timed by route, in Prometheus's text format."""

import bisect
import itertools
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2.5, 10.0, math.inf)


class Metrics:
    """Used on the event loop only, so it needs no lock."""

    def __init__(self) -> None:
        self._requests: Counter[tuple[str, int]] = Counter()
        self._buckets: dict[str, list[int]] = defaultdict(lambda: [0] * len(_BUCKETS))
        self._seconds: dict[str, float] = defaultdict(float)

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests[route, status] += 1
        self._buckets[route][bisect.bisect_left(_BUCKETS, seconds)] += 1
        self._seconds[route] += seconds

    def lines(self, gauges: Mapping[str, int]) -> Iterator[str]:
        for name, value in gauges.items():
            yield f"# TYPE websim_{name} gauge"
            yield f"websim_{name} {value}"
        yield "# TYPE websim_requests_total counter"
        for (route, status), count in sorted(self._requests.items()):
            yield f'websim_requests_total{{route="{route}",status="{status}"}} {count}'
        yield "# TYPE websim_request_seconds histogram"
        for route, counts in sorted(self._buckets.items()):
            for bound, count in zip(_BUCKETS, itertools.accumulate(counts), strict=True):
                limit = "+Inf" if bound == math.inf else bound
                yield f'websim_request_seconds_bucket{{route="{route}",le="{limit}"}} {count}'
            yield f'websim_request_seconds_sum{{route="{route}"}} {self._seconds[route]:.6f}'
            yield f'websim_request_seconds_count{{route="{route}"}} {sum(counts)}'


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
