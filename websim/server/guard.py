"""Middleware that checks Host, Origin, token and body, and sets the security headers."""

import asyncio
import hmac
import ipaddress
import time
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from websim.core.settings import MIB
from websim.server import pairing
from websim.server.replies import Json
from websim.server.settings import BODY_BYTES, BODY_BYTES_A_SECOND, BODY_SECONDS, Settings

_COOKIE = "websim_token"
_NEEDS_TOKEN = ("/api/", "/metrics", "/openapi.json")  # the interface's own files hold no data
_TOO_LARGE = f"the request is over {BODY_BYTES // MIB} MiB; use the command line for larger files"
_TOO_SLOW = "the request's body stalled or came too slowly; send it again"
_NOT_PAIRED = (
    "the extension was set up for another index than this server's; "
    "run `websim extension` with the server's --index"
)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, index: Path) -> None:
        self._app = app
        self._index = index
        self._token = settings.token
        self._proxied = {name.lower() for name in settings.allow_hosts}
        self._names = {"localhost", settings.host.lower(), *self._proxied}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # No data may outlast a sign-out or a change, and no upgrade may mix old and new modules.
        caching = b"no-store" if scope["path"].startswith(_NEEDS_TOKEN) else b"no-cache"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
            await send(message)

        app = self._refusal(scope["path"], Headers(scope=scope)) or self._app
        await app(scope, _within_limits(receive), send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> Json | None:
        host = headers.get("host", "")
        if not self._is_allowed_host(host):
            message = f"this server does not answer as {host}; name it with --allow-host"
            return Json({"error": message}, 403)
        if headers.get("origin") == pairing.ORIGIN and path.startswith(f"{pairing.ROUTES}/"):
            token = headers.get("authorization", "").removeprefix("Bearer ")
            if not pairing.is_paired(self._index, token):
                return Json({"error": _NOT_PAIRED}, 401, {"WWW-Authenticate": "Bearer"})
        elif self._is_cross_site(headers, host):
            return Json({"error": "requests from other sites' pages are refused"}, 403)
        elif self._token and path.startswith(_NEEDS_TOKEN) and not _has_token(headers, self._token):
            message = "the token is missing or wrong; send `Authorization: Bearer TOKEN`"
            if "text/html" in headers.get("accept", ""):
                message = "you are signed out; open this server's front page, and sign in"
            return Json({"error": message}, 401, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > BODY_BYTES:
            return Json({"error": _TOO_LARGE}, 413)
        return None

    def _is_allowed_host(self, host: str) -> bool:
        """DNS rebinding needs a name, so any address will do."""
        name = _host_name(f"//{host}")
        try:
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _is_cross_site(self, headers: Headers, host: str) -> bool:
        """A link from another site may be followed; its scripts, forms and images get nothing."""
        origin, site = headers.get("origin"), headers.get("sec-fetch-site")
        if site in ("cross-site", "same-site"):
            return origin is not None or headers.get("sec-fetch-dest") != "document"
        if origin is None or origin.lower().partition("://")[2] == host.lower():
            return False
        # A proxy may put its own Host on a request from the name that it serves.
        return site != "same-origin" or _host_name(origin) not in self._proxied


def _within_limits(receive: Receive) -> Receive:
    """Refuse a body that is too large, or so slow that it would hold its place in a queue."""
    received, seconds_left, is_whole = 0, BODY_SECONDS, False

    async def receive_within_limits() -> Message:
        nonlocal received, seconds_left, is_whole
        if is_whole:  # only the end of the connection can follow
            return await receive()
        started = time.monotonic()
        try:
            async with asyncio.timeout(seconds_left):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, _TOO_SLOW, {"Connection": "close"}) from None
        size, waited = len(message.get("body", b"")), time.monotonic() - started
        seconds_left = min(seconds_left - waited + size / BODY_BYTES_A_SECOND, BODY_SECONDS)
        received, is_whole = received + size, not message.get("more_body")
        if received > BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return receive_within_limits


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def cookie_names(headers: Headers, token: str) -> tuple[str, str]:
    """Servers on one host share its cookies, so each has its own name. The plain one works too."""
    own = hmac.digest(token.encode(), headers.get("host", "").encode(), "sha256")
    return f"{_COOKIE}_{own[:4].hex()}", _COOKIE


def _has_token(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        cookies = cookie_parser(headers.get("cookie", ""))
        given = next(filter(None, map(cookies.get, cookie_names(headers, token))), "")
    return hmac.compare_digest(given.strip().encode(), token.encode())
