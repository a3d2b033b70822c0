"""The words of a token, and the keys under which each word is found.

A token is text between spaces, such as `fetchTotals(work_mem,`. Its words are its smallest parts,
and each name that joins several of them, without the signs between.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import regex
from xxhash import xxh3_64_intdigest

from websim.indexer.vectors.terms import stem_of
from websim.indexer.vectors.words import (
    WITHOUT_SPACES,
    hidden_words,
    plain_letters,
    split_words,
    unaccented,
)

LONGEST_WORD = 100
# A key is the hash of a text and, in its last bits, how that text finds a word: as its spelling, or
# as the stem of the word or of its last part in some language. One look-up so finds them all.
KIND_BITS = 16
EXACT, CAPITALS, WITHIN, TAIL = 0, 1, 2, 1 << KIND_BITS - 1
_RUN = r"(?:[\p{L}\p{M}\p{N}]+(?:(?<=\d)(?:\.\d+)+)?(?:(?<=\p{L})(?:\+\+|#)(?!\p{L}))?)+"
_NAME = rf"{_RUN}(?:[-_'’‐‑]+{_RUN})*"
_SIGN = r"(?<![\w.)\]/-])(?:--?|__?|[.$@#%\\])(?=\p{L})"  # as in --help, .NET or @media
_CHAIN = regex.compile(rf"({_SIGN})?({_NAME}(?:(?:[./@]|::){_NAME})*)")
_LEVELS = regex.compile(_NAME), regex.compile(_RUN)
_PART = regex.compile(
    r"(?<=\p{Ll}\p{M}*|\d)(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})"
    r"|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L})(?=\d+\.\d)|(?<=[+#])(?=\d)"
)
_VERSION = regex.compile(r"[vV]\d+\.\d")
_PUNCTUATION = ".,;:!?()[]{}\"'“”‘’«»"
_SHORTER = regex.compile(r"\p{L}{3,}(?=(?:\d+|\+\+|#)$)")  # sqlite3 and Notepad++
_VOWEL = regex.compile("[aeiouy]")
COMPOUNDING = frozenset(("af", "da", "de", "et", "fi", "hu", "is", "lb", "nl", "no", "sv"))
_LEAST_PART, _LEAST_COMPOUND = 3, 7  # letters


class Name(NamedTuple):
    """`parts[start:end]` as one word."""

    word: str
    start: int
    end: int
    is_path: bool = False  # as `os.path` is, whose parts are names by themselves


class Words(NamedTuple):
    """A word is in lower case, unless it is written in capitals."""

    parts: list[str]
    names: list[Name]

    def by_wholeness(self) -> dict[str, bool]:
        """For each word, whether it stands by itself, and not only inside a longer name."""
        if not self.names:
            return dict.fromkeys(self.parts, True)
        found, inside = dict.fromkeys(self.parts, False), set[int]()
        for word, start, end, is_path in reversed(self.names):  # each before those inside it
            found[word] = found.get(word, False) or start not in inside
            inside.update(() if is_path else range(start, end))
        return found | {word: True for at, word in enumerate(self.parts) if at not in inside}


def words_of(token: str) -> Words:
    bare = token.rstrip(_PUNCTUATION).lstrip(_PUNCTUATION[1:])
    if bare.isascii() and bare.isalpha() and (bare[1:].islower() or bare.isupper()):
        return Words([_cased(bare)], [])
    found = Words([], [])
    if not token.isascii():
        token = plain_letters(token)
        if WITHOUT_SPACES.search(token):
            grams = split_words(" ".join(WITHOUT_SPACES.findall(token)))
            found.parts.extend(grams)
            found.names.extend(Name(each, 0, 0) for each in sorted(hidden_words(token) - {*grams}))
            token = WITHOUT_SPACES.sub(" ", token)
    for sign, chain in _CHAIN.findall(token):
        start = len(found.parts)
        _add(found, chain, 0)
        if sign:
            whole = _joined(found.parts[start:])
            found.names.append(Name(sign + whole, start, len(found.parts), True))
    if not (found.parts or found.names):  # an operator, such as && or ::
        found.parts.append(token.strip(_PUNCTUATION) or token)
    return found


def _add(found: Words, text: str, level: int) -> None:
    parts, names, start = found.parts, found.names, len(found.parts)
    if level == len(_LEVELS) or text.isalnum():
        parts += map(_cased, _PART.split(text[1:] if _VERSION.match(text) else text))
    else:
        for inner in _LEVELS[level].findall(text):
            _add(found, inner, level + 1)
    if len(parts) - start > 1 and not (names and names[-1][1:3] == (start, len(parts))):
        is_path = not level and not text.isalnum()
        names.append(Name(_joined(parts[start:]), start, len(parts), is_path))


def _joined(parts: list[str]) -> str:
    joined = parts[0]
    for part in parts[1:]:
        joined += f".{part}" if joined[-1].isdigit() and part[0].isdigit() else part
    return joined.lower()


def _cased(word: str) -> str:
    return word if len(word) > 1 and word.isupper() else lower_case(word)


def keys_of(word: str, language: str) -> list[int]:
    """Of a word on a page."""
    lower = lower_case(word)
    plain, own = hashed(unaccented(lower)), stem_kind(language)
    keys = [plain | EXACT, *(hashed(stem) | own for stem in stems_of(lower, language))]
    if lower != word:
        keys.append(plain | CAPITALS)
    if not lower.isalpha():
        keys += [hashed(unaccented(shorter)) | WITHIN for shorter in _within(lower)]
    elif language in COMPOUNDING and len(lower) >= _LEAST_COMPOUND:
        vowel = _VOWEL.search(unaccented(lower))
        first = max(vowel.end() if vowel else 0, _LEAST_PART)
        for at in range(first, len(lower) - _LEAST_PART + 1):
            keys += [hashed(stem) | own | TAIL for stem in stems_of(lower[at:], language)]
    return keys


def _within(word: str) -> Iterator[str]:
    """The shorter words that find it, as 2.4 finds 2.4.1."""
    if shorter := _SHORTER.match(word):
        yield shorter[0]
    while word.count(".") > 1:
        yield (word := word.rpartition(".")[0])


def lower_case(word: str) -> str:
    return word.replace("İ", "i").lower()


def stems_of(word: str, language: str) -> set[str]:
    """A stemmer reads accents, which people leave out."""
    if word.isascii():
        return {stem_of(word, language)}
    return {stem_of(word, language), stem_of(unaccented(word), language)}


@functools.cache
def stem_kind(language: str) -> int:
    return (xxh3_64_intdigest(language.encode(errors="replace")) & TAIL - 1) | 4


def hashed(word: str) -> int:
    """A key but for its kind."""
    return xxh3_64_intdigest(word.encode()) >> KIND_BITS << KIND_BITS
