"""The indexes that the benchmark runs on, each built once into the work folder."""

import functools
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.speed.synthetic import Grower
from websim.core.page import Page
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.search.searcher import Searcher

REAL = ("documentation", "mixed")


class Indexes:
    """A corpus is named `documentation`, `mixed`, or by its number of synthetic pages."""

    def __init__(self, folder: Path, real: Callable[[str], Iterable[Page]]) -> None:
        self.folder = folder
        self._real = real

    @functools.cached_property
    def grower(self) -> Grower:
        return Grower(page for name in REAL for page in self._real(name))

    def path(self, name: str) -> Path:
        path = self.folder / f"{name}.websim"
        if not path.exists():
            draft = path.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            with Store.open(draft, create=True) as store, Writer(store) as writer:
                writer.add(self._real(name) if name in REAL else self.grower.pages(int(name)))
            draft.rename(path)
        return path

    def searcher(self, name: str) -> Searcher:
        return Searcher(Store.open(self.path(name)))
