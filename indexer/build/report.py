"""What a build tells its caller."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from websim.core.capture import Problem
from websim.core.identity import from_micros

Status = Literal["indexed", "unchanged", "skipped", "failed", "pending"]
MAX_LISTED = 1000  # of problems and of warnings; the index itself keeps every problem


@dataclass(frozen=True)
class Outcome:
    """What became of one page. `pending` is a page that a dry run would have rendered."""

    url: str
    captured_at: datetime | None
    status: Status
    reason: str = ""
    detail: str = ""
    source: str = ""

    @classmethod
    def of(cls, problem: Problem) -> "Outcome":
        moment = None if problem.captured_at is None else from_micros(problem.captured_at)
        status: Status = "skipped" if problem.skipped else "failed"
        return cls(problem.url, moment, status, problem.reason, problem.detail, problem.source)


@dataclass(frozen=True)
class Report:
    """A build's counts. `skipped` pages are no content, and `failed` ones should have worked."""

    added: int
    updated: int
    unchanged: int
    pending: int  # what a dry run would have rendered
    skipped: dict[str, int]  # by reason
    failed: dict[str, int]
    flags: dict[str, int]  # of the pages that were indexed now, such as `unstyled`
    problems: tuple[Outcome, ...]  # the first thousand failed pages, then skipped ones
    warnings: tuple[str, ...]  # damaged places in the sources
    seconds: float
    gone: int = 0  # indexed files that are now missing or blank
    resources: int = 0  # pictures beside saved pages, which were not taken for screenshots

    def __repr__(self) -> str:
        names = (
            "added",
            "updated",
            "unchanged",
            "pending",
            "gone",
            "resources",
            "skipped",
            "failed",
            "warnings",
        )
        shown = [name for name in names if getattr(self, name) or name == "added"]
        return f"Report({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


class Tally:
    """Counts outcomes in bounded memory."""

    def __init__(self) -> None:
        self.added = 0
        self.updated = 0
        self.gone = 0
        self.seen = 0
        self.flags: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._counts: Counter[tuple[Status, str]] = Counter()
        self._listed: dict[Status, list[Outcome]] = {"failed": [], "skipped": []}
        self._started = time.monotonic()

    def count(self, outcome: Outcome) -> None:
        self.seen += 1
        self._counts[outcome.status, outcome.reason] += 1
        listed = self._listed.get(outcome.status)
        if listed is not None and len(listed) < MAX_LISTED:
            listed.append(outcome)

    def warn(self, message: str) -> None:
        if len(self.warnings) < MAX_LISTED:
            self.warnings.append(message)

    def report(self) -> Report:
        def by_reason(wanted: Status) -> dict[str, int]:
            counts = self._counts.most_common()
            return {reason: count for (status, reason), count in counts if status == wanted}

        return Report(
            added=self.added,
            updated=self.updated,
            unchanged=self._counts["unchanged", ""],
            pending=self._counts["pending", ""],
            skipped=by_reason("skipped"),
            failed=by_reason("failed"),
            flags=dict(self.flags.most_common()),
            problems=(*self._listed["failed"], *self._listed["skipped"]),
            warnings=tuple(self.warnings),
            seconds=time.monotonic() - self._started,
            gone=self.gone,
        )
