"""Two folders or archives in one temporary index, for `changes` and `redirects` without one."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from websim.core.arguments import Name, Names, Progress, check_names
from websim.core.capture import Problem
from websim.core.errors import SourceError
from websim.core.identity import is_domain_name
from websim.core.page import PageInfo
from websim.core.scratch import Scratch
from websim.index import Index
from websim.indexer.build.loading import BrowserArguments
from websim.indexer.build.report import Report
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.reading import read_sources
from websim.indexer.sources.saved_pages import printable
from websim.indexer.store.folder import RECORD_INDEXES
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import read_at
from websim.search.sides import Sides, paired, source_side


class SourcesArguments(BrowserArguments, total=False):
    no_render: bool
    render: bool
    scripts: bool | None
    viewport: tuple[int, int] | None
    include: Names
    exclude: Names
    encoder: Any
    progress: Progress | None
    on_report: Callable[[Report], None] | None


class TwoSources:
    """The index is deleted with this object."""

    def __init__(self, old: Name, new: Name, arguments: SourcesArguments) -> None:
        check_names(arguments, SourcesArguments)
        given: dict[str, Any] = dict(arguments)
        browser = {
            name: given.pop(name) for name in given.keys() & BrowserArguments.__annotations__
        }
        on_report = given.pop("on_report", None)
        with read_sources([old, new], ReadOptions()):  # so that a mistyped NEW is known at once
            self._folder = Scratch()
        self._path, site = self._folder.path / "index", _one_site(new)
        with Index.open(self._path, create=True, **browser) as index:

            def read(*sources: Name, **more: Any) -> tuple[list[PageInfo], set[Problem]]:
                report = index.add(*sources, site=site, **given, **more)
                if on_report:
                    on_report(report)
                with self.reader() as reader:
                    return list(reader.infos(all_captures=True)), set(reader.catalog.problems())

            olds, known = read(old)
            if not olds:
                raise SourceError(f"no page of {old} could be read; check it")
            before = source_side(os.fspath(old), olds, known)
            if not before.root and self._has_revisits(new):
                infos, problems = read(old, new)
                news = set(infos) - set(olds)
            else:  # both archives may hold the very same capture, which then gets the label
                infos, problems = read(new, meta={"side": "new"})
                news = {info for info in infos if ("side", "new") in info.meta}
        after = source_side(os.fspath(new), news, problems - known)
        self.sides: Sides = paired(before, after)

    def reader(self) -> AbstractContextManager[Reader]:
        return read_at(self._path)

    def _has_revisits(self, source: Name) -> bool:
        """A crawler leaves out what its earlier archive holds. The build uses this scan again."""
        options = ReadOptions(record_indexes=self._path / RECORD_INDEXES)
        with read_sources([source], options) as reading:
            reasons = (item.reason for item in reading if isinstance(item, Problem))
            return not reading.has_live_urls and "missing_original" in reasons


def _one_site(source: Name) -> str | None:
    """The folders of one site share their templates, unless they are named after hosts."""
    folder = Path(source).expanduser().resolve()
    if not (folder.is_dir() and any(folder.rglob("*.htm*"))):
        return None
    if any(is_domain_name(each.name) for each in folder.iterdir() if each.is_dir()):
        return None
    return printable(folder.name)
