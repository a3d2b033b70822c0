"""From text to terms: words, without stop words, stemmed and named by a stable hash."""

import functools
import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import regex
import Stemmer
import xxhash

from websim.core.blocks import BlockClass
from websim.core.page import TermCounts
from websim.indexer.vectors.languages import likely_languages, stop_words

_IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"(?V1)[{_IDEOGRAPHS}]+|[{_UNSPACED}]+|[\p{{L}}\p{{M}}\p{{N}}--[{_IDEOGRAPHS}{_UNSPACED}]]+"
)
_ASCII_WORD = regex.compile(r"[a-z0-9]+")
_STARTS_IDEOGRAPHS, _STARTS_UNSPACED = map(regex.compile, (f"[{_IDEOGRAPHS}]", f"[{_UNSPACED}]"))
# Japanese writes its grammar in hiragana, and Chinese has a few characters that do the same job.
_GRAMMAR = regex.compile(r"\p{Hiragana}+|[的了是在和也就都及與与这這那]")
_HIRAGANA_WORD = regex.compile(r"\p{Hiragana}+")
_LETTER = regex.compile(r"\X")
# Joiners, direction marks, and the optional vowel signs of Arabic and Hebrew.
_SILENT = regex.compile(r"[\u00ad\u200c-\u200f\u2060-\u2069\u0591-\u05bd\u0640\u064b-\u0652]")
_SILENT_IN_LATIN = regex.compile(r"(?<=\p{Latin})\u200b(?=\p{Latin})")
_LATIN, _GREEK_OR_CYRILLIC = regex.compile(r"\p{Latin}"), regex.compile(r"[\p{Greek}\p{Cyrillic}]")
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХІЈЅοανρικΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijsdhqwlABEKMHOPCTXIJSoavpikABEZHIKMNOPTYX",
)
_FOREIGN_WORD = regex.compile(r"\p{L}*[\p{Greek}\p{Cyrillic}]\p{L}*")
_LONGEST_WORD = 40
_stemming = threading.Lock()  # a stemmer holds state


def count_terms(texts: Sequence[str], language: str) -> TermCounts:
    """F(t, d, c), from the text of each class in BlockClass order."""
    terms, classes, counts, words = [], [], [], []
    for kind, text in enumerate(texts):
        for word, count in Counter(split_words(text)).most_common():
            if term := _term(word, language):
                terms.append(term)
                classes.append(kind)
                counts.append(count)
                words.append(word)
    hashes, first, row = np.unique(np.array(terms, np.uint64), True, True)
    table = np.zeros((len(hashes), len(BlockClass)), np.int64)
    np.add.at(table, (row, np.array(classes, np.intp)), counts)
    capped = table.clip(max=np.iinfo(np.uint16).max).astype(np.uint16)
    return TermCounts(hashes, capped, [words[i] for i in first.tolist()])


def count_words(text: str, version: int) -> TermCounts:
    """The words of a query, as Main Text.

    A few words seldom show their language, so each is stemmed in every language that it may be in.
    """
    texts = [text if kind == BlockClass.MAIN_TEXT else "" for kind in BlockClass]
    readings = [count_terms(texts, language) for language in likely_languages(text)]
    terms, first = np.unique(np.concatenate([reading.terms for reading in readings]), True)
    words = [word for reading in readings for word in reading.words]
    counts = np.vstack([reading.counts for reading in readings])
    return TermCounts(terms, counts[first], [words[i] for i in first.tolist()])


def split_words(text: str) -> list[str]:
    """Scripts without spaces give overlapping pairs or triples of letters."""
    if text.isascii():
        return list(_ASCII_WORD.findall(text.lower()))
    text = unicodedata.normalize("NFKC", _SILENT_IN_LATIN.sub("", _SILENT.sub("", text)))
    if _GREEK_OR_CYRILLIC.search(text):
        text = _without_look_alikes(text)
    words = []
    for word in _WORD.findall(text.replace("İ", "i").lower()):
        if word[0] < "\u0e00":
            words.append(word)
        elif _STARTS_IDEOGRAPHS.match(word):
            parts = [word] if _HIRAGANA_WORD.fullmatch(word) else _GRAMMAR.split(word)
            words += [gram for part in parts if part for gram in _grams(part, 2)]
        elif _STARTS_UNSPACED.match(word):
            words += _grams(_LETTER.findall(word), 3)
        else:
            words.append(word)
    return words


def _grams(letters: Sequence[str], size: int) -> list[str]:
    return ["".join(letters[i : i + size]) for i in range(max(len(letters) - size + 1, 1))]


def _without_look_alikes(text: str) -> str:
    """In a word that is otherwise Latin, a Cyrillic or Greek letter reads as the one it mimics."""

    def fold(found: regex.Match[str]) -> str:
        folded = found[0].translate(_LOOK_ALIKES)
        mimics = _LATIN.search(found[0]) and not _GREEK_OR_CYRILLIC.search(folded)
        return str(folded if mimics else found[0])

    return str(_FOREIGN_WORD.sub(fold, text))


@functools.lru_cache(maxsize=1 << 16)
def _term(word: str, language: str) -> int:
    """The hash of the word's stem; 0 for a word that does not count."""
    shortest = 3 if word.isdigit() else 1 if _STARTS_IDEOGRAPHS.match(word) else 2
    if not shortest <= len(word) <= _LONGEST_WORD or word in stop_words(language):
        return 0
    # Names and English terms on a page in another script meet their English stems.
    stemmer = _stemmer("en" if word.isascii() and language in _OTHER_SCRIPTS else language)
    with _stemming:
        stem = stemmer.stemWord(word) if stemmer else word
    return xxhash.xxh3_64_intdigest(stem.encode())


_OTHER_SCRIPTS = frozenset("ar bg el fa he hi hy ja ka ko ne ru ta th uk ur yi zh".split())  # noqa: SIM905


@functools.cache
def _stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language, 0)
    except KeyError:
        return None
