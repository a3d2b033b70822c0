"""Finds the URLs that a page or a stylesheet names."""

import html
import re
from dataclasses import dataclass, field

import ada_url

from websim.core.identity import page_url, route_of
from websim.core.logins import url_without_login

MOST_REDIRECTS = 20  # as in browsers
# One pass that never backtracks: html.parser takes quadratic time on some broken markup.
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b[^>]*+>?(.*?)(?:</\1|\Z)"
    r"""|<(a|area|base|frame|iframe|link|meta)\s((?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+)""",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""")
_IMPORT = re.compile(r"""@import\s*+(?:url\(\s*+)?["']?([^"'\s);]++)""", re.IGNORECASE)
_REFRESH = re.compile(r"""[\d.\s]*+[;,]\s*+(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


@dataclass
class Links:
    linked: list[str] = field(default_factory=list)
    iframes: list[str] = field(default_factory=list)
    stylesheets: list[str] = field(default_factory=list)
    nofollow: bool = False  # the page asks crawlers to follow none of its links

    @property
    def pages(self) -> list[str]:
        return list(dict.fromkeys(self.linked + self.iframes))


def join_url(base: str, reference: str) -> str | None:
    """The web URL that a reference leads to, without its login and fragment."""
    try:
        url = str(ada_url.join_url(base, reference)).partition("#")[0]
    except ValueError:
        return None
    return url_without_login(url) if url.startswith(("http://", "https://")) else None


def named_url(text: str) -> str | None:
    """The web URL that a user wrote. Unlike a link, it keeps its route."""
    return join_url("http://base", text) and page_url(text)


def redirect_target(url: str, location: str) -> str | None:
    """Where an HTTP redirect leads. As in a browser, the route of `url` goes along, unless the
    location has a fragment of its own. A URL without a route gets none, as a link does not."""
    target, route = join_url(url, location), route_of(url)
    if target and route:
        return (
            page_url(f"{target}#{location.partition('#')[2]}")
            if "#" in location
            else target + route
        )
    return target


def links_of(text: str, url: str) -> Links:
    links, base = Links(), None
    pages: list[str] = []
    iframes: list[str] = []
    sheets: list[str] = []
    for tag in _TAG.finditer(text):
        if tag[1] and tag[1].lower() == "style":
            sheets += _IMPORT.findall(tag[2])
        if not tag[3]:
            continue
        name, values = tag[3].lower(), attributes_of(tag[4])
        target, said = values.get("href") or values.get("src"), values.get("content", "")
        if name == "meta":
            if values.get("name", "").lower() == "robots":
                links.nofollow |= says_nofollow(said)
            elif values.get("http-equiv", "").lower() == "refresh":
                pages += _REFRESH.findall(said[:4096])[:1]
        elif target and name == "base":
            base = base or join_url(url, target)
        elif target and name == "link":
            sheets += [target] if "stylesheet" in values.get("rel", "").lower() else []
        elif target:
            (iframes if name == "iframe" else pages).append(target)
    links.linked, links.iframes = _joined(base or url, pages), _joined(base or url, iframes)
    links.stylesheets = _joined(base or url, sheets)
    return links


def says_nofollow(directives: str) -> bool:
    """For the value of a robots `<meta>` or header. `max-image-preview: none` does not count."""
    words = re.findall(r"[\w-]++(?:\s*+:\s*+[\w-]++)?", directives.lower())
    return "nofollow" in words or "none" in words


def imports_of(css: bytes, url: str) -> list[str]:
    return _joined(url, _IMPORT.findall(css.decode(errors="replace")))


def unescape(value: str) -> str:
    """Only whole entities: `?a=1&copy=2` holds no copyright sign."""
    return re.sub(r"&#?\w{1,12};", lambda entity: html.unescape(entity[0]), value)


def attributes_of(text: str) -> dict[str, str]:
    """A tag's attributes by lower-case name. Of two with one name, the first counts."""
    found = reversed(_ATTRIBUTE.findall(text))
    return {name.lower(): unescape("".join(values)) for name, *values in found}


def _joined(base: str, references: list[str]) -> list[str]:
    urls = (join_url(base, reference) for reference in dict.fromkeys(references))
    return list(dict.fromkeys(url for url in urls if url))
