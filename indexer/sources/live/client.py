"""The one HTTP client. Pages, their resources, robots.txt and sitemaps all come through it.

httpx follows redirects and keeps cookies. Its transport guards, limits and records each hop.
"""

import functools
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path

import ada_url
import httpcore
import httpx

from websim.core.capture import Request
from websim.core.errors import PageError
from websim.core.identity import normal_url, route_of, without_route
from websim.core.settings import Limits
from websim.indexer.sources import bodies, content
from websim.indexer.sources.archives.records import Response
from websim.indexer.sources.links import MOST_REDIRECTS, redirect_target
from websim.indexer.sources.live import guard, recording

ROBOT_NAME = "websim"
USER_AGENT = f"Mozilla/5.0 (compatible; {ROBOT_NAME})"
_ACCEPT_PAGES = "text/html,application/xhtml+xml;q=0.9,*/*;q=0.8"
_RESERVED_HEADERS = re.compile(  # a page may not set them
    r"host|user-agent|accept-encoding|connection|content-length|transfer-encoding|te|upgrade"
    r"|range|(if|proxy|sec-ch)-.*"
)
_FAILURES = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError, OSError)
_HUNG_UP = (httpcore.ReadError, httpcore.WriteError, httpcore.RemoteProtocolError)


@dataclass(frozen=True)
class Answer:
    url: str
    response: Response
    received_at: int
    trusted_host: str | None  # the private host that this answer may lead to
    cookies: tuple[tuple[str, str], ...]  # each `Set-Cookie` on the way here, with its URL
    route: str  # of a page; the server never sees it

    @property
    def page_url(self) -> str:
        return self.url + self.route

    def body(self, limit: int, setting: str = "page_bytes") -> bytes:
        encoding = self.response.headers.get("content-encoding", "")
        return bodies.decode_body(self.response.body, "", encoding, limit, setting)


@dataclass(frozen=True)
class Client:
    """Only settings, so that it can travel to another process with a page."""

    limits: Limits
    proxy: str | None = field(repr=False)  # may hold a password
    user_agent: str | None
    allow_private: bool
    save_warc: Path | None
    allow_post: bool

    def get(
        self,
        asked: Request,
        trusted_host: str | None,
        is_page: bool = False,
        before_redirect: Callable[[Answer, str], None] = lambda hop, target: None,
    ) -> Answer:
        """Follows redirects. Raises PageError if no answer comes; an error status is an answer."""
        transport = _Transport(self, asked, trusted_host, is_page, before_redirect)
        session = httpx.Client(
            transport=transport,
            cookies=transport.jar,
            trust_env=False,
            max_redirects=MOST_REDIRECTS,
        )
        try:
            session.request(asked.method, _httpx_url(transport.url), follow_redirects=True)
        except httpx.TooManyRedirects:
            detail = f"it redirects more than {MOST_REDIRECTS} times"
            raise PageError("redirect_loop", detail) from None
        except httpx.InvalidURL as error:
            raise PageError("bad_redirect", f"it leads to no usable URL ({error})") from error
        return transport.answer


