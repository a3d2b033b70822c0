"""From what a person typed to terms and phrases."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from websim.indexer.vectors.words import unaccented
from websim.indexer.words import spellings
from websim.indexer.words.spellings import hashed, stem_kind
from websim.search.words.kernel import Forms, Keys

_QUOTED = re.compile(r'["“”„«»「」]([^"“”„«»「」]+)["“”«»「」]')
_PASSAGE_TOKENS = 16  # a longer query was pasted, with its quotation marks and its spelling
# All tuned on the training manuals of benchmarks.words, except for compounds, which they lack.
_OTHER_FORM, _WITHIN_WORD = 0.3, 0.2
_NOT_IN_CAPITALS, _FUNCTION_NOT_IN_CAPITALS = 0.7, 0.02
_PART_OF_NAME, _FUNCTION_WORD, _HIDDEN = 0.5, 0.5, 0.5
_AS_ONE = 0.7
_REPEATED = 0.6  # what a word of a passage gains each time that it recurs, at most


@dataclass(slots=True, eq=False)
class Term:
    word: str
    keys: Keys
    weight: float
    token: int  # its number among the tokens that were typed
    is_function_word: bool = False
    is_quoted: bool = False
    is_name: bool = False
    parts: Sequence["Term"] = ()  # those that a name joins
    # Once it is looked up: its words, how many pages have it, and what it can add to a score.
    forms: Forms = field(default_factory=list)
    holders: int = 0
    most: float = 0.0


@dataclass(slots=True)
class Parsed:
    is_passage: bool
    tokens: list[str] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)  # in the order typed, each word once
    phrases: list[str] = field(default_factory=list)
    quoted: set[tuple[Term, Term]] = field(default_factory=set)  # neighbours in a phrase


def parse(
    text: str,
    languages: tuple[str, ...],
    function_words: frozenset[str],
    corrected: dict[str, str] | None = None,
) -> Parsed:
    """A word is looked for in each of the `languages`, on the pages of that language."""
    text = text.encode(errors="replace").decode()
    query = Parsed(len(text.split()) > _PASSAGE_TOKENS)
    has_own_quotes = query.is_passage and not _QUOTED.fullmatch(text.strip())
    terms: dict[str, Term] = {}

    def add(word: str, weight: float) -> Term:
        if term := terms.get(word):
            term.weight += weight * _REPEATED * query.is_passage / (1 + term.weight)
            return term
        is_listed = word.lower() in function_words
        keys = _keys_of(word, languages, is_listed)
        is_slight = (is_listed and not word.isupper()) or not any(map(str.isalnum, word))
        weight *= _FUNCTION_WORD if is_slight else 1
        return terms.setdefault(word, Term(word, keys, weight, len(query.tokens), is_slight))

    for number, piece in enumerate([text] if has_own_quotes else _QUOTED.split(text)):
        is_quoted, sequence = number % 2, list[Term]()
        for token in piece.split():
            token = corrected.get(token, token) if corrected and not is_quoted else token
            words, names = spellings.words_of(token)
            weight = _PART_OF_NAME if names and names[-1].end else 1.0
            sequence += (parts := [add(word, weight) for word in words])
            for word, start, end, _ in names:
                if word not in terms and (end or len(word) > 1 or not parts):
                    name = add(word, 1.0 if end or not parts else _HIDDEN)
                    name.is_name, name.parts = bool(parts), parts[start:end]
                    for part in name.parts:  # a page that writes wifi has both parts of Wi-Fi
                        part.keys = name.keys | part.keys
            query.tokens.append(token)
        for a, b in () if is_quoted or query.is_passage else pairwise(sequence):
            if a.token != b.token:  # a page may write the two as one, as in work_mem
                as_one = {hashed(unaccented(a.word + b.word)) | spellings.EXACT: _AS_ONE}
                a.keys, b.keys = a.keys | as_one, b.keys | as_one
        if is_quoted and sequence:
            query.phrases.append(piece)
            query.quoted.update(pairwise(sequence))
            for term in sequence:
                term.is_quoted = True
    query.terms = list(terms.values())
    return query


@functools.lru_cache(maxsize=1 << 10)
def _keys_of(word: str, languages: tuple[str, ...], is_function_word: bool) -> Keys:
    """Never change them."""
    lower, keys, scale = spellings.lower_case(word), Keys(), 1.0
    plain = hashed(unaccented(lower))
    if lower != word:
        scale = _FUNCTION_NOT_IN_CAPITALS if is_function_word else _NOT_IN_CAPITALS
        keys[plain | spellings.CAPITALS] = 1.0
    keys[plain | spellings.EXACT] = scale
    keys[plain | spellings.WITHIN] = scale * _WITHIN_WORD
    for language in languages:
        for stem in spellings.stems_of(lower, language):
            key = (plain if stem == lower and stem.isascii() else hashed(stem)) | stem_kind(language)
            keys[key], keys[key | spellings.TAIL] = scale * _OTHER_FORM, scale * _WITHIN_WORD
    return keys
