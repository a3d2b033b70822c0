"""From text to terms: words, without function words, stemmed and named by a stable hash.

A page also counts the English reading of each word that its own language stems otherwise, at the
light weight of Links. So pages in two languages share their names and technical terms.
"""

import functools
import threading
from collections import Counter
from collections.abc import Sequence
from itertools import repeat

import numpy as np
import regex
import Stemmer
import xxhash

from websim.core.blocks import BlockClass
from websim.core.page import TermCounts
from websim.indexer.vectors.languages import function_words
from websim.indexer.vectors.words import STARTS_IDEOGRAPHS, unaccented
from websim.indexer.vectors.words import split_words as split_words

_LONGEST_WORD = 40
_OTHER_SCRIPTS = frozenset("ar bg el fa he hi hy ja ka ko ne ru ta th uk ur yi zh".split())  # noqa: SIM905
_TURKIC = ("tr", "az")  # I is the capital of ı there
_AFTER_BACK_VOWEL = regex.compile(r"(?<=[aou][^aoueöü]*)i")
_stemming = threading.Lock()  # a stemmer holds state


def count_terms(texts: Sequence[str], language: str) -> TermCounts:
    """F(t, d, c), from the text of each class in BlockClass order."""
    groups = [
        (kind, reading, counted, _term)
        for kind, text in enumerate(texts)
        if text
        for reading, counted in _by_language(text, language).items()
    ]
    groups += [
        (BlockClass.LINKS.value, reading, counted, _english)
        for kind, reading, counted, _ in groups
        if kind <= BlockClass.LINKS and reading != "en"
    ]
    words, terms, classes, counts = list[str](), list[int](), list[int](), list[int]()
    for kind, reading, counted, term_of in groups:
        commonest_first = sorted(counted, key=counted.__getitem__, reverse=True)
        words += commonest_first
        terms += map(term_of, commonest_first, repeat(reading))
        classes += [kind] * len(counted)
        counts += sorted(counted.values(), reverse=True)
    hashes, first, row = np.unique(np.fromiter(terms, np.uint64, len(terms)), True, True)
    cells = row * len(BlockClass) + np.fromiter(classes, np.intp, len(classes))
    sums = np.bincount(cells, counts, len(hashes) * len(BlockClass))
    table = sums.reshape(-1, len(BlockClass)).clip(max=np.iinfo(np.uint16).max).astype(np.uint16)
    kept = hashes != 0
    return TermCounts(hashes[kept], table[kept], [words[at] for at in first[kept].tolist()])


def _by_language(text: str, language: str) -> dict[str, Counter[str]]:
    """A line of English on a page in another language is read as English."""
    if language == "en":
        return {language: Counter(split_words(text))}
    own, english = function_words(language), function_words("en") - function_words(language)
    words = {language: Counter[str](), "en": Counter[str]()}
    for line in text.splitlines():
        found = split_words(line)
        is_english = len(english.intersection(found)) > max(len(own.intersection(found)), 1)
        if is_english and all(word < "\u0250" for word in found):
            words["en"].update(found)
        elif language in _TURKIC:
            words[language].update(split_words(line.replace("I", "ı")))
        else:
            words[language].update(found)
    return words


@functools.lru_cache(maxsize=1 << 16)
def _term(word: str, language: str) -> int:
    """0 for a word that does not count."""
    shortest = 3 if word.isdigit() else 1 if STARTS_IDEOGRAPHS.match(word) else 2
    is_function_word = _as_listed(word) in _stop_words(_language_of(word, language))
    if is_function_word or not shortest <= len(word) <= _LONGEST_WORD:
        return 0
    return _hash(word, language)


@functools.lru_cache(maxsize=1 << 16)
def _english(word: str, language: str) -> int:
    """The word's term when it is read as English; 0 if its own language gives that or none."""
    own, term = _term(word, language), _hash(word, "en")
    return 0 if own in (0, term) else term


def _hash(word: str, language: str) -> int:
    return xxhash.xxh3_64_intdigest(stem_of(word, language).encode())


def stem_of(word: str, language: str) -> str:
    """Without accents."""
    if language == "en":
        word = unaccented(word)
    elif language in _TURKIC:  # capitals may have lost the dots, which vowel harmony gives back
        word = _AFTER_BACK_VOWEL.sub("ı", word.replace("ı", "i"))
    stemmer = _stemmer(_language_of(word, language))
    with _stemming:
        return unaccented(stemmer.stemWord(word) if stemmer else word)


def _language_of(word: str, language: str) -> str:
    """Names and English terms on a page in another script meet their English stems."""
    return "en" if word.isascii() and language in _OTHER_SCRIPTS else language


@functools.cache
def _stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language, 0)
    except KeyError:
        return None


def _as_listed(word: str) -> str:
    """In Latin letters an accent tells a noun from a function word, as in "thé" and "té"."""
    return word.replace("ı", "i") if word < "\u0250" else unaccented(word)


@functools.cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(map(_as_listed, function_words(language)))
