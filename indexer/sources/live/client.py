"""The one HTTP client. Pages, their resources, robots.txt and sitemaps all come through it."""

import functools
import re
import ssl
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import ada_url
import certifi
import httpcore

from websim.core.capture import Request
from websim.core.errors import PageError, UsageError
from websim.core.settings import Limits
from websim.indexer.sources import bodies, content
from websim.indexer.sources.archives.records import Response, parse_fields
from websim.indexer.sources.links import MOST_REDIRECTS, join_url
from websim.indexer.sources.live import guard, recording

ROBOT_NAME = "websim"
USER_AGENT = f"Mozilla/5.0 (compatible; {ROBOT_NAME})"
_ACCEPT_PAGES = "text/html,application/xhtml+xml;q=0.9,*/*;q=0.8"
_OURS = re.compile(  # headers that a page may not set
    r"host|user-agent|accept-encoding|connection|content-length|transfer-encoding|te|upgrade"
    r"|range|(if|proxy|sec-ch)-.*"
)
_FAILURES = (
    httpcore.NetworkError,
    httpcore.ProtocolError,
    httpcore.ProxyError,
    httpcore.UnsupportedProtocol,
    OSError,
)
_HUNG_UP = (httpcore.ReadError, httpcore.WriteError, httpcore.RemoteProtocolError)
_creating = threading.Lock()


@dataclass(frozen=True)
class Network:
    """The settings of one reading's client, from which any process can make it again."""

    limits: Limits
    proxy: str | None = field(default=None, repr=False)  # may hold a password
    user_agent: str | None = None
    allow_private: bool = False
    strict: bool = False
    save_warc: Path | None = None
    allow_post: bool = True

    def client(self) -> "Client":
        with _creating:
            return _client_of(self)


@dataclass(frozen=True)
class Answer:
    url: str  # after redirects
    response: Response
    received_at: int
    trusted_host: str | None  # the private host that this answer may lead to
    cookies: tuple[tuple[str, str], ...] = ()  # each `Set-Cookie` on the way, with its URL

    def body(self, limit: int, setting: str = "page_bytes") -> bytes:
        encoding = self.response.headers.get("content-encoding", "")
        return bodies.decode_body(self.response.body, "", encoding, limit, setting)


