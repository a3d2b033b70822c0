"""A page's URL as its web server is asked for it."""

import re
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from websim.core.addresses import INDEX_FILE, without_tracking
from websim.indexer.sources import storage
from websim.search.sides import Side

_WEB = re.compile(r"(https?://[\w.:\[\]-]+)(/[^?#]*)?(?:\?([^#]*))?(#.*)?", re.ASCII | re.DOTALL)
_RAW = "/%!$&'()*+,;=:@"  # what a path may hold without percent-encoding
# wget saves page.php?id=3 under that name, on Windows with @, and with -E it appends .html.
_SAVED_QUERY = re.compile(r"(.*?)(?:%3F|(?:(?<=\.php)|(?<=\.asp)|(?<=\.aspx))@)([^/]*=[^/]*)")
_SAVED_SCRIPT = re.compile(r"(.*\.(?:php|aspx?|jsp|cfm))\.html")
_INDEX_FILE = re.compile(rf"(?<=/){INDEX_FILE}$", re.IGNORECASE)


class Request(NamedTuple):
    """As a client sends it, in ASCII and without white space."""

    path: str
    query: str

    @property
    def key(self) -> tuple[bytes, bytes]:
        """The same for requests that differ only in their encoding."""
        return unquote_to_bytes(self.path), unquote_to_bytes(self.query)

    def __str__(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path


class Location(NamedTuple):
    origin: str  # empty for a file, whose host is not known
    requests: tuple[Request, ...]  # its own, then the others that reach the same page
    fragment: str = ""

    @property
    def host(self) -> str:
        return host_of(self.origin)


def host_of(origin: str) -> str:
    """With its port, and without `www.`."""
    return origin.partition("://")[2].removeprefix("www.")


def location_of(url: str, side: Side) -> Location | None:
    """None if the URL is neither on the web nor in a folder."""
    if plain := _WEB.fullmatch(without_tracking(url)):
        given = filter(None, (plain, _WEB.fullmatch(url)))
        requests = [Request(_as_sent(each[2] or "/"), _as_sent(each[3] or "")) for each in given]
        fragment = plain[4] and "#" + encoded(plain[4][1:])
        return Location(plain[1], _with_folders(requests), fragment or "")
    page = side.pages.get(side.address(url))
    root = side.root or (page and storage.folder_url(page.source))
    if not (root and url.startswith(root)):
        return None
    within, mark, route = url.removeprefix(root).partition("#")
    requests = _saved_as("/" + quote(unquote_to_bytes(within), _RAW.replace("%", "")))
    return Location("", _with_folders(requests), mark + encoded(route))


def encoded(text: str) -> str:
    """Also the signs that a browser may send raw, but that mean something in a configuration."""
    return quote(text, _RAW + "?[]", errors="surrogatepass")


def _as_sent(text: str) -> str:
    return quote(text, punctuation, errors="surrogatepass")


def _saved_as(path: str) -> list[Request]:
    if saved := _SAVED_QUERY.fullmatch(path):
        query = saved[2].replace("%252F", "%2F")
        return [Request(saved[1], each) for each in (query.removesuffix(".html"), query)]
    script = _SAVED_SCRIPT.fullmatch(path)
    return [Request(each, "") for each in (path, script and script[1]) if each]


def _with_folders(requests: list[Request]) -> tuple[Request, ...]:
    """A server gives one page for /docs/index.html, /docs/ and /docs."""
    found = list(requests)
    for path, query in requests:
        folder = _INDEX_FILE.sub("", path)
        if folder.endswith("/"):
            others = [folder, folder[:-1], folder + "index.html" if folder == path else ""]
        else:
            others = [] if "." in path.rpartition("/")[2] else [path + "/"]
        found += [Request(other, query) for other in others if other]
    return tuple(dict.fromkeys(found))
