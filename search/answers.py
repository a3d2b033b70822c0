"""A URL's responses over time: a page, a redirect, or "not found"."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from websim.core.capture import Problem
from websim.core.identity import page_url
from websim.core.page import PageInfo
from websim.indexer.sources.content import GONE
from websim.indexer.store.rows import NEVER

OK = 200
TEMPORARY = (302, 303, 307)  # such as to a sign-in page, or during maintenance
DAY = 86_400_000_000  # microseconds


@dataclass(frozen=True, slots=True)
class Answer:
    """It has a `page`, or a `target` that it redirects to, or neither. `at` may be `NEVER`."""

    url: str
    at: int
    status: int | None  # None: the request or the page failed, whatever its status
    page: PageInfo | None = None
    target: str | None = None
    is_missing: bool = False  # a file that is gone has no status
    failed_later: "Answer | None" = None  # the URL's last answer, if that was an error days later

    @property
    def is_conclusive(self) -> bool:
        """A server's error or a timeout does not say whether the page exists."""
        is_gone = self.status in GONE and self.at < NEVER
        return bool(self.page or self.target or self.is_missing) or is_gone


def answers_of(captures: Iterable[PageInfo], problems: Iterable[Problem]) -> list[Answer]:
    """One URL's answers, oldest first. Each later fetch of an unchanged page is one too.

    A file's failure has no time, and is forgotten at its next capture.
    """
    by_time = sorted(captures, key=lambda info: info.captured_at)
    answers = [Answer(info.url, info.captured_at, OK, info) for info in by_time]
    answers += [
        Answer(info.url, info.gone_at, None, is_missing=True)
        for info in by_time
        if info.gone_at is not None
    ]
    undated = []
    for problem in problems:
        if problem.captured_at is None:
            undated.append(Answer(problem.url, NEVER, problem.status))
            continue
        same = (i for i in reversed(by_time) if i.digest == problem.digest)
        before = (info for info in same if info.captured_at <= problem.captured_at)
        page = next(before, None) if problem.status == OK else None
        target = problem.target and page_url(problem.target)
        if page or problem.status != OK:
            answers.append(Answer(problem.url, problem.captured_at, problem.status, page, target))
    # A server may redirect to set a cookie, and give the page within the same second.
    answers.sort(key=lambda answer: (answer.at, answer.page is not None))
    return answers + undated * (not answers or answers[-1].page is not None)


def answers_by_url(captures: Iterable[PageInfo], problems: Iterable[Problem]) -> list[list[Answer]]:
    """Those of each URL that has some."""
    urls: defaultdict[str, tuple[list[PageInfo], list[Problem]]] = defaultdict(lambda: ([], []))
    for info in captures:
        urls[info.url][0].append(info)
    for problem in problems:
        if problem.url:
            urls[problem.url][1].append(problem)
    return list(filter(None, (answers_of(*own) for own in urls.values())))
