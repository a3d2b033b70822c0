"""Finished pages on their way to the store. A commit costs a sync, so they go in batches."""

import time
from collections.abc import Callable

from websim.core.capture import Capture, Problem
from websim.core.page import Page
from websim.indexer.build.deriving import settle_index
from websim.indexer.meaning import encoded
from websim.indexer.store.catalog import Catalog
from websim.indexer.store.writer import Writer

# The most that a kill can lose.
BATCH_PAGES = 128  # for each shard
BATCH_SECONDS = 2.0


class Batch:
    """Without a writer, as in a dry run, it drops what it is given."""

    def __init__(self, writer: Writer | None) -> None:
        self._writer = writer
        self._most = BATCH_PAGES * (len(writer.store.databases().shards) if writer else 1)
        self._pages: list[Page] = []
        self._dropped: list[str] = []
        self._changes: list[Callable[[Catalog], None]] = []  # in the order in which they came
        self._committed_at = time.monotonic()

    def add(self, page: Page) -> None:
        self._pages.append(page)

    def drop(self, page_id: str) -> None:
        self._dropped.append(page_id)

    def solve(self, capture: Capture) -> None:
        """It gave a page. Any failure of a file is then past, whatever its time."""
        at = None if capture.undated else capture.captured_at
        self._changes.append(lambda catalog: catalog.solve(capture.url, at))

    def alias(self, capture: Capture) -> None:
        if requested := capture.requested_url:
            self._changes.append(lambda catalog: catalog.add_aliases({requested: capture.url}))

    def record(self, problem: Problem) -> None:
        self._changes.append(lambda catalog: catalog.add_problems([problem]))

    def forget(self, problems: list[Problem]) -> None:
        self._changes.append(lambda catalog: catalog.drop_problems(problems))

    def settle(self, groups: list[int] | None = None) -> None:
        self.commit()
        if self._writer:
            settle_index(self._writer, groups)

    def commit_if_due(self) -> None:
        if len(self._pages) >= self._most or time.monotonic() - self._committed_at >= BATCH_SECONDS:
            self.commit()

    def commit(self) -> None:
        pages, dropped, changes = self._pages, self._dropped, self._changes
        self._pages, self._dropped, self._changes = [], [], []
        if self._writer is None:
            return
        store = self._writer.store
        if dropped:
            self._writer.remove(dropped)
        # Before the pages: a resumed build would not come back for the alias of a stored one.
        if changes:
            store.write_catalog(lambda catalog: [change(catalog) for change in changes])
        if pages:
            self._writer.add(encoded(pages, store.settings.extras.encoder))
        self._committed_at = time.monotonic()
