"""A page's boxes with what its markup says of it, whether a browser made them or not."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

import ada_url

from websim.core.boxes import BoxModel
from websim.core.capture import Capture, Document, Request
from websim.core.errors import PageError
from websim.core.identity import normal_url, route_of, site_of
from websim.core.logins import url_without_login
from websim.core.page import PageInfo
from websim.indexer.rendering.missing import FILE_ORIGIN
from websim.indexer.rendering.white_space import clean_text

Tags = Iterable[Mapping[str, str]]  # the attributes of some elements

_REFRESH = re.compile(r"""\s*([\d.]+)\s*[;, ]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_LONGEST_REFRESH_SECONDS = 5  # after a longer wait a visitor has read the page itself
MOST_REFRESHES = 5
_LONGEST_URL = 2000
_LONGEST_GENERATOR = 100
_MOST_LINKS = 1000


@dataclass(frozen=True)
class Rendered:
    info: PageInfo
    model: BoxModel
    screenshot: bytes  # the first screen at half size, as JPEG; empty without a browser
    links: tuple[str, ...]
    moved_to: str | None = None  # where a refresh or a script sent the browser
    phone: bytes = b""  # see `Rendering`
    sharp_screen: bytes = b""  # see `Page`


def info_of(capture: Capture, model: BoxModel, flags: Iterable[str], missing: int) -> PageInfo:
    return PageInfo(
        url=capture.url,
        captured_at=capture.captured_at,
        title=model.title,
        site=(capture.site_is_guess and site_of(model.canonical)) or capture.site,
        source=capture.source,
        digest=capture.digest,
        flags=tuple(sorted(flags)),
        missing_resources=missing,
    )


def refresh_target(metas: Tags, base: str) -> str | None:
    for meta in metas:
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        found = is_refresh and _REFRESH.match(meta.get("content", ""))
        if found and int(found[1].partition(".")[0][:9] or 0) <= _LONGEST_REFRESH_SECONDS:
            return resolve(base, found[2])
    return None


def refresh_loop() -> PageError:
    return PageError("redirect_loop", f"the page refreshes over {MOST_REFRESHES} times")


def fetch_page(document: Document, url: str) -> Document | None:
    if normal_url(url) == normal_url(document.address) or not url.startswith("http"):
        return None
    found = document.resources.fetch(Request(normal_url(url)))
    if found is None or found.status >= 400 or "html" not in found.content_type:
        return None
    html = found.body.decode(errors="replace")
    address = found.url + (route_of(document.address) and route_of(url))  # as in `redirect_target`
    return dataclasses.replace(document, html=html, address=address, xhtml=False, flags=())


def canonical_url(links: Tags, base: str) -> str:
    for link in links:
        if "canonical" in link.get("rel", "").lower().split() and link.get("href", "").strip():
            href = link["href"].strip()
            if href.startswith("//") and FILE_ORIGIN.match(base):
                href = f"https:{href}"
            url = resolve(base, href) or ""
            is_web = url.startswith(("http:", "https:")) and not FILE_ORIGIN.match(url)
            return url if is_web and len(url) <= _LONGEST_URL else ""
    return ""


def generator_of(metas: Tags) -> str:
    """The first is the site's own. Those after it are mostly its plug-ins."""
    named = (meta for meta in metas if meta.get("name", "").lower() == "generator")
    return clean_text(next(named, {}).get("content", ""))[:_LONGEST_GENERATOR]


def absolute_links(hrefs: Iterable[str], base: str) -> tuple[str, ...]:
    written = dict.fromkeys(href.partition("#")[0] for href in hrefs)
    urls = (resolve(base, href) for href in islice(written, _MOST_LINKS) if href)
    return tuple(dict.fromkeys(u for u in urls if u and u.startswith(("http:", "https:", "file:"))))


def resolve(base: str, reference: str) -> str | None:
    try:
        return url_without_login(str(ada_url.join_url(base, reference.strip())))
    except ValueError:
        return None
