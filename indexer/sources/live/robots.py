"""What sites tell crawlers: robots.txt (RFC 9309) and X-Robots-Tag."""

import re
import threading
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import ada_url
from protego import Protego

from websim.core.capture import Request
from websim.core.errors import PageError
from websim.core.settings import MIB
from websim.indexer.sources import charsets
from websim.indexer.sources.links import says_nofollow
from websim.indexer.sources.live.client import ROBOT_NAME, Answer, Client

_ROBOTS_BYTES = 512 * 1024  # the RFC lets a crawler stop there
_DOWNLOAD_BYTES = 50 * MIB
_GROUP = re.compile(r"^[ \t]*+user[ -]?agent[ \t:]++([\w-]++|\*(?!\w)|).*", re.I | re.MULTILINE)
_KNOWN_LINE = re.compile(
    r"^[ \t]*+(?:user-agent|allow|dis+a?l+[oa]w|site-?map)[^#\n]*", re.I | re.M
)
_INDEX_RULE = re.compile(r"^[ \t]*+(?!site)\w+[ \t:]++\S*/index\.html[^\s$]*+(?!\$)", re.I | re.M)
# `name:` in an X-Robots-Tag addresses one robot, unless it is a rule that takes a value.
_ADDRESSEE = re.compile(r"(?:^|,)\s*+(?!max-|unavailable_after)([\w-]++)\s*+:")


def origin_of(url: str) -> str:
    return str(ada_url.URL(url).origin)


@dataclass(frozen=True)
class Rules:
    """Protego departs from the RFC in two ways, and gets a text that it reads rightly."""

    access: Protego
    delay: float

    @classmethod
    def parse(cls, text: str) -> Self:
        # It would end a group at any other line between two user agents, such as `Crawl-delay`.
        rules = "\n".join(_KNOWN_LINE.findall(text))
        # It would allow a folder along with its index file. A last `*` changes nothing else.
        rules = _INDEX_RULE.sub(r"\g<0>*", rules)
        return cls(Protego.parse(rules), float(Protego.parse(text).crawl_delay(ROBOT_NAME) or 0))


class Robots:
    """Fetches each origin's rules once. Thread-safe."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._names = product_token(client.user_agent), ROBOT_NAME
        self._rules: dict[str, Rules] = {}
        self._fetching: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def knows(self, url: str) -> bool:
        return origin_of(url) in self._rules

    def check(self, url: str, trusted_host: str | None) -> None:
        if not self.rules(url, trusted_host).access.can_fetch(url, ROBOT_NAME):
            raise PageError("robots", "the site's robots.txt forbids it", skipped=True)

    def delay(self, url: str) -> float:
        rules = self._rules.get(origin_of(url))
        return rules.delay if rules else 0.0

    def forbids_following(self, answer: Answer) -> bool:
        for header in answer.response.headers.get("x-robots-tag", "").lower().splitlines():
            for_all, *rest = _ADDRESSEE.split(header)
            addressed = zip(rest[::2], rest[1::2], strict=True)
            for_us = [said for name, said in addressed if name in self._names]
            if any(map(says_nofollow, [for_all, *for_us])):
                return True
        return False

    def rules(self, url: str, trusted_host: str | None) -> Rules:
        origin = origin_of(url)
        with self._fetching[origin]:
            if origin not in self._rules:
                self._rules[origin] = self._fetch(origin, trusted_host)
        return self._rules[origin]

    def _fetch(self, origin: str, trusted_host: str | None) -> Rules:
        try:
            answer = self._client.get(Request(f"{origin}/robots.txt"), trusted_host)
            status = answer.response.status
            body = answer.body(_DOWNLOAD_BYTES) if status < 300 else b""
        except PageError as error:
            if error.reason in ("redirect_loop", "bad_redirect", "too_large", "bad_encoding"):
                return Rules.parse("")
            raise
        if status >= 500 or status == 429:
            detail = f"the site's robots.txt gave status {status}, which forbids crawling for now"
            raise PageError("robots_unavailable", detail)
        lines = charsets.decode_text(body[:_ROBOTS_BYTES]).splitlines()
        return Rules.parse(_for_robot("\n".join(lines), self._names))


def product_token(user_agent: str | None) -> str:
    """The name of the robot in a user agent, in lower case. A browser's string names none."""
    text = (user_agent or "").lower()
    pattern = r"compatible; *(?!msie|konqueror)([\w-]+)" if "mozilla/" in text else r"^ *([\w-]+)"
    found = re.search(pattern, text)
    return found[1] if found else ROBOT_NAME


def _for_robot(rules: str, names: tuple[str, ...]) -> str:
    """Renames the groups for the first of `names` that has any to `websim`, and hides the rest.

    Protego would take `web` for `websim`, and would not take `websim/1.0` for it.
    """
    named = {found[1].lower() for found in _GROUP.finditer(rules)}
    chosen = next((name for name in names if name in named), None)
    new_names = {"*": "*", chosen: ROBOT_NAME}
    return _GROUP.sub(lambda old: f"User-agent: {new_names.get(old[1].lower(), 'other')}", rules)
