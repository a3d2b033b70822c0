"""Opens connections: only to addresses that were checked, and never past a deadline."""

import atexit
import functools
import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any
from urllib.parse import unquote

import ada_url
import httpcore
import httpx

from websim.core.errors import PageError, UsageError
from websim.indexer.sources.links import join_url

# When the current fetch must end. A timeout for each read would let a server drip bytes forever.
deadline: ContextVar[float] = ContextVar("deadline")

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_SPECIAL = tuple(map(ipaddress.ip_network, ("192.0.0.0/24", "168.63.129.16/32")))  # cloud metadata
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_SECONDS_PER_ADDRESS = 5.0  # a dead IPv6 route must not use up the time for IPv4
_making_pool = threading.Lock()


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ip.ipv4_mapped or ip.sixtofour
        if ip in _NAT64:
            inner = ipaddress.IPv4Address(ip.packed[-4:])
        if inner is None:
            return ip in _GLOBAL_UNICAST and ip.is_global
        ip = inner
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _SPECIAL)


def resolve(host: str) -> list[str]:
    """The host's addresses; none if it is unknown."""
    try:
        answers = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


def private_host(url: str) -> str | None:
    """The URL's host, if all its addresses are private."""
    host = str(ada_url.URL(url).hostname)
    addresses = resolve(host)
    return host if addresses and not any(map(is_public, addresses)) else None


def stream(
    method: str,
    url: ada_url.URL,
    headers: dict[str, str],
    body: bytes | None,
    proxy: str | None,
    is_guarded: bool,
) -> AbstractContextManager[httpcore.Response]:
    """Sends one request. If it `is_guarded`, a private address raises PageError."""
    if is_guarded and proxy:  # the proxy connects, so only our own look-up can tell
        _refuse_private(url.hostname, resolve(url.hostname))
    with _making_pool:
        pool = _pool(proxy, is_guarded and not proxy)
    return pool.stream(method, _target(url), headers=list(headers.items()), content=body)


def parse_proxy(setting: str) -> httpcore.Proxy:
    url = setting if "://" in setting else f"http://{setting}"
    if join_url("http://proxy", url) is None:
        raise UsageError("the proxy is no http or https URL; give one like http://proxy:3128")
    parts = ada_url.URL(url)
    login = unquote(parts.username).encode(), unquote(parts.password).encode()
    tls = _tls() if parts.protocol == "https:" else None
    return httpcore.Proxy(_target(parts), auth=login if parts.username else None, ssl_context=tls)


@functools.cache
def _pool(proxy: str | None, is_guarded: bool) -> httpcore.ConnectionPool:
    """Guarded requests have their own, so that they never reuse an unchecked connection.

    httpx's own transport cannot be given a `NetworkBackend`.
    """
    pool = httpcore.ConnectionPool(
        _tls(),
        parse_proxy(proxy) if proxy else None,
        max_connections=None,
        max_keepalive_connections=32,
        keepalive_expiry=4,  # below the 5 s after which common servers hang up
        network_backend=_Connector(is_guarded),
    )
    atexit.register(pool.close)
    return pool


def _target(url: ada_url.URL) -> httpcore.URL:
    return httpcore.URL(
        scheme=url.protocol.rstrip(":"),
        host=url.hostname.strip("[]"),
        port=int(url.port) if url.port else None,
        target="/" + url.href.split("/", 3)[3],
    )


def _tls() -> ssl.SSLContext:
    context = httpx.create_ssl_context(trust_env=False)  # certifi's authorities
    context.load_default_certs()  # the system's, and SSL_CERT_FILE
    return context


def _refuse_private(host: str, addresses: Iterable[str]) -> None:
    for address in addresses:
        if not is_public(address):
            where = address if host.strip("[]") == address else f"{host} is at {address}, which"
            detail = f"{where} is a private address; allow it with --allow-private"
            raise PageError("private_address", detail)


class _Connector(httpcore.NetworkBackend):
    """Resolves a name once and connects to that answer, so a second answer cannot differ."""

    def __init__(self, guarded: bool) -> None:
        self._guarded = guarded

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        addresses = resolve(host)
        if not addresses:
            raise PageError("dns", f"the host {host} was not found")
        if self._guarded:
            _refuse_private(host, addresses)
        connect = httpcore.SyncBackend().connect_tcp
        for address in addresses[:-1]:
            try:
                return _Timed(connect(address, port, min(_time_left(), _SECONDS_PER_ADDRESS)))
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return _Timed(connect(addresses[-1], port, _time_left()))


class _Timed(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _time_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, _time_left())

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        return _Timed(self._stream.start_tls(ssl_context, server_hostname, _time_left()))

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


def _time_left() -> float:
    left = deadline.get() - time.monotonic()
    if left <= 0:
        raise httpcore.TimeoutException
    return left
