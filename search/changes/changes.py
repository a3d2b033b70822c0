"""`changes`: one row for every URL of two sides."""

import itertools
import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from websim.core.addresses import without_tracking
from websim.core.arguments import Name, Progress, When, micros_of
from websim.core.errors import UnknownPageError
from websim.core.filters import Filters
from websim.core.identity import from_micros
from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.indexer.store.rows import NEVER
from websim.search.answers import TEMPORARY, Answer, answers_by_url
from websim.search.changes.comparing import Comparer, Kind
from websim.search.changes.history import records_of
from websim.search.changes.results import Changes, FrameChange, OpenReader, PageChange
from websim.search.engine.filtering import ids_ever_passing
from websim.search.sides import Sides, between, period_of, sides_of
from websim.search.successors.deciding import SURE, successions

log = logging.getLogger("websim")

_EXCERPTS = 3  # for a row, and for a frame


@dataclass(frozen=True)
class _Fate:
    """A URL's last answers on the two sides. `after` may be the capture of where it moved to."""

    old: Answer | None
    new: Answer | None
    after: PageInfo | None
    moved_to: str | None = None

    @property
    def before(self) -> PageInfo | None:
        return self.old.page if self.old else None

    @property
    def url(self) -> str:
        """The newest spelling that names no session and no campaign."""
        urls = [each.url for each in (self.new, self.old) if each and each.page]
        return min(urls, key=lambda url: url != without_tracking(url))

    @property
    def reason(self) -> str | None:
        """Why the URL has no page of its own on the new side."""
        if self.new is None or not self.new.is_conclusive:
            return "failed" if self.new else "not_crawled"
        return "redirected" if self.new.target else None if self.new.page else "not_found"


def sides_for(
    reader: Reader,
    page: Name | None,
    from_: When | None,
    to: When | None,
    old: Name | None,
    new: Name | None,
) -> Sides:
    """With a `page` only its own, unless it may have moved. With no start, its last two answers."""
    if page is None or old is not None or new is not None:
        return sides_of(reader, from_, to, old, new)
    infos, problems, answers = records_of(reader, os.fspath(page))
    if from_ is None:
        end = NEVER if (given := micros_of(to, end=True)) is None else given
        asked = itertools.chain(*answers_by_url(infos, problems))
        last = max((each.at for each in answers if each.at <= end), default=end)
        has_failed = any(last < each.at <= end and not each.is_conclusive for each in asked)
        start = last if has_failed else last - 1
    else:
        start, end = period_of(from_, to)
    names = str(from_ or "the capture before"), str(to or "the latest")
    sides = between(infos, problems, start, end, names)
    if sides.old.pages and sides.new.pages:
        return sides
    return between(reader.infos(all_captures=True), reader.catalog.problems(), start, end, names)


def changes(
    reader: Reader,
    reopen: OpenReader,
    sides: Sides,
    page: Name | None = None,
    filters: Filters | None = None,
    progress: Progress | None = None,
) -> Changes:
    fates = _fates(reader, sides, progress)
    notice = _notice(sides)
    if page is not None:
        fates = _of_page(reader, sides, fates, page)
    if filters:
        ids = ids_ever_passing(reader, filters)
        fates = [f for f in fates if any(info and info.id in ids for info in (f.before, f.after))]
    comparer, rows = Comparer(reader), []
    frames: defaultdict[str, dict[int, list[str]]] = defaultdict(dict)
    for number, fate in enumerate(sorted(fates, key=lambda fate: fate.url)):
        row, frame = _row(comparer, fate)
        rows.append(row)
        if frame:
            frames[row.site][number] = frame
        if progress:
            progress(len(rows), len(fates))
    reported = [_reported(rows, pages) for pages in frames.values()]
    if notice:
        log.warning("%s", notice)
    return Changes(rows, reported, sides, notice, reopen)


