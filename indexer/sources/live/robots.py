"""What sites tell crawlers: robots.txt (RFC 9309) and sitemaps."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator

import ada_url
from protego import Protego

from websim.core.errors import PageError
from websim.core.settings import MIB
from websim.indexer.sources import charsets
from websim.indexer.sources.links import join_url, unescape
from websim.indexer.sources.live.client import ROBOT_NAME, Answer, Client

_ROBOTS_BYTES = 512 * 1024  # the RFC lets a crawler stop there
_SITEMAP_BYTES = 50 * MIB  # the protocol's own limit
# Not an XML parser, which entities can make explode.
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[)?([^<]{1,8000}?)(?:\]\]>)?\s*+</loc>")


def origin_of(url: str) -> str:
    return str(ada_url.URL(url).origin)


class Robots:
    """Fetches each origin's rules once. Thread-safe."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._name = client.network.user_agent or ROBOT_NAME
        self._rules: dict[str, Protego] = {}
        self._fetching: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def knows(self, url: str) -> bool:
        return origin_of(url) in self._rules

    def check(self, url: str, trusted_host: str | None) -> None:
        if not self.rules(url, trusted_host).can_fetch(url, self._name):
            raise PageError("robots", "the site's robots.txt forbids it", skipped=True)

    def delay(self, url: str) -> float:
        rules = self._rules.get(origin_of(url))
        return float((rules and rules.crawl_delay(self._name)) or 0)

    def rules(self, url: str, trusted_host: str | None) -> Protego:
        origin = origin_of(url)
        with self._fetching[origin]:
            if origin not in self._rules:
                self._rules[origin] = self._fetch(origin, trusted_host)
        return self._rules[origin]

    def _fetch(self, origin: str, trusted_host: str | None) -> Protego:
        try:
            answer = self._client.get(f"{origin}/robots.txt", trusted_host)
            status = answer.response.status
            body = answer.body(_SITEMAP_BYTES) if status < 300 else b""
        except PageError as error:
            if error.reason in ("redirect_loop", "bad_redirect", "too_large", "bad_encoding"):
                return Protego.parse("")
            raise
        if status >= 500 or status == 429:
            detail = f"the site's robots.txt gave status {status}, which forbids crawling for now"
            raise PageError("robots_unavailable", detail)
        return Protego.parse(charsets.decode_text(body[:_ROBOTS_BYTES]))


def sitemap_entries(answer: Answer) -> Iterator[tuple[str, bool]]:
    """Each URL of a sitemap, and whether it names a further sitemap."""
    if answer.response.status != 200:
        return
    text = charsets.decode_text(answer.body(_SITEMAP_BYTES))
    is_index = "<sitemapindex" in text[:4096]
    if text.lstrip().startswith("<"):
        names = (unescape(found[1]) for found in _LOCATION.finditer(text))
    else:
        names = (found[0] for found in re.finditer(r"https?://\S+", text))
    for name in names:
        if url := join_url(answer.url, name):
            yield url, is_index
