"""One step of the crawler: fetch a page or a sitemap, and say what it leads to."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import ada_url

from websim.core.capture import Capture, Request
from websim.core.errors import PageError
from websim.core.identity import site_of, without_route
from websim.core.meta import Meta
from websim.indexer.sources.archives.records import Response, parse_http_date
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.links import join_url
from websim.indexer.sources.live import guard, recording
from websim.indexer.sources.live.client import Answer, Client
from websim.indexer.sources.live.pages import capture_of
from websim.indexer.sources.live.robots import Robots, origin_of
from websim.indexer.sources.live.sitemaps import sitemap_entries

CRAWL_DELAY = 1.0
_BACK_OFF = 2.0  # for a 429 that names no time


@dataclass(frozen=True)
class Visit:
    url: str
    source: str
    depth: int = 0  # 0: the user named it
    site: str | None = None  # of the start page
    trusted_host: str | None = None
    is_sitemap: bool = False
    tries: int = 0
    meta: Meta = ()  # the labels of the start page, which the pages found from it get too


@dataclass
class Outcome:
    visit: Visit
    capture: Capture | None = None
    error: PageError | None = None
    was_indexed: bool = False
    next: list[Visit] = field(default_factory=list)
    pause: float = 0.0  # before the host is asked again
    retry: bool = False
    answers: list[Answer] = field(default_factory=list)  # each redirect on the way, then the last


class Visitor:
    """Thread-safe."""

    def __init__(self, options: ReadOptions) -> None:
        """Raises at once for a proxy or a WARC file that cannot work."""
        warc = options.save_warc.absolute() if options.save_warc else None
        if options.proxy:
            guard.parse_proxy(options.proxy)
        if warc:
            recording.begin(warc)
        access = options.proxy, options.user_agent, options.allow_private
        self._client = Client(options.limits, *access, warc, options.allow_post)
        self._options, self._crawl = options, options.crawl
        self._robots = Robots(self._client)
        self._obeys_robots = options.crawl is not None and options.crawl.robots
        self._reading = uuid.uuid4().hex
        default = CRAWL_DELAY if options.crawl else 0.0
        self.delay = default if options.delay is None else options.delay

    def visit(self, visit: Visit, stored_links: Sequence[str] | None) -> Outcome:
        """With `stored_links` the page is not fetched, and the crawl goes on from those."""
        outcome = Outcome(visit, was_indexed=stored_links is not None)
        try:
            if visit.depth == 0:
                trusted_host = guard.private_host(visit.url) if self._is_trusted(visit) else None
                visit = replace(visit, site=site_of(visit.url), trusted_host=trusted_host)
            if stored_links is not None:
                outcome.next = self._next_visits(visit, stored_links)
            elif visit.is_sitemap:
                self._read_sitemap(visit, outcome)
            else:
                self._read_page(visit, outcome)
        except PageError as error:
            outcome.error = error
        except Exception as error:  # whatever a server sends, one page must not end the crawl
            outcome.error = PageError("unreadable", f"fetching it failed: {error!r}")
        return outcome

    def _is_trusted(self, visit: Visit) -> bool:
        """Whether naming a URL shows that the user means a private host. A list of suspects comes
        from elsewhere, and a suspect's owner decides what its name resolves to."""
        if self._options.strict or self._options.allow_private:
            return False
        host = ada_url.URL(visit.url).hostname
        is_address = host.startswith("[") or host.replace(".", "").isdecimal()
        is_literal = is_address or host == "localhost"
        return not self._options.suspects or (visit.source == visit.url and is_literal)

    def _read_page(self, visit: Visit, outcome: Outcome) -> None:
        is_first = self._obeys_robots and not self._robots.knows(visit.url)
        self._check(visit, without_route(visit.url))
        outcome.pause = max(self.delay, self._robots.delay(visit.url) if self._obeys_robots else 0)
        if is_first:
            time.sleep(self.delay)  # robots.txt was a request too

        def before_redirect(hop: Answer, url: str) -> None:
            outcome.answers.append(hop)
            self._check(visit, url)

        answer = self._client.get(Request(visit.url), visit.trusted_host, True, before_redirect)
        outcome.answers.append(answer)
        if (wait := _retry_after(answer.response)) is not None:
            outcome.pause, outcome.retry = max(outcome.pause, wait), True
        capture, links = capture_of(answer, visit.url, visit.source, self._client, self._reading)
        outcome.capture = capture
        site = capture.site if visit.depth == 0 else visit.site
        arrived = replace(visit, url=answer.url, site=site, trusted_host=answer.trusted_host)
        says_no = links.nofollow or self._robots.forbids_following(answer)
        onward = [] if says_no and self._obeys_robots else links.pages
        outcome.next = self._next_visits(arrived, onward)

    def _read_sitemap(self, visit: Visit, outcome: Outcome) -> None:
        outcome.pause = self.delay
        answer = self._client.get(Request(visit.url), visit.trusted_host)
        for url, is_sitemap in sitemap_entries(answer):
            if is_sitemap or self._in_scope(visit, url):
                step = replace(visit, url=url, is_sitemap=is_sitemap)
                outcome.next.append(replace(step, trusted_host=answer.trusted_host))

    def _next_visits(self, visit: Visit, links: Sequence[str]) -> list[Visit]:
        if self._crawl is None:
            return []
        step, onward = replace(visit, depth=visit.depth + 1, tries=0), []
        if visit.depth < self._crawl.depth:
            onward = [replace(step, url=url) for url in links if self._in_scope(visit, url)]
        if visit.depth == 0 and self._crawl.sitemaps:
            onward += [replace(step, url=url, is_sitemap=True) for url in self._sitemaps(visit)]
        return onward

    def _sitemaps(self, visit: Visit) -> list[str]:
        try:
            named = list(self._robots.rules(visit.url, visit.trusted_host).access.sitemaps)
        except PageError:
            named = []
        urls = (join_url(visit.url, name) for name in named)
        return [url for url in urls if url] or [f"{origin_of(visit.url)}/sitemap.xml"]

    def _in_scope(self, visit: Visit, url: str) -> bool:
        site = site_of(url)
        is_confined = self._crawl is not None and self._crawl.same_site
        return site is not None and (site == visit.site or not is_confined)

    def _check(self, visit: Visit, url: str) -> None:
        if visit.depth and not self._in_scope(visit, url):
            raise PageError("off_site", f"it redirects off the site, to {url[:200]}", skipped=True)
        if self._obeys_robots:
            self._robots.check(url, visit.trusted_host)


def _retry_after(response: Response) -> float | None:
    if response.status not in (429, 503):
        return None
    said = response.headers.get("retry-after", "")
    if said.isdecimal():
        return float(said)
    if (moment := parse_http_date(said)) is not None:
        return max(0.0, moment / 1e6 - time.time())
    return _BACK_OFF if response.status == 429 else None
