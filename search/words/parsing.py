"""From what a person typed to terms and phrases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from websim.indexer.vectors.words import WITHOUT_SPACES
from websim.indexer.words.keys import Keys, exact_key, typed_keys
from websim.indexer.words.tokens import Join, Name, joined, title_word, words_of
from websim.search.words.kernel import Forms, Sums
from websim.search.words.pages import Pages

_QUOTED = re.compile(r'(?:(?<!\d)["“”„«»]|「)([^"“”„«»「」]+)["“”«»「」]')  # 27" is no quote
_PASSAGE_TOKENS = 16  # outside quotes; so many were pasted, with their quotes and their spelling
# Tuned on the training manuals of benchmarks.words.
_PART_OF_NAME, _FUNCTION_WORD, _WHOLE_TITLE = 0.5, 0.5, 0.8
_HIDDEN, _AS_ONE = 0.5, 0.4
_REPEATED = 0.6  # what a word of a passage gains each time that it recurs, at most


@dataclass(slots=True, eq=False)
class Term:
    word: str
    keys: Keys
    weight: float
    token: int  # its number among the tokens that were typed
    is_telling: bool  # no function word: it is missed where it lacks, and makes a hit alone
    is_quoted: bool = False
    is_title: bool = False  # all that was typed, as a page's whole title
    join: Join | None = None  # of a name that is searched for beside its parts
    parts: Sequence["Term"] = ()
    # Once it is looked up: its words, how many pages have it, and what it can add to a score.
    forms: Forms = field(default_factory=list)
    holders: int = 0
    most: float = 0.0

    @property
    def is_single(self) -> bool:
        return not (self.join or self.is_title)


def _is_within(name: Name, start: int, end: int) -> bool:
    return name.join in (Join.CODE, Join.PROSE) and start <= name.start and name.end <= end


class Parsed:
    """`corrected` has tokens to read in place of typed ones."""

    def __init__(self, text: str, pages: Pages, sums: Sums, corrected: dict[str, str]) -> None:
        self._pages, self._sums, self._terms = pages, sums, dict[str, Term]()
        self.tokens: list[str] = []
        self.phrases: dict[str, set[tuple[Term, Term]]] = {}  # each with the neighbours in it
        self.corrected, text = corrected, text.encode(errors="replace").decode()
        pieces = _QUOTED.split(text)
        self.is_passage = len(" ".join(pieces[::2]).split()) > _PASSAGE_TOKENS
        for number, piece in enumerate([text] if self.is_passage else pieces):
            tokens, is_quoted = piece.split(), number % 2 == 1
            if is_quoted:
                tokens = [token for token in tokens if any(map(str.isalnum, token))] or tokens
            elif corrected:
                tokens = " ".join(corrected.get(token, token) for token in tokens).split()
            sequence = [term for token in tokens for term in self._read(token, is_quoted)]
            if is_quoted and (len(sequence) > 1 or WITHOUT_SPACES.search(piece)):
                self.phrases[piece] = set(pairwise(sequence))
            for a, b in () if is_quoted or self.is_passage else pairwise(sequence):
                if a.token != b.token:  # a page may write the two as one, as in work_mem
                    as_one = {exact_key(joined([a.word, b.word])): _AS_ONE}
                    a.keys, b.keys = a.keys | as_one, b.keys | as_one
        self.terms = list(self._terms.values())  # in the order typed, each word once
        if self.terms and not self.is_passage:
            keys = {exact_key(title_word(" ".join(self.tokens))): 1.0}
            title = Term("(the whole title)", keys, _WHOLE_TITLE, 0, False, is_title=True)
            self.terms.append(title)

    def _read(self, token: str, is_quoted: bool) -> list[Term]:
        """Returns its words in order. A name from code is one word if some page has it."""
        words, names = words_of(token)
        coded = {name.word for name in names if name.join in (Join.CODE, Join.PATH)}
        for word, start, end, join in reversed(names):
            is_open = join is Join.CODE and all(words[start:end])  # and not in a longer one
            if is_open and self._sums.count(self._sums.find({exact_key(word): 1.0})):
                words[start:end] = [word, *[""] * (end - start - 1)]
                names = [each for each in names if not _is_within(each, start, end)]
        weight = _PART_OF_NAME if names and names[-1].end else 1.0
        parts = [word and self._add(word, weight, is_quoted, word in coded) for word in words]
        for word, start, end, join in names:
            if word not in self._terms and (end or len(word) > 1 or not parts):
                weight = _HIDDEN if join is Join.HIDDEN and parts else 1.0
                name = self._add(word, weight, is_quoted, word in coded)
                if parts:
                    name.join, name.parts = join, [part for part in parts[start:end] if part]
                for part in name.parts:  # a page that writes wifi has both parts of Wi-Fi
                    part.keys = name.keys | part.keys
        self.tokens.append(token)
        return [part for part in parts if part]

    def _add(self, word: str, weight: float, is_quoted: bool, is_code: bool) -> Term:
        if term := self._terms.get(word):
            term.weight += weight * _REPEATED * self.is_passage / (1 + term.weight)
            term.is_quoted |= is_quoted
            return term
        listed = self._pages.function_words
        is_slight = word in listed or not any(map(str.isalnum, word))
        languages = () if is_quoted else ("en",) if is_code else self._pages.languages
        keys = typed_keys(word, languages, word.lower() in listed)
        weight *= _FUNCTION_WORD if is_slight else 1
        self._terms[word] = Term(word, keys, weight, len(self.tokens), not is_slight, is_quoted)
        return self._terms[word]
