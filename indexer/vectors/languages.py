"""A page's language, and its function words."""

import contextlib
import functools
import threading
import unicodedata
from importlib import resources
from typing import Any

_SAMPLE_CHARS = 1500
_ENOUGH_CHARS = 200  # of shorter texts, the page's own word for it is the better guess
_SURE = 0.9
_SAME_STEMMER = {"nb": "no", "nn": "no"}
_ONLY_ENGLISH = frozenset(
    ("the", "and", "that", "this", "with", "from", "which", "you", "your", "are", "have", "not")
)
_LEAST_ENGLISH = 0.05  # their share of the words; in English prose it is about 0.13
_MOST_NOT_ASCII = 0.02  # further bytes for each character, which leaves room for quotation marks
_loading = threading.Lock()


def detect_language(text: str, declared: str = "") -> str:
    """An ISO 639-1 code. The text decides where it can, since pages often declare it wrongly."""
    declared = declared.replace("_", "-").partition("-")[0]
    if not (declared.isalpha() and len(declared) == 2):
        declared = ""
    start = max(len(text) - _SAMPLE_CHARS, 0) // 4
    sample = text[start : start + _SAMPLE_CHARS]
    if len(text) < _ENOUGH_CHARS and (declared or text.isascii()):
        language = declared or "en"
    elif declared in ("", "en") and _is_plainly_english(sample):
        language = "en"
    else:
        language, confidence = _identifier().rank(sample.lower())[0]
        if confidence < _SURE:
            language = declared or ("en" if text.isascii() else language)
    return _SAME_STEMMER.get(language, language)


def _is_plainly_english(sample: str) -> bool:
    """Spares most English pages the model, which takes longer than the rest of their terms."""
    if len(sample.encode(errors="replace")) > (1 + _MOST_NOT_ASCII) * len(sample):
        return False
    words = sample.lower().split()
    halves = words[: len(words) // 2], words[len(words) // 2 :]
    found = (sum(map(_ONLY_ENGLISH.__contains__, half)) for half in halves)
    return min(found) >= max(_LEAST_ENGLISH * len(words) / 2, 1)


@functools.cache
def function_words(language: str) -> frozenset[str]:
    """In lower case. A language without a list has none, and MIDF alone weighs its words."""
    lists = resources.files(__package__).joinpath("function_words.txt").read_text("utf-8")
    for entry in lists.split("\n\n")[1:]:
        codes, _, words = entry.partition(":")
        if language in codes.split():
            return frozenset(unicodedata.normalize("NFKC", words).split())
    return frozenset()


def preload_language_model() -> None:
    """It takes most of a second. What goes wrong here is raised when the model is needed."""
    with _loading, contextlib.suppress(OSError):
        _identifier()


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
