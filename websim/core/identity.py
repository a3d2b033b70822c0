"""What makes two pages the same page: a URL and a capture time."""

import functools
import hashlib
import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import ada_url

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

ID_BYTES = 10  # 80 bits: two of a billion pages collide about once in two million indexes
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def normal_url(url: str) -> str:
    """The URL as the WHATWG standard writes it, without its fragment. Others stay as they are."""
    try:
        return str(ada_url.normalize_url(url)).partition("#")[0]
    except ValueError:
        return url


def file_url(path: Path) -> str:
    return normal_url(path.resolve().as_uri())


@functools.lru_cache(maxsize=4096)  # the pages that are hits are so again and again
def page_id(url: str, captured_at: int) -> str:
    """The id of a capture. It is the same in every index, so shards and merges agree."""
    key = f"{captured_at} {url}".encode(errors="surrogatepass")
    return hashlib.blake2b(key, digest_size=ID_BYTES).hexdigest()


def site_of(url: str) -> str | None:
    """The registrable domain of a web URL, or its host where it has none. None for other URLs."""
    try:
        parts = ada_url.URL(url)
    except ValueError:
        return None
    if parts.protocol not in ("http:", "https:"):
        return None
    host: str = parts.hostname.rstrip(".")
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return _suffixes().privatesuffix(host) or host
    return host


@functools.cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def to_micros(moment: datetime) -> int:
    """A capture time as stored: microseconds since 1970. A time without a zone is UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND
