"""The open pieces of an index, which each job's module works on."""

from dataclasses import dataclass

from websim.api.loading import Loader
from websim.core.settings import Scoring
from websim.indexer.store.store import Store
from websim.search.searcher import Searcher


@dataclass(frozen=True)
class Parts:
    store: Store
    searcher: Searcher
    loader: Loader

    @property
    def scoring(self) -> Scoring:
        return self.store.settings.scoring
