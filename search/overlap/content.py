"""The lines of two captures that count as their content: no dates, adverts or teasers."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import regex

from websim.core.blocks import BlockClass
from websim.core.page import Derived
from websim.indexer.derive import stored_blocks

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A word includes the space after it, so joining a text's words restores the text.
WORD = regex.compile(rf"(?:[{_UNSPACED}]\p{{M}}*|[^\s{_UNSPACED}]+)\s*")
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
_LETTERS = regex.compile(rf"[{_UNSPACED}]{{1,2}}|\p{{L}}+")
_LONGEST_TIMESTAMP = 160  # characters
_BESIDE_A_DATE, _BESIDE_A_TIMESTAMP = 4, 8  # words; with more, the date is part of a statement
_LINKS = (BlockClass.LINKS, BlockClass.NAVIGATION)
_LEAST_PASSAGE = 30  # characters; a shorter line can lie within another by chance


def plain(text: str) -> str:
    """Without what a design decides: letter case, spaces, and the shape of quotes and dashes."""
    return "".join(folded(text).split())


@dataclass(frozen=True)
class Line:
    text: str
    is_content: bool

    @cached_property
    def key(self) -> str:
        """Equal for lines that say the same. Empty for one that only tells the page's age."""
        if len(self.text) > _LONGEST_TIMESTAMP:
            return plain(self.text)
        spaced = " ".join(folded(self.text).split())
        undated, dates = DATE.subn("\0", spaced)
        others = len(_LETTERS.findall(undated))
        is_timestamp = others <= _BESIDE_A_TIMESTAMP and TIMESTAMP_WORD.search(undated)
        if dates and (not others or is_timestamp):
            return ""
        return "".join((undated if others <= _BESIDE_A_DATE else spaced).split())


def lines_of(derived: Derived) -> list[Line]:
    """All that a page shows. Its content is the main text and the headline."""
    blocks = stored_blocks(derived)
    is_all_content = "no_content_block" in derived.flags
    lines, has_begun = [], False
    classes = blocks.classes.tolist()
    for text, kind, following in zip(blocks.text, classes, [*classes[1:], None], strict=False):
        is_headline = kind == BlockClass.HEADING and not has_begun
        # Such as "See also", which belongs to the teasers below it.
        leads_links = following in _LINKS and len(text) < _LEAST_PASSAGE and text[-1:].isalpha()
        may_be_main = is_all_content or (kind <= BlockClass.MAIN_TEXT and not leads_links)
        has_begun |= kind <= BlockClass.MAIN_TEXT
        for line in filter(str.strip, text.split("\n")):
            lines.append(Line(line.strip(), is_headline or may_be_main))
    return lines


def contents(before: Derived | None, after: Derived | None) -> tuple[list[Line], list[Line]]:
    """The classifier may take a line for content in one capture and not in the other. If both
    show that line, it has not changed, and is left out."""
    old, new = (lines_of(derived) if derived else [] for derived in (before, after))
    return _content(old, new), _content(new, old)


def _content(lines: list[Line], others: list[Line]) -> list[Line]:
    content = {line.key for line in others if line.is_content}
    own = [line for line in lines if line.is_content and line.key]
    if all(line.key in content for line in own):
        return own
    rest = [line.key for line in others if not line.is_content]
    whole, joined = set(rest), "".join(rest)
    return [
        line
        for line in own
        if line.key in content
        or not (line.key in whole or (len(line.key) >= _LEAST_PASSAGE and line.key in joined))
    ]


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).translate(_PLAIN).casefold()
