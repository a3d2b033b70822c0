"""A page's language, and the words that carry no meaning in it."""

import functools
from typing import Any

_SAMPLE_CHARS = 1500
_ENOUGH_CHARS = 200  # of shorter texts, the page's own word for it is the better guess
_SURE = 0.9
_SAME_STEMMER = {"nb": "no", "nn": "no"}
# The public English and Russian lists drop words such as "computer" and "книга". These hold
# function words alone.
_ENGLISH = frozenset(
    """
    about above after again against all almost also although always am among an and another any
    are aren as at be because been before being below between both but by can cannot could couldn
    did didn do does doesn doing don down during each either else even ever every few for from
    further get gets got had hadn has hasn have haven having he her here hers herself him himself
    his how however if in into is isn it its itself just least less like ll many may me might more
    most much must my myself neither no nor not now of off often on once one only onto or other
    others our ours ourselves out over own per quite rather re really said same say says shall she
    should shouldn since so some still such than that the their theirs them themselves then there
    these they this those though through thus to too toward towards under until up upon us ve very
    via was wasn we well were weren what when where whether which while who whom whose why will
    with within without would wouldn yet you your yours yourself yourselves
    """.split()  # noqa: SIM905
)
_RUSSIAN = frozenset(
    """
    без более будет будут бы был была были было быть вам вас ведь весь во вот все всего всех всё
    вы где да даже для до его ее её ей ему если есть еще ещё же за здесь из или им их как какой
    когда кто ли либо между меня мне много может можно мой мы на над нам нас не него нее ней нет ни
    них но ну об один он она они оно от очень перед по под после потом потому при про свой свои
    своей своих себе себя со та так также такой там те тебя тем то того тоже той только том тот
    тут ты уже хотя чего чем через что чтобы эта эти этим этих это этого этой этом этот эту
    которая которого которое которой котором которые который которых
    """.split()  # noqa: SIM905
)
_OWN_LISTS = {"en": _ENGLISH, "ru": _RUSSIAN}


def detect_language(text: str, declared: str = "") -> str:
    """An ISO 639-1 code. The text decides where it can, since pages often declare it wrongly."""
    declared = declared.replace("_", "-").partition("-")[0]
    if not (declared.isalpha() and len(declared) == 2):
        declared = ""
    language, confidence = _ranked(text)[0]
    if confidence < _SURE or (len(text) < _ENOUGH_CHARS and (declared or text.isascii())):
        language = declared or ("en" if text.isascii() else language)
    return _SAME_STEMMER.get(language, language)


def likely_languages(text: str) -> list[str]:
    """The languages that a query may be in."""
    if len(text) >= _ENOUGH_CHARS:
        return [detect_language(text)]
    guesses = [_SAME_STEMMER.get(language, language) for language, _ in _ranked(text)[:2]]
    return list(dict.fromkeys(["en", *guesses]))


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    if language in _OWN_LISTS:
        return _ENGLISH | _OWN_LISTS[language]
    import stopwordsiso

    return _ENGLISH | stopwordsiso.stopwords(language)


def _ranked(text: str) -> list[tuple[str, float]]:
    start = max(len(text) - _SAMPLE_CHARS, 0) // 4
    return list(_identifier().rank(text[start : start + _SAMPLE_CHARS].lower()))


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
