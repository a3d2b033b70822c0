"""Tells the pages in a capture from the frames and fragments that those pages loaded.

A browser's capture holds everything that it fetched, and much of that is labelled HTML. Browsers
since 2020 say in a request to an https URL what it is for. For other requests the evidence is the
referring page and the document itself, and in doubt a document is a page.
"""

import functools
import re
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass

from cachetools import FIFOCache

from websim.core.errors import PageError
from websim.core.identity import normal_url, site_of
from websim.indexer.sources import charsets, content
from websim.indexer.sources.links import MOST_REDIRECTS, links_of
from websim.indexer.sources.matching import is_static, request_key

_FRAMES = ("iframe", "frame", "fencedframe", "embed", "object", "subdocument", "sub_frame")
_FEW_CHARACTERS = 200  # of visible text; an advert has fewer
_FEW_WORDS = 3  # `ok` and the like, with which servers answer a beacon
_REMEMBERED = 2048
_LOADING = 5_000_000  # microseconds after its page within which nobody has followed a link
_VISIT = 300_000_000  # after this long, the referring page is taken to be of another visit
_INVISIBLE = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|title)\b.*?(?:</\1[^<>]*+>|\Z)|<[^<>]*+>|&\w++;|\s++",
    re.IGNORECASE | re.DOTALL,
)
_TITLE = re.compile(rb"<title\b[^<>]*+>\s*+[^<\s]", re.IGNORECASE)
_WHOLE = re.compile(rb"<(?:!doctype|html|body)\b", re.IGNORECASE)
_IFRAME = re.compile(rb"<iframe\s[^<>]*+>", re.IGNORECASE)
_FORWARDS = re.compile(rb"location(?:\.href)?\s*=[^=]|location\.(?:replace|assign)\(")


@dataclass(frozen=True)
class RecordedRequest:
    """What a recorded request says of itself. The default stands for one that was not recorded."""

    method: str = "GET"
    destination: str = ""  # `document` for a page, as in Sec-Fetch-Dest; empty if it is not known
    referrer: str = ""
    wants_html: bool = True
    by_browser: bool = False

    @classmethod
    def of(cls, method: str, headers: Mapping[str, str], kind: str = "") -> "RecordedRequest":
        """`kind` is the recorder's resource type, in which `document` covers frames too."""
        destination = headers.get("sec-fetch-dest", "").lower()
        is_prefetch = "prefetch" in headers.get("sec-purpose", "") + headers.get("purpose", "")
        if destination == "empty" and headers.get("sec-fetch-mode") == "navigate":
            destination = ""  # a service worker passed it on
        elif not destination and kind.lower() not in ("", "document", "other"):
            destination = kind.lower()
        elif not destination and headers.get("x-requested-with", "").lower() == "xmlhttprequest":
            destination = "xhr"
        accepted = headers.get("accept", "" if destination else "html")
        return cls(
            re.sub(r"[^A-Z]", "", method.upper()) or "GET",
            destination,
            normal_url(headers["referer"]) if "referer" in headers else "",
            "html" in accepted or is_prefetch,
            bool(kind) or "accept-language" in headers,
        )


@dataclass(frozen=True)
class Referrer:
    """The capture of the page that a request names as its referrer."""

    body: bytes
    age: int  # microseconds from its capture to the request
    kept_loading: bool  # it loaded more after the request, so the browser had not left it


def may_be_page(url: str, asked: RecordedRequest) -> bool:
    """For a URL that gave no document to judge by."""
    return asked.destination in ("", "document") and not is_static(url)


def not_get(method: str) -> PageError:
    detail = f"it is the answer to a {method[:20]} request, which is no capture of its URL"
    return PageError("not_get", detail, skipped=True)


def frame(referrer: str) -> PageError:
    within = referrer[:200] or "another page"
    return PageError("frame", f"it is a frame in {within}; --frames indexes it", skipped=True)


def _fragment(referrer: str) -> PageError:
    detail = f"{referrer[:200] or 'another page'} loaded it, and did not show it as a page"
    return PageError("fragment", detail, skipped=True)


