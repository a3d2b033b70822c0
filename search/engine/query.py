"""What a search is asked, and what it answers."""

import math
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from websim.core.errors import UsageError
from websim.core.page import Derived, Links, PageInfo, PagePart, TermCounts
from websim.core.settings import Scoring


@dataclass(frozen=True)
class Query:
    """A page, or with no look an unrendered page or only words. No capture of `url` is a hit."""

    counts: TermCounts
    look: NDArray[np.float16] | None = None
    url: str | None = None
    links: Links | None = None
    meaning: NDArray[np.float16] | None = None

    @classmethod
    def of(cls, derived: Derived, url: str | None = None) -> "Query":
        look = derived.look if derived.look.any() else None
        return cls(derived.counts, look, url, derived.links, derived.meaning)


@dataclass(frozen=True)
class Filters:
    """Which pages can be hits. Without a time, these are latest captures.

    `since` and `until` admit every capture between them, both included. `at` admits each URL as
    it was at that time. Term statistics always cover the latest captures.
    """

    sites: tuple[str, ...] = ()
    exclude_sites: tuple[str, ...] = ()
    since: int | None = None
    until: int | None = None
    at: int | None = None
    per_site: int | None = None
    flags: tuple[str, ...] = ()  # a hit has all of these
    exclude_flags: tuple[str, ...] = ()
    min_image_share: float = 0.0
    max_image_share: float = 1.0
    per_url: int | None = None
    tags: tuple[tuple[int, ...], ...] = ()  # a hit has one of each group; see `tag_hash`
    url_prefixes: tuple[str, ...] = ()  # its URL begins with one

    def __post_init__(self) -> None:
        for name in ("sites", "exclude_sites", "flags", "exclude_flags"):
            value = getattr(self, name)
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        if self.per_site is not None:
            _require_count("the cap per site", self.per_site)
        if self.per_url is not None:
            _require_count("the cap per URL", self.per_url)
        if self.since is not None and self.until is not None and self.since > self.until:
            raise UsageError("`since` is later than `until`, so no page can match; swap them")
        if not 0 <= self.min_image_share <= self.max_image_share <= 1:
            raise UsageError(
                f"the image share is to lie from {self.min_image_share} to "
                f"{self.max_image_share}; give numbers from 0 to 1, the smaller first"
            )

    def rendered(self) -> "Filters":
        """These, and only the pages that have a look."""
        return replace(self, exclude_flags=(*self.exclude_flags, "unrendered"))


@dataclass(frozen=True)
class Options:
    k: int = 10
    scoring: Scoring | None = None  # None: the index's own
    filters: Filters = field(default_factory=Filters)
    exact: bool = False
    effort: float = 1.0  # more finds more of the true hits, less is faster
    min_score: float = 0.0
    any_of_a_crowd: bool = False  # of hundreds of pages within 2% of one score, any will do
    parts: bool = False  # the hits are parts of pages

    def __post_init__(self) -> None:
        _require_count("k", self.k)
        if not 0 < self.effort < math.inf:
            raise UsageError(f"the effort is {self.effort}; give a number above 0 (default 1)")
        if not 0 <= self.min_score <= 1:
            raise UsageError(f"the least score is {self.min_score}; give a number from 0 to 1")


@dataclass(frozen=True)
class Scored:
    info: PageInfo
    score: float
    sims: dict[str, float]  # by factor; no `vis` if the query or the hit has no look
    part: PagePart | None = None


@dataclass(frozen=True)
class Result:
    hits: list[Scored]  # best first; equal scores by id
    scored: int  # pages whose stored vectors were read


def _require_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or int(value) < 1:
        raise UsageError(f"{name} is {value}; give a whole number from 1 up")
