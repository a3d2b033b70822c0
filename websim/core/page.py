"""A finished page, in the layers that the store keeps apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.identity import page_id


@dataclass(frozen=True)
class PageInfo:
    """The small facts about a page, which a query may read for every hit."""

    url: str
    captured_at: int  # microseconds since 1970
    title: str
    site: str
    source: str
    digest: str
    flags: tuple[str, ...] = ()  # from rendering: `unstyled`, `scripted`, `overlay`, `cut`
    missing_resources: int = 0

    @property
    def id(self) -> str:
        return page_id(self.url, self.captured_at)


@dataclass(frozen=True)
class Rendering:
    """What only a browser can give."""

    box_model: bytes  # see websim.core.packing
    screenshot: bytes  # a small JPEG of the first screen
    links: tuple[str, ...]


@dataclass(frozen=True)
class TermCounts:
    """F(t, d, c): how often each term occurs in the blocks of each class."""

    terms: NDArray[np.uint64]  # stable hashes of the stems, ascending
    counts: NDArray[np.uint16]  # (terms, classes)
    words: list[str]  # a spelling of each term on this page, for people to read


@dataclass(frozen=True)
class Derived:
    """What follows from the box model, and can be made again without a browser."""

    model: str  # what made it; see websim.core.versions
    counts: TermCounts
    look: NDArray[np.float16]  # unweighted; see websim.indexer.vectors.traits
    main_text: str
    language: str
    blocks: bytes  # the blocks and their classes, packed
    image_share: float = 0.0  # of the first screen
    flags: tuple[str, ...] = ()  # `no_content_block`: all visible text counts as Main Text


@dataclass(frozen=True)
class Page:
    info: PageInfo
    rendering: Rendering
    derived: Derived
    moved_to: str | None = None  # where it tried to send its visitor; not stored