class _Transport(httpx.BaseTransport):
    """The hops of one fetch. httpx gets no body, since it would unpack it without a limit."""

    answer: Answer  # to the latest hop

    def __init__(
        self,
        client: Client,
        asked: Request,
        trusted_host: str | None,
        is_page: bool,
        before_redirect: Callable[[Answer, str], None],
    ) -> None:
        self.url = normal_url(asked.url)  # of the next hop, as browsers spell it
        self._route = route_of(asked.url) if is_page else ""
        host_only = DefaultCookiePolicy.DomainStrictNonDomain
        self.jar = CookieJar(DefaultCookiePolicy(strict_domain=True, strict_ns_domain=host_only))
        self._client, self._is_page, self._before_redirect = client, is_page, before_redirect
        self._asked: Request | None = asked
        self._trusted_host = trusted_host
        self._cookies: tuple[tuple[str, str], ...] = ()
        self._deadline = time.monotonic() + client.limits.seconds

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = ada_url.URL(self.url)
        if url.hostname != self._trusted_host:
            self._trusted_host = None  # once on a public host, there is no way back
        if self._asked and url.origin != ada_url.URL(self._asked.url).origin:
            self._asked = None  # a page's own method, headers and body stay with their origin
        method = request.method if self._asked else "GET"
        self.answer = self._send_or_explain(method, url, self._headers(request, url))
        response = self.answer.response
        headers = [("set-cookie", value) for value in _set_cookies(response)]
        if location := response.location:
            if not (target := redirect_target(self.answer.page_url, location)):
                raise PageError("bad_redirect", f"it redirects to {location[:200]!r}, no web URL")
            self.url, self._route = without_route(target), route_of(target)
            self._before_redirect(self.answer, self.url)
            headers.append(("location", _httpx_url(self.url)))
        return httpx.Response(response.status, headers=headers)

    def _headers(self, request: httpx.Request, url: ada_url.URL) -> dict[str, str]:
        headers = {
            "Host": url.host,
            "User-Agent": self._client.user_agent or USER_AGENT,
            "Accept": _ACCEPT_PAGES if self._is_page else "*/*",
            "Accept-Encoding": "gzip, deflate, br, zstd",
        }
        for name, value in self._asked.headers if self._asked else ():
            if not _RESERVED_HEADERS.fullmatch(name) and value.isascii() and value.isprintable():
                headers[name.title()] = value
        # httpx chose them without the jar's policy, and would send a host's own to its subdomains.
        request.headers.pop("cookie", None)
        httpx.Cookies(self.jar).set_cookie_header(request)
        if cookies := request.headers.get("cookie"):
            headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), cookies)))
        return headers

    def _send_or_explain(self, method: str, url: ada_url.URL, headers: dict[str, str]) -> Answer:
        guard.deadline.set(self._deadline)
        send = functools.partial(self._send, method, url, headers)
        try:
            try:
                return send()
            except _HUNG_UP:  # a server may close an idle connection just as it is reused
                if method == "POST":
                    raise
                return send()
        except httpcore.TimeoutException as error:
            seconds = self._client.limits.seconds
            detail = f"{url.host} did not answer in {seconds:g} s; raise the limit seconds"
            raise PageError("timeout", detail) from error
        except _FAILURES as error:
            reason = "tls" if "SSL" in str(error) else "connection"
            via = " through the proxy" if self._client.proxy else ""
            raise PageError(reason, f"cannot reach {url.host}{via}: {error}") from error

    def _send(self, method: str, url: ada_url.URL, headers: dict[str, str]) -> Answer:
        client = self._client
        posted = self._asked.body if self._asked and method == "POST" else None
        is_guarded = not (client.allow_private or self._trusted_host)
        with guard.stream(method, url, headers, posted, client.proxy, is_guarded) as reply:
            head = Response.of(reply.status, b"\n".join(map(b": ".join, reply.headers)))
            media = content.media_type(head.content_type)
            is_wanted = not self._is_page or media in (*content.HTML_TYPES, *content.VAGUE_TYPES)
            body = self._read(reply) if is_wanted and not head.location else b""
        received_at = time.time_ns() // 1000
        if client.save_warc and (is_wanted or head.location) and method in ("GET", "POST"):
            recording.append(
                client.save_warc, self.url + self._route, received_at, reply, body, posted
            )
        self._cookies += tuple((self.url, value) for value in _set_cookies(head))
        response = Response(head.status, head.lines, body)
        return Answer(
            self.url, response, received_at, self._trusted_host, self._cookies, self._route
        )

    def _read(self, reply: httpcore.Response) -> bytes:
        setting = "page_bytes" if self._is_page else "resource_bytes"
        limit, body = getattr(self._client.limits, setting), bytearray()
        for piece in reply.iter_stream():
            body += piece
            bodies.check_size(len(body), limit, setting)
        return bytes(body)


def _set_cookies(response: Response) -> list[str]:
    return [value for name, value in response.lines if name == "set-cookie" and value.isascii()]


def _httpx_url(url: str) -> str:
    """httpx decodes a host that begins with `xn--`, and fails on some that browsers take, such as
    emoji. With a label in front it does not, and cookies for the domain still apply."""
    return re.sub(r"^(https?://)(?=xn--)", r"\1_.", url)
