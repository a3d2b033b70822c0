"""Which pages have a query's terms, and what BM25F gives them."""

from array import array
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from websim.indexer.words.tokens import TITLE_SIGN
from websim.search.words.kernel import Marked, Sums
from websim.search.words.pages import Pages, Scratch
from websim.search.words.parsing import Parsed, Term

_MOST_TERMS = 64  # each has a bit; of a passage, the rarest count
_MOST_MARKED = 8


@dataclass
class Matches:
    query: Parsed
    terms: list[Term]  # by bit
    unknown: list[Term]  # no page has them
    pages: NDArray[np.int32]
    sims: NDArray[np.float64]  # from 0 to 1
    bits: NDArray[np.uint64]
    _lacking: dict[int, bool] = field(default_factory=dict)

    def shares(self, bits: int) -> dict[str, float]:
        """For each word that a page has, its share of the query's weight."""
        total = sum(term.most for term in (*self.terms, *self.unknown))
        had = sorted(self._terms_of(bits), key=lambda term: -term.most)
        return {
            "(the whole title)" if term.word[0] == TITLE_SIGN else term.word.lower(): term.most
            / total
            for term in had
        }

    def lacks_most(self, bits: int) -> bool:
        """By the words' weights, or by their number. The parts of a name are not the name."""
        if bits not in self._lacking:
            self._lacking[bits] = self._is_little(self._terms_of(bits))
        return self._lacking[bits]

    def _is_little(self, had: list[Term]) -> bool:
        every = [term for term in self.terms + self.unknown if term.word[0] != TITLE_SIGN]
        wanted = [term for term in every if not term.is_function_word] or every
        lost = {part for name in wanted if name not in had for part in name.parts}
        had = [term for term in wanted if term in had and term not in lost]
        if 2 * sum(not term.join for term in had) < sum(not term.join for term in wanted):
            return True
        return 2 * sum(term.most for term in had) <= sum(term.most for term in wanted)

    def _terms_of(self, bits: int) -> list[Term]:
        return [term for bit, term in enumerate(self.terms) if bits >> bit & 1]

    def marked(self) -> tuple[Marked, float, dict[str, int]]:
        """The words to look for in texts, their share of all words' weight, and for each phrase
        the bits of those that follow another."""
        words = [term for term in self.terms if not term.join]
        if len(words) > _MOST_MARKED:
            rarest = sorted(words, key=lambda term: -term.most)[:_MOST_MARKED]
            words = [term for term in words if term in rarest]
        pairs = list(pairwise(words))
        phrases = {
            phrase: sum(2 << bit for bit, pair in enumerate(pairs) if pair in neighbours)
            for phrase, neighbours in self.query.phrases.items()
        }
        loud = sum(1 << bit for bit, term in enumerate(words) if not term.is_function_word)
        marked = Marked(
            [term.forms for term in words],
            _by_bits([term.most for term in words]),
            _by_bits([0, *(min(a.most, b.most) for a, b in pairs)]),
            len(" ".join(self.query.tokens).encode()),
            loud or 0xFF,
        )
        every = sum(term.most for term in (*self.terms, *self.unknown) if not term.join)
        return marked, sum(term.most for term in words) / (every or 1), phrases


def matches_of(
    text: str, pages: Pages, scratch: Scratch, admitted: NDArray[np.uint8], correct: bool
) -> Matches:
    sums = scratch.sums
    found = _summed(query := Parsed(text, pages, sums, {}), sums, admitted)
    if (
        correct
        and not query.is_passage
        and not all(term.holders or term.is_function_word for term in query.terms)
    ):
        from websim.search.words.correcting import Corrector

        if corrected := Corrector(pages, scratch).corrections(query):
            return _summed(Parsed(text, pages, sums, corrected), sums, admitted)
    return found


def _summed(query: Parsed, sums: Sums, admitted: NDArray[np.uint8]) -> Matches:
    wanted = query.terms
    for term in wanted:
        term.forms = sums.find(term.keys)
    if len(wanted) > _MOST_TERMS:
        counts = {term: sums.count(term.forms) for term in wanted}
        known = [term for term in wanted if counts[term]]
        known.sort(key=lambda term: -term.weight * sums.idf(counts[term]))
        common = set(known[_MOST_TERMS:])
        wanted = [term for term in wanted if term not in common]
    is_telling = not all(term.is_function_word for term in wanted)
    terms: list[Term] = []
    any_of = all_of = 0
    for term in wanted:
        bit = 1 << len(terms)
        term.holders = sums.add(term.forms, term.weight, bit % (1 << _MOST_TERMS))
        term.most = term.weight * sums.idf(term.holders)
        if term.holders:
            terms.append(term)
            any_of |= 0 if term.is_function_word and is_telling else bit
            all_of |= bit if term.is_quoted and not term.join else 0
    # A name that no page has is not missed, since the pages may write it as two words.
    unknown = [term for term in wanted if not (term.holders or term.join)]
    if any(term.is_quoted for term in unknown):
        any_of = 0
    pages, found, bits = sums.take(admitted, any_of, all_of)
    total = sum(term.most for term in (*terms, *unknown))
    return Matches(query, terms, unknown, pages, found / (total or 1), bits)


def _by_bits(weights: list[float]) -> "array[float]":
    """For each set of bits, its share of the weights."""
    total, shares = sum(weights) or 1, [0.0]
    for weight in weights:
        shares += [share + weight / total for share in shares]
    return array("d", shares)
