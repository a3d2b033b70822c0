"""Stemmers, a term's length, and the table of counts."""

import functools
import threading
from collections.abc import Iterable

import numpy as np
import Stemmer

from websim.core.blocks import BlockClass
from websim.core.page import TermCounts
from websim.indexer.vectors.words import STARTS_IDEOGRAPHS

Entry = tuple[int, int, int, str]  # a term or 0, its class, its count and its spelling

_LONGEST_WORD = 40
OTHER_SCRIPTS = frozenset("ar bg el fa he hi hy ja ka ko ne ru ta th uk ur yi zh".split())  # noqa: SIM905
_stemming = threading.Lock()  # a stemmer holds state


def tabulate(entries: Iterable[Entry]) -> TermCounts:
    """A term is spelt as in its first entry."""
    kept = [entry for entry in entries if entry[0]]
    terms, classes, counts, words = zip(*kept, strict=True) if kept else ((), (), (), ())
    hashes, first, row = np.unique(np.array(terms, np.uint64), True, True)
    table = np.zeros((len(hashes), len(BlockClass)), np.int64)
    np.add.at(table, (row, np.array(classes, np.intp)), np.array(counts, np.int64))
    capped = table.clip(max=np.iinfo(np.uint16).max).astype(np.uint16)
    return TermCounts(hashes, capped, [words[i] for i in first.tolist()])


def has_length(word: str) -> bool:
    """Whether a word is neither too short nor too long to be a term."""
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
