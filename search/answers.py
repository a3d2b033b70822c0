"""A URL's responses over time: a page, a redirect, or "not found"."""

from collections.abc import Iterable
from dataclasses import dataclass

from websim.core.capture import Problem
from websim.core.identity import normal_url
from websim.core.page import PageInfo

OK = 200
GONE = (404, 410)


@dataclass(frozen=True)
class Answer:
    """It has a `page`, or a `target` that it redirects to, or neither."""

    url: str
    at: int
    status: int | None  # None: the request or the page failed, whatever its status
    page: PageInfo | None = None
    target: str | None = None
    is_missing: bool = False  # a file that is gone has no status

    @property
    def is_conclusive(self) -> bool:
        """A server's error or a timeout does not say whether the page exists."""
        return bool(self.page or self.target or self.is_missing) or self.status in GONE


def answers_of(captures: Iterable[PageInfo], problems: Iterable[Problem]) -> list[Answer]:
    """One URL's answers, oldest first. Each later fetch of an unchanged page is one too."""
    by_time = sorted(captures, key=lambda info: info.captured_at)
    answers = [Answer(info.url, info.captured_at, OK, info) for info in by_time]
    answers += [
        Answer(info.url, info.gone_at, None, is_missing=True)
        for info in by_time
        if info.gone_at is not None
    ]
    for problem in problems:
        if problem.captured_at is None:
            continue
        same = (i for i in reversed(by_time) if i.digest == problem.digest)
        before = (info for info in same if info.captured_at <= problem.captured_at)
        page = next(before, None) if problem.status == OK else None
        target = problem.target and normal_url(problem.target)
        if page or problem.status != OK:
            answers.append(Answer(problem.url, problem.captured_at, problem.status, page, target))
    # A server may redirect to set a cookie, and give the page within the same second.
    return sorted(answers, key=lambda answer: (answer.at, answer.page is not None))
