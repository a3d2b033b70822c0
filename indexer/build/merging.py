"""`merge`: the captures of other indexes that this one lacks, with their problems and notes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from websim.core.arguments import Progress
from websim.core.errors import StoreError, UsageError
from websim.core.identity import page_id, site_of
from websim.core.meta import Meta, relabelled
from websim.core.page import Page, PageInfo
from websim.indexer.build.deriving import derived_by, recipe_of, settle_index
from websim.indexer.build.drift import warn_of_other_browser
from websim.indexer.store.catalog import Catalog
from websim.indexer.store.reader import Reader
from websim.indexer.store.settings import render_differences
from websim.indexer.store.shard import Shard
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Added, Writer

log = logging.getLogger("websim")

_PAGES_AT_ONCE = 2048


def merge(store: Store, others: Sequence[Store], wait: float, progress: Progress | None) -> Added:
    """An empty index takes the first one's settings. Pages of another recipe are derived again."""
    if not others:
        raise UsageError("nothing to merge; name the indexes whose pages should be copied")
    if any(other.folder == store.folder for other in others):
        raise UsageError(f"cannot merge {store.path} into itself; name another index")
    added = []
    with Writer(store, wait) as writer:
        for other in others:
            with other.reader() as theirs:
                added.append(_Merge(writer, theirs).run(progress))
        settle_index(writer)
    return Added(sum(each.new for each in added), sum(each.updated for each in added))


class _Merge:
    """Of a capture that both hold, a rendered one is kept, with the labels of both. Where they
    give one key two values, this index's stays."""

    def __init__(self, writer: Writer, theirs: Reader) -> None:
        self._writer, self._store, self._theirs = writer, writer.store, theirs
        self._shared = 0  # captures that both indexes hold
        self._conflicts = 0  # pages to which they give two values for one label

    def run(self, progress: Progress | None) -> Added:
        store, theirs = self._store, self._theirs
        self._take_settings()
        recipe, new, done = recipe_of(store.reader()), 0, 0
        remaining = theirs.scan(Shard.page, all_captures=True)
        while batch := list(islice(remaining, _PAGES_AT_ONCE)):
            with store.reader() as ours:
                pages = [each for page in batch for each in self._to_store(ours, page)]
            new += self._writer.add(derived_by(store, recipe, pages)).new
            done += len(batch)
            if progress:
                progress(done, theirs.capture_count)
        if self._conflicts:
            log.warning(
                "%s gives %d page(s) another value for a label than %s, whose values stay",
                *(theirs.path, self._conflicts, store.path),
            )
        store.write_catalog(self._take_catalog)
        return Added(new, self._shared)

    def _take_settings(self) -> None:
        store, theirs = self._store, self._theirs
        if not store.reader().capture_count:
            if key := theirs.settings.classifier:
                store.put_notes({key: theirs.classifier()})
            self._writer.configure(**vars(theirs.settings))
        differences = render_differences(store.settings.render, theirs.settings.render)
        if differences and theirs.capture_count:
            raise StoreError(
                f"{theirs.path} was rendered with other settings than {store.path} "
                f"({differences}), so their looks do not compare; index its sources again with "
                "the same settings"
            )
        ours = store.settings.fingerprint or theirs.settings.fingerprint
        self._writer.configure(fingerprint=ours)
        warn_of_other_browser(ours, theirs.settings.fingerprint, f"in {theirs.path}")

    def _take_catalog(self, catalog: Catalog) -> None:
        theirs = self._theirs
        for info in theirs.infos(all_captures=True) if catalog.txn.count("problems") else ():
            catalog.solve(info.url, info.captured_at)
        with self._store.reader() as ours:
            for problem in theirs.catalog.problems():
                at = problem.captured_at
                held = ours.find(problem.url if at is None else page_id(problem.url, at))
                if not (held and held.digest == problem.digest):
                    catalog.add_problems([problem])
        catalog.add_aliases(theirs.catalog.aliases())
        catalog.put_notes(theirs.catalog.notes() | catalog.notes())

    def _to_store(self, ours: Reader, page: Page) -> Iterator[Page]:
        """The other index's page if this one lacks it, and any own page that gains by it."""
        info = page.info
        if held := ours.capture(info.url, info.captured_at, info.digest):
            self._shared += 1
            meta, gone_at = self._joined(held, info), held.gone_at or info.gone_at
            if info.is_rendered and not held.is_rendered:
                yield replace(page, info=replace(info, meta=meta, gone_at=gone_at))
            elif (both := replace(held, meta=meta, gone_at=gone_at)) != held:
                yield replace(ours.page(held.id), info=both)
            return
        # Two indexes may hold one file or `Html` under two times. The later gets all labels.
        twin = ours.find(info.url) if info.source == "memory" or not site_of(info.url) else None
        if twin and (twin.url, twin.digest) == (info.url, info.digest):
            meta = self._joined(twin, info)
            if twin.captured_at < info.captured_at:
                info = replace(info, meta=meta)
            elif meta != twin.meta:
                yield replace(ours.page(twin.id), info=replace(twin, meta=meta))
        yield replace(page, info=info)

    def _joined(self, ours: PageInfo, theirs: PageInfo) -> Meta:
        meta = relabelled(theirs.meta, ours.meta)
        self._conflicts += not set(theirs.meta) <= set(meta)
        return meta
