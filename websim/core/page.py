"""A finished page, in the layers that the store keeps apart."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from websim.core.identity import from_micros, page_id
from websim.core.meta import Meta

MOST_LINKS = 5000  # of a page whose words are kept
NO_OCR = "no_ocr"  # a flag: only the lack of the extra `ocr` kept its words unread
BLANK = "blank"  # the flag of a screenshot in one colour, which can be a query and is not indexed
THUMBNAIL = "thumbnail"  # the flag of a screenshot that is much smaller than its page
WORDLESS = "wordless"  # a flag; see `is_wordless`


@dataclass(frozen=True)
class PageInfo:
    """The small facts about a page, which are quick to read."""

    url: str
    captured_at: int  # microseconds since 1970
    title: str
    site: str
    source: str
    digest: str
    flags: tuple[str, ...] = ()  # from rendering: `unstyled`, `scripted`, `overlay`, `cut`
    missing_resources: int = 0
    status: int | None = None  # of the HTTP response; a file has none
    meta: Meta = ()
    gone_at: int | None = None  # when its file was found missing or blank

    @cached_property
    def id(self) -> str:
        return page_id(self.url, self.captured_at)

    @cached_property
    def time(self) -> datetime:
        return from_micros(self.captured_at)

    @property
    def is_rendered(self) -> bool:
        """Otherwise its boxes were estimated from the markup, and it has no look."""
        return "unrendered" not in self.flags


@dataclass(slots=True, unsafe_hash=True)  # not frozen, which would take three times as long to make
class Listing:
    """The facts of a PageInfo that a hit shows."""

    id: str
    url: str
    title: str
    site: str
    time: datetime
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Rendering:
    """What only a browser can give."""

    box_model: bytes  # see websim.core.packing
    screenshot: bytes  # a small JPEG of the first screen
    links: tuple[str, ...]
    phone: bytes = b""  # a JPEG of the first screen on a phone, at full size; most pages have none


@dataclass(frozen=True)
class TermCounts:
    """F(t, d, c): how often each term occurs in the blocks of each class."""

    terms: NDArray[np.uint64]  # stable hashes of the stems, ascending
    counts: NDArray[np.uint16]  # (terms, classes)
    words: list[str]  # a spelling of each term on this page, for people to read


@dataclass(frozen=True)
class PagePart:
    """A region of a page that can be searched for, such as a form or a card."""

    role: str
    selector: str | None  # CSS that matches just its element; None if the boxes cannot tell
    box: tuple[float, ...]  # x, y, width and height on the page
    text: str
    counts: TermCounts
    look: NDArray[np.float16]  # see PART_TRAITS


@dataclass(frozen=True)
class Links:
    """A page's place in the link graph, as hashed URLs; see websim.indexer.links."""

    names: tuple[int, int] = (0, 0)  # what a link to it may say: its URL and its canonical one
    targets: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))


class Role(IntEnum):
    """What a line is to a search by words."""

    TITLE = 0
    HEADING = 1
    SUBHEADING = 2
    TERM = 3  # what a list of terms, a table or a folded text is about
    CONTENT = 4
    LINKS = 5  # and bylines


@dataclass(frozen=True)
class SearchText:
    """What a search by words reads of a page."""

    lines: str = ""  # each begins with its role as a control character, between spaces
    link_targets: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    link_words: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Derived:
    """What follows from the box model, and can be made again without a browser."""

    model: str  # what made it; see websim.core.versions
    counts: TermCounts
    look: NDArray[np.float16]  # unweighted; see websim.indexer.vectors.traits
    main_text: str
    language: str
    blocks: bytes  # the blocks and their classes; see websim.core.packing.serialize
    image_share: float = 0.0  # of the first screen
    flags: tuple[str, ...] = ()  # `no_content_block`: all visible text counts as Main Text
    kind: str = ""  # a PageKind
    canonical: str = ""
    links: Links = field(default_factory=Links)
    # Of length 1. It is all zero until the page is encoded, and empty in an index with no encoder.
    meaning: NDArray[np.float16] = field(default_factory=lambda: np.zeros(0, np.float16))
    parts: tuple[PagePart, ...] = ()
    design: int = 0  # with the site, it tells the page's group; 0 for a page without text
    rank: int = 0  # in that group; see websim.indexer.store.groups
    search_text: SearchText = field(default_factory=SearchText)
    # The digest of the template that it was derived with. Not stored, and so None once read.
    judged_by: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Page:
    info: PageInfo
    rendering: Rendering
    derived: Derived
    moved_to: str | None = None  # where it tried to send its visitor; not stored
    has_time: bool = True  # not so a query screenshot that came without one; not stored
    sharp_screen: bytes = b""  # a JPEG at full size, if its words may be in pictures; not stored

    @property
    def flags(self) -> tuple[str, ...]:
        return self.info.flags + self.derived.flags


def group_of(site: str, design: int) -> int:
    """The same for the pages that may share a template."""
    return xxhash.xxh3_64_intdigest(site.casefold().encode(errors="surrogatepass"), design)


def is_screenshot(page: Page | PageInfo | Listing) -> bool:
    """Its boxes and words, if it has any, were found in a picture."""
    return "screenshot" in (page.info if isinstance(page, Page) else page).flags


def is_wordless(page: Page | PageInfo | Listing) -> bool:
    """A screenshot in which no word was read. Its text is unknown, which is not to say empty."""
    return WORDLESS in (page.info if isinstance(page, Page) else page).flags
