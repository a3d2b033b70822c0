"""What is checked on a candidate's text as a string: phrases, and words that no spaces part."""

from collections.abc import Sequence

import regex

from websim.indexer.vectors.words import WITHOUT_SPACES, plain_letters, unaccented
from websim.search.words.kernel import Marks

LONGEST_SNIPPET = 240  # characters
_CROPPED, _LEAD = 110, 25
_PIECE = regex.compile(r"[^\W_]+|(?<=\w)[+#]+")


def has_phrases(text: str, phrases: Sequence[str]) -> bool:
    """Case, accents and the signs between words do not count. A phrase lies within one line."""
    text = unaccented(plain_letters(text))
    return all(regex.search(_pattern(phrase), text) for phrase in phrases)


def _pattern(phrase: str) -> str:
    pieces = _PIECE.findall(unaccented(plain_letters(phrase)))
    pattern = r"(?:[^\w\n]|_)*".join(map(regex.escape, pieces))
    is_spaced = pieces and not WITHOUT_SPACES.search(phrase)
    return rf"(?<![^\W_]){pattern}(?![^\W_])" if is_spaced else pattern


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
