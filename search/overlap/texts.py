"""A page's main text as runs of words, and the rule by which one page repeats another."""

import re
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.page import Derived, PageInfo
from websim.indexer.derive import ClassifiedBlocks, stored_blocks
from websim.indexer.store.records import text_bytes
from websim.indexer.vectors.words import split_words

Hashes = NDArray[np.uint64]

RUN = 4  # words
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TRACKING = re.compile(r"[?&](?:utm_\w+|\w*cl(?:k?id)|mc_[ce]id)=[^&]*")
_SHORTEST_NAME = 3  # letters
_LEAST_WORDS = 50  # a shorter text under two headlines is a notice, such as that of a paywall
_SAME_SURROUNDINGS = 0.3  # teasers differ from page to page, and menus and footers do not
_LEAST_SURROUNDINGS = 10  # runs
_TEMPLATE_SLACK = 0.25  # of the share of its own words that a duplicate may have elsewhere


class PageText:
    """Each part is worked out when it is first needed."""

    def __init__(self, info: PageInfo, derived: Derived) -> None:
        self.info = info
        self._derived = derived
        self.canonical = derived.canonical
        self.words = split_words(derived.main_text)
        self.runs = runs_of(self.words)
        # Its text is then all that it shows, mostly menus.
        self.lacks_content = "no_content_block" in derived.flags

    @cached_property
    def distinct_runs(self) -> Hashes:
        return np.unique(self.runs)

    @cached_property
    def headline(self) -> frozenset[str]:
        headings = np.flatnonzero(self._blocks.classes == BlockClass.HEADING)
        return _names(self._blocks.text[headings[0]] if len(headings) else self.info.title)

    def share_in(self, other: "PageText") -> float:
        """The share of its words that lie in a run which `other` has too."""
        shared = _among(self.runs, other.distinct_runs)
        covered = np.convolve(shared, np.ones(min(RUN, len(self.words)), np.bool_))
        return float(covered.mean())

    def overlap_with(self, original: "PageText", least: float, is_stock: bool) -> float | None:
        """Its share in `original`, if it repeats that page. Both have words.

        `is_stock`: its very text stands under many headlines.
        """
        if self.lacks_content or original.lacks_content:
            return 1.0 if self._is_same_file(original) else None
        share = self.share_in(original)
        if share < least:
            return None
        # A page that holds many others, such as a blog's front page, stands for none of them.
        back = original.share_in(self)
        if not (self._names_more_than(original) and original._names_more_than(self)):
            return share if back >= least / 2 else None
        if back < least:
            return None
        if not self._shares_template(original):
            return share
        # Two headlines in one template: what they share may be the template's own wording.
        if is_stock or len(self.words) < _LEAST_WORDS:
            return None
        if self._subject - original._vocabulary and original._subject - self._vocabulary:
            return None
        return share if 1 - max(share, back) <= _TEMPLATE_SLACK * (1 - least) else None

    def _is_same_file(self, other: "PageText") -> bool:
        """Pages without content may differ in a picture alone, so equal words are not enough."""
        same_origin = self.info.digest == other.info.digest or self._path == other._path
        return same_origin and self.words == other.words

    def _names_more_than(self, other: "PageText") -> bool:
        return bool((self.headline | self._subject) - other.headline - other._title)

    def _shares_template(self, other: "PageText") -> bool:
        fewer, more = sorted((self._surroundings, other._surroundings), key=len)
        if len(more) < _LEAST_SURROUNDINGS:
            return self.info.site == other.info.site
        return bool(len(fewer) and _among(fewer, more).mean() >= _SAME_SURROUNDINGS)

    @cached_property
    def _blocks(self) -> ClassifiedBlocks:
        return stored_blocks(self._derived)

    @cached_property
    def _title(self) -> frozenset[str]:
        return _names(self.info.title)

    @cached_property
    def _subject(self) -> frozenset[str]:
        """The words of its title and headline that its text takes up."""
        return (self.headline | self._title).intersection(self.words)

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return self.headline.union(self._title, self.words)

    @cached_property
    def _surroundings(self) -> Hashes:
        others = np.flatnonzero(self._blocks.classes > BlockClass.MAIN_TEXT)
        return np.unique(runs_of(split_words("\n".join(self._blocks.text[i] for i in others))))

    @property
    def _path(self) -> tuple[str, str]:
        address = _TRACKING.sub("", self.info.url).split("/", 3)[-1]
        return self.info.site, address.removesuffix("/")


def runs_of(words: list[str]) -> Hashes:
    """A hash for the run that starts at each word. Fewer words than a run make one."""
    encoded = text_bytes(" ".join(words)).split()
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, encoded), np.uint64, len(encoded))
    length = min(RUN, len(hashes))
    runs = np.zeros(len(hashes) - length + bool(length), np.uint64)
    for offset in range(length):
        runs = (runs + hashes[offset : offset + len(runs)]) * _MIXER
    return runs


def _among(values: Hashes, ascending: Hashes) -> NDArray[np.bool_]:
    return np.asarray(ascending.take(ascending.searchsorted(values), mode="clip") == values)


def _names(text: str) -> frozenset[str]:
    """Numbers and the shortest words only count the parts or versions of one thing."""
    return frozenset(
        word
        for word in split_words(text)
        if not word.isdigit() and (len(word) >= _SHORTEST_NAME or not word.isascii())
    )
