"""Finds the pages that another may repeat, with a fixed amount of work for each page."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import xxhash

from websim.core.arrays import among
from websim.core.page import PageInfo, is_screenshot
from websim.indexer.store.reader import Reader
from websim.indexer.store.records import text_bytes
from websim.search.overlap.sketches import SIZE, estimated_share, sketch_of
from websim.search.overlap.texts import PageText

_MOST_HOLDERS = 8  # of one key; a run that more originals have is boilerplate
_COMPARED = 4  # candidates for each page
_MARGIN = 0.5  # a sketch is a small sample, and one edit changes several shingles
_KEPT_TEXTS = 16
_RESIDENT_PAGES = 500  # so many are read before the index's files leave resident memory


class Originals:
    """Pages are numbered in the order given. `add` makes one an original."""

    def __init__(
        self, reader: Reader, infos: Sequence[PageInfo], on_page: Callable[[PageText], None]
    ) -> None:
        """Reads each page once, in order, and hands it to `on_page`."""
        reads = itertools.count(1)

        def read(page: int) -> PageText:
            if next(reads) % _RESIDENT_PAGES == 0:
                reader.let_go()
            return PageText(reader, infos[page])

        self.text = functools.lru_cache(_KEPT_TEXTS)(read)
        self.lengths = [0] * len(infos)  # of the main texts, in about words
        # After the sketch, a key for the headline, and one for headline and text. 0 is no key.
        self._keys = np.zeros((len(infos), SIZE + 2), np.uint64)
        for page in range(len(infos)):
            text = self.text(page)
            sketch, self.lengths[page] = sketch_of(text.derived.main_text)
            if is_screenshot(infos[page]):  # only the same file is known to show the same page
                self._keys[page, 0] = xxhash.xxh3_64_intdigest(infos[page].digest.encode())
            elif len(sketch):
                wording = xxhash.xxh3_64_intdigest(text_bytes(text.derived.main_text))
                self._keys[page, : len(sketch)] = sketch
                self._keys[page, SIZE:] = [
                    xxhash.xxh3_64_intdigest(text_bytes(text.headline), seed)
                    for seed in (0, wording)
                ]
            on_page(text)
        # Most keys belong to one page, and need no place in the table of holders.
        keys = np.sort(self._keys, axis=None)
        shared = np.concatenate([np.zeros(1, np.uint64), keys[1:][keys[1:] == keys[:-1]]])
        self._is_shared = self._keys != 0
        for column, mask in zip(self._keys.T, self._is_shared.T, strict=True):
            mask &= among(column, shared)
        self._holders: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, page: int) -> None:
        for key in self._shared_keys(page):
            if len(self._holders[key]) < _MOST_HOLDERS:
                self._holders[key].append(page)

    def candidates(self, page: int, least: float) -> Iterator[int]:
        """The originals that may have that share of its text, the likeliest first."""
        rarity: defaultdict[int, float] = defaultdict(float)
        for key in self._shared_keys(page):
            if holders := self._holders.get(key):
                weight = len(holders) ** -2
                for holder in holders:
                    rarity[holder] += weight
        ours = self._keys[page, :SIZE].tolist()
        for original in sorted(rarity, key=rarity.__getitem__, reverse=True)[:_COMPARED]:
            if estimated_share(ours, self._keys[original, :SIZE].tolist()) >= _MARGIN * least:
                yield original

    def _shared_keys(self, page: int) -> list[int]:
        keys: list[int] = self._keys[page][self._is_shared[page]].tolist()
        return keys
