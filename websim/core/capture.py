"""What a source hands to the renderer."""

from dataclasses import dataclass, replace
from typing import Literal, Protocol, cast

from websim.core.errors import PageError
from websim.core.identity import page_id, route_of
from websim.core.logins import without_logins
from websim.core.meta import Meta
from websim.core.screenshot import Screenshot

FOLDER_READ = "folder_read"  # the reason of a `Problem` that only tells when that was


@dataclass(frozen=True)
class Request:
    """What a page asks for while it renders: a GET, a HEAD, or a script's POST.

    The renderer answers CORS preflights itself, and never submits a form.
    """

    url: str
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = ()  # with names in lower case
    body: bytes = b""
    kind: str = ""  # the browser's word for it: Script, Stylesheet, Image, XHR, Document...


@dataclass(frozen=True)
class Resource:
    """A stylesheet, image, script or frame, with transfer and content encodings undone."""

    url: str  # where the body was found, after the source followed its own redirects
    content_type: str  # as in the header; HTML comes as UTF-8 and says so
    body: bytes
    status: int = 200  # an error reaches the page's scripts as it is, and counts as missing
    # The response's own, with names in lower case. Scripts can read them and get their cookies;
    # the renderer leaves out those about transfer, caching, CORS and security policies.
    headers: tuple[tuple[str, str], ...] = ()


class Resources(Protocol):
    """Answers a page's requests. The browser itself reaches no network and no file."""

    @property
    def scope(self) -> str | None:
        """Pages of one scope get the same bytes for the same URL, so the browser may cache them."""

    def fetch(self, request: Request) -> Resource | None:
        """The resource, or None if it is missing, refused or past a limit. Thread-safe.

        Raises a PageError with the reason `unreadable` if the source itself failed. That fails
        the page, so that the next build tries it again.
        """


@dataclass(frozen=True)
class Document:
    """A page that is ready to render."""

    html: str
    address: str  # the http(s) URL that the browser shows it at; made up for a file
    resources: Resources
    xhtml: bool = False  # to be parsed as XML
    flags: tuple[str, ...] = ()  # what its reader knows of the page, such as `truncated`
    cookies: tuple[tuple[str, str], ...] = ()  # each `Set-Cookie` that came with it: URL, value


class Opener(Protocol):
    """Reads one page when its turn comes. Small and picklable, so another process can do it."""

    def open(self) -> Document:
        """Raises PageError if the page cannot be read."""


class ScreenshotOpener(Protocol):
    """An `Opener` for a page that is only a picture."""

    def screenshot(self) -> Screenshot:
        """Raises PageError if it cannot be read."""


@dataclass(frozen=True)
class Stored:
    """The indexed capture that has the same HTML as a new one, and so may be the same page."""

    captured_at: int
    inputs: str  # the digest of all that it used; empty if that cannot be compared
    drawing: str  # the digest of what it showed


@dataclass(frozen=True)
class Capture:
    """One page in a source, named but not yet read."""

    url: str  # in normal form, with its route; for a live page, the URL after redirects
    captured_at: int  # microseconds since 1970
    source: str  # the file, folder or URL that the user named
    digest: str  # changes when the page's bytes change
    opener: Opener | ScreenshotOpener
    site: str  # the URL's registrable domain, or for a file its top folder in the source
    site_is_guess: bool = False  # a canonical URL in the page overrides `site`
    undated: bool = False  # its time says only when it was saved, as a file's does
    live: bool = False
    requested_url: str | None = None  # the URL that was asked for, if it redirected here
    status: int | None = None  # of the HTTP response; a file has none
    meta: Meta = ()  # labels to give it; of two with one key, the later counts
    folder: str = ""  # for a file: where it may take its resources from
    # A build fills in these four.
    is_update: bool = False  # it follows a file's earlier capture, or renders an unrendered one
    stored: Stored | None = None
    templates: tuple[bytes, ...] = ()  # those of its site that are known, packed
    # Whether to take a phone's layout. Sign-in pages and front pages count as imitable.
    phone: Literal["never", "if_imitable", "always"] = "never"

    @property
    def is_known_by_bytes(self) -> bool:
        """Its time says when it was saved or fetched, so only its bytes tell whether it changed."""
        return self.undated or self.live

    @property
    def is_screenshot(self) -> bool:
        return hasattr(self.opener, "screenshot")

    @property
    def id(self) -> str:
        return page_id(self.url, self.captured_at)


@dataclass(frozen=True)
class Problem:
    """A page that was not indexed, or a damaged place in a source."""

    url: str  # empty for damage that belongs to no page
    source: str
    reason: str  # a short fixed name to count by
    detail: str
    skipped: bool = False  # no content, as against a page that should have worked
    captured_at: int | None = None
    digest: str = ""
    status: int | None = None  # the HTTP status, if the URL answered with an error or a redirect
    target: str | None = None  # where it redirected to
    history_only: bool = False  # no page was lost, so it is stored but not counted or listed

    def __post_init__(self) -> None:
        for name in ("source", "detail", "target"):
            if text := getattr(self, name):
                object.__setattr__(self, name, without_logins(text))


def opened(capture: Capture) -> Document:
    """Raises only PageError, since one bad page never stops a build.

    An opener knows only where the markup came from, so the address gets its route here.
    """
    try:
        document = cast(Opener, capture.opener).open()
    except PageError:
        raise
    except Exception as error:
        raise PageError("unreadable", first_line(error)) from error
    return replace(document, address=document.address + route_of(capture.url))


def first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:300]
