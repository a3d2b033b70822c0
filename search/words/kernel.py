# cython: language_level=3, annotation_typing=False, nonecheck=True, infer_types=True
# cython: auto_pickle=False, binding=False, wraparound=False, cdivision=True
# cython: initializedcheck=False
"""The loops over postings and over texts.

Where there is a C compiler, Cython compiles this file with the types in the `.pxd` file beside it.
The compiled module is imported in place of this file, so run `make setup` after a change.
"""

from array import array
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from websim.core.page import Role
from websim.indexer.store.word_index import LEVEL_BITS, LEVELS, WordIndex
from websim.indexer.words.keys import KIND_BITS, Keys

Forms = list[dict[int, float]]  # for each word index, the words that were found, with weights
Marks = tuple[tuple[int, int], ...]

# All tuned on the training manuals of benchmarks.words.
_K1 = 1.2  # the weight at which a word in a page reaches half of the most that it can
_NAMES_AS_CONTENT = 5.0
_NAMES_ALONE, _NAMES_K1 = 0.5, 2.0  # names count again by themselves, so content cannot drown them
_LINKS_AS_NAMES = 2.5
_LINE_WEIGHTS = array("d", [1.0, 0.8, 0.8, 0.8, 0.3, 0.1])  # by role
_ANY_LINE = 0.3  # what a line counts that the words do not fill
_NEARNESS_K1 = 0.3
_IDF_FLOOR = 1.7  # inside the logarithm, where BM25 has 1
_INEXACT = 0.6  # what another form, or a part of a name, counts in a line

_ROLES, _TITLE, _LEVEL_BITS, _KIND_BITS = len(Role), int(Role.TITLE), LEVEL_BITS, KIND_BITS
_LEAST_EXACT = 0.5  # the weight of a form that is the word as it was typed
_WIDEST_GAP, _LONGEST_SPAN = 8, 24  # tokens
_MOST_SIGNS, _SIGN_BYTES = 6, 8  # between two words of a phrase
_SNIPPET_BYTES, _LEAD_BYTES = 180, 50
_LINE_BREAK, _ELLIPSIS = "· ".encode(), "… ".encode()
_AROUND_WORDS = b".,;:!?()[]{}\"'"


def _view(values: NDArray[Any]) -> Any:
    return values.data


class Postings:
    """One word index. `first` is the number of its first page in the collection. For each link,
    `targets` has a page that it leads to, or -1, and `sources` how many pages have it."""

    def __init__(
        self, index: WordIndex, first: int, targets: NDArray[np.int32], sources: NDArray[np.int32]
    ) -> None:
        self.first, self.pages = first, len(index.digest)
        self.targets, self.sources = targets.data, sources.data
        self.token_count = len(index.token_starts) - 1
        self.keys, self.key_words = index.keys.data, index.key_words.data
        self.posting_starts, self.postings = index.posting_starts.data, index.postings.data
        self.holder_starts, self.holders = index.holder_starts.data, index.holders.data
        self.text_starts, self.texts = index.text_starts.data, index.texts.data
        self.token_starts, self.tokens = index.token_starts.data, index.tokens.data

    def words(self, keys: Keys, hashes: set[int]) -> dict[int, float]:
        """Those that the keys find, each with its highest weight."""
        found: dict[int, float] = {}
        for hashed in hashes:
            at = self._first_key(hashed)
            while at < len(self.keys) and self.keys[at] >> _KIND_BITS == hashed:
                weight = keys.get(self.keys[at], 0.0)
                if weight > found.get(self.key_words[at], 0.0):
                    found[self.key_words[at]] = weight
                at += 1
        return found

    def _first_key(self, hashed: int) -> int:
        """Hashes are spread evenly, so the search begins where this one is likely to be."""
        keys, step = self.keys, 64
        low = high = (hashed >> 32 - _KIND_BITS) * len(keys) >> 32
        while low > 0 and keys[low - 1] >> _KIND_BITS >= hashed:
            low, high, step = max(low - step, 0), low, 2 * step
        while high < len(keys) and keys[high] >> _KIND_BITS < hashed:
            low, high, step = high, min(high + step, len(keys)), 2 * step
        while low < high:
            middle = (low + high) >> 1
            if keys[middle] >> _KIND_BITS < hashed:
                low = middle + 1
            else:
                high = middle
        return int(low)


