"""What a word is, what a date looks like, and a text without its typography."""

import unicodedata

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A word includes the spaces around it, so joining a text's words restores the text.
WORD = regex.compile(rf"\s*(?:[{_UNSPACED}]\p{{M}}*|[^\s{_UNSPACED}]+)\s*|\s+")
_PLAIN = str.maketrans("‘’‚“”„«»–—‐", '\'\'\'"""""---', "\u00ad\u200b\u200c\u200d\u200e\u200f")

_YEAR, _DAY, _MONTH = r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th|er|\.)?", r"\p{L}[\p{L}\p{M}]+\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)\p{L}*\.?,? |\p{L}+, (?=\d))?"
_DATES = (
    rf"{_WEEKDAY}{_DAY}(?: de| of)?[ -]{_MONTH},?(?: de)?[ -]{_YEAR}",
    rf"{_WEEKDAY}{_MONTH} {_DAY},? {_YEAR}",
    rf"{_WEEKDAY}{_YEAR} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?[日일]?(?:t[\d:.+z-]+)?",
    rf"{_WEEKDAY}(?:\d\d?[-/.]\d\d?[-/.]{_YEAR}|\d\d?/\d\d?/\d\d)",
    r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?(?: ?(?:utc|gmt|[a-z]{1,3}t)\b)?",
    r"(?:\d+|an?) ?\p{L}+ ago|(?:vor|hace|il y a|há) \d+ \p{L}+",
    rf"© ?{_YEAR}(?:-{_YEAR})?",
)
DATE = regex.compile(rf"(?<![\p{{Latin}}\d])(?:{'|'.join(_DATES)})")
TIMESTAMP_WORD = regex.compile(
    r"\b(?:updated|modified|edited|published|posted|generated|reviewed)\b"
)


def plain(text: str) -> str:
    """Without what a design decides: letter case, spaces, and the shape of quotes and dashes."""
    return "".join(folded(text).split())


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold()
