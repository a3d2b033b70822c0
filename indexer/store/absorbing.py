"""What `merge` stores for each page of another index."""

from collections.abc import Iterator
from dataclasses import replace

from websim.core.identity import site_of
from websim.core.meta import Meta, relabelled
from websim.core.page import Page, PageInfo
from websim.indexer.store.editions import Deriver
from websim.indexer.store.store import Store


class Absorption:
    def __init__(self, store: Store, derive: Deriver) -> None:
        self._store, self._derive = store, derive
        self.shared = 0  # captures that both indexes hold
        self.conflicts = 0  # pages to which they give two values for one label

    def to_store(self, page: Page) -> Iterator[Page]:
        """The other index's page if this one lacks it, and any own page that gains by it."""
        info = page.info
        if held := self._store.capture(info.url, info.captured_at, info.digest):
            self.shared += 1
            return self._shared(held, page)
        return self._lacking(page)

    def _shared(self, held: PageInfo, page: Page) -> Iterator[Page]:
        info = page.info
        meta, gone_at = self._joined(held, info), held.gone_at or info.gone_at
        if info.is_rendered and not held.is_rendered:
            info = replace(info, meta=meta, gone_at=gone_at)
            yield replace(page, info=info, derived=self._derive(page))
        elif (both := replace(held, meta=meta, gone_at=gone_at)) != held:
            yield replace(self._store.page(held.id), info=both)

    def _lacking(self, page: Page) -> Iterator[Page]:
        """Of two captures of the same file, the later gets the labels of both."""
        info = page.info
        if twin := self._same_file(info):
            meta = self._joined(twin, info)
            if twin.captured_at < info.captured_at:
                info = replace(info, meta=meta)
            elif meta != twin.meta:
                yield replace(self._store.page(twin.id), info=replace(twin, meta=meta))
        yield replace(page, info=info, derived=self._derive(page))

    def _joined(self, ours: PageInfo, theirs: PageInfo) -> Meta:
        meta = relabelled(theirs.meta, ours.meta)
        self.conflicts += not set(theirs.meta) <= set(meta)
        return meta

    def _same_file(self, info: PageInfo) -> PageInfo | None:
        """Two indexes may hold one file or `Html` under two times, and it is still one page."""
        is_file = info.source == "memory" or not site_of(info.url)
        latest = self._store.find(info.url) if is_file else None
        return latest if latest and (latest.url, latest.digest) == (info.url, info.digest) else None
