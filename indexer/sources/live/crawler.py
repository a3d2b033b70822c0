"""Decides which live URL is fetched when: many hosts at once, each at its own pace."""

import queue
import re
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from websim.core.capture import Capture, Problem
from websim.core.errors import PageError
from websim.core.meta import Meta
from websim.core.waiting import HEARTBEAT_SECONDS
from websim.indexer.sources import content
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.live.robots import origin_of
from websim.indexer.sources.live.visits import Outcome, Visit, Visitor
from websim.indexer.sources.selection import excluded, selected

_MOST_FETCHES = 16
_LOOK_AHEAD = 10_000  # named URLs that wait in memory, so that one host cannot hold up the rest
_WAITING_PER_PAGE = 20  # links kept for each page that the limit still allows
_RETRIES = 2
_LONGEST_PAUSE = 300.0
_MOST_TIMEOUTS = 5  # in a row, after which a host's other pages fail at once
_MOST_SITEMAPS = 200
_NOT_A_PAGE = re.compile(
    r"[^?]*//[^?:]*(?::\d+)?/[^?:]*\.(?:css|js|png|jpe?g|gif|webp|ico|mp[34]|zip|gz|xz|iso|exe|dmg)",
    re.IGNORECASE,
)


@dataclass
class _Host:
    waiting: deque[Visit] = field(default_factory=deque)
    running: int = 0
    ready_at: float = 0.0
    timeouts: int = 0
    refusal: PageError | None = None  # why it is no longer asked


