"""Makes word indexes. Each distinct token is read once, and sparse products give the postings."""

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from websim.core.page import MOST_LINKS, Role, SearchText
from websim.indexer.store.records import text_bytes
from websim.indexer.store.word_index import (
    LEAST_WEIGHT,
    LEVEL_BITS,
    LEVEL_STEP,
    LEVELS,
    LONGEST_WORD,
    SKETCH_SIZE,
    Numbers,
    WordIndex,
)
from websim.indexer.words.keys import keys_of
from websim.indexer.words.tokens import title_word, words_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # slow to import

# These bound the memory that it takes to make one.
_MOST_PAGES, _MOST_TOKENS = 1 << 14, 1 << 22
_MOST_POSTED = (1 << 32 - 2 * LEVEL_BITS) - MOST_LINKS - 1

# All tuned on the training manuals of benchmarks.words.
_IN_CONTENT = {Role.CONTENT: 1.0, Role.LINKS: 0.3, Role.SUBHEADING: 1.0, Role.TERM: 1.0}
_IN_NAMES = {Role.TITLE: 1.0, Role.HEADING: 1.0, Role.SUBHEADING: 0.5, Role.TERM: 0.7}
_SHORT_LINE, _LINE_POWER = 8, 0.8  # bytes; a word says less of a longer name
_USUAL_WORDS, _LENGTH_SHARE = 700, 0.5  # BM25's b, with a length that no other page moves
_IN_LONGER_NAME = 0.25

_TITLE_LINE = re.compile(f"{chr(Role.TITLE)}([^{chr(Role.TITLE)}-{chr(max(Role))}]*)")
_LEAST_CONTENT = 12  # tokens; with fewer, as under a picture, the title tells pages apart
_MIXERS = np.array([[xxh3_64_intdigest(b"", n) | 1] for n in range(SKETCH_SIZE)], np.uint64)


def word_indexes(pages: Iterable[tuple[SearchText, str]]) -> Iterator[WordIndex]:
    """Of the pages in order, each with its language."""
    builder = _Builder()
    for text, language in pages:
        builder.add(text, language)
        if builder.is_full:
            yield builder.finish()
            builder = _Builder()
    if builder.languages:
        yield builder.finish()


class _Builder:
    def __init__(self) -> None:
        roles = {chr(role): int(role) for role in Role}
        fresh = itertools.count(len(Role)).__next__
        self._numbers: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(fresh, roles))
        self._texts, self._ends = array("I"), [0]
        self._links: dict[tuple[int, str, str], list[int]] = defaultdict(list)
        self.languages: list[str] = []

    @property
    def is_full(self) -> bool:
        pages = len(self.languages)
        posted = pages + len(self._links)
        return pages >= _MOST_PAGES or len(self._texts) > _MOST_TOKENS or posted > _MOST_POSTED

    def add(self, text: SearchText, language: str) -> None:
        for target, words in zip(text.link_targets.tolist(), text.link_words, strict=True):
            self._links[target, words, language].append(len(self.languages))
        names = _TITLE_LINE.findall(text.lines)
        titles = dict.fromkeys(map(title_word, [*names, " ".join(names)]))
        self._append(
            "".join(f"{chr(Role.TITLE)} {word} " for word in titles) + text.lines, language
        )
        self.languages.append(language)

    def _append(self, lines: str, language: str) -> None:
        self._texts.fromlist([*map(self._numbers[language].__getitem__, lines.split())])
        self._ends.append(len(self._texts))

    def finish(self) -> WordIndex:
        pages, links = len(self.languages), sorted(self._links)
        for _, words, language in links:
            self._append(f"{chr(Role.TITLE)} {words}", language)
        texts, starts = np.frombuffer(self._texts, np.uint32), np.array(self._ends, np.uint32)
        vocabulary = _Vocabulary(self._numbers)
        by_word = _levels(texts, starts, vocabulary).T.tocsr()
        holders, sources = vocabulary.words.T.tocsr(), [self._links[link] for link in links]
        texts, starts = texts[: starts[pages]], starts[: pages + 1]
        return WordIndex(
            starts,
            texts,
            *_joined(vocabulary.tokens),
            np.array([text_bytes(each) for each in self.languages]),
            *_fingerprints(texts, starts, vocabulary.tokens),
            *vocabulary.keys(),
            by_word.indptr.astype(np.uint32),
            by_word.indices.astype(np.uint32) << 2 * LEVEL_BITS | by_word.data,
            holders.indptr.astype(np.uint32),
            holders.indices.astype(np.uint32) << 1 | (holders.data == 1),
            *_joined(vocabulary.by_length()),
            np.array([link[0] for link in links], np.uint64),
            _starts(sources),
            np.fromiter(itertools.chain.from_iterable(sources), np.uint16),
        )


