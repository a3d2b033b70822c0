"""The one writer of an index. Each call is durable when it returns."""

import contextlib
import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

from websim.core.capture import Capture, Problem
from websim.core.errors import StoreError, UsageError
from websim.core.identity import normal_url
from websim.core.page import Page, PageInfo
from websim.indexer.store import editions, folder, merging, parcels
from websim.indexer.store.absorbing import Absorption
from websim.indexer.store.settings import Basis, IndexSettings, render_differences
from websim.indexer.store.shard import TABLES, Shard, ShardReader, shard_of
from websim.indexer.store.shard_change import ShardChange, add_pages
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import LATEST

log = logging.getLogger("websim")

Progress = Callable[[int, int], None]  # done, total
# Has `parcels.fill` run for these shards of an index, in this edition.
Fill = Callable[[Path, Sequence[int], int], Iterable[parcels.Filled]]

LONGEST_TAIL = 512  # readers load the tail after each commit, and scan it for each query
_COMMIT_PAGES = 2048
_ABSORBED_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Added:
    new: int = 0
    updated: int = 0


class Writer:
    """Takes the lock on entering, after at most `wait` seconds. Leaving normally seals the tail.

    It first adds the parcels that an interrupted build has left, through `fill` if there is one.
    """

    def __init__(self, store: Store, wait: float = 0.0, fill: Fill | None = None) -> None:
        self._fill = fill
        self._store = store
        self._wait = wait
        self._may_hold_staged = True
        self._unlock: Callable[[], None] | None = None

    def __enter__(self) -> Self:
        store = self._store
        if not all(db.writable for db in (store.catalog.database, *store.shards.values())):
            raise StoreError(f"{store.path} is read-only; copy it to a folder that you can write")
        with folder.disk_errors(store.path):
            self._unlock = folder.lock_for_writing(store.path, self._wait).release
        try:
            for database in (store.catalog.database, *store.shards.values()):
                database.clean_up()
            self._drop_other_editions(later_too=False)
            self.take_in_parcels()
        except BaseException:
            self._release()
            raise
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self._seal(0, merging.AT_REST)
        finally:
            self._release()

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

    def take_in_parcels(self) -> None:
        path = self._locked().path.resolve()
        numbers = parcels.waiting(path)
        if numbers and self._fill:
            shards = self._shards_to_change()
            for filled in self._fill(path, numbers, shards[0].edition):
                merging.adopt(shards[filled.number], filled.copy)
                parcels.drop(path, filled.number)
        elif numbers:
            log.warning("adding the pages that workers finished before their build was stopped")
            shards = self._shards_to_change()
            for number in numbers:
                parcels.add_to(shards[number], parcels.place_of(path, number))
                parcels.drop(path, number)
        parcels.drop(path)

    def alias(self, aliases: Mapping[str, str]) -> None:
        """Lets each requested URL name the page that it redirected to."""
        normal = {normal_url(requested): final for requested, final in aliases.items()}
        self._locked().catalog.add_aliases({a: b for a, b in normal.items() if a != b})

    def record(self, problems: Iterable[Problem]) -> None:
        self._locked().catalog.change_problems(add=problems)

    def solve(self, captures: Sequence[Capture]) -> None:
        """Forgets the problems of pages that are stored now, or in parcels."""
        files = {capture.url for capture in captures if capture.undated}
        self._locked().catalog.drop_solved_problems(captures, files)

    def forget(self, problems: Iterable[Problem]) -> None:
        self._locked().catalog.change_problems(drop=problems)

    def remove(self, refs: Iterable[str]) -> list[PageInfo]:
        """An id removes that capture and a URL all of its own. One unknown ref removes nothing."""
        store = self._locked()
        doomed: dict[int, dict[int, PageInfo]] = defaultdict(dict)
        with store.reading() as readers:
            for ref in refs:
                store.locate(readers, ref)
                reader, serials = store.resolve(readers, ref)
                for serial in serials:
                    info = reader.info(serial)
                    doomed[shard_of(info.url, store.shard_count)][serial] = info
        for number, infos in doomed.items():
            self._shards_to_change()[number].write(partial(_remove_from_shard, infos))
        return [info for infos in doomed.values() for info in infos.values()]

    def configure(self, settings: IndexSettings, progress: Progress | None = None) -> None:
        """Other class coefficients or look weights make the segments anew, which recounts k_V."""
        store = self._locked()
        differences = render_differences(store.settings.render, settings.render)
        if differences and not store.is_empty:
            raise UsageError(
                f"{store.path} was rendered with other settings ({differences}); "
                "leave them out, or make a new index"
            )
        basis = store.basis(settings.scoring)
        store.catalog.set_settings(settings)
        self._rebuild_outdated(basis, progress)

    def rebuild(self, progress: Progress | None = None) -> None:
        """Makes the segments anew from LMDB."""
        basis, advance = self._locked().basis(), _counter(self._store, progress)
        for shard in self._shards():
            merging.rebuild(shard, replace(shard.manifest(), basis=basis), advance)

    def compact(self, progress: Progress | None = None) -> None:
        """Writes each shard and the catalog anew without what was removed. Progress is in bytes."""
        self._locked()
        self._drop_other_editions(later_too=True)
        total = done = 0
        for shard in self._shards():
            if any(segment.amended for segment in shard.manifest().segments):
                merging.rebuild(shard, shard.manifest(), lambda _: None)
            with shard.read() as reader:
                total += sum(map(reader.txn.table_bytes, TABLES))
        self._seal(0, merging.AT_REST)

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if progress:
                progress(min(done, total), total)

        for shard in self._shards():
            shard.database.compact(advance)
        self._store.catalog.database.compact(lambda _: None)
        advance(total)

    def derive_again(
        self,
        model: str,
        derive: editions.Deriver,
        settings: IndexSettings,
        classifier: bytes | None,
        progress: Progress | None = None,
    ) -> None:
        """Gives every page what `derive` makes of it, which is of `model` and has the latest look.

        Readers see the old pages, settings and classifier until one commit switches them all. If
        it is cut short, the same call goes on from there.
        """
        store = self._locked()
        with folder.disk_errors(store.path):
            folder.mark_as_current(store.path, store.shard_count)
        basis, advance = Basis.of(settings.scoring, LATEST), _counter(store, progress)
        for shard in self._shards():
            editions.stage(shard, model, derive, basis, advance)
        store.catalog.switch(store.catalog.edition() + 1, settings, classifier)
        self._drop_other_editions(later_too=True)

    def absorb(
        self, other: Store, derive: editions.Deriver, progress: Progress | None = None
    ) -> Added:
        """Adds the captures that this index lacks, with their aliases, problems and notes.

        `updated` counts the captures that both held. Of those, a rendered one is kept, with the
        labels of both. Where they give one key two values, this index's stays.
        """
        store = self._locked()
        if other.path.resolve() == store.path.resolve():
            raise UsageError(f"cannot merge {store.path} into itself; name another index")
        differences = render_differences(store.settings.render, other.settings.render)
        if differences and not other.is_empty:
            raise StoreError(
                f"{other.path} was rendered with other settings than {store.path} ({differences}), "
                "so their looks do not compare; index its sources again with the same settings"
            )
        advance, absorption = _counter(other, progress), Absorption(store, derive)

        def lacking() -> Iterator[Page]:
            for page in other.scan(ShardReader.page, all_captures=True):
                advance(1)
                yield from absorption.to_store(page)

        new, pages = 0, lacking()
        while (added := self.add(islice(pages, _ABSORBED_AT_ONCE))) != Added():
            new += added.new
        if absorption.conflicts:
            log.warning(
                "%s gives %d page(s) another value for a label than %s, whose values stay",
                *(other.path, absorption.conflicts, store.path),
            )
        store.catalog.add_aliases(dict(other.catalog.aliases()))
        self.record(
            problem
            for problem in other.problems()
            if not store.holds(problem.url, problem.captured_at, problem.digest)
        )
        for key, value in other.notes.items():
            if store.notes.get(key) is None:
                store.notes.put(key, value)
        return Added(new, absorption.shared)

    def _add(self, pages: Sequence[Page]) -> int:
        store = self._locked()
        model = store.model or pages[0].derived.model
        by_shard = defaultdict(list)
        for page in pages:
            if page.derived.model != model:
                raise StoreError(
                    f"{store.path} holds pages of model {model}, and {page.info.url} is of "
                    f"{page.derived.model}; "
                    "run `websim rebuild` first"
                )
            by_shard[shard_of(page.info.url, store.shard_count)].append(page)
        shards = self._shards_to_change()
        new = sum(add_pages(shards[number], batch) for number, batch in by_shard.items())
        store.catalog.drop_solved_problems((page.info for page in pages), set())
        return new

    def _seal(self, least_tail: int, growth: float) -> None:
        self._rebuild_outdated(self._locked().basis(), None)
        for shard in self._shards():
            merging.seal(shard, least_tail, growth)

    def _rebuild_outdated(self, basis: Basis, progress: Progress | None) -> None:
        """Also finishes a change of settings that was cut short."""
        advance = _counter(self._store, progress)
        for shard in self._shards():
            if (manifest := shard.manifest()).basis != basis:
                merging.rebuild(shard, replace(manifest, basis=basis), advance)

    def _drop_other_editions(self, later_too: bool) -> None:
        for shard in self._shards():
            editions.drop_others(shard, later_too)

    def _shards_to_change(self) -> list[Shard]:
        """An unfinished edition would miss the change, so it goes first."""
        if self._may_hold_staged:
            self._drop_other_editions(later_too=True)
            self._may_hold_staged = False
        return self._shards()

    def _shards(self) -> list[Shard]:
        edition = self._store.catalog.edition()
        return [Shard(database, edition) for database in self._store.shards.values()]

    def _locked(self) -> Store:
        if self._unlock is None:
            raise UsageError("a Writer works only inside its `with` block")
        return self._store

    def _release(self) -> None:
        if self._unlock:
            self._unlock()
        self._unlock = None


def _remove_from_shard(infos: Mapping[int, PageInfo], shard: ShardReader) -> None:
    change = ShardChange(shard)
    for serial in infos:
        change.remove(serial)
    change.finish()


def _counter(store: Store, progress: Progress | None) -> merging.Advance:
    with store.reading() as readers:
        total = sum(reader.capture_count() for reader in readers.values())
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done = min(done + count, total)
        if progress:
            progress(done, total)

    return advance


def discard_if_empty(store: Store, made: Path) -> None:
    """Deletes a new index in which no page could be indexed."""
    if parcels.waiting(store.path):
        return
    # Under the writer's lock, since another process may have begun to fill it.
    with contextlib.suppress(StoreError, OSError), Writer(store):
        if not store.is_empty:
            return
        store.close()
        path = store.path.absolute()
        for entry in path.iterdir():
            (shutil.rmtree if entry.is_dir() else Path.unlink)(entry)
        for step in [path, *path.parents]:
            if step.is_relative_to(made):
                step.rmdir()
