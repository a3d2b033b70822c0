"""Finished pages on their way to the store. A commit costs a sync, so they go in batches."""

import time
from collections.abc import Sequence
from dataclasses import replace

from websim.core.capture import Capture, Problem
from websim.core.meta import Meta
from websim.core.page import Page
from websim.core.settings import EncoderRecord
from websim.indexer.build.recapturing import to_store
from websim.indexer.meaning import encoded
from websim.indexer.store.writer import Writer

# The most that a kill can lose.
BATCH_PAGES = 128
BATCH_SECONDS = 2.0


class Batch:
    def __init__(self, writer: Writer, encoder: EncoderRecord | None) -> None:
        self._encoder = encoder
        self._writer = writer
        self._pages: list[tuple[Capture, Page]] = []
        self._written: list[Capture] = []
        self._amended: list[Page] = []
        self._dropped: list[str] = []
        self._problems: list[Problem] = []
        self._aliases: dict[str, str] = {}
        self._committed_at = time.monotonic()

    def add(self, capture: Capture, page: Page) -> None:
        self._pages.append((capture, page))
        self.alias(capture)

    def note_written(self, capture: Capture) -> None:
        self._written.append(capture)
        self.alias(capture)

    def relabel(self, stored: Page, changes: Meta) -> None:
        self._amended.append(replace(stored, info=replace(stored.info, meta=changes)))

    def mark_gone(self, stored: Page, at: int) -> None:
        self._amended.append(replace(stored, info=replace(stored.info, gone_at=at)))

    def drop(self, page_id: str) -> None:
        self._dropped.append(page_id)

    def alias(self, capture: Capture) -> None:
        if capture.requested_url:
            self._aliases[capture.requested_url] = capture.url

    def record(self, problem: Problem) -> None:
        self._problems.append(problem)

    def commit_if_due(self) -> None:
        waited = time.monotonic() - self._committed_at
        if len(self._pages) + len(self._amended) >= BATCH_PAGES or waited >= BATCH_SECONDS:
            self.commit()

    def commit(self) -> None:
        pages, problems, aliases = self._pages, self._problems, self._aliases
        self._pages, self._problems, self._aliases = [], [], {}
        if self._dropped:
            dropped, self._dropped = self._dropped, []
            self._writer.remove(dropped)
        if solved := self._written + [capture for capture, _ in pages if capture.undated]:
            self._written = []
            self._writer.solve(solved)
        # Before the problems, since storing a page forgets those of its URL that have no time.
        if self._amended:
            amended, self._amended = self._amended, []
            self._writer.add(amended)
        if problems:
            self._writer.record(problems)
        # Aliases go first: a resumed build would not come back for those of a stored page.
        if aliases:
            self._writer.alias(aliases)
        if pages:
            self._writer.add(as_stored(pages, self._encoder))
        self._committed_at = time.monotonic()


def as_stored(pages: Sequence[tuple[Capture, Page]], encoder: EncoderRecord | None) -> list[Page]:
    """Those that the index lacks, with their meanings."""
    kept = [page for each in pages if (page := to_store(*each))]
    derived = encoded([page.derived for page in kept], encoder)
    return [replace(page, derived=d) for page, d in zip(kept, derived, strict=True)]
