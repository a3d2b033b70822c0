"""From text to words, in any script, and from a word to its letters without accents."""

import functools
import unicodedata
from collections.abc import Sequence

import regex

_IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"(?V1)[{_IDEOGRAPHS}]+|[{_UNSPACED}]+|[\p{{L}}\p{{M}}\p{{N}}--[{_IDEOGRAPHS}{_UNSPACED}]]+"
)
_ASCII_WORD = regex.compile(r"[a-z0-9]+")
_ASCII_FOLDED = bytes(
    byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in bytes(range(256)).lower()
)
_SHORT = 24
STARTS_IDEOGRAPHS, _STARTS_UNSPACED = map(regex.compile, (f"[{_IDEOGRAPHS}]", f"[{_UNSPACED}]"))
# Japanese writes its grammar in hiragana, and Chinese has a few characters that do the same job.
_GRAMMAR = regex.compile(r"\p{Hiragana}+|[的了是在和也就都及與与这這那]")
_HIRAGANA_WORD = regex.compile(r"\p{Hiragana}+")
_LETTER = regex.compile(r"\X")
WITHOUT_SPACES = regex.compile(f"[{_IDEOGRAPHS}{_UNSPACED}]+")
_PAIR = regex.compile(r"[\p{Han}\p{Katakana}ー]{2}|[\p{Hiragana}ー]{2}")
_SYLLABLE = regex.compile(r"(?V1)[\p{Han}\p{Hangul}--[的了是在也就及與与这這那]]")
_UNSPACED_RUN = regex.compile(f"[{_UNSPACED}]+")
# Joiners, direction marks, and the optional vowel signs of Arabic and Hebrew.
_SILENT = regex.compile(r"[\u00ad\u200c-\u200f\u2060-\u2069\u0591-\u05bd\u0640\u064b-\u0652]")
_SILENT_IN_LATIN = regex.compile(r"(?<=\p{Latin})\u200b(?=\p{Latin})")
_LATIN, _GREEK_OR_CYRILLIC = regex.compile(r"\p{Latin}"), regex.compile(r"[\p{Greek}\p{Cyrillic}]")
_LOOK_ALIKES = str.maketrans(
    "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХІЈЅοανρικΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijsdhqwlABEKMHOPCTXIJSoavpikABEZHIKMNOPTYX",
)
_FOREIGN_WORD = regex.compile(r"(?<!\p{L})\p{L}*[\p{Greek}\p{Cyrillic}]\p{L}*")
# The marks that people leave out when they type: accents, Hebrew points, the Arabic hamza and the
# Devanagari nukta. The breve of й stays, as do the vowel signs of Indic scripts and Thai.
_ACCENT = regex.compile(
    r"(?<!\p{Cyrillic})\u0306|[\u0300-\u0305\u0307-\u036f\u05bf\u05c1\u05c2\u05c7\u0653-\u0655"
    r"\u0670\u093c]"
)
# Letters that Unicode does not take apart, and those that keyboards of one script disagree on.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("ıłøđðħŧəىیک", "iloddhteييك", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)


def split_words(text: str) -> list[str]:
    """In lower case. Scripts without spaces give overlapping pairs or triples of letters."""
    pieces = text.encode(errors="replace").translate(_ASCII_FOLDED).decode().split()
    if text.isascii():
        return pieces
    words = []
    for piece in pieces:
        if piece.isascii():
            words.append(piece)
        else:
            words += _split_short(piece) if len(piece) < _SHORT else split_by_script(piece)
    return words


@functools.lru_cache(maxsize=1 << 15)
def _split_short(piece: str) -> tuple[str, ...]:
    return tuple(split_by_script(piece))


def split_by_script(text: str) -> list[str]:
    """The rules behind `split_words`, which spares them what is ASCII or was seen before."""
    if text.isascii():
        return list(_ASCII_WORD.findall(text.lower()))
    words = []
    for word in _WORD.findall(lower_case(plain_letters(text))):
        if word[0] < "\u0e00":
            words.append(word)
        elif STARTS_IDEOGRAPHS.match(word):
            parts = [word] if _HIRAGANA_WORD.fullmatch(word) else _GRAMMAR.split(word)
            words += [gram for part in parts if part for gram in _grams(part, 2)]
        elif _STARTS_UNSPACED.match(word):
            words += _grams(_LETTER.findall(word), 3)
        else:
            words.append(word)
    return words


def hidden_words(text: str) -> set[str]:
    """What may be a word in a script without spaces, though `split_words` does not give it."""
    words = {*_PAIR.findall(text, overlapped=True), *_SYLLABLE.findall(text)}
    for letters in map(_LETTER.findall, _UNSPACED_RUN.findall(text)):
        words.update(letters, _grams(letters, 2))
    return words


def plain_letters(text: str) -> str:
    """Without signs that do not show, and with one form of each letter."""
    text = unicodedata.normalize("NFKC", _SILENT_IN_LATIN.sub("", _SILENT.sub("", text)))
    return _without_look_alikes(text) if _GREEK_OR_CYRILLIC.search(text) else text


def lower_case(text: str) -> str:
    return text.replace("İ", "i").lower()


def unaccented(word: str) -> str:
    """The same for a word in any case, and with or without its accents."""
    if word.isascii():
        return word.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def _grams(letters: Sequence[str], size: int) -> list[str]:
    return ["".join(letters[i : i + size]) for i in range(max(len(letters) - size + 1, 1))]


def _without_look_alikes(text: str) -> str:
    """In a word that is otherwise Latin, a Cyrillic or Greek letter reads as the one it mimics."""

    def fold(found: regex.Match[str]) -> str:
        folded = found[0].translate(_LOOK_ALIKES)
        mimics = _LATIN.search(found[0]) and not _GREEK_OR_CYRILLIC.search(folded)
        return str(folded if mimics else found[0])

    return str(_FOREIGN_WORD.sub(fold, text))
