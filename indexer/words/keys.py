"""The keys under which a page's word is found, and those that a typed word looks up.

A key is the hash of a text and, in its last bits, how that text finds a word: as its spelling, or
as the stem of the word or of its last part in some language. One look-up so finds all of them.
"""

import functools
from collections.abc import Iterator
from string import ascii_lowercase

import regex
from xxhash import xxh3_64_intdigest

from websim.indexer.vectors.terms import stem_of
from websim.indexer.vectors.words import lower_case, unaccented

Keys = dict[int, float]  # each with the weight of the words that it finds

KIND_BITS = 16
_EXACT, _CAPITALS, _WITHIN, _STEM, _TAIL = 0, 1, 2, 4, 1 << KIND_BITS - 1
_COMPOUNDING = frozenset(("af", "da", "de", "et", "fi", "hu", "is", "lb", "nl", "no", "sv"))
_LEAST_PART, _LEAST_COMPOUND = 3, 7  # letters
_VOWEL = regex.compile("[aeiouy]")
_WITH_NUMBER = regex.compile(r"((\p{L}{3,})(?:(\d{3,})|\d+|\+\+|#))\p{L}*")  # sha256sum, Notepad++
# The first two were tuned on the training manuals of benchmarks.words.
_OTHER_FORM, _NOT_IN_CAPITALS = 0.3, 0.7
_WITHIN_WORD, _FUNCTION_WORD_NOT_IN_CAPITALS = 0.2, 0.02


def keys_of(word: str, language: str) -> list[int]:
    """Of a word on a page."""
    lower, own = lower_case(word), _stem_kind(language)
    keys = [exact_key(lower), *(_hashed(stem) | own for stem in _stems(lower, language))]
    if lower != word:
        keys.append(keys[0] | _CAPITALS)
    if not lower.isalpha():
        keys += [exact_key(shorter) | _WITHIN for shorter in _within(lower)]
    elif language in _COMPOUNDING and len(lower) >= _LEAST_COMPOUND:
        vowel = _VOWEL.search(unaccented(lower))
        first = max(vowel.end() if vowel else 0, _LEAST_PART)
        for at in range(first, len(lower) - _LEAST_PART + 1):
            keys += [_hashed(stem) | own | _TAIL for stem in _stems(lower[at:], language)]
    return keys


def _within(word: str) -> Iterator[str]:
    """The shorter words that find it, as 2.4 finds 2.4.1."""
    if found := _WITH_NUMBER.fullmatch(word):
        yield from (shorter for shorter in found.groups() if shorter and shorter != word)
    if "." in word and (number := word.rstrip(ascii_lowercase)) != word:
        yield number
    while "." in word[1:]:
        yield (word := word.rpartition(".")[0])


@functools.lru_cache(maxsize=1 << 10)
def typed_keys(word: str, languages: tuple[str, ...], is_function_word: bool) -> Keys:
    """Never change them. Without `languages`, they find no other form of the word."""
    lower, keys, scale = lower_case(word), Keys(), 1.0
    exact = exact_key(lower)
    if lower != word:  # SQL's WITH is not the preposition
        scale = _FUNCTION_WORD_NOT_IN_CAPITALS if is_function_word else _NOT_IN_CAPITALS
        keys[exact | _CAPITALS] = 1.0
    keys[exact] = scale
    if languages:
        keys[exact | _WITHIN] = scale * _WITHIN_WORD
    hashes = {lower: _hashed(lower)}  # most languages agree
    for language in languages:
        for stem in _stems(lower, language):
            if stem not in hashes:
                hashes[stem] = _hashed(stem)
            key = hashes[stem] | _stem_kind(language)
            keys[key] = scale * _OTHER_FORM
            if language in _COMPOUNDING:
                keys[key | _TAIL] = scale * _WITHIN_WORD
    return keys


def exact_key(word: str) -> int:
    """Case and accents do not count."""
    return _hashed(unaccented(word)) | _EXACT


def _stems(word: str, language: str) -> set[str]:
    """A stemmer reads accents, which people leave out."""
    if word.isascii():
        return {stem_of(word, language)}
    return {stem_of(word, language), stem_of(unaccented(word), language)}


@functools.cache
def _stem_kind(language: str) -> int:
    return xxh3_64_intdigest(language.encode(errors="replace")) % _TAIL | _STEM


def _hashed(text: str) -> int:
    return xxh3_64_intdigest(text.encode()) >> KIND_BITS << KIND_BITS
