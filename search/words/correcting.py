"""For a word that no page has, the nearest one that some do."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from websim.indexer.words.keys import exact_key
from websim.indexer.words.tokens import Join, words_of
from websim.search.words.kernel import Forms, Marked
from websim.search.words.pages import Pages, Scratch, letters_of
from websim.search.words.parsing import Parsed, Term
from websim.search.words.snippets import has_phrase

# A short word is one edit from many others, so each of these takes a number of letters.
_ANY_EDIT, _LETTER_REPLACED, _FIRST_LETTER_CHANGED, _TWO_EDITS = 3, 4, 6, 8
_LONGEST_SPLIT, _MOST_READ = 24, 30  # letters, and pages that have both halves
_LEAST_PART, _RESTS = 4, range(3, 13)  # letters of a compound
_NO_SHARES = array("d", [0] * 4)


class Corrector:
    def __init__(self, pages: Pages, scratch: Scratch) -> None:
        self._pages, self._sums, self._texts = pages, *scratch

    def corrections(self, query: Parsed) -> dict[str, str]:
        """By token as typed. Quoted words, function words and numbers stay as they are."""
        found: dict[str, str] = {}
        settled: set[str] = set()
        # A name comes before its parts.
        for term in sorted(query.terms, key=lambda term: -len(term.parts)):
            typed = query.tokens[term.token]
            if term.holders or term.is_quoted or not term.is_telling or typed in settled:
                continue
            if term.join not in (None, Join.CODE) and all(part.holders for part in term.parts):
                continue
            nearest, written = self._nearest(term), found.get(typed, typed)
            if nearest and (place := _spelt(term.word).search(written)):
                found[typed] = written[: place.start()] + nearest + written[place.end() :]
                settled.update([typed] * bool(term.parts))
        return found

    def _nearest(self, term: Term) -> str | None:
        word = term.word.lower()
        if not term.parts and (two := self._as_two_words(word)):
            return two
        is_acronym = term.word != word and len(word) <= _LETTER_REPLACED
        if len(word) < _ANY_EDIT or is_acronym or not word.isalpha():
            return None
        nearest = self._commonest(self._edited(word, 1))
        if term.parts:  # names lie close together, so only one of as many parts will do
            return nearest if nearest and len(words_of(nearest).parts) == len(term.parts) else None
        return (
            nearest
            or self._commonest(self._edited(word, 2) if len(word) >= _TWO_EDITS else ())
            or self._commonest(self._compounds(word))
        )

    def _as_two_words(self, word: str) -> str | None:
        """If a page has them one after the other, as "log in" or "RFC 7231"."""
        for at in range(1, len(word) if len(word) <= _LONGEST_SPLIT else 0):
            is_boundary = word[at - 1].isdigit() != word[at].isdigit()
            if not word.isalnum() or not (
                is_boundary or (word.isalpha() and 1 < at < len(word) - 1)
            ):
                continue
            halves = [self._forms(word[:at]), self._forms(word[at:])]
            if all(map(any, halves)) and self._is_phrase(f"{word[:at]} {word[at:]}", halves):
                return f"{word[:at]} {word[at:]}"
        return None

    def _is_phrase(self, phrase: str, halves: list[Forms]) -> bool:
        for bit, forms in enumerate(halves):
            self._sums.add(forms, 1.0, 1 << bit)
        pages, sums, _ = self._sums.take(self._pages.counted, 3, 3)
        best, marked = pages[np.lexsort((self._pages.ids[pages], -sums))[:_MOST_READ]], -1
        for index, row in map(self._pages.in_index, sorted(best.tolist())):
            if index != marked:
                self._texts[index].mark(Marked(halves, _NO_SHARES, _NO_SHARES, 1, 0), index)
                marked = index
            if has_phrase(self._texts[index].lines(row, 2), phrase):
                return True
        return False

    def _edited(self, word: str, edits: int) -> list[str]:
        own, likely = letters_of(np.array([word])), set[str]()
        for length in range(len(word) - edits, len(word) + edits + 1):
            words, letters = self._pages.words_of_length(length)
            changed = 2 * edits - abs(length - len(word))
            likely.update(words[np.bitwise_count(letters ^ own) <= changed].tolist())
        near = process.extract(word, likely, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return [
            other
            for other, _, _ in near
            if (other[0] == word[0] or (len(word) >= _FIRST_LETTER_CHANGED and edits == 1))
            and (set(word) <= set(other) or len(word) >= _LETTER_REPLACED)
        ]

    def _compounds(self, word: str) -> list[str]:
        """The words that end with it, as thunderstorm does, or begin with it."""
        own, found = letters_of(np.array([word])), []
        for rest in _RESTS if len(word) >= _LEAST_PART else ():
            words, letters = self._pages.words_of_length(len(word) + rest)
            likely = words[letters & own == own]
            is_part = np.strings.endswith(likely, word) | np.strings.startswith(likely, word)
            found += likely[is_part].tolist()
        return found

    def _forms(self, word: str) -> Forms:
        return self._sums.find({exact_key(word): 1.0})

    def _commonest(self, words: Iterable[str]) -> str | None:
        """As pages write it: a name gets its signs back, as `work_mem` does."""
        counts = {word: self._sums.count(self._forms(word)) for word in sorted(set(words))}
        if not any(counts.values()):
            return None
        word = max(counts, key=counts.__getitem__)
        written, spelt = Counter[str](), _spelt(word)
        for index, own in zip(self._pages.indexes, self._forms(word), strict=True):
            for token in (token for each in own for token in index.tokens_with(each)):
                if found := spelt.search(token):
                    if found[0] == word:
                        return word
                    written[found[0]] += 1
        return max(sorted(written), key=written.__getitem__, default=word)


def _spelt(word: str) -> re.Pattern[str]:
    return re.compile(r"[\W_]*".join(map(re.escape, word)), re.IGNORECASE)
