"""BM25F gives the candidates. Their texts then tell how near the words stand, and give snippets."""

import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.indexer.store.reader import Reader
from websim.indexer.vectors.words import WITHOUT_SPACES
from websim.search.engine.query import Options, Query
from websim.search.engine.scoring import nothing_counts, scorers, scores
from websim.search.words.kernel import Marks
from websim.search.words.matching import matches_of
from websim.search.words.pages import Pages, Scratch, mask_of
from websim.search.words.snippets import LONGEST_SNIPPET, has_phrase, narrowed

_NEARNESS, _BEST_LINE = 0.3, 0.3  # beside BM25F's 1; tuned on the training manuals
_FIRST, _DEEPER = 20, 4


@dataclass(slots=True)
class Candidate:
    score: float
    text_sim: float
    page: int
    index: int
    row: int
    terms: int  # a bit for each that it has
    has_sequence: bool  # each word follows the one before, somewhere
    place: int  # of its snippet
    has_phrases: bool | None = None


class Candidates:
    """Of one query. `full_sites` holds the hashes of the sites that need no more of them."""

    def __init__(
        self, reader: Reader, text: str, options: Options, pages: Pages, scratch: Scratch
    ) -> None:
        self._options, collection = options, reader.collection()
        powers = (options.scoring or reader.settings.scoring).powers
        self.text_power, self.further = powers["text"], {}
        self._multipliers: NDArray[np.float64] | None = None
        if names := powers.keys() - {"text", "vis"}:
            self.further = scorers(collection, Query.of_words(reader, text, powers), names)
        if self.further:
            every = [(segment, np.arange(len(segment.rows))) for segment in collection.segments]
            self._multipliers = np.concatenate([scores(self.further, powers, *e) for e in every])
        elif not self.text_power:
            raise nothing_counts()
        self.pages, self._texts, self._is_marked = pages, scratch.texts, set[int]()
        self.admitted = mask_of(collection, options.filters)
        self.matches = matches_of(text, pages, scratch, self.admitted, self.text_power > 0)
        self._marked, self._share, self._phrases = self.matches.marked()
        self._in_phrase = functools.reduce(operator.or_, self._phrases.values(), 0)
        count = len(self._marked.words)
        self._sequence = (1 << count) - 2
        self._most = 1 + self._share * (_BEST_LINE + _NEARNESS * (count > 1))
        self._is_unspaced = not text.isascii() and bool(WITHOUT_SPACES.search(text))
        self.full_sites: list[int] = []

    def batches(self) -> Iterator[list[Candidate]]:
        """By BM25F and the further factors, and each time more."""
        matches, options = self.matches, self._options
        pages, sims, terms = matches.pages, matches.sims, matches.bits
        if not self.text_power:  # a page needs none of the words
            every = np.zeros(len(self.admitted)), np.zeros(len(self.admitted), np.uint64)
            every[0][pages], every[1][pages] = sims, terms
            pages = np.flatnonzero(self.admitted).astype(np.int32)
            sims, terms = every[0][pages], every[1][pages]
        depth = max(int(options.effort * max(_FIRST, 2 * options.k)), options.k)
        depth = len(pages) if options.exact else depth
        while len(pages):
            rough = sims if self._multipliers is None else self._scores(sims, pages)
            least = np.partition(rough, -depth)[-depth] if depth < len(pages) else 0
            best = (rough >= least).nonzero()[0]
            best = best[np.lexsort((self.pages.ids[pages[best]], -rough[best]))[:depth]]
            read = map(self._read, pages[best].tolist(), sims[best].tolist(), terms[best].tolist())
            yield [each for each in read if each]
            upper_bound = self._scores((sims + self._most - 1) / self._most, pages)
            is_left = upper_bound >= options.min_score
            is_left &= ~np.isin(self.pages.sites[pages], np.array(self.full_sites, np.uint64))
            is_left[best] = False
            pages, sims, terms = pages[is_left], sims[is_left], terms[is_left]
            depth *= _DEEPER

    def _scores(self, sims: NDArray[np.float64], pages: NDArray[np.int32]) -> NDArray[np.float64]:
        return sims**self.text_power * (
            1 if self._multipliers is None else self._multipliers[pages]
        )

    def _read(self, page: int, sim: float, terms: int) -> Candidate | None:
        index, row = self.pages.in_index(page)
        if index not in self._is_marked:
            self._is_marked.add(index)
            self._texts[index].mark(self._marked, index)
        nearness, best_line, following, place = self._texts[index].read(row)
        sim = (sim + self._share * (_NEARNESS * nearness + _BEST_LINE * best_line)) / self._most
        score = sim**self.text_power
        if self._multipliers is not None:
            score *= self._multipliers.item(page)
        if not score or score < self._options.min_score or self._in_phrase & ~following:
            return None
        has_sequence = following == self._sequence > 0 and not self.matches.unknown
        return Candidate(score, sim, page, index, row, terms, has_sequence, place)

    def has_phrases(self, candidate: Candidate) -> bool:
        """It takes long, so it is asked only of a page that would be a hit, and only once."""
        if candidate.has_phrases is None:
            texts = self._texts[candidate.index]
            candidate.has_phrases = all(
                has_phrase(texts.lines(candidate.row, bits), phrase)
                for phrase, bits in self._phrases.items()
            )
        return candidate.has_phrases

    def snippet(self, candidate: Candidate) -> tuple[str, Marks]:
        text, marks = self._texts[candidate.index].snippet(candidate.row, candidate.place)
        if self._is_unspaced or len(text) > LONGEST_SNIPPET:
            return narrowed(text, marks, [term.word for term in self.matches.terms])
        return text, marks