class Sums:
    """BM25F for all pages, a term at a time. It serves one query after another.

    Only the `counted` pages hold words. `next_alike` leads from each of them to
    another with its address, or is -1.
    """

    def __init__(
        self, indexes: list[Postings], counted: NDArray[np.uint8], next_alike: NDArray[np.int32]
    ) -> None:
        self._indexes, self._counted, self._next_alike = indexes, counted.data, next_alike.data
        self._pages, self._levels, size = int(counted.sum()), _view(LEVELS), len(counted) + 1
        self._content, self._names, self._sums = (_view(np.zeros(size)) for _ in range(3))
        self._holders, self._matched = (np.zeros(size, np.int32).data for _ in range(2))
        self._terms = np.zeros(size, np.uint64).data
        self._holder_count = self._matched_count = 0

    def find(self, keys: Keys) -> Forms:
        hashes = {key >> _KIND_BITS for key in keys}
        return [index.words(keys, hashes) for index in self._indexes]

    def count(self, forms: Forms) -> int:
        """How many pages have a term."""
        self._gather(forms)
        for at in range(self._holder_count):
            self._content[self._holders[at]] = self._names[self._holders[at]] = 0
        return self._holder_count

    def idf(self, holders: int) -> float:
        return log(_IDF_FLOOR + (self._pages - holders + 0.5) / (max(holders, 1) + 0.5))

    def add(self, forms: Forms, weight: float, bit: int) -> int:
        """Adds at most `weight` times the IDF to each page that has a term. Returns their count."""
        self._gather(forms)
        scale = weight * self.idf(self._holder_count) / (1 + _NAMES_ALONE)
        for at in range(self._holder_count):
            page = self._holders[at]
            names = self._names[page]
            every = self._content[page] + _NAMES_AS_CONTENT * names
            self._content[page] = self._names[page] = 0
            self._sums[page] += scale * (
                every / (every + _K1) + _NAMES_ALONE * names / (names + _NAMES_K1)
            )
            self._matched[self._matched_count] = page
            self._matched_count += self._terms[page] == 0
            self._terms[page] |= bit
        return self._holder_count

    def take(
        self, admitted: NDArray[np.uint8], any_of: int, all_of: int
    ) -> tuple[NDArray[np.int32], NDArray[np.float64], NDArray[np.uint64]]:
        """The admitted pages with such terms, their sums and their terms. It starts anew."""
        count, kept, is_admitted = self._matched_count, 0, admitted.data
        found = np.empty(count, np.int32), np.empty(count), np.empty(count, np.uint64)
        pages, sums, terms = _view(found[0]), _view(found[1]), _view(found[2])
        for at in range(count):
            page = self._matched[at]
            own = self._terms[page]
            pages[kept], sums[kept], terms[kept] = page, self._sums[page], own
            kept += is_admitted[page] & (own & any_of != 0) & (own & all_of == all_of)
            self._sums[page] = self._terms[page] = 0
        self._matched_count = 0
        return found[0][:kept], found[1][:kept], found[2][:kept]

    def _gather(self, forms: Forms) -> None:
        """Lists the pages that have a term, and adds up its weight in each."""
        contents, names, holders, levels = self._content, self._names, self._holders, self._levels
        count, mask = 0, (1 << _LEVEL_BITS) - 1
        for number, index in enumerate(self._indexes):
            for word, weight in forms[number].items():
                for at in range(index.posting_starts[word], index.posting_starts[word + 1]):
                    posting = index.postings[at]
                    row, name = posting >> 2 * _LEVEL_BITS, levels[posting >> _LEVEL_BITS & mask]
                    page, link = index.first + row, row - index.pages
                    if link >= 0:
                        page = index.targets[link]
                        name *= _LINKS_AS_NAMES * index.sources[link]
                    while page >= 0 and self._counted[page]:
                        holders[count] = page
                        count += contents[page] + names[page] == 0
                        contents[page] += weight * levels[posting & mask]
                        names[page] += weight * name
                        page = self._next_alike[page] if link >= 0 else -1
        self._holder_count = count


