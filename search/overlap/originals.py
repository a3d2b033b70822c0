"""Finds the page that another repeats, with a fixed amount of work for each page."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import xxhash

from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import text_bytes
from websim.search.overlap.texts import PageText

_MIN_HASHES = 32  # a page's smallest run hashes, which a copy mostly shares
_MOST_HOLDERS = 8  # of one key; a run that more originals have is boilerplate
_COMPARED = 4  # candidates for each page
_STOCK_HEADLINES = 5
_KEPT_TEXTS = 128


class Originals:
    """Pages are numbered in the order given. Each is read once; `add` makes it an original."""

    def __init__(
        self, reader: Reader, infos: Sequence[PageInfo], advance: Callable[[], None]
    ) -> None:
        """`advance` is called after each page."""
        self.text = functools.lru_cache(_KEPT_TEXTS)(
            lambda page: PageText(infos[page], reader.derived(infos[page].id))
        )
        self.words = np.zeros(len(infos), np.int64)
        self.canonical = [""] * len(infos)
        # The last two keys stand for the headline, and for headline and text. 0 is no key.
        self._keys = np.zeros((len(infos), _MIN_HASHES + 2), np.uint64)
        wordings = np.zeros(len(infos), np.uint64)
        for page in range(len(infos)):
            text = self.text(page)
            self.canonical[page] = text.canonical
            if text.words:
                self.words[page] = len(text.words)
                wordings[page] = wording = xxhash.xxh3_64_intdigest(text.runs.data)
                headline = text_bytes(" ".join(sorted(text.headline)))
                smallest = text.distinct_runs[:_MIN_HASHES]
                self._keys[page, : len(smallest)] = smallest
                self._keys[page, _MIN_HASHES:] = [
                    xxhash.xxh3_64_intdigest(headline, seed) for seed in (0, wording)
                ]
            advance()
        firsts = np.unique(self._keys[:, -1], return_index=True)[1]
        distinct, headlines = np.unique(wordings[firsts], return_counts=True)
        self._is_stock = np.isin(wordings, distinct[headlines >= _STOCK_HEADLINES])
        # Most keys belong to one page, and need no place in the table of holders.
        keys, holders = np.unique(self._keys, return_counts=True)
        self._keys[~np.isin(self._keys, keys[holders > 1])] = 0
        self._holders: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, page: int) -> None:
        for key in filter(None, self._keys[page].tolist()):
            if len(self._holders[key]) < _MOST_HOLDERS:
                self._holders[key].append(page)

    def find(self, page: int, least: float) -> tuple[int, float] | None:
        """The original that `page` overlaps most, and by how much, if that is `least` or more."""
        shared: Counter[int] = Counter()
        rarity: defaultdict[int, float] = defaultdict(float)
        for key in self._keys[page].tolist():
            holders = self._holders.get(key, ())
            shared.update(holders)
            for holder in holders:
                rarity[holder] += len(holders) ** -2
        # One shared key is chance, unless little overlap is asked for.
        likely = [holder for holder, keys in shared.items() if keys > (least >= 0.5)]
        best = None
        for original in sorted(likely, key=lambda holder: -rarity[holder])[:_COMPARED]:
            overlap = self.overlap(page, original, least)
            if overlap and (best is None or overlap > best[1]):
                best = original, overlap
        return best

    def overlap(self, page: int, original: int, least: float) -> float | None:
        if not (self.words[page] and self.words[original]):
            return None
        return self.text(page).overlap_with(self.text(original), least, self._is_stock[page])
