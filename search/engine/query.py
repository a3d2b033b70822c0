"""What a search is asked, and what it answers."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.errors import UsageError
from websim.core.filters import Filters
from websim.core.page import Derived, Links, Listing, Page, PagePart, TermCounts, is_wordless
from websim.core.settings import Powers, Scoring
from websim.indexer.store.collection import Segment
from websim.indexer.store.reader import Reader
from websim.indexer.store.shard import Shard

T = TypeVar("T")

_NO_TERMS = TermCounts(np.zeros(0, np.uint64), np.zeros((0, len(BlockClass)), np.uint16), [])
LOWEST_EFFORT = 0.1  # the candidates from FAISS are the only pages that are scored


class Stored(NamedTuple):
    """An indexed page as a query, which the kernel reads from its row."""

    shard: int
    serial: int

    @classmethod
    def of(cls, reader: Reader, shard: Shard, serial: int) -> "Stored":
        return cls(reader.shards.index(shard), serial)


@dataclass(frozen=True)
class Query:
    """A page, or with no look an unrendered page or only words. No capture of `url` is a hit."""

    counts: TermCounts
    look: NDArray[np.float16] | None = None
    url: str | None = None
    links: Links | None = None
    meaning: NDArray[np.float16] | None = None
    wordless: bool = False  # see `is_wordless`

    @classmethod
    def of(cls, derived: Derived, url: str | None = None) -> "Query":
        look = derived.look if derived.look.any() else None
        return cls(derived.counts, look, url, derived.links, derived.meaning)

    @classmethod
    def of_page(cls, reader: Reader, page: Page, powers: Powers) -> "Query":
        """A new page is encoded only if its meaning counts, since loading an encoder is slow."""
        query, encoder = cls.of(page.derived, page.info.url), reader.settings.extras.encoder
        if is_wordless(page):
            return replace(query, wordless=True)
        if "meaning" not in powers or encoder is None or page.derived.meaning.any():
            return query
        from websim.indexer.meaning import meanings, text_of

        return replace(query, meaning=meanings([text_of(page.derived)], encoder)[0])

    @classmethod
    def of_words(cls, reader: Reader, text: str, powers: Powers) -> "Query":
        """For the factors other than text, which `websim.search.words` measures itself."""
        query, encoder = cls(_NO_TERMS), reader.settings.extras.encoder
        if "meaning" not in powers or encoder is None:
            return query
        from websim.indexer.meaning import meanings

        return replace(query, meaning=meanings([text], encoder, as_query=True)[0])

    @classmethod
    def whole(cls, reader: Reader, query: "Query | Stored") -> "Query":
        """That of an indexed page lacks the words, which only evidence needs."""
        if isinstance(query, Query):
            return query
        shard = reader.shards[query.shard]
        features, info = shard.features(query.serial), shard.info(query.serial)
        counts = TermCounts(features.terms, features.counts, [])
        look = features.look if features.look.any() else None
        return cls(counts, look, info.url, features.links, features.meaning, is_wordless(info))


@dataclass(frozen=True)
class Options:
    k: int = 10
    scoring: Scoring | None = None  # None: the index's own
    filters: Filters = field(default_factory=Filters)
    exact: bool = False
    effort: float = 1.0  # more finds more of the true hits, less is faster
    min_score: float = 0.0
    per_site: int | None = None
    per_url: int | None = None
    any_of_a_crowd: bool = False  # of hundreds of pages within 2% of one score, any will do
    parts: bool = False  # the hits are parts of pages
    workers: "Workers | None" = None  # None: the search runs in this process

    def __post_init__(self) -> None:
        caps = {"the cap per site": self.per_site, "the cap per URL": self.per_url}
        counts = {"k": self.k} | {name: cap for name, cap in caps.items() if cap is not None}
        for name, count in counts.items():
            if not (isinstance(count, int | Integral) and count > 0):
                raise UsageError(f"{name} is {count}; give a whole number from 1 up")
        if not 0 < self.effort < math.inf:
            raise UsageError(f"the effort is {self.effort}; give a number above 0 (default 1)")
        if not 0 <= self.min_score <= 1:
            raise UsageError(f"the least score is {self.min_score}; give a number from 0 to 1")

    def capped(
        self, best_first: Iterable[T], place: Callable[[T], tuple[Hashable, Hashable]]
    ) -> list[T]:
        """The first k within the caps. `place` gives an item's site and URL."""
        kept: list[T] = []
        sites, urls = Counter[Hashable](), Counter[Hashable]()
        for item in best_first:
            site, url = place(item)
            if sites[site] != self.per_site and urls[url] != self.per_url:
                sites[site] += 1
                urls[url] += 1
                kept.append(item)
            if len(kept) == self.k:
                break
        return kept


RankedRow = tuple[Segment, int, float, dict[str, float]]  # then its score and sims by factor


class Ranking(NamedTuple):
    best: list[RankedRow]
    scored: int  # pages whose stored vectors were read


@dataclass(slots=True)
class Scored:
    info: Listing
    score: float
    sims: dict[str, float]  # by factor; no `vis` if the query or the hit has no look
    part: PagePart | None = None
    fields: dict[str, object] | None = None  # those that only a hit for words has


@dataclass(slots=True)
class Result:
    hits: list[Scored]  # best first; equal scores by id
    scored: int


# Searches on other machines. None says that they see another commit than the reader does.
Workers = Callable[[Reader, Sequence[Query | Stored], Options], list[Result] | None]
