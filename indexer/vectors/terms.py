"""From text to terms: words, without function words, stemmed and named by a stable hash.

A page also counts the English reading of each word that its own language stems otherwise, at the
light weight of Links. So pages in two languages share their names and technical terms.
"""

import functools
from collections import Counter
from collections.abc import Sequence
from itertools import repeat

import regex
import xxhash

from websim.core.blocks import BlockClass
from websim.core.page import TermCounts
from websim.indexer.vectors.languages import function_words
from websim.indexer.vectors.stems import OTHER_SCRIPTS, Tally, has_length, stem
from websim.indexer.vectors.words import split_words as split_words
from websim.indexer.vectors.words import unaccented

_TURKIC = ("tr", "az")  # I is the capital of ı there
_AFTER_BACK_VOWEL = regex.compile(r"(?<=[aou][^aoueöü]*)i")


def count_terms(texts: Sequence[str], language: str) -> TermCounts:
    """F(t, d, c), from the text of each class in BlockClass order."""
    tally = Tally()
    foreign: list[tuple[list[str], list[int], list[int]]] = []
    for kind, text in enumerate(texts):
        for reading, counted in _by_language(text, language).items() if text else ():
            words = sorted(counted, key=counted.__getitem__, reverse=True)
            counts = sorted(counted.values(), reverse=True)
            terms = list(map(_term, words, repeat(reading)))
            tally.add(kind, words, terms, counts)
            if kind <= BlockClass.LINKS and reading != "en":
                foreign.append((words, list(map(_english, words, repeat(reading))), counts))
    for columns in foreign:
        tally.add(BlockClass.LINKS, *columns)
    return tally.table()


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
    is_foreign = word.isascii() and language in OTHER_SCRIPTS
    if not has_length(word) or _as_listed(word) in _stop_words("en" if is_foreign else language):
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
    return unaccented(stem(word, language))


def _as_listed(word: str) -> str:
    """In Latin letters an accent tells a noun from a function word, as in "thé" and "té"."""
    return word.replace("ı", "i") if word < "\u0250" else unaccented(word)


@functools.cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(map(_as_listed, function_words(language)))
