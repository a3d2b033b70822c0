"""What became of each URL between two times, as far as its answers and its text tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from websim.core.page import PageInfo
from websim.indexer.sources.links import MOST_REDIRECTS
from websim.indexer.store.reader import Reader
from websim.search.answers import Answer, answers_of
from websim.search.overlap.originals import Originals

Reason = Literal["not_found", "redirected", "failed", "not_crawled"]

_MOVED_OVERLAP = 0.5  # a page that moves is often edited as well
_HOME = re.compile(r"https?://[^/]+/(?:index\.\w+)?(?:\?.*)?")


@dataclass(frozen=True)
class Fate:
    """`reason` says why the URL has no page of its own at the later time."""

    url: str
    before: PageInfo | None
    after: PageInfo | None = None
    reason: Reason | None = None
    status: int | None = None
    target: str | None = None  # where its redirects end
    moved_to: str | None = None


class Fates:
    def __init__(self, reader: Reader, start: int, end: int) -> None:
        self._reader, self._start, self._end = reader, start, end

    def of_url(self, url: str) -> Fate | None:
        """Without looking for it at other URLs. None if it has a page at neither time."""
        return self._fate(url, self._reader.captures(url))

    def of_all(self) -> list[Fate]:
        captures: defaultdict[str, list[PageInfo]] = defaultdict(list)
        for info in self._reader.infos(all_captures=True):
            captures[info.url].append(info)
        fates = (self._fate(url, captures[url]) for url in sorted(captures))
        return [fate for fate in fates if fate]

    def with_moves(self, fates: list[Fate], advance: Callable[[], None]) -> list[Fate]:
        """A new URL that a page has moved to loses its own entry."""
        left = [fate for fate in fates if fate.reason]
        if not left:
            return fates
        new = {fate.url: fate.after for fate in fates if fate.after and not fate.before}
        targets = Counter(fate.target for fate in left if fate.target)
        landings = {url: self._last_answer(url) for url in targets}
        pages = new | {url: found.page for url, found in landings.items() if found and found.page}
        places = {url: place for place, url in enumerate(pages)}
        infos = [*pages.values(), *(fate.before for fate in left if fate.before)]
        originals = Originals(self._reader, infos if pages else [], lambda _: advance())
        for url in new:
            originals.add(places[url])

        def destination(fate: Fate, page: int) -> str | None:
            target = fate.target
            if target in places and originals.overlaps(page, places[target], _MOVED_OVERLAP):
                return target
            if pages and (found := originals.find(page, _MOVED_OVERLAP)) is not None:
                return infos[found].url
            if target is None or targets[target] > 1 or _leads_home(fate.url, target):
                return None
            # Nothing but the redirect speaks for a move, and nothing against it.
            return target if target in new or landings[target] is None else None

        moved = {}
        for page, fate in enumerate(left, len(pages)):
            if goal := destination(fate, page):
                moved[fate.url] = replace(fate, after=pages.get(goal), moved_to=goal)
        arrivals = new.keys() & {fate.moved_to for fate in moved.values()}
        return [moved.get(fate.url, fate) for fate in fates if fate.url not in arrivals]

    def _fate(self, url: str, captures: Iterable[PageInfo]) -> Fate | None:
        problems = list(self._reader.catalog.problems(url))
        answers = answers_of(captures, problems)
        earlier = _last_conclusive(answer for answer in answers if answer.at <= self._start)
        between = [answer for answer in answers if self._start < answer.at <= self._end]
        before, later = earlier.page if earlier else None, _last_conclusive(between)
        if later and later.page:
            return Fate(url, before, later.page, status=later.status)
        if before is None:
            return None
        if later:
            target = later.target and self._end_of(later.target)
            reason: Reason = "redirected" if target else "not_found"
            return Fate(url, before, None, reason, later.status, target)
        if between:
            return Fate(url, before, None, "failed", between[-1].status)
        # A live page's failure has no time, and is forgotten at its next capture.
        undated = [problem for problem in problems if problem.captured_at is None]
        if undated and answers[-1].at <= self._start:
            return Fate(url, before, None, "failed", undated[0].status)
        return Fate(url, before, None, "not_crawled")

    def _end_of(self, url: str) -> str:
        for _ in range(MOST_REDIRECTS):
            answer = self._last_answer(url)
            if answer is None or answer.target is None:
                break
            url = answer.target
        return url

    def _last_answer(self, url: str) -> Answer | None:
        answers = answers_of(self._reader.captures(url), list(self._reader.catalog.problems(url)))
        return _last_conclusive(answer for answer in answers if answer.at <= self._end)


def _last_conclusive(answers: Iterable[Answer]) -> Answer | None:
    return next((answer for answer in reversed(list(answers)) if answer.is_conclusive), None)


def _leads_home(url: str, target: str) -> bool:
    """Many sites send the visitors of a deleted page to their home page."""
    return bool(_HOME.fullmatch(target) and not _HOME.fullmatch(url))
