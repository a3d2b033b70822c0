"""What version 1 of the text does differently. An index of store format 1 is read with it.

Its scores must stay the same to the bit, so nothing here may change: terms keep their accents,
the stop lists hold nouns too, and a query meets only the stems of the languages guessed for it.
"""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np
import xxhash

from websim.core.page import TermCounts
from websim.indexer.vectors.languages import likely_languages
from websim.indexer.vectors.stems import has_length, stem, tabulate
from websim.indexer.vectors.words import split_by_script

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


def count_terms(texts: Sequence[str], language: str) -> TermCounts:
    return tabulate(
        (_term(word, language), kind, count, word)
        for kind, text in enumerate(texts)
        for word, count in Counter(split_by_script(text)).most_common()
    )


def count_words(text: str) -> TermCounts:
    readings = [count_terms(["", text], language) for language in likely_languages(text)]
    terms, first = np.unique(np.concatenate([reading.terms for reading in readings]), True)
    words = [word for reading in readings for word in reading.words]
    counts = np.vstack([reading.counts for reading in readings])
    return TermCounts(terms, counts[first], [words[i] for i in first.tolist()])


@functools.lru_cache(maxsize=1 << 16)
def _term(word: str, language: str) -> int:
    if not has_length(word) or word in _stop_words(language):
        return 0
    return xxhash.xxh3_64_intdigest(stem(word, language).encode())


@functools.cache
def _stop_words(language: str) -> frozenset[str]:
    if language in _OWN_LISTS:
        return _ENGLISH | _OWN_LISTS[language]
    import stopwordsiso

    return _ENGLISH | stopwordsiso.stopwords(language)
