"""Which pages have a query's terms, and what BM25F gives them."""

from array import array
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from websim.search.words.kernel import Marked, Sums
from websim.search.words.pages import Pages, Scratch
from websim.search.words.parsing import Parsed, Term

_MOST_TERMS = 64  # each has a bit; of a passage, the rarest count
_MOST_MARKED = 8


class Matches:
    """The admitted `pages` that have a telling term and all quoted ones, with the `bits` of their
    terms, and their `sims` from 0 to 1."""

    def __init__(self, query: Parsed, sums: Sums, admitted: NDArray[np.uint8]) -> None:
        self.query, self._lacking = query, dict[int, bool]()
        self.terms: list[Term] = []  # by bit
        wanted = _looked_up(query.terms, sums)
        has_telling = any(term.is_telling for term in wanted)
        any_of = all_of = 0
        for term in wanted:
            bit = 1 << len(self.terms)
            term.holders = sums.add(term.forms, term.weight, bit % (1 << _MOST_TERMS))
            term.most = term.weight * sums.idf(term.holders)
            if term.holders:
                self.terms.append(term)
                any_of |= bit if term.is_telling or not has_telling else 0
                all_of |= bit if term.is_quoted and term.is_single else 0
        # A name that no page has is not missed, since the pages may write it as two words.
        self.unknown = [term for term in wanted if term.is_single and not term.holders]
        if any(term.is_quoted for term in self.unknown):
            any_of = 0
        self.pages, found, self.bits = sums.take(admitted, any_of, all_of)
        self._counted = self.terms + self.unknown
        self._total = sum(term.most for term in self._counted) or 1
        self.sims = found / self._total

    def shares(self, bits: int) -> dict[str, float]:
        """For each word that a page has, its share of the query's weight."""
        had = sorted(self._terms_of(bits), key=lambda term: -term.most)
        return {term.word.lower(): term.most / self._total for term in had}

    def lacks_most(self, bits: int) -> bool:
        """By the words' weights, or by their number. The parts of a name are not the name."""
        if bits not in self._lacking:
            self._lacking[bits] = self._is_little(self._terms_of(bits))
        return self._lacking[bits]

    def _is_little(self, had: list[Term]) -> bool:
        every = [term for term in self._counted if not term.is_title]
        wanted = [term for term in every if term.is_telling] or every
        lost = {part for name in wanted if name not in had for part in name.parts}
        had = [term for term in wanted if term in had and term not in lost]
        if 2 * sum(term.is_single for term in had) < sum(term.is_single for term in wanted):
            return True
        return 2 * sum(term.most for term in had) <= sum(term.most for term in wanted)

    def _terms_of(self, bits: int) -> list[Term]:
        return [term for bit, term in enumerate(self.terms) if bits >> bit & 1]

    def marked(self) -> tuple[Marked, float, dict[str, int]]:
        """The words to look for in texts, their share of all words' weight, and for each phrase
        the bits of those that follow another."""
        words = [term for term in self.terms if term.is_single]
        if len(words) > _MOST_MARKED:
            rarest = sorted(words, key=lambda term: -term.most)[:_MOST_MARKED]
            words = [term for term in words if term in rarest]
        pairs = list(pairwise(words))
        phrases = {
            phrase: sum(2 << bit for bit, pair in enumerate(pairs) if pair in neighbours)
            for phrase, neighbours in self.query.phrases.items()
        }
        loud = sum(1 << bit for bit, term in enumerate(words) if term.is_telling)
        marked = Marked(
            [term.forms for term in words],
            _by_bits([term.most for term in words]),
            _by_bits([0, *(min(a.most, b.most) for a, b in pairs)]),
            len(" ".join(self.query.tokens).encode()),
            loud or 0xFF,
        )
        every = sum(term.most for term in self._counted if term.is_single)
        return marked, sum(term.most for term in words) / (every or 1), phrases


def matches_of(
    text: str, pages: Pages, scratch: Scratch, admitted: NDArray[np.uint8], correct: bool
) -> Matches:
    sums = scratch.sums
    query = Parsed(text, pages, sums, {})
    found = Matches(query, sums, admitted)
    is_lacking = any(term.is_telling and not term.holders for term in query.terms)
    if correct and is_lacking and not query.is_passage:
        from websim.search.words.correcting import Corrector

        if corrected := Corrector(pages, scratch).corrections(query):
            return Matches(Parsed(text, pages, sums, corrected), sums, admitted)
    return found


def _looked_up(terms: list[Term], sums: Sums) -> list[Term]:
    """Without the commonest, if the pages have more of them than there are bits."""
    for term in terms:
        term.forms = sums.find(term.keys)
    if len(terms) <= _MOST_TERMS:
        return terms
    counts = {term: sums.count(term.forms) for term in terms}
    known = [term for term in terms if counts[term]]
    known.sort(key=lambda term: -term.weight * sums.idf(counts[term]))
    common = set(known[_MOST_TERMS:])
    return [term for term in terms if term not in common]


def _by_bits(weights: list[float]) -> "array[float]":
    """For each set of bits, its share of the weights."""
    total, shares = sum(weights) or 1, [0.0]
    for weight in weights:
        shares += [share + weight / total for share in shares]
    return array("d", shares)
