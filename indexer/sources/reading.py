"""The entry points: every source of a build, or the one page of a query."""

import dataclasses
import os
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Self

from websim.core.capture import Capture, Problem
from websim.core.errors import PageError, SourceError
from websim.indexer.sources import folders, storage
from websim.indexer.sources.formats import Format
from websim.indexer.sources.inputs import Html, ReadOptions, Source
from websim.indexer.sources.memory import read_html
from websim.indexer.sources.saved_pages import path_within, read_saved_page
from websim.indexer.sources.selection import selected


class Reading(Iterator[Capture | Problem]):
    """The pages of some sources. Close it once they are rendered: openers need its files."""

    def __init__(self, sources: Iterable[Source], options: ReadOptions) -> None:
        self._options = options
        self._items = self._read([self._check(source) for source in sources])

    def __next__(self) -> Capture | Problem:
        item = next(self._items)
        if self._options.site and isinstance(item, Capture):
            return dataclasses.replace(item, site=self._options.site, site_is_guess=False)
        return item

    def close(self) -> None:
        self._items.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check(self, source: Source) -> Html | storage.Entry:
        if isinstance(source, Html):
            return source
        entry = storage.entry_at(storage.real_location(str(Path(source).absolute())))
        if entry is None:
            raise SourceError(f"{os.fspath(source)}: no such file or folder; check the path")
        if entry.is_folder and not any(folders.walk(entry.location)):
            raise SourceError(f"{os.fspath(source)}: the folder holds no page; name one that does")
        return entry

    def _read(self, sources: list[Html | storage.Entry]) -> Generator[Capture | Problem]:
        limits = self._options.limits
        for source in sources:
            if isinstance(source, Html):
                yield read_html(source, limits)
                continue
            root = source.location
            if not source.is_folder:
                yield read_saved_page(source, storage.parent_of(root), root, limits)
                continue
            for found in folders.walk(root):
                at = found.entry.location
                if found.format is Format.PAGE and selected(
                    self._options, storage.url_of(at), path_within(root, at)
                ):
                    yield read_saved_page(found.entry, root, root, limits)


def read_sources(sources: Iterable[Source], options: ReadOptions | None = None) -> Reading:
    """Checks every source now, and raises SourceError for one that is missing or empty."""
    return Reading(sources, options or ReadOptions())


def read_page(page: Source, options: ReadOptions | None = None) -> Capture:
    """The one capture that a query names. Raises SourceError, or PageError if it is no page."""
    with read_sources([page], options) as reading:
        item = next(reading)
    if isinstance(item, Problem):
        raise PageError(item.reason, item.detail, item.skipped)
    return item
