"""`changes`: one row for every URL, between two times."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from websim.core.arguments import Progress, When, micros_of
from websim.core.errors import UnknownPageError, UsageError
from websim.core.filters import Filters
from websim.core.identity import to_micros
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.changes.comparing import Kind, step_between
from websim.search.changes.fates import Fate, Fates, Reason
from websim.search.changes.history import history
from websim.search.engine.filtering import passing
from websim.search.overlap.difference import Difference, difference

log = logging.getLogger("websim")

KINDS: tuple[Kind, ...] = get_args(Kind)
_REASONS: dict[Reason, str] = {
    "not_found": "the URL was not found",
    "redirected": "the URL redirects",
    "failed": "the URL gave no page, and may work again",
    "not_crawled": "the later crawl never asked for the URL",
}
_EVER = (1 << 63) - 1


@dataclass(frozen=True)
class PageChange:
    """What became of a URL. `before` and `after` are the ids of its captures at the two times.

    For a page that is gone or has moved, `reason` says what its URL answered: `not_found` (404 or
    410), `redirected`, `failed` (another error), or `not_crawled` if it was never asked for.
    `status` is that answer's HTTP status. The words are those of the headline and the main text.
    """

    url: str
    change: Kind
    before: str | None
    after: str | None
    moved_to: str | None
    text_sim: float | None
    vis_sim: float | None
    reason: Reason | None
    status: int | None
    words_removed: int | None
    words_added: int | None
    site: str
    title: str

    def explanation(self) -> str:
        """Returns what the other fields say, as a phrase for people."""
        facts = [f"moved to {self.moved_to}"] if self.moved_to else []
        if self.reason:
            facts.append(_REASONS[self.reason] + f" ({self.status})" * bool(self.status))
        if self.words_removed or self.words_added:
            facts.append(f"words: {self.words_removed:,} removed, {self.words_added:,} added")
        return "; ".join(facts)


class Changes(list[PageChange]):
    """A list of rows, in the order of their URLs."""

    def __init__(self, rows: Iterable[PageChange], index: Path, period: str) -> None:
        super().__init__(rows)
        self._index, self._period = index, period

    def by_site(self) -> dict[str, dict[str, int]]:
        """Returns how many of each site's URLs had each change, the largest site first.

        `not_crawled` counts those of the `gone` that the later crawl never asked for.
        """
        sites: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for row in self:
            sites[row.site][row.change] += 1
            sites[row.site]["not_crawled"] += (row.change, row.reason) == ("gone", "not_crawled")
        sizes = Counter(row.site for row in self)
        return {
            site: {name: sites[site][name] for name in (*KINDS, "not_crawled")}
            for site, _ in sizes.most_common()
        }

    def difference(self, url: str) -> Difference:
        """Returns the words that changed on the row of `url`.

        Raises UnknownPageError if there is no such row, or the index has lost its captures.
        """
        with Store.open(self._index) as store, store.reader() as reader:
            return _difference(reader, _row_of(self, url))

    def html(self) -> str:
        """Returns one self-contained page, with the words and screenshots of each change."""
        from websim.reports.changes_page import changes_page

        with Store.open(self._index) as store, store.reader() as reader:
            return changes_page(self, self._period, reader, lambda row: _difference(reader, row))


def changes(
    reader: Reader,
    from_: When | None,
    to: When | None,
    page: str | os.PathLike[str] | None,
    filters: Filters,
    progress: Progress | None,
) -> Changes:
    url = None if page is None else reader.get(page).url
    start, end = _period(reader, from_, to, url)
    period = f"From {from_ or 'the capture before'} to {to or 'the latest'}"

    def report(done: int, total: int | None) -> None:
        if progress:
            progress(done, total)

    fates = Fates(reader, start, end)
    own = url and fates.of_url(url)
    if own and own.before and own.after:
        found = [own]
    else:
        found = fates.of_all()
        _warn_of_empty_sides(found)
        found = fates.with_moves(found, lambda: report(0, None))
    if url:
        found = [f for f in found if f.url == url] or [f for f in found if f.moved_to == url]
        if not found:
            raise UnknownPageError(f"{url} has no page at either time; see `websim history {url}`")
    rows = []
    found = _admitted(reader, found, filters)
    for fate in found:
        rows.append(_row(reader, fate))
        report(len(rows), len(found))
    return Changes(rows, reader.path.absolute(), period)


def _period(
    reader: Reader, from_: When | None, to: When | None, url: str | None
) -> tuple[int, int]:
    start, end = micros_of(from_, end=True), micros_of(to, end=True)
    end = _EVER if end is None else end
    if start is None:
        if url is None:
            raise UsageError("give the time to compare from, such as the day the first crawl ended")
        times = [to_micros(row.captured_at) for row in history(reader, url)]
        start = max((time for time in times if time <= end), default=end) - 1
    if start >= end:
        raise UsageError(
            f"the end of {from_} is not before the end of {to}; give the earlier crawl's date "
            "first, with a time if both ran on one day"
        )
    return start, end


def _warn_of_empty_sides(fates: list[Fate]) -> None:
    """Most likely a date is wrong."""
    if not any(fate.before for fate in fates):
        log.warning(
            "no page had been captured by the first date, so all are added; give a later one"
        )
    elif all(fate.reason == "not_crawled" for fate in fates):
        log.warning("nothing was crawled between the two dates; check them")


def _admitted(reader: Reader, fates: list[Fate], filters: Filters) -> list[Fate]:
    """Those with a capture that passes the filters, at either time."""
    if not filters:
        return fates
    ids = {info.id for info in passing(reader, Filters(filters, until=_EVER))}
    return [f for f in fates if any(info and info.id in ids for info in (f.before, f.after))]


def _row(reader: Reader, fate: Fate) -> PageChange:
    before, after = fate.before, fate.after
    step = step_between(reader, before, after) if before and after else None
    first, last = before or after, after or before
    assert first and last
    change: Kind = (
        "moved" if fate.moved_to else step.change if step else "gone" if before else "added"
    )
    return PageChange(
        url=fate.url,
        change=change,
        before=before.id if before else None,
        after=after.id if after else None,
        moved_to=fate.moved_to,
        text_sim=step.text_sim if step else None,
        vis_sim=step.vis_sim if step else None,
        reason=fate.reason,
        status=fate.status,
        words_removed=step.words_removed if step else None,
        words_added=step.words_added if step else None,
        site=first.site,
        title=last.title,
    )


def _row_of(rows: list[PageChange], url: str) -> PageChange:
    for row in rows:
        if row.url == url:
            return row
    raise UnknownPageError(f"{url} is not among these changes; give the `url` of one of the rows")


def _difference(reader: Reader, row: PageChange) -> Difference:
    return difference(*(reader.derived(id_) if id_ else None for id_ in (row.before, row.after)))