def _fates(reader: Reader, sides: Sides, progress: Progress | None) -> list[_Fate]:
    """A new URL that a page has moved to has none of its own."""
    old, new = sides
    fates = {
        address: _Fate(old.answers.get(address), new.answers.get(address), new.pages.get(address))
        for address in old.pages | new.pages
    }
    for address, found in successions(reader, sides, progress).items():
        fate, goal = fates[address], found.to and new.address(found.to)
        # An error says nothing of a move, and neither does a page that was there before.
        may_move = fate.reason != "failed" and (fate.new or goal not in old.pages)
        if goal and found.confidence >= SURE and may_move:
            fates[address] = replace(fate, after=new.pages.get(goal), moved_to=found.to)
            if goal not in old.pages:
                fates.pop(goal, None)
    return list(fates.values())


def _notice(sides: Sides) -> str | None:
    """Most likely a date is wrong."""
    if not sides.new.answers:
        return "nothing was crawled between the two dates, so no page was checked; give other dates"
    if not sides.old.pages:
        return "no page had been captured by the first date, so all are added; give a later one"
    return None


def _of_page(reader: Reader, sides: Sides, fates: list[_Fate], page: Name) -> list[_Fate]:
    url = records_of(reader, os.fspath(page))[2][-1].url
    names = {side.address(url) for side in sides}

    def named(urls: Iterator[str | None]) -> list[_Fate]:
        pairs = zip(fates, urls, strict=True)
        return [f for f, own in pairs if own and names & {side.address(own) for side in sides}]

    if found := named(f.url for f in fates) or named(f.moved_to for f in fates):
        return found
    raise UnknownPageError(f"{url} has no page at either time; see `websim history {url}`")


def _row(comparer: Comparer, fate: _Fate) -> tuple[PageChange, list[str]]:
    """With excerpts of how its frame changed."""
    before, after, new = fate.before, fate.after, fate.new
    step = comparer.step(before, after) if before and after else None
    found = step.difference if step else None
    if step and step.change == "unchanged" and new and new.failed_later:
        return _row(comparer, _Fate(fate.old, new.failed_later, None))
    is_gone = new and new.is_conclusive and new.status not in TEMPORARY
    change: Kind = "gone" if is_gone else "unchecked"
    change = "moved" if fate.moved_to else step.change if step else change if before else "added"
    first, last = before or after, after or before
    assert first and last
    checked = from_micros(new.at) if new and new.at < NEVER else None
    excerpts = list(found.excerpts()) if found else []
    words = found if step and step.text_sim is not None else None
    row = PageChange(
        url=fate.url,
        change=change,
        before=before.id if before else None,
        after=after.id if after else None,
        moved_to=fate.moved_to,
        text_sim=step.text_sim if step else None,
        vis_sim=step.vis_sim if step else None,
        reason=fate.reason or (step.reason if step else None),
        status=new.status if new else None,
        words_removed=words.removed if words else None,
        words_added=words.added if words else None,
        site=first.site,
        title=last.title,
        before_at=from_micros(fate.old.at) if fate.old and before else None,
        after_at=checked or (after.time if after else None),
        excerpt=_joined(excerpts[:_EXCERPTS], len(excerpts)),
    )
    return row, found.frame if found and not fate.moved_to else []


def _reported(rows: list[PageChange], pages: dict[int, list[str]]) -> FrameChange:
    """One of the rows with the commonest difference carries it."""
    counts = Counter(excerpt for own in pages.values() for excerpt in dict.fromkeys(own))
    common = [
        f"{text} ({count:,})" if len(pages) > 1 else text
        for text, count in counts.most_common(_EXCERPTS)
    ]
    number = next(number for number, own in pages.items() if counts.most_common(1)[0][0] in own)
    frame = FrameChange(
        rows[number].site, len(pages), rows[number].url, _joined(common, len(counts)) or ""
    )
    rows[number] = replace(rows[number], frame=frame.explanation())
    return frame


def _joined(excerpts: list[str], count: int) -> str | None:
    rest = count - len(excerpts)
    return "; ".join(excerpts) + f"; and {rest:,} more" * bool(rest) or None
