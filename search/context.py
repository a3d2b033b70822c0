"""The open pieces of an index, which each feature works on."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from websim.core.page import Page, PageInfo, is_screenshot
from websim.core.settings import Powers, Scoring
from websim.core.versions import Versions
from websim.indexer.build.loading import Loader, PageRef
from websim.indexer.store.store import Store
from websim.search.engine.query import Filters, Query
from websim.search.engine.searcher import Searcher

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    store: Store
    searcher: Searcher
    loader: Loader

    @property
    def scoring(self) -> Scoring:
        return self.store.settings.scoring

    @property
    def text_version(self) -> int:
        """Of the index's terms, which a query of words has to match."""
        model = self.store.model
        return Versions.of(model).text if model else 1

    @contextlib.contextmanager
    def frozen(
        self, lasting: bool = False, searching: bool = True, parts: bool = False
    ) -> Iterator["Context"]:
        """One state of the index; see `Store.frozen`."""
        with self.store.frozen(lasting, searching, parts) as store:
            yield Context(store, self.searcher.on(store), self.loader.on(store))

    @contextlib.contextmanager
    def holding(
        self,
        pages: Sequence[PageRef],
        live: bool,
        at: int | None = None,
        searching: bool = True,
        parts: bool = False,
    ) -> Iterator[tuple["Context", list[PageInfo | Page]]]:
        """One state of the index with these pages. New ones are rendered before it begins."""
        with self.frozen(searching=searching, parts=parts) as context:
            indexed = [info for page in pages if (info := context.loader.find(page, at))]
            if len(indexed) == len(pages):
                yield context, [*indexed]
                return
        loaded = [self._screenshot(page) or self.loader.load(page, live, at) for page in pages]
        with self.frozen(searching=searching, parts=parts) as context:
            yield context, [p if is_screenshot(p) else context.loader.load(p) for p in loaded]

    def _screenshot(self, page: PageRef) -> Page | None:
        from websim.indexer.build.screenshots import screenshot_page

        if isinstance(page, Page):
            return page if is_screenshot(page) else None
        return None if self.loader.find(page) else screenshot_page(self.loader, page)

    def whole(self, page: PageInfo | Page) -> Page:
        return page if isinstance(page, Page) else self.store.page(page.id)

    def query_of(self, page: Page, powers: Powers) -> Query:
        """A new page is encoded only if its meaning counts, since loading an encoder is slow."""
        query = Query.of(page.derived, page.info.url)
        if "meaning" not in powers or page.derived.meaning.any():
            return query
        from websim.indexer.meaning import text_of

        return replace(query, meaning=self.meaning_of(text_of(page.derived)))

    def meaning_of(self, text: str, as_query: bool = False) -> NDArray[np.float16]:
        from websim.indexer.meaning import meanings

        encoder = self.store.settings.extras.encoder
        assert encoder, "`scoring_of` has checked that"
        return np.asarray(meanings([text], encoder, as_query)[0])

    def stream(
        self, work: Callable[["Context"], Iterator[T]], searching: bool = True
    ) -> Iterator[T]:
        """What `work` yields from the state of now, however late it is iterated."""

        def run() -> Iterator[Any]:
            with self.frozen(lasting=True, searching=searching) as context:
                results = work(context)
                yield
                yield from results

        started = run()
        next(started)
        return started

    def sample(self, filters: Filters, count: int, seed: int) -> list[PageInfo]:
        """Up to `count` different pages that pass the filters, at random."""
        with self.searcher.moment() as moment:
            drawn = moment.view.draw(filters, count, seed)
            return [
                moment.readers[segment.shard].info(int(segment.rows.serial[row]))
                for segment, row in drawn
            ]
