"""What a caller hands to the readers. This module imports no reader, so it loads fast."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TypeAlias

from websim.core.errors import UsageError
from websim.core.settings import Limits


@dataclass(frozen=True)
class Html:
    """A page held in memory. It loads nothing: put its CSS in the text.

    Without a `url` it is named by a hash of its text. Without `captured_at` it counts as captured
    now, and is a further capture of its URL if its text has changed.
    """

    text: str | bytes = field(repr=False)
    url: str | None = None
    captured_at: datetime | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str | bytes):
            raise UsageError(f"Html takes text or bytes, not {type(self.text).__name__}")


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


Source: TypeAlias = str | os.PathLike[str] | Html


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

    crawl: Crawl | None = None  # None: fetch only the URLs that are named
    delay: float | None = None  # seconds between pages of one host; None: 1 in a crawl, else 0
    proxy: str | None = None
    user_agent: str | None = None
    allow_private: bool = False  # pages may lead to private addresses
    strict: bool = False  # even a named URL may not be private, unless `allow_private`
    # The sources are suspects: a list's URLs and host names may not be private either, and the
    # pictures in a folder are listed.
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
