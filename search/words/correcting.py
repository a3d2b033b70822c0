"""For a word that no page has, the nearest one that some do."""

import re
from collections import Counter

from rapidfuzz import process
from rapidfuzz.distance import OSA

from websim.indexer.words.spellings import exact_key
from websim.search.words.kernel import Sums
from websim.search.words.pages import Pages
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
        place = _spelt(term.word).search(written)
        if typed in whole or not place or any(part.is_quoted for part in term.parts):
            continue
        is_two_words = _PROSE_JOINS.search(place[0]) and all(part.holders for part in term.parts)
        if not is_two_words and (nearest := _nearest(term, pages, sums)):
            found[typed] = written[: place.start()] + nearest + written[place.end() :]
            whole.update([typed] * bool(term.parts))
    return found


def _nearest(term: Term, pages: Pages, sums: Sums) -> str | None:
    """The fewest edits away, and of those the one that most pages have."""
    word = term.word.lower()
    is_acronym = term.word != word and len(word) <= _LETTER_REPLACED
    if len(word) < _ANY_EDIT or is_acronym or not word.isalpha():
        return None
    for edits in range(1, 2 + (len(word) >= _TWO_EDITS)):
        near = [
            other
            for length in range(len(word) - edits, len(word) + edits + 1)
            for other, _, _ in process.extract(
                word, pages.words_of_length(length), scorer=OSA.distance, score_cutoff=edits,
                limit=None,
            )
            if (other[0] == word[0] or len(word) >= _FIRST_LETTER_CHANGED)
            and (set(word) <= set(other) or len(word) >= _LETTER_REPLACED)
        ]  # fmt: skip
        counts = {other: sums.count({exact_key(other): 1.0}) for other in sorted(near)}
        if any(counts.values()):
            return _as_written(max(counts, key=counts.__getitem__), pages)
    return None


def _as_written(word: str, pages: Pages) -> str:
    """A name gets its signs back, as `work_mem` does."""
    keys, spelt = {exact_key(word): 1.0}, _spelt(word)
    tokens = (token.decode() for index in pages.postings for token in index.tokens_with(keys))
    forms = Counter(found[0] for found in map(spelt.search, set(tokens)) if found)
    return word if word in forms else max(sorted(forms), key=forms.__getitem__, default=word)


def _spelt(word: str) -> re.Pattern[str]:
    return re.compile(r"[\W_]*".join(map(re.escape, word)), re.IGNORECASE)