class Crawler:
    def __init__(self, options: ReadOptions) -> None:
        self._options, self._visitor = options, Visitor(options)
        self._per_host = 1 if self._visitor.delay or options.crawl else 2
        self._hosts: dict[str, _Host] = {}
        self._active: dict[str, _Host] = {}  # those with URLs waiting, longest unserved first
        self._seen: set[int] = set()  # hashes, since URLs can be long
        self._finished: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        self._waiting = self._running = self._pages = self._sitemaps = 0

    def run(self, named: Iterator[tuple[str, str, Meta] | Problem]) -> Iterator[Capture | Problem]:
        """Takes each URL with its source and labels. Fetches only a little ahead."""
        while True:
            while self._waiting < _LOOK_AHEAD and (start := next(named, None)):
                if isinstance(start, Problem):
                    yield start
                else:
                    self._add(Visit(start[0], start[1], meta=start[2]))
            wake_at = self._start_visits()
            if not self._running and wake_at is None:
                return
            rest = HEARTBEAT_SECONDS if wake_at is None else max(0.0, wake_at - time.monotonic())
            try:
                outcome = self._finished.get(timeout=min(rest, HEARTBEAT_SECONDS))
            except queue.Empty:
                self._options.heartbeat()
            else:
                yield from self._finish(outcome)

    def _add(self, visit: Visit) -> None:
        options, crawl = self._options, self._options.crawl
        if hash(visit.url) in self._seen:
            return
        if visit.is_sitemap:
            self._sitemaps += 1
            if self._sitemaps > _MOST_SITEMAPS:
                return
        else:
            # A page that is not included may still lead to some that are.
            leads_on = crawl and (visit.depth < crawl.depth or not visit.depth)
            is_wanted = selected(options, visit.url) or (
                leads_on and not excluded(options, visit.url)
            )
            if not is_wanted or (visit.depth and _NOT_A_PAGE.fullmatch(visit.url)):
                return
        room = _LOOK_AHEAD + _WAITING_PER_PAGE * self._pages_left
        if crawl and visit.depth and self._waiting > room:
            return
        self._seen.add(hash(visit.url))
        self._queue(visit).append(visit)

    def _queue(self, visit: Visit) -> deque[Visit]:
        name = _host_of(visit.url)
        host = self._active[name] = self._hosts.setdefault(name, _Host())
        self._waiting += 1
        return host.waiting

    @property
    def _pages_left(self) -> int:
        crawl = self._options.crawl
        return crawl.max_pages - self._pages if crawl else _MOST_FETCHES

    def _start_visits(self) -> float | None:
        """Starts what may start. Returns when the next host that rests is ready, if any is."""
        while self._running < min(_MOST_FETCHES, self._pages_left):
            free = (pair for pair in self._active.items() if pair[1].running < self._per_host)
            now, wake_at = time.monotonic(), None
            for name, host in free:
                if host.ready_at <= now:
                    self._start(name, host)
                    break
                wake_at = min(host.ready_at, wake_at or host.ready_at)
            else:
                return wake_at
        return None

    def _start(self, name: str, host: _Host) -> None:
        visit = host.waiting.popleft()
        del self._active[name]
        if host.waiting:
            self._active[name] = host
        self._waiting -= 1
        self._running += 1
        host.running += 1
        stored_links = self._options.already_indexed
        links = stored_links(visit.url) if stored_links and not visit.is_sitemap else None
        if links is not None and not self._options.crawl:
            self._finished.put(Outcome(visit, was_indexed=True))
        elif host.refusal and links is None:
            self._finished.put(Outcome(visit, error=host.refusal))
        else:  # a daemon, so that Ctrl-C does not wait for a slow server
            threading.Thread(target=self._visit, args=(visit, links), daemon=True).start()

    def _visit(self, visit: Visit, links: Sequence[str] | None) -> None:
        self._finished.put(self._visitor.visit(visit, links))

    def _finish(self, outcome: Outcome) -> Iterator[Capture | Problem]:
        visit, capture, error = outcome.visit, outcome.capture, outcome.error
        self._running -= 1
        if self._note_host_limits(outcome):
            self._queue(visit).appendleft(replace(visit, tries=visit.tries + 1))
            return
        if self._options.history and selected(self._options, visit.url):
            yield from self._history(outcome)
        if capture and capture.requested_url and self._options.crawl:
            if hash(capture.url) in self._seen and visit.depth:
                return
            self._seen.add(hash(capture.url))
        self._pages += bool(capture or outcome.was_indexed)
        for step in outcome.next:
            self._add(step)
        if capture and selected(self._options, visit.url):
            yield replace(capture, meta=visit.meta)
        elif error and not visit.is_sitemap:
            problem = content.as_problem(error, visit.url, visit.source)
            is_declined = visit.depth and error.reason == "private_address"
            yield replace(problem, skipped=True) if is_declined else problem

    def _history(self, outcome: Outcome) -> Iterator[Problem]:
        """A live page's own problem has no time, so that a later success takes its place."""
        for answer in outcome.answers:
            response = answer.received_at, answer.response.status, answer.response.location
            if problem := content.as_history(answer.page_url, outcome.visit.source, *response):
                yield problem

    def _note_host_limits(self, outcome: Outcome) -> bool:
        """Notes what the host asked for. True if the visit is to be tried again."""
        name = _host_of(outcome.visit.url)
        host, error = self._hosts[name], outcome.error
        host.running -= 1
        timed_out = error is not None and error.reason == "timeout"
        host.timeouts = host.timeouts + 1 if timed_out else 0
        if host.timeouts >= _MOST_TIMEOUTS and not host.refusal:
            detail = f"{name} timed out {_MOST_TIMEOUTS} times in a row and is no longer asked"
            host.refusal = PageError("timeout", detail)
        if outcome.pause > max(_LONGEST_PAUSE, self._visitor.delay):
            detail = f"{name} asks for a pause of {outcome.pause:,.0f} s; run again after that"
            host.refusal = PageError("rate_limited", detail)
        elif outcome.pause:
            host.ready_at = max(host.ready_at, time.monotonic() + outcome.pause)
        retry = outcome.retry and outcome.visit.tries < _RETRIES
        if not (retry or host.waiting or host.running or host.refusal or self._options.crawl):
            del self._hosts[name]
        return retry


def _host_of(url: str) -> str:
    return origin_of(url).partition("//")[2]
