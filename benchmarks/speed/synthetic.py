"""Synthetic pages, grown from the term counts and looks of real ones.

The corpus is a row of worlds, each as large as the real one. A world renames every term to another
of about the same frequency. So within a world pages lie as far apart as the real ones do, while
all worlds share one growing vocabulary and fill each other's postings. Looks are dealt at random,
so that they say nothing about a page's topic.
"""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from websim.core.page import Derived, Page, PageInfo, Rendering, TermCounts
from websim.indexer.vectors.traits import LATEST

_COMMON_SHARE = 0.01  # terms in this share of the pages are a closed class: no new ones appear
_RARE_GROWTH = 0.75  # the number of rarest terms grows with this power of the size (Heaps' law)
_BANDS_PER_DOUBLING = 2
_LARGE_SITE = 100  # pages
_WIDESPREAD_SHARE = 0.25  # of the worlds keep a large site's template as it is
_PART_SWAP = 0.25  # the chance that a part of a look comes from another page of its site
_LAYOUT_TRAITS = ("columns", "arrangement", "detail", "tones", "raw_attributes")
_TRAIT_COLUMNS = [
    slice(start, start + size) for start, size in zip(LATEST.starts, LATEST.sizes, strict=True)
]
_NOTHING_RENDERED = Rendering(b"", b"", ())


class Grower:
    def __init__(self, real: Iterable[Page]) -> None:
        terms, looks, sites = [], [], []
        self._counts: list[NDArray[np.uint16]] = []
        for page in real:
            terms.append(page.derived.counts.terms.copy())
            self._counts.append(page.derived.counts.counts.copy())
            looks.append(page.derived.look.copy())
            sites.append(page.info.site)
            self._model = page.derived.model
        self._looks = np.stack(looks)
        self._site = np.unique(sites, return_inverse=True)[1]
        _, numbers, holders = np.unique(
            np.concatenate(terms), return_inverse=True, return_counts=True
        )
        self._term_numbers = np.split(numbers, np.cumsum([len(row) for row in terms])[:-1])
        self._band = (np.log2(holders) * _BANDS_PER_DOUBLING).astype(int)

    def __len__(self) -> int:
        return len(self._looks)

    def pages(self, count: int, first_world: int = 0) -> Iterator[Page]:
        """`first_world` past the last one of a corpus gives more pages of its kind."""
        worlds = max(count / len(self._looks), first_world, 1)
        made = (self._world(world, worlds) for world in itertools.count(first_world))
        return itertools.islice(itertools.chain.from_iterable(made), count)

    def _world(self, world: int, worlds: float) -> Iterator[Page]:
        rng = np.random.default_rng([7, world])
        names = self._renamed_terms(rng, worlds)
        looks, sites = self._varied_looks(rng, world)
        dealt = zip(rng.permutation(len(looks)), rng.permutation(len(looks)), strict=True)
        for number, (text, look) in enumerate(dealt):
            terms = names[self._term_numbers[text]]
            order = terms.argsort()
            counts = TermCounts(terms[order], self._counts[text][order], [""] * len(terms))
            url = f"https://{sites[look]}/{world}/{number}"
            yield Page(
                PageInfo(url, 0, f"Synthetic page {number}", sites[look], "synthetic", ""),
                _NOTHING_RENDERED,
                Derived(self._model, counts, looks[look], "", "", b""),
            )

    def _renamed_terms(self, rng: np.random.Generator, worlds: float) -> NDArray[np.uint64]:
        names = np.empty(len(self._band), np.uint64)
        closed = max(math.log2(_COMMON_SHARE * len(self._looks)) * _BANDS_PER_DOUBLING, 1)
        for band in np.unique(self._band).tolist():
            members = np.flatnonzero(self._band == band)
            choices = int(len(members) * worlds ** (_RARE_GROWTH * max(1 - band / closed, 0)))
            pool = np.random.default_rng([8, band]).integers(0, 2**64, choices, np.uint64)
            names[members] = rng.choice(pool, len(members), replace=False)
        return names

    def _varied_looks(
        self, rng: np.random.Generator, world: int
    ) -> tuple[NDArray[np.float16], list[str]]:
        """The world's looks in styles of its own, but for some large sites that worlds share."""
        styles = np.arange(LATEST.size)
        for name, size, own in zip(LATEST.names, LATEST.sizes, _TRAIT_COLUMNS, strict=True):
            if name not in _LAYOUT_TRAITS:
                styles[own] = np.roll(styles[own], rng.integers(size))
        looks = self._looks.take(styles, axis=1)
        sites = [f"{world}-{site}.example" for site in self._site.tolist()]
        for site in np.flatnonzero(np.bincount(self._site) >= _LARGE_SITE):
            if rng.random() < _WIDESPREAD_SHARE:
                members = np.flatnonzero(self._site == site)
                for own in _TRAIT_COLUMNS:
                    swapped = rng.random(len(members)) < _PART_SWAP
                    donors = np.where(swapped, rng.choice(members, len(members)), members)
                    looks[members, own] = self._looks[donors, own]
                for member in members:
                    sites[member] = f"site{site}.example"
        return looks, sites
