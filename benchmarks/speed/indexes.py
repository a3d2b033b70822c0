"""The indexes that the benchmark runs on, each built once into the work folder."""

import functools
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import websim
from benchmarks.speed.synthetic import Grower
from websim.core.page import Page
from websim.core.settings import Scoring
from websim.indexer.store.settings import IndexSettings
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer
from websim.indexer.vectors.traits import LATEST

FEW, UNRENDERED = "few", "unrendered"
REAL = (FEW, "mixed", "manuals", UNRENDERED)
UNRENDERED_PAGES = 80_000
LINKED = "webkb"
SEEDS = "seeds"  # the real pages that synthetic ones grow from
GROWN_FROM = "benchmark/grown-from"
# Spelled out, so that the indexes outlast a change of the default weights.
_SETTINGS = IndexSettings(scoring=Scoring(look_weights=LATEST.weights))


class Indexes:
    """A corpus is named as in REAL or LINKED, or by its number of synthetic pages."""

    def __init__(
        self, folder: Path, real: Callable[[str], Iterable[Page]], sites: Mapping[str, Path]
    ) -> None:
        """`real` gives the pages of SEEDS and of each corpus but UNRENDERED, which is `sites`."""
        self.folder = folder
        self._real, self._sites = real, sites

    @functools.cached_property
    def grower(self) -> Grower:
        return Grower(self._real(SEEDS))

    def path(self, name: str) -> Path:
        path = self.folder / f"{name}.websim"
        if not path.exists():
            draft = path.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            if name == UNRENDERED:
                self._read_sites(draft)
            else:
                self._write(draft, name)
            draft.rename(path)
        return path

    def store(self, name: str) -> Store:
        return Store.open(self.path(name))

    def _write(self, path: Path, name: str) -> None:
        with Store.open(path, create=True, settings=_SETTINGS) as store, Writer(store) as writer:
            writer.add(self.grower.pages(int(name)) if name.isdigit() else self._real(name))
            if name.isdigit():
                store.put_notes({GROWN_FROM: str(len(self.grower)).encode()})

    def _read_sites(self, path: Path) -> None:
        """Whole sites, until there are enough pages."""
        with websim.Index.open(path, create=True) as index:
            for site, folder in self._sites.items():
                if len(index) < UNRENDERED_PAGES:
                    index.add(folder, render=False, site=site, include="*.html")
            index.compact()