class Client:
    def __init__(self, network: Network) -> None:
        self.network = network
        proxy = _proxy(network.proxy) if network.proxy else None
        # Two pools, so that a guarded request never reuses a connection that was not checked.
        self._unguarded = _pool(proxy, guarded=False)
        self._guarded = self._unguarded if proxy else _pool(None, guarded=True)
        for pool in (self._unguarded, self._guarded):
            weakref.finalize(self, pool.close)

    def trust(self, named_url: str) -> str | None:
        """The host of a URL that the user named, if it is private and may be."""
        if self.network.strict or self.network.allow_private:
            return None
        host = str(ada_url.URL(named_url).hostname)
        addresses = guard.resolve(host)
        return host if addresses and not any(map(guard.is_public, addresses)) else None

    def get(
        self,
        url: str,
        trusted_host: str | None,
        is_page: bool = False,
        before_redirect: Callable[[Answer, str], None] | None = None,
        asked: Request | None = None,
    ) -> Answer:
        """Follows redirects. Raises PageError if no answer comes; an error status is an answer.

        `asked` is a page's own request, whose method, headers and body stay with its first host.
        """
        asked, given = asked or Request(url), list[tuple[str, str]]()
        seconds = self.network.limits.seconds
        end = time.monotonic() + seconds
        cookies: dict[str, dict[str, str]] = {}  # some sites redirect until theirs comes back
        for _ in range(MOST_REDIRECTS + 1):
            parts = _without_credentials(url)
            if parts.hostname != trusted_host:
                trusted_host = None  # once on a public host, there is no way back
            guard.deadline.set(end)
            try:
                if parts.origin != ada_url.URL(asked.url).origin:
                    asked = Request(url)
                jar = cookies.setdefault(parts.hostname, {})
                question = parts, trusted_host, is_page, jar, asked
                try:
                    answer = self._ask(*question)
                except _HUNG_UP:  # a server may close an idle connection just as it is reused
                    if asked.method == "POST":
                        raise
                    answer = self._ask(*question)
            except httpcore.TimeoutException as error:
                detail = f"{parts.host} did not answer in {seconds:g} s; raise the limit seconds"
                raise PageError("timeout", detail) from error
            except _FAILURES as error:
                reason = "tls" if "SSL" in str(error) else "connection"
                via = " through the proxy" if self.network.proxy else ""
                raise PageError(reason, f"cannot reach {parts.host}{via}: {error}") from error
            given += answer.cookies
            if not (location := answer.response.location):
                return replace(answer, cookies=tuple(given))
            if answer.response.status not in (307, 308):
                asked = replace(asked, method="GET", body=b"")
            if not (target := join_url(answer.url, location)):
                raise PageError("bad_redirect", f"it redirects to {location[:200]!r}, no web URL")
            if before_redirect:
                before_redirect(answer, target)
            url = target
        raise PageError("redirect_loop", f"it redirects more than {MOST_REDIRECTS} times")

    def _ask(
        self,
        url: ada_url.URL,
        trusted_host: str | None,
        is_page: bool,
        cookies: dict[str, str],
        asked: Request,
    ) -> Answer:
        network = self.network
        is_guarded = not (network.allow_private or trusted_host)
        if is_guarded and network.proxy:  # the proxy connects, so only our own look-up can tell
            guard.refuse_private(url.hostname, guard.resolve(url.hostname))
        headers = {
            "Host": url.host,
            "User-Agent": network.user_agent or USER_AGENT,
            "Accept": _ACCEPT_PAGES if is_page else "*/*",
            "Accept-Encoding": "gzip, deflate, br, zstd",
        }
        headers |= {
            name.title(): value
            for name, value in asked.headers
            if not _OURS.fullmatch(name) and value.isascii() and value.isprintable()
        }
        if cookies:
            jar = (f"{name}={value}" for name, value in cookies.items())
            headers["Cookie"] = "; ".join(filter(None, (headers.get("Cookie"), *jar)))
        sent = asked.body if asked.method == "POST" else None
        pool = self._guarded if is_guarded else self._unguarded
        with pool.stream(
            asked.method, _target(url), headers=list(headers.items()), content=sent
        ) as reply:
            fields = parse_fields(b"\n".join(b": ".join(header) for header in reply.headers))
            media = content.media_type(fields.get("content-type", ""))
            is_wanted = not is_page or media in (*content.HTML_TYPES, *content.VAGUE_TYPES)
            is_redirect = Response(reply.status, fields, b"").location is not None
            body = self._read(reply, is_page) if is_wanted and not is_redirect else b""
        received_at = time.time_ns() // 1000
        given = [v.decode() for n, v in reply.headers if n.lower() == b"set-cookie" and v.isascii()]
        for value in given:
            cookie, _, said = value.partition(";")[0].partition("=")
            cookies[cookie.strip()] = said.strip()
        if network.save_warc and (is_wanted or is_redirect) and asked.method in ("GET", "POST"):
            recording.append(network.save_warc, url.href, received_at, reply, body, sent)
        response = Response(reply.status, fields, body)
        return Answer(
            url.href, response, received_at, trusted_host, tuple((url.href, v) for v in given)
        )

    def _read(self, reply: httpcore.Response, is_page: bool) -> bytes:
        setting = "page_bytes" if is_page else "resource_bytes"
        limit, body = getattr(self.network.limits, setting), bytearray()
        for piece in reply.iter_stream():
            body += piece
            if len(body) > limit:
                raise bodies.too_large(limit, setting)
        return bytes(body)


_client_of = functools.lru_cache(maxsize=8)(Client)


def _without_credentials(url: str) -> ada_url.URL:
    parts = ada_url.URL(url)
    parts.username = parts.password = parts.hash = ""
    return parts


def _target(url: ada_url.URL) -> httpcore.URL:
    return httpcore.URL(
        scheme=url.protocol.rstrip(":"),
        host=url.hostname.strip("[]"),
        port=int(url.port) if url.port else None,
        target="/" + url.href.split("/", 3)[3],
    )


def _proxy(setting: str) -> httpcore.Proxy:
    url = setting if "://" in setting else f"http://{setting}"
    if join_url("http://proxy", url) is None:
        raise UsageError("the proxy is no http or https URL; give one like http://proxy:3128")
    parts = ada_url.URL(url)
    login = unquote(parts.username).encode(), unquote(parts.password).encode()
    tls = _tls() if parts.protocol == "https:" else None
    address = _target(_without_credentials(url))
    return httpcore.Proxy(address, auth=login if parts.username else None, ssl_context=tls)


def _pool(proxy: httpcore.Proxy | None, guarded: bool) -> httpcore.ConnectionPool:
    return httpcore.ConnectionPool(
        _tls(),
        proxy,
        max_connections=None,
        max_keepalive_connections=32,
        keepalive_expiry=4,  # below the 5 s after which common servers hang up
        network_backend=guard.Connector(guarded),
    )


@functools.cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()  # the system's authorities, and SSL_CERT_FILE
    context.load_verify_locations(certifi.where())
    return context
