"""The one writer of an index. Each call is durable when it returns."""

import contextlib
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Self

from websim.core.arguments import Progress
from websim.core.errors import StoreError, UsageError
from websim.core.page import Page, PageInfo
from websim.core.waiting import Heartbeat, no_heartbeat
from websim.indexer.store import folder, merging, rewriting
from websim.indexer.store.database import Database
from websim.indexer.store.segment_builder import Advance
from websim.indexer.store.settings import IndexSettings, Weights, render_differences
from websim.indexer.store.shard_change import Change, commit
from websim.indexer.store.store import Store

LONGEST_TAIL = 512  # readers load the tail after each commit, and scan it for each query
_COMMIT_PAGES = 2048


@dataclass(frozen=True)
class Added:
    new: int = 0
    updated: int = 0


class Writer:
    """Takes the lock on entering, after at most `wait` seconds. Leaving normally seals the tail."""

    def __init__(
        self, store: Store, wait: float = 0.0, heartbeat: Heartbeat = no_heartbeat
    ) -> None:
        self.store = store
        self._wait, self._heartbeat = wait, heartbeat

    def __enter__(self) -> Self:
        self.store.require_writable()
        with contextlib.ExitStack() as lock:
            lock.enter_context(
                folder.locked(self.store.folder, folder.WRITER_LOCK, self._wait, self._heartbeat)
            )
            for number, database in enumerate(self._shards):
                if database.is_stuck:
                    self._rewrite([number], self.store.settings, None, lambda _: None)
                # The slot of a killed reader would keep freed pages from ever being used again.
                database.env.reader_check()
            self.store.databases().catalog.env.reader_check()
            self._lock = lock.pop_all()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            if error is None:
                self._seal(0, merging.AT_REST)
            # After an interruption a draft is worth going on with. On a full disk it has to go.
            if error is None or issubclass(error, StoreError):
                folder.sweep(self.store.folder)

    def add(self, pages: Iterable[Page]) -> Added:
        """A page takes the place of nothing but the same capture with the same digest.

        The pages stay in the tail until the call ends. One call is the fastest way to load many,
        and many calls keep queries fast meanwhile.
        """
        new = total = 0
        remaining = iter(pages)
        while batch := list(islice(remaining, _COMMIT_PAGES)):
            new += self._add(batch)
            total += len(batch)
        self._seal(LONGEST_TAIL, merging.WHILE_BUILDING)
        return Added(new, total - new)

    def remove(self, refs: Iterable[str]) -> list[PageInfo]:
        """An id removes that capture and a URL all of its own. One unknown ref removes nothing."""
        doomed: dict[Database, dict[int, PageInfo]] = defaultdict(dict)
        with self.store.reader() as reader:
            for ref in refs:
                shard, serials = reader.require(ref)
                doomed[shard.database] |= {serial: shard.info(serial) for serial in serials}
        for database, infos in doomed.items():
            commit(database, reader.settings.scoring.coefficients, Change.remove, infos)
        return [info for infos in doomed.values() for info in infos.values()]

    def configure(self, progress: Progress | None = None, **changes: object) -> None:
        """Changes settings. Other class coefficients or look weights need other segments."""
        old = self.store.settings
        new = replace(old, **changes)  # type: ignore[arg-type]
        differences = render_differences(old.render, new.render)
        if differences and self.store.reader().capture_count:
            raise UsageError(
                f"{self.store.path} was rendered with other settings ({differences}); "
                "leave them out, or make a new index"
            )
        if Weights.of(new.scoring) != Weights.of(old.scoring):
            self.rebuild(new, None, progress)
        elif new != old:
            self.store.switch(settings=new)

    def rebuild(
        self, settings: IndexSettings, derive: rewriting.Deriver | None, progress: Progress | None
    ) -> None:
        """Writes all shards anew, with what `derive` makes of each page if that is given.

        Readers see the old shards and settings until one switch. If it is cut short, the same call
        goes on from there.
        """
        self._rewrite(range(len(self._shards)), settings, derive, self._counter(progress))

    def compact(self, progress: Progress | None = None) -> None:
        """Writes everything anew, without what was removed. It needs room for one shard."""
        advance = self._counter(progress)
        for number in range(len(self._shards)):
            self._rewrite([number], self.store.settings, None, advance)
        self.store.compact_catalog()
        folder.sweep(self.store.folder)

    @property
    def _shards(self) -> list[Database]:
        return self.store.databases().shards

    def _rewrite(
        self,
        numbers: Iterable[int],
        settings: IndexSettings,
        derive: rewriting.Deriver | None,
        advance: Advance,
    ) -> None:
        with self.store.reader() as reader, folder.disk_errors(self.store.path):
            names = rewriting.rewrite_shards(reader, numbers, settings, derive, advance)
        self.store.switch(shards=names, settings=settings)

    def _add(self, pages: Sequence[Page]) -> int:
        by_shard = defaultdict(list)
        with self.store.reader() as reader:
            model = reader.model or pages[0].derived.model
            for page in pages:
                if page.derived.model != model:
                    raise StoreError(
                        f"{self.store.path} holds pages of model {model}, and {page.info.url} is "
                        f"of {page.derived.model}; run `websim rebuild` first"
                    )
                by_shard[reader.shard_of(page.info.url).database].append(page)
        coefficients = reader.settings.scoring.coefficients
        return sum(sum(commit(db, coefficients, Change.add, own)) for db, own in by_shard.items())

    def _seal(self, least_tail: int, growth: float) -> None:
        settings = self.store.settings
        for database in self._shards:
            merging.seal(database, settings, least_tail, growth)

    def _counter(self, progress: Progress | None) -> Advance:
        total, done = self.store.reader().capture_count, 0

        def advance(count: int) -> None:
            nonlocal done
            done = min(done + count, total)
            if progress:
                progress(done, total)

        return advance


def discard_if_empty(store: Store, made: Path) -> None:
    """Deletes a new index in which no page could be indexed."""
    # Under the writer's lock, since another process may have begun to fill it.
    with (
        contextlib.suppress(StoreError, OSError),
        folder.locked(store.folder, folder.WRITER_LOCK, 0),
    ):
        if store.reader().capture_count:
            return
        store.close()
        path = store.path.absolute()
        for entry in path.iterdir():
            (shutil.rmtree if entry.is_dir() else Path.unlink)(entry)
        for step in [path, *path.parents]:
            if step.is_relative_to(made):
                step.rmdir()