class PageJudge:
    """Is shown a capture's documents and redirects in the order in which they were recorded."""

    def __init__(self) -> None:
        # By the hash of a request's key. The oldest go, so memory does not grow with the crawl.
        self._redirected_from: MutableMapping[int, str] = FIFOCache(_REMEMBERED)
        self._embedded_in: MutableMapping[int, str] = FIFOCache(_REMEMBERED)
        self._is_frame: MutableMapping[int, bool] = FIFOCache(_REMEMBERED)

    def note_redirect(self, url: str, target: str) -> None:
        self._redirected_from[hash(request_key(target))] = request_key(url)

    def refusal(
        self,
        url: str,
        body: bytes,
        asked: RecordedRequest,
        referring: Callable[[], Referrer | None],
        is_listed: bool | None = None,
    ) -> PageError | None:
        """Why a document is no page, or None. `is_listed`: by the capture's list of its pages."""
        names = [request_key(url)]
        while hash(names[-1]) in self._redirected_from and len(names) < MOST_REDIRECTS:
            names.append(self._redirected_from[hash(names[-1])])
        embedder = next(filter(None, map(self._embedded_in.get, map(hash, names))), "")
        in_frame = bool(asked.referrer and self._is_frame.get(hash(request_key(asked.referrer))))
        document = _Document(url, names, body, asked, referring, embedder, in_frame)
        refusal = document.refusal(is_listed)
        self._is_frame[hash(names[0])] = refusal is not None and refusal.reason == "frame"
        if tags := _IFRAME.findall(body):
            for framed in links_of(b"".join(tags).decode(errors="replace"), url).iframes:
                if (name := request_key(framed)) != names[0]:
                    self._embedded_in[hash(name)] = url
        return refusal


@dataclass
class _Document:
    """The cheap evidence is asked for first: most documents of a crawl need no other."""

    url: str
    names: list[str]  # the keys of its URL and of those that redirected to it
    body: bytes
    asked: RecordedRequest
    find_referring: Callable[[], Referrer | None]
    embedder: str  # a page with an `<iframe>` for it
    from_frame: bool  # its referrer is a frame

    def refusal(self, is_listed: bool | None) -> PageError | None:
        asked = self.asked
        if asked.destination in _FRAMES:
            return frame(asked.referrer)
        if asked.destination == "document" or is_listed:
            return None
        if asked.destination:  # some sites change pages by fetching whole ones
            return None if asked.wants_html and self.has_title else _fragment(asked.referrer)
        if len(self.body) < 100 and b"<" not in self.body and len(self.body.split()) <= _FEW_WORDS:
            return PageError("not_html", "it is a short reply without markup", skipped=True)
        is_suspect = asked.referrer or asked.by_browser
        if is_suspect and not asked.wants_html and not self.has_title:
            # wget asks for anything too, but only for what a page links or embeds.
            may_be_crawled = not asked.by_browser and (
                _WHOLE.search(self.body) or not self.referring
            )
            if not (may_be_crawled or self.embedder or self.is_linked):
                return _fragment(asked.referrer)
        if self._seems_framed(is_listed is False) and not self.is_linked:
            return frame(self.embedder or asked.referrer)
        return None

    def _seems_framed(self, is_unlisted: bool) -> bool:
        asked = self.asked
        if self.embedder and asked.referrer:  # a crawler keeps a site's own frames that say enough
            return asked.by_browser or self.is_foreign or self.has_few_words
        if self.embedder:  # a browser sends no referrer for an address that was typed in
            return not asked.by_browser and self.has_few_words
        if is_unlisted and self.is_bare:
            return True
        if not asked.by_browser or not asked.referrer:
            return self.is_foreign and self.is_bare and self.referring is not None
        if self.from_frame:
            return True
        if not self.is_foreign and not self.has_few_words:
            return False
        page = self.referring
        if page is None or not -_LOADING < page.age < _VISIT:
            return self.is_foreign and self.is_bare
        if _FORWARDS.search(page.body) and _has_few_words(page.body) and not page.kept_loading:
            return False
        if self.is_foreign:
            return (
                page.kept_loading or page.age < _LOADING or self.has_few_words or not self.has_title
            )
        return page.kept_loading or not self.has_title

    @functools.cached_property
    def referring(self) -> Referrer | None:
        return self.find_referring() if self.asked.referrer else None

    @functools.cached_property
    def is_linked(self) -> bool:
        if self.referring is None:
            return False
        return not _linked_keys(self.referring.body, self.asked.referrer).isdisjoint(self.names)

    @functools.cached_property
    def has_title(self) -> bool:
        return _TITLE.search(content.ascii_start(self.body) + self.body[: 1 << 18]) is not None

    @functools.cached_property
    def has_few_words(self) -> bool:
        return _has_few_words(self.body)

    @property
    def is_bare(self) -> bool:
        return not self.has_title and self.has_few_words

    @property
    def is_foreign(self) -> bool:
        return bool(self.asked.referrer) and site_of(self.asked.referrer) != site_of(self.url)


@functools.lru_cache(maxsize=2)
def _linked_keys(body: bytes, url: str) -> frozenset[str]:
    """The members of a frameset count as linked: they are all the content that such a site has."""
    return frozenset(map(request_key, links_of(charsets.decode_html(body, url=url)[0], url).linked))


def _has_few_words(body: bytes) -> bool:
    return len(_INVISIBLE.sub(b"", body)) < _FEW_CHARACTERS