class _Vocabulary:
    """`words` has a row for each token, with the weight of each word in it."""

    def __init__(self, numbers: dict[str, dict[str, int]]) -> None:
        from scipy.sparse import csr_array

        self.tokens = [b""] * (len(Role) + sum(len(own) - len(Role) for own in numbers.values()))
        self._numbers: dict[str, dict[str, int]] = {}
        self.sizes = np.zeros(len(self.tokens), np.float32)  # in words
        fresh = itertools.count().__next__
        rows, columns, weights = array("i"), array("i"), array("f")
        for language, tokens in numbers.items():
            own = self._numbers[language] = defaultdict(fresh)
            for token, number in itertools.islice(tokens.items(), len(Role), None):
                words = words_of(token)
                self.tokens[number], self.sizes[number] = text_bytes(token), len(words.parts)
                for word, is_whole in words.by_wholeness().items():
                    if len(word) <= LONGEST_WORD:
                        rows.append(number)
                        columns.append(own[word])
                        weights.append(1.0 if is_whole else _IN_LONGER_NAME)
        self.words = csr_array((weights, (rows, columns)), (len(self.tokens), fresh()))

    def keys(self) -> tuple[NDArray[np.uint64], Numbers]:
        keys, words = array("Q"), array("I")
        for language, own in self._numbers.items():
            for word, number in own.items():
                keys.fromlist(found := keys_of(word, language))
                words.fromlist([number] * len(found))
        order = np.argsort(keys)
        return np.array(keys, np.uint64)[order], np.array(words, np.uint32)[order]

    def by_length(self) -> list[bytes]:
        words = {word.lower() for own in self._numbers.values() for word in own if word.isalpha()}
        lists = defaultdict(list)
        for word in sorted(words):
            lists[len(word)].append(word)
        return [text_bytes("".join(lists[length])) for length in range(LONGEST_WORD + 1)]


def _levels(texts: Numbers, starts: Numbers, vocabulary: _Vocabulary) -> "csr_array":
    """For each page and each link, the two levels of its words."""
    from scipy.sparse import csr_array

    def by_word(weights: NDArray[np.floating]) -> "csr_array":
        by_token = csr_array((weights, texts.astype(np.int32), starts.astype(np.int32)), shape)
        table = by_token @ vocabulary.words
        steps = np.log(table.data / LEAST_WEIGHT) / np.log(LEVEL_STEP)
        table.data = (steps + 1.5).clip(1, len(LEVELS) - 1).astype(np.uint32)
        return table

    shape = len(starts) - 1, len(vocabulary.tokens)
    lines = np.flatnonzero(texts < len(Role))
    roles, counts = texts[lines], np.diff(lines, append=len(texts))
    token_bytes = np.fromiter(map(len, vocabulary.tokens), np.float32) + 1
    shortness = np.minimum(_SHORT_LINE / np.add.reduceat(token_bytes[texts], lines), 1)
    shortness **= _LINE_POWER
    in_names, in_content = (
        np.array([weights.get(role, 0) for role in Role], np.float32)[roles]
        for weights in (_IN_NAMES, _IN_CONTENT)
    )
    named = np.repeat(in_names * shortness, counts)
    words = np.add.reduceat(vocabulary.sizes[texts], starts[:-1])
    lengths = 1 + _LENGTH_SHARE * (words / _USUAL_WORDS - 1)
    content = np.repeat(in_content, counts) / np.repeat(lengths, np.diff(starts))
    return by_word(named) * (1 << LEVEL_BITS) + by_word(content)


def _fingerprints(
    texts: Numbers, starts: Numbers, tokens: Sequence[bytes]
) -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
    """Each page's digest, and its least hashes of three tokens in a row."""
    hashes = np.fromiter(map(xxh3_64_intdigest, tokens), np.uint64)
    digests, sketches = np.zeros(len(starts) - 1, np.uint64), np.zeros(len(starts) - 1, np.uint64)
    for page, (start, end) in enumerate(itertools.pairwise(starts.tolist())):
        own = texts[start + 1 : end]
        is_word = own >= len(Role)
        content = hashes[
            own[is_word & np.logical_or.accumulate(~is_word & (own > 0))]
        ]  # after the title
        if len(content) < _LEAST_CONTENT:
            content = hashes[own]
        digests[page] = xxh3_64_intdigest(content.tobytes())
        shingles = content[2:] + content[1:-1] * np.uint64(3) + content[:-2] * np.uint64(5)
        least = np.minimum.reduce(_MIXERS * shingles, axis=1, initial=_MIXERS.max())
        sketches[page] = (least >> np.uint64(8)).astype(np.uint8).view(np.uint64)[0]
    return digests, sketches.view(np.uint8).reshape(-1, SKETCH_SIZE)


def _starts(runs: Sequence[Sequence[Any]]) -> Numbers:
    return np.cumsum([0, *map(len, runs)], dtype=np.uint32)


def _joined(runs: Sequence[bytes]) -> tuple[Numbers, NDArray[np.uint8]]:
    return _starts(runs), np.frombuffer(b"".join(runs), np.uint8)
