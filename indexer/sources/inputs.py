"""What a caller hands to the readers. This module imports no reader, so it loads fast."""

import inspect
import io
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Protocol, Self, TypeAlias, TypeVar

from websim.core.errors import UsageError
from websim.core.screenshot import Screenshot
from websim.core.settings import Limits
from websim.core.waiting import Heartbeat, no_heartbeat


@dataclass(frozen=True)
class Html:
    """A page held in memory. It reaches no network and no file.

    `resources` has its stylesheets, images, fonts and scripts, each under its URL or under a name
    relative to the page: `{"css/site.css": "body { margin: 0 }"}`.

    Without a `url` it is named by a hash of its content. Without `captured_at` it counts as
    captured now, and is a further capture of its URL if its text or a resource has changed.
    """

    text: str | bytes = field(repr=False)
    url: str | None = None
    captured_at: datetime | None = None
    resources: Mapping[str, str | bytes] = field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str | bytes):
            raise UsageError(f"Html takes text or bytes, not {type(self.text).__name__}")
        if not isinstance(self.resources, Mapping):
            raise UsageError("give Html's resources as a dict from each URL or name to its content")
        for name, body in self.resources.items():
            if not isinstance(name, str) or re.match(r"(?!https?:)[a-z]+:", name, re.IGNORECASE):
                raise UsageError(f"name the resource {name!r} by a web URL or a relative name")
            if not isinstance(body, str | bytes):
                kind = type(body).__name__
                raise UsageError(f"the resource {name!r} is a {kind}; give its text or bytes")
        object.__setattr__(self, "resources", dict(self.resources))  # the caller may change its own

    @classmethod
    async def from_page(cls, page: object) -> Self:
        """A page of Playwright's async API, as it looks now. A sync page is a source as it is."""
        from websim.indexer.sources.snapshot import snapshot

        html, url, resources = await snapshot(page)
        return cls(html, url, resources=resources)


@dataclass(frozen=True)
class Upload:
    """A file in a temporary folder, or that folder. Its pages are named by their content and
    their place in the folder; see `upload_url`."""

    folder: Path
    name: str = ""

    def __fspath__(self) -> str:
        return str(self.folder / self.name)


def upload_url(name: str, digest: str) -> str:
    return f"upload:{digest[:12]}/{name}"


Source: TypeAlias = str | os.PathLike[str] | Html | Screenshot
_Given = TypeVar("_Given")


class OpenPage(Protocol):
    """A Playwright page, known by its methods, so that Playwright need not be imported."""

    @property
    def goto(self) -> object: ...
    @property
    def is_closed(self) -> object: ...


Sources: TypeAlias = Iterable["Source | OpenPage | Sources"]


def as_source(given: _Given | OpenPage) -> _Given | Html:
    """Copies an open Playwright page into an `Html`. Anything else comes back as it is.

    Call it in the thread that opened the page.
    """
    if not (hasattr(given, "goto") and hasattr(given, "is_closed")):
        return given
    if inspect.iscoroutinefunction(given.goto):
        raise UsageError("the Playwright page is async; give `await websim.Html.from_page(page)`")
    from websim.indexer.sources.snapshot import snapshot_sync

    html, url, resources = snapshot_sync(given)
    return Html(html, url, resources=resources)


def flattened(sources: Iterable[object]) -> Iterator[Source | bytes]:
    """Opens lists and generators, and takes each item only when it is asked for.

    Bytes pass, since some calls take a screenshot so.
    """
    for given in map(as_source, sources):
        is_table_or_file = isinstance(given, Mapping | io.IOBase) or hasattr(given, "columns")
        if isinstance(given, str | bytes | os.PathLike | Html | Screenshot):
            yield given
        elif isinstance(given, Iterable) and not is_table_or_file:
            yield from flattened(given)
        else:
            raise UsageError(
                "a source is a path, a URL, an Html, a Screenshot, an open Playwright page or a "
                f"list of those, not {type(given).__name__}"
            )


@dataclass(frozen=True)
class Crawl:
    """How far to go from the live URLs that the user names."""

    depth: int = 2  # links to follow from a start URL
    max_pages: int = 1000
    same_site: bool = True  # stay on the registrable domain of the start URL
    robots: bool = True
    sitemaps: bool = False  # take the site's sitemaps as links of the start page

    def __post_init__(self) -> None:
        if self.depth < 0:
            raise UsageError(f"the crawl depth is {self.depth}; give 0 or more")
        if self.max_pages < 1:
            raise UsageError(f"the page limit is {self.max_pages}; give 1 or more")


@dataclass(frozen=True)
class ReadOptions:
    limits: Limits = field(default_factory=Limits)
    include: tuple[str, ...] = ()  # see `selection`
    exclude: tuple[str, ...] = ()
    site: str | None = None  # the site of every page, in place of the one worked out
    record_indexes: Path | None = None  # keeps archives' record indexes; None: a temporary folder
    progress: Callable[[str], None] | None = None  # told of slow work before the first page
    heartbeat: Heartbeat = no_heartbeat  # while live pages are awaited

    crawl: Crawl | None = None  # None: fetch only the URLs that are named
    delay: float | None = None  # seconds between pages of one host; None: 1 in a crawl, else 0
    proxy: str | None = None
    user_agent: str | None = None
    allow_private: bool = False  # pages may lead to private addresses
    strict: bool = False  # even a named URL may not be private, unless `allow_private`
    # The sources are suspects: a list's URLs and host names may not be private either, and the
    # pictures beside saved pages are kept for `Reading.unused_pictures`.
    suspects: bool = False
    save_warc: Path | None = None  # what is fetched is appended here
    # The stored links of a live URL that need not be fetched again, or None to fetch it.
    already_indexed: Callable[[str], Sequence[str] | None] | None = None
    allow_post: bool = True  # a live page's scripts may send POST requests for content
    frames: bool = False  # a document that a capture shows only in a frame is a page too
    history: bool = False  # yield the `history_only` problems too

    def __post_init__(self) -> None:
        if self.delay is not None and not 0 <= self.delay < math.inf:
            raise UsageError(f"the delay is {self.delay}; give 0 or more seconds")
        if self.user_agent and not (self.user_agent.isascii() and self.user_agent.isprintable()):
            raise UsageError("the user agent must be one line of ASCII text")
