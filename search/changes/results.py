"""The rows of `changes`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from websim.core.errors import UnknownPageError
from websim.indexer.store.reader import Reader
from websim.search.changes.comparing import KINDS, Comparer, Kind
from websim.search.changes.differing import PageDifference
from websim.search.sides import Sides

OpenReader = Callable[[], AbstractContextManager[Reader]]

_REASONS = {
    "not_found": "the URL was not found",
    "redirected": "the URL redirects",
    "failed": "the URL gave no page, and may work again",
    "not_crawled": "the later crawl never asked for the URL",
    "screenshot": "a screenshot cannot be compared with the page itself",
}


@dataclass(frozen=True)
class PageChange:
    """What became of a URL. `before` and `after` are the ids of its captures on the two sides,
    and `before_at` and `after_at` the times at which it last answered there.

    For a page that stayed, `reason` lists what changed, such as "numbers, links". For any other it
    says what the URL answered: `not_found` (404 or 410), `redirected`, `failed` (another error), or
    `not_crawled` if it was never asked for. `status` is that answer's HTTP status. `excerpt` has
    the first differences. `frame` is set on one row of each site whose frame changed. If just one
    capture is a screenshot, the row is `unchecked` for the reason `screenshot`.
    """

    url: str
    change: Kind
    before: str | None
    after: str | None
    moved_to: str | None
    text_sim: float | None
    vis_sim: float | None
    reason: str | None
    status: int | None
    words_removed: int | None
    words_added: int | None
    site: str
    title: str
    before_at: datetime | None
    after_at: datetime | None
    excerpt: str | None
    frame: str | None = None

    def explanation(self) -> str:
        """Returns what the other fields say, as a phrase for people."""
        if self.reason not in _REASONS:
            return ": ".join(filter(None, (self.reason, self.excerpt)))
        facts = [f"moved to {self.moved_to}"] if self.moved_to else []
        has_status = bool(self.status) and self.reason != "screenshot"
        facts.append(_REASONS[self.reason] + f" ({self.status})" * has_status)
        if self.words_removed or self.words_added:
            facts.append(f"words: {self.words_removed:,} removed, {self.words_added:,} added")
        return "; ".join(facts)


@dataclass(frozen=True)
class FrameChange:
    """The menus, teasers and footers of so many of a site's `pages` differ, as on that of `url`."""

    site: str
    pages: int
    url: str
    excerpt: str

    def explanation(self) -> str:
        return f"the frame changed on {self.pages:,} page{'s' * (self.pages > 1)}: {self.excerpt}"


class Changes(list[PageChange]):
    """A list of rows, in the order of their URLs. `frames` has the changes of the sites' frames,
    and `notice` says if a side is empty."""

    def __init__(
        self,
        rows: Iterable[PageChange],
        frames: list[FrameChange],
        sides: Sides,
        notice: str | None,
        reopen: OpenReader,
    ) -> None:
        super().__init__(rows)
        self.frames, self.sides, self.notice, self._reopen = frames, sides, notice, reopen

    def by_site(self) -> dict[str, dict[str, int]]:
        """Returns how many of each site's URLs had each change, the largest site first."""
        sites: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for row in self:
            sites[row.site][row.change] += 1
        ranked = sorted(sites, key=lambda site: -sites[site].total())
        return {site: {kind: sites[site][kind] for kind in KINDS} for site in ranked}

    def difference(self, url: str) -> PageDifference:
        """Returns the words, links and pictures that changed on the row of `url`.

        Raises UnknownPageError if there is no such row, or the index has lost its captures.
        """
        if (row := next((row for row in self if row.url == url), None)) is None:
            raise UnknownPageError(f"{url} is not among these changes; give the `url` of a row")
        with self._reopen() as reader:
            return _difference(reader, Comparer(reader), row)

    def html(self) -> str:
        """Returns one self-contained page, with the words and screenshots of each change."""
        from websim.reports.changes_page import changes_page

        with self._reopen() as reader:
            return changes_page(self, reader, partial(_difference, reader, Comparer(reader)))


def _difference(reader: Reader, comparer: Comparer, row: PageChange) -> PageDifference:
    before, after = (reader.get(id_) if id_ else None for id_ in (row.before, row.after))
    return comparer.difference(before, after)
