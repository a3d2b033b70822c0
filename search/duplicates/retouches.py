"""Tells a change of wording from a change of fact, as far as the look of the words can."""

from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from websim.indexer.vectors.languages import function_words
from websim.indexer.vectors.words import split_words
from websim.search.duplicates.texts import PageText

_PUNCTUATION = ".,;:!?\"'()‘’“”„«»"
_PROSE = regex.compile(r"(?:\S+\s+){3,}\S*\w[\"'’”»)]*[.!?][\"'’”»)]*")
_LOWER_CASE = regex.compile(r"\p{Ll}[\p{Ll}\p{M}]*(?:['’-][\p{Ll}\p{M}]+)*")
_LONGEST_RETOUCH = 3  # words in a row
_MOST_RETOUCHED = 0.06  # of a page's words
_LEAST_SIBLING = 150  # words; in one template, a shorter text's one other word is its point
# Negations, numbers, units and opposites, in English, and the first two in a few more languages.
_FACT = regex.compile(
    r"no|not|none|nor|neither|never|nothing|nobody|without|cannot|only|except|\w+n['’]t"
    r"|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|half|twice"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dozens?|hundreds?|thousands?|\w+illions?"
    r"|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|last"
    r"|(?:second|minute|hour|day|week|month|year|mile|metre|meter|gram|euro|dollar|pound)s?"
    r"|true|false|yes|more|less|fewer|most|least|minimum|maximum|above|below|higher|lower|before"
    r"|left|right|north|south|east|west|(?:en|dis)abled?|(?:in|de)creased?|rose|fell|won|lost"
    r"|nicht|nie|kein\w*|ohne|zwei|drei|vier|fünf|ne|pas|jamais|sans|deux|trois|quatre|cinq"
    r"|nunca|sin|dos|tres|cuatro|cinco|non|mai|senza|não|sem|niet|geen|не|нет|без"
)
_NEGATING = ("un", "in", "im", "ir", "il", "dis", "non")


class Retouch(NamedTuple):
    """The words that a page has in one place, and those that its original has there."""

    new: list[str]
    old: list[str]


def retouches_of(sentence: str, original: str, language: str) -> list[Retouch] | None:
    """None if more than the wording differs."""
    if not _PROSE.fullmatch(sentence):
        return None
    ours, theirs = (_words(text, language) for text in (sentence, original))
    retouches = [
        Retouch(ours[edit.src_start : edit.src_end], theirs[edit.dest_start : edit.dest_end])
        for edit in Levenshtein.opcodes(ours, theirs)
        if edit.tag != "equal"
    ]
    return retouches if all(map(_is_wording, retouches)) else None


def are_light(
    retouches: list[Retouch], page: PageText, original: PageText, is_sibling: bool
) -> bool:
    """Whether they are few, and none swaps the subject of a page."""
    changed = sum(max(map(len, retouch)) for retouch in retouches)
    if changed > _MOST_RETOUCHED * len(page.words) or (
        is_sibling and len(page.words) < _LEAST_SIBLING
    ):
        return False
    for text, other, side in zip(
        (page, original), (original, page), zip(*retouches, strict=True), strict=True
    ):
        words = set(split_words(" ".join(word for each in side for word in each)))
        own = words - other.vocabulary - function_words(text.derived.language)
        named = set(split_words(text.info.url)) - set(split_words(other.info.url))
        if own & named or (is_sibling and any(text.words.count(word) > 1 for word in own)):
            return False
    return True


def is_plain(word: str) -> bool:
    """It is no name, number, negation or piece of code. A script without capitals has none."""
    return bool(_LOWER_CASE.fullmatch(word)) and not any(map(_FACT.fullmatch, word.split("-")))


def _words(sentence: str, language: str) -> list[str]:
    first, *rest = (word.strip(_PUNCTUATION).replace("’", "'") for word in sentence.split())
    return [first.lower() if first.lower() in function_words(language) else first, *rest]


def _is_wording(retouch: Retouch) -> bool:
    new, old = retouch
    return (
        max(len(new), len(old)) <= _LONGEST_RETOUCH
        and all(map(is_plain, new + old))
        and not any(_are_opposites(a, b) for a in new for b in old)
    )


def _are_opposites(a: str, b: str) -> bool:
    shorter, longer = sorted((a, b), key=len)
    return longer.endswith(shorter) and longer.removesuffix(shorter).rstrip("-") in _NEGATING