class Marked(NamedTuple):
    """Up to eight words of a query. Each has a bit, in the query's order."""

    words: list[Forms]
    shares: "array[float]"  # for each set of bits, the share of those words in the query
    pair_shares: "array[float]"  # the same for the pairs that end with those words
    size: int  # of the query, in bytes
    telling: int  # the bits of those that a snippet marks also where they stand alone


class Texts:
    """The texts of one word index, with a query's words marked in them. It serves one query after
    another. A token's mark has the bits of its words, and above them those that it has exactly."""

    def __init__(self, index: Postings) -> None:
        self._index, self._mark_bytes = index, np.zeros(2 * index.token_count, np.uint8)
        self._marks = _view(self._mark_bytes.view(np.uint16))

    def mark(self, marked: Marked, number: int) -> None:
        """`number` is that of the word index."""
        index, marks = self._index, self._marks
        words, self._shares, self._pair_shares, self._size, self._telling = marked
        self._mark_bytes.fill(0)
        for bit, forms in enumerate(words):
            for word, weight in forms[number].items():
                exact = 256 * (weight >= _LEAST_EXACT)
                for at in range(index.holder_starts[word], index.holder_starts[word + 1]):
                    holder = index.holders[at]
                    marks[holder >> 1] |= (1 + exact * (holder & 1)) << bit

    def read(self, row: int) -> tuple[float, float, int, int]:
        """From 0 to 1, how near the words stand, and how well the best line answers them. Then the
        bits of the words that follow the one before, also past a dash, and a snippet's place."""
        texts, marks = self._index.texts, self._marks
        line = first = place = last = self._index.text_starts[row]
        self._end = self._index.text_starts[row + 1]
        self._best = self._best_shown = near = 0.0
        self._place = span = pairs = following = 0
        for at in range(line, self._end):
            if not marks[texts[at]]:
                continue
            # A span is the matches from `first` to `last`. A new line or a wide gap ends it.
            start, gap = at, at - last
            while start > last and texts[start] >= _ROLES:
                start -= 1
            if span and (start > last or gap > _WIDEST_GAP or at - first > _LONGEST_SPAN):
                self._judge(line, place, span, pairs)
                span = pairs = 0
            line = start if start > last else line
            first = first if span else at

            # Each of these has the bit of the second word of a pair.
            words = marks[texts[at]] & 255
            adjacent = words & words << 1  # within one token
            after_last = words & marks[texts[last]] << 1 if gap == 1 else 0
            following |= adjacent | words & self._mark_before(at) << 1
            if after_last and not self._ends_clause(last):
                adjacent |= after_last
            close = (words & span << 1 | words << 1 & span) & ~adjacent & 255
            near += self._pair_shares[adjacent] + self._pair_shares[close] / (gap + 1) / (gap + 1)

            place = at if not span or (adjacent and not pairs) else place
            span, pairs, last = span | marks[texts[at]], pairs | adjacent, at
        if span:
            self._judge(line, place, span, pairs)
        return near / (near + _NEARNESS_K1), self._best, following, self._place

    def _judge(self, line: int, place: int, bits: int, pairs: int) -> None:
        """Of a span with these marks. For a snippet, the line only decides between equals."""
        index = self._index
        share = _INEXACT * self._shares[bits & 255] + (1 - _INEXACT) * self._shares[bits >> 8]
        role, at, length = index.texts[line], line + 1, 0
        shown, most = share + self._pair_shares[pairs] / 2, share * share * _LINE_WEIGHTS[role]
        if most <= self._best and shown + most / 8 <= self._best_shown:
            return
        while at < self._end and at < line + _LONGEST_SPAN and index.texts[at] >= _ROLES:
            length += self._length(at) + 1
            at += 1
        filled = min(share * (self._size + 1) / length, 1.0)
        value = most * (_ANY_LINE + (1 - _ANY_LINE) * filled)
        self._best, shown = max(self._best, value), shown + value / 8
        if role != _TITLE and shown > self._best_shown:
            self._best_shown, self._place = shown, place

    def _mark_before(self, at: int) -> int:
        """Of the token before, and of those before it as long as they may be only signs."""
        index, mark = self._index, 0
        for before in range(at - 1, at - 2 - _MOST_SIGNS, -1):
            token = index.texts[before]
            mark |= self._marks[token]
            if token < _ROLES or self._length(before) > _SIGN_BYTES:
                break
            for byte in range(index.token_starts[token], index.token_starts[token + 1]):
                if 97 <= index.tokens[byte] | 32 <= 122:  # a to z
                    return int(mark)
        return int(mark)

    def _ends_clause(self, at: int) -> bool:
        index = self._index
        return index.tokens[index.token_starts[index.texts[at] + 1] - 1] in b".,;!?"

    def _length(self, at: int) -> int:
        token = self._index.texts[at]
        return self._index.token_starts[token + 1] - self._index.token_starts[token]

    def snippet(self, row: int, place: int) -> tuple[str, Marks]:
        """The text at a place, or for 0 after the title, and where its matches lie in it."""
        index, end = self._index, self._index.text_starts[row + 1]
        at, lead = place or index.text_starts[row] + 1, 0
        while not place and at < end and not 0 < index.texts[at - 1] < _ROLES:
            at += 1
        while place and index.texts[at - 1] >= _ROLES:
            lead += self._length(at - 1) + 1
            if lead > _LEAD_BYTES:
                break
            at -= 1
        text = bytearray(_ELLIPSIS if at < end and index.texts[at - 1] >= _ROLES else b"")
        marks, letters = [], 2 * bool(text)
        while at < end and len(text) < _SNIPPET_BYTES:
            token, at = index.texts[at], at + 1
            if token < _ROLES:
                if text and text[len(text) - 2] not in b".:!?":
                    text += _LINE_BREAK
                    letters += 2
                continue
            start, stop, left = index.token_starts[token], index.token_starts[token + 1], letters
            for byte in range(start, stop):
                text.append(index.tokens[byte])
                letters += index.tokens[byte] & 0xC0 != 0x80
            mark = self._marks[token] & 255
            if mark & (self._telling | self._marks[index.texts[at - 2]] << 1):
                marks.append(self._trimmed(start, stop, left, letters))
            text.append(32)
            letters += 1
        shown = (text + _ELLIPSIS if at < end else text).decode("utf-8", "replace")
        return shown.rstrip(), tuple(marks)

    def _trimmed(self, start: int, stop: int, left: int, right: int) -> tuple[int, int]:
        tokens, whole = self._index.tokens, (left, right)
        while start < stop and tokens[start] in _AROUND_WORDS:
            start, left = start + 1, left + 1
        while start < stop and tokens[stop - 1] in _AROUND_WORDS:
            stop, right = stop - 1, right - 1
        return (left, right) if start < stop else whole

    def lines(self, row: int, following: int) -> str:
        """Those of a page in which each word with such a bit follows the one before."""
        index, text, found = self._index, bytearray(), 0
        line, end = index.text_starts[row], index.text_starts[row + 1]
        for at in range(line + 1, end + 1):
            if at < end and index.texts[at] >= _ROLES:
                words = self._marks[index.texts[at]]
                found |= words and words & (words | self._mark_before(at)) << 1
                continue
            for each in range(line, at if found & following == following else line):
                token = index.texts[each]
                for byte in range(index.token_starts[token], index.token_starts[token + 1]):
                    text.append(index.tokens[byte])
                text.append(32 if token >= _ROLES else 10)
            line, found = at, 0
        return text.decode("utf-8", "replace")
