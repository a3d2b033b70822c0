"""For a word that no page has, the nearest one that some do."""

import re
from collections import Counter

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from websim.indexer.vectors.words import unaccented
from websim.indexer.words.spellings import EXACT, hashed
from websim.search.words.kernel import Forms, Sums
from websim.search.words.pages import Pages, letters_of
from websim.search.words.parsing import Parsed, Term

# A short word is one edit from many others, so each of these takes a number of letters.
_ANY_EDIT, _LETTER_REPLACED, _FIRST_LETTER_CHANGED, _TWO_EDITS = 3, 4, 6, 8
_PROSE_JOINS = re.compile("[-‐‑'’/]")


def corrections(query: Parsed, pages: Pages, sums: Sums) -> dict[str, str]:
    """By token as typed. Quoted words and numbers stay as they are."""
    found: dict[str, str] = {}
    unknown = [term for term in query.terms if not (term.holders or term.is_quoted)]
    unknown.sort(key=lambda term: -len(term.parts))  # a whole name before its parts
    whole: set[str] = set()
    for term in unknown:
        typed = query.tokens[term.token]
        written = found.get(typed, typed)
        is_two_words = _PROSE_JOINS.search(typed) and all(part.holders for part in term.parts)
        if typed in whole or (term.parts and (is_two_words or term.parts[0].is_quoted)):
            continue
        nearest = _nearest(term, pages, sums)
        if nearest and (place := _spelt(term.word).search(written)):
            found[typed] = written[: place.start()] + nearest + written[place.end() :]
            whole.update([typed] * bool(term.parts))
    return found


def _nearest(term: Term, pages: Pages, sums: Sums) -> str | None:
    """The fewest edits away, and of those the one that most pages have."""
    word = term.word.lower()
    is_acronym = term.word != word and len(word) <= _LETTER_REPLACED
    if len(word) < _ANY_EDIT or is_acronym or not word.isalpha():
        return None
    own = letters_of(np.array([word]))
    for edits in range(1, 2 + (len(word) >= _TWO_EDITS)):
        likely: set[str] = set()
        for length in range(len(word) - edits, len(word) + edits + 1):
            words, letters = pages.words_of_length(length)
            changed = 2 * edits - abs(length - len(word))
            likely.update(words[np.bitwise_count(letters ^ own) <= changed].tolist())
        near = process.extract(word, likely, scorer=OSA.distance, score_cutoff=edits, limit=None)
        forms = {
            other: sums.find({hashed(unaccented(other)) | EXACT: 1.0})
            for other, _, _ in sorted(near)
            if (other[0] == word[0] or len(word) >= _FIRST_LETTER_CHANGED)
            and (set(word) <= set(other) or len(word) >= _LETTER_REPLACED)
        }
        counts = {other: sums.count(forms[other]) for other in forms}
        if any(counts.values()):
            nearest = max(counts, key=counts.__getitem__)
            return _as_written(nearest, forms[nearest], pages)
    return None


def _as_written(word: str, forms: Forms, pages: Pages) -> str:
    """A name gets its signs back, as `work_mem` does."""
    written, spelt = Counter[str](), _spelt(word)
    for index, own in zip(pages.indexes, forms, strict=True):
        for token in (token for each in own for token in index.tokens_with(each)):
            if found := spelt.search(token):
                if found[0] == word:
                    return word
                written[found[0]] += 1
    return max(sorted(written), key=written.__getitem__, default=word)


def _spelt(word: str) -> re.Pattern[str]:
    return re.compile(r"[\W_]*".join(map(re.escape, word)), re.IGNORECASE)
