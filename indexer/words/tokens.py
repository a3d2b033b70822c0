"""The words of a token, which is text between spaces, such as `fetchTotals(work_mem,`.

They are its smallest parts, and each name that joins some of them, without the signs between.
"""

from enum import Enum
from typing import NamedTuple

import regex
from xxhash import xxh3_64_hexdigest

from websim.indexer.vectors.words import (
    WITHOUT_SPACES,
    hidden_words,
    lower_case,
    plain_letters,
    split_words,
    unaccented,
)

_RUN = r"(?:[\p{L}\p{M}\p{N}]+(?:(?<=\d)(?:\.\d+)+)?(?:(?<=\p{L})(?:\+\+|#)(?!\p{L}))?)+"
_NAME = rf"{_RUN}(?:[-_'’‐‑&]+{_RUN})*"
_BEFORE = r"(?<![\w.:)\]-])(?:(?:--?|__?|[.@#%\\*!:<])(?=\p{L})|[\p{Sc}§])"  # --help, .NET or €50
_AFTER = r"[+*%\p{Sc}](?![\w+*])"  # A* or 15%
_CHAIN = regex.compile(rf"({_BEFORE})?({_NAME}(?:(?:[./@]|::|:(?=\d)){_NAME})*)({_AFTER})?")
_LEVELS = regex.compile(_NAME), regex.compile(_RUN)
_BETWEEN_PARTS = regex.compile(
    r"(?=\p{Lu})(?<=\p{Ll}\p{M}*)|(?<=\d)(?=\p{Lu}\p{L})(?<=\p{L}\d+)|(?<=\d)(?=\p{Lu}\p{Ll})"
    r"|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L})(?=\d+\.\d)|(?<=[+#])(?=\d)"
)
_VERSION = regex.compile(r"[vV]\d+\.\d")
_THOUSANDS = regex.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3}){1,5}(?!,?\d)")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")
_TITLE_SIGN = "\x07"  # no page's text has it
_SECTION, _IN_TITLE = regex.compile(r"^(?:\d+\.)+ "), regex.compile(r"[^\W_]+|[+#*=~<>]")
_OPENING, _CLOSING = "([{\"'“‘«", ".,;:!?()[]{}\"'“”’»"


class Join(Enum):
    CODE = 0  # work_mem or fetchTotals
    PROSE = 1  # sign-in or user's, which may also be written as two words
    PATH = 2  # os.path or --help, whose parts are names by themselves
    HIDDEN = 3  # letters of a script without spaces that may be a word; it has no parts


class Name(NamedTuple):
    """`parts[start:end]` as one word."""

    word: str
    start: int
    end: int
    join: Join


class Words(NamedTuple):
    """A word is in lower case, unless it is written in capitals."""

    parts: list[str]
    names: list[Name]  # each after those inside it

    def by_wholeness(self) -> dict[str, bool]:
        """For each word, whether it stands by itself, and not only inside a longer name.

        Each two parts of a name are a word too, as GitHub is in `openGitHubIssue`.
        """
        parts, found, inside = self.parts, dict.fromkeys(self.parts, False), set[int]()
        for word, start, end, join in reversed(self.names):
            found[word] = found.get(word, False) or start not in inside
            if end - start == 3 or (end - start > 3 and join is not Join.PATH):
                for at in range(start, end - 1):
                    found.setdefault(joined(parts[at : at + 2]), False)
            if join is Join.CODE:
                inside.update(range(start, end))
        for at, word in enumerate(parts):
            found[word] |= at not in inside
        return found


def title_word(title: str) -> str:
    """One word for a whole title, whatever its case, its punctuation and its section's number."""
    words = _IN_TITLE.findall(unaccented(plain_letters(_SECTION.sub("", title.strip()))))
    return _TITLE_SIGN + xxh3_64_hexdigest(" ".join(words).encode())


def words_of(token: str) -> Words:
    if token[0] == _TITLE_SIGN:
        return Words([], [Name(token, 0, 0, Join.HIDDEN)])
    bare = token.rstrip(_CLOSING).lstrip(_OPENING)
    if bare.isascii() and bare.isalpha() and (bare[1:].islower() or bare.isupper()):
        return Words([_cased(bare)], [])
    found = Words([], [])
    if not token.isascii():
        token = plain_letters(token).replace("♯", "#").replace("\ufe0f", "")
        if WITHOUT_SPACES.search(token):
            found.parts.extend(split_words(" ".join(WITHOUT_SPACES.findall(token))))
            hidden = sorted(hidden_words(token).difference(found.parts))
            found.names.extend(Name(word, 0, 0, Join.HIDDEN) for word in hidden)
            token = WITHOUT_SPACES.sub(" ", token)
    if "," in bare:
        token = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), token)
    for before, chain, after in _CHAIN.findall(token):
        start = len(found.parts)
        _add(found, chain, 0)
        if before or after:
            word = before + joined(found.parts[start:]) + after
            found.names.append(Name(word, start, len(found.parts), Join.PATH))
    found.parts.extend(() if token.isascii() else _EMOJI.findall(token))
    if not (found.parts or found.names):  # an operator, such as && or ::
        found.parts.append(bare or token)
    return found


def _add(found: Words, text: str, level: int) -> None:
    parts, names, start, join = found.parts, found.names, len(found.parts), Join.CODE
    if level == len(_LEVELS) or text.isalnum():
        parts += map(_cased, _BETWEEN_PARTS.split(text[1:] if _VERSION.match(text) else text))
    else:
        for inner in _LEVELS[level].findall(text):
            _add(found, inner, level + 1)
        join = Join.PATH if not level else Join.CODE if "_" in text else Join.PROSE
    if len(parts) - start > 1 and not (names and names[-1][1:3] == (start, len(parts))):
        names.append(Name(joined(parts[start:]), start, len(parts), join))


def joined(parts: list[str]) -> str:
    """A dot keeps two numbers apart."""
    word = parts[0]
    for part in parts[1:]:
        word += f".{part}" if word[-1].isdigit() and part[0].isdigit() else part
    return lower_case(word)


def _cased(word: str) -> str:
    return word if len(word) > 1 and word.isupper() else lower_case(word)
