"""Stemmers, a term's length, and the table of counts."""

import functools
import threading
from collections.abc import Iterable, Sequence

import numpy as np
import Stemmer

from websim.core.blocks import BlockClass
from websim.core.page import TermCounts
from websim.indexer.vectors.words import STARTS_IDEOGRAPHS

_LONGEST_WORD = 40
OTHER_SCRIPTS = frozenset("ar bg el fa he hi hy ja ka ko ne ru ta th uk ur yi zh".split())  # noqa: SIM905
_stemming = threading.Lock()  # a stemmer holds state


class Tally:
    """Words with their terms, as columns. A term of 0 stands for a word that does not count."""

    def __init__(self) -> None:
        self.terms: list[int] = []
        self._classes: list[int] = []
        self._counts: list[int] = []
        self._words: list[str] = []

    def add(
        self, kind: int, words: Sequence[str], terms: Iterable[int], counts: Iterable[int]
    ) -> None:
        self.terms += terms
        self._classes += [int(kind)] * len(words)
        self._counts += counts
        self._words += words

    def table(self) -> TermCounts:
        """A term is spelt as the first word that was added with it."""
        size = len(self.terms)
        hashes, first, row = np.unique(np.fromiter(self.terms, np.uint64, size), True, True)
        cells = row * len(BlockClass) + np.fromiter(self._classes, np.intp, size)
        sums = np.bincount(cells, self._counts, len(hashes) * len(BlockClass))
        table = sums.reshape(-1, len(BlockClass)).clip(max=np.iinfo(np.uint16).max)
        counted = hashes != 0
        words = [self._words[i] for i in first[counted].tolist()]
        return TermCounts(hashes[counted], table[counted].astype(np.uint16), words)


def has_length(word: str) -> bool:
    """Whether a word is neither too short nor too long to be a term."""
    if word.isascii():
        return 2 + word.isdigit() <= len(word) <= _LONGEST_WORD
    shortest = 3 if word.isdigit() else 1 if STARTS_IDEOGRAPHS.match(word) else 2
    return shortest <= len(word) <= _LONGEST_WORD


def stem(word: str, language: str) -> str:
    # Names and English terms on a page in another script meet their English stems.
    stemmer = _stemmer("en" if word.isascii() and language in OTHER_SCRIPTS else language)
    with _stemming:
        return str(stemmer.stemWord(word)) if stemmer else word


@functools.cache
def _stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language, 0)
    except KeyError:
        return None
