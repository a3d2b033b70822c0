"""What makes two pages the same page: a URL and a capture time."""

import functools
import hashlib
import ipaddress
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

import ada_url
import xxhash

from websim.core.logins import url_without_login, without_logins

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

ID_BYTES = 10  # 80 bits: two of a billion pages collide about once in two million indexes
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_ROUTE_STARTS = ("/", "!")
_TEXT_DIRECTIVE = ":~:"  # what follows is for the browser, and no script sees it


def normal_url(url: str) -> str:
    """The URL as the WHATWG standard writes it, without its login and fragment."""
    try:
        return url_without_login(str(ada_url.normalize_url(url)).partition("#")[0])
    except ValueError:
        return without_logins(url)


def page_url(url: str) -> str:
    """The URL of the page that a user names: in normal form, and with its route."""
    try:
        whole = str(ada_url.normalize_url(url))
    except ValueError:
        return without_logins(url)
    return url_without_login(whole.partition("#")[0]) + route_of(whole)


def route_of(url: str) -> str:
    """A fragment like `#/ferry` or `#!ferry`, by which a page's scripts choose what it shows.

    Empty for a plain anchor, and for a bare `#/` or `#!/`, which is the start page.
    """
    fragment = url.partition("#")[2].partition(_TEXT_DIRECTIVE)[0]
    is_route = fragment.startswith(_ROUTE_STARTS) and fragment not in ("/", "!", "!/")
    return f"#{fragment}" if is_route else ""


def without_route(url: str) -> str:
    return url.partition("#")[0]


def without_anchor(url: str) -> str:
    """A route stays."""
    return without_route(url) + route_of(url) if "#" in url else url


def file_url(path: Path) -> str:
    return normal_url(path.resolve().as_uri())


def file_path(url: str) -> Path:
    """The reverse of `file_url`."""
    from urllib.request import url2pathname

    path = without_route(url).removeprefix("file:").removeprefix("//localhost").removeprefix("//")
    return Path(url2pathname(path) if os.name == "nt" else os.fsdecode(unquote_to_bytes(path)))


def url_prefixes(prefix: str) -> list[str]:
    """How the URLs that a user means by `prefix` begin. It may end anywhere, also in the host.

    Without a scheme it is a web address, with or without `www.`, or the path of a file.
    """
    if "://" in prefix or prefix.startswith(("upload:", "html:", "screenshot:")):
        starts = [prefix]
    else:
        webs = ("http://", "https://", "http://www.", "https://www.")
        starts = [start + prefix for start in webs]
        starts.append(file_url(Path(prefix).expanduser()) + "/" * prefix.endswith(("/", os.sep)))
    in_host = [url_without_login(start).lower() for start in starts if start.count("/") == 2]
    return [*dict.fromkeys([*map(_normal_prefix, starts), *in_host])]


def _normal_prefix(start: str) -> str:
    """Here a bare `#/` stays, since it begins every route."""
    url, fragment = page_url(start), start.partition("#")[2]
    return f"{url}#{fragment}" if "#" not in url and fragment.startswith(_ROUTE_STARTS) else url


def page_id(url: str, captured_at: int) -> str:
    """The id of a capture. It is the same in every index, so shards and merges agree."""
    key = f"{captured_at} {url}".encode(errors="surrogatepass")
    return hashlib.blake2b(key, digest_size=ID_BYTES).hexdigest()


def digest_of(body: bytes) -> str:
    """What tells two contents of one URL apart."""
    return xxhash.xxh3_128_hexdigest(body)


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


def is_domain_name(name: str) -> bool:
    """Whether a name with a dot ends as real hosts do, and not like `index.html`."""
    return "." in name and _suffixes().publicsuffix(name, accept_unknown=False) is not None


@functools.cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def to_micros(moment: datetime) -> int:
    """A capture time as stored: microseconds since 1970. A time without a zone is UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND
