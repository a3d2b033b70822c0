"""What is checked on a candidate's text as a string: phrases, and words that no spaces part."""

import functools
from collections.abc import Sequence

import regex

from websim.indexer.vectors.words import WITHOUT_SPACES, plain_letters, unaccented
from websim.search.words.kernel import Marks

LONGEST_SNIPPET = 240  # characters
_ABBREVIATION = 2  # letters, as in Dr. or U.S.
_CROPPED, _LEAD = 110, 25
_PIECE = regex.compile(r"([\W_]*?)([^\W_]+|(?<=\w)[+#]+)")
_SENTENCE_END = regex.compile(r"[.!?]\s|。")
_ANY_GAP, _GAP = r"(?:[^\w\n]|_)*", rf"(?:(?!{_SENTENCE_END.pattern})[^\w\n]|_)*"


def has_phrase(text: str, phrase: str) -> bool:
    """Case, accents and signs do not count, but the end of a line or of a sentence does."""
    return bool(text and _pattern(phrase).search(unaccented(plain_letters(text))))


@functools.lru_cache(maxsize=16)
def _pattern(phrase: str) -> regex.Pattern[str]:
    pattern = before = ""
    for signs, letters in _PIECE.findall(unaccented(plain_letters(phrase))):
        if pattern:
            may_stop = _SENTENCE_END.search(signs) or len(before) <= _ABBREVIATION
            pattern += _ANY_GAP if may_stop else _GAP
        before = letters
        pattern += "v?" * letters[0].isdigit() + "[-'’.,]?".join(map(regex.escape, letters))
    is_spaced = pattern and not WITHOUT_SPACES.search(phrase)
    return regex.compile(rf"(?<![^\W_]){pattern}(?!(?<=\w)[^\W_])" if is_spaced else pattern)


def narrowed(snippet: str, marks: Marks, words: Sequence[str]) -> tuple[str, Marks]:
    """For tokens as long as sentences: marks only the words in them, and cuts the rest short."""
    pattern = regex.compile("|".join(map(regex.escape, words)), regex.IGNORECASE)
    spans: list[tuple[int, int]] = []
    for start, end in marks:
        inside = [each.span() for each in pattern.finditer(snippet, start, end, overlapped=True)]
        for left, right in inside or [(start, end)]:
            if spans and left <= spans[-1][1]:
                left = spans.pop()[0]
            spans.append((left, right))
    start = max(max(spans, key=lambda span: span[1] - span[0], default=(0, 0))[0] - _LEAD, 0)
    if len(snippet) <= (_CROPPED if WITHOUT_SPACES.search(snippet) else LONGEST_SNIPPET):
        return snippet, tuple(spans)
    end, lead = start + _CROPPED, "…" * (start > 0)
    shift = len(lead) - start
    kept = ((max(a, start) + shift, min(b, end) + shift) for a, b in spans if start < b and a < end)
    return lead + snippet[start:end] + "…" * (end < len(snippet)), tuple(kept)
