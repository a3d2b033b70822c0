"""A collection's word indexes side by side. A page's number is its place among all their rows."""

import bisect
import contextlib
import functools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from websim.core.filters import Filters
from websim.core.page import Listing
from websim.indexer.store.collection import Collection, Segment, per_collection
from websim.indexer.store.reader import Reader
from websim.indexer.store.statistics import locate
from websim.indexer.store.word_index import LONGEST_WORD, WordIndex
from websim.indexer.store.word_index_builder import word_indexes
from websim.indexer.vectors.languages import function_words
from websim.search.engine.filtering import admitted
from websim.search.words.kernel import Postings, Sums, Texts

_DATES = ("at", "since", "until")


class Scratch(NamedTuple):
    """What one query at a time writes in."""

    sums: Sums
    texts: list[Texts]  # for each word index


class Pages:
    """Only the captures that the dates select count: for how rare a word is, and with their links.

    It is thread-safe.
    """

    def __init__(self, collection: Collection, dates: Filters, indexes: list[WordIndex]) -> None:
        self._segments, self.indexes = collection.segments, indexes
        rows = [segment.rows for segment in self._segments]
        self._segment_starts = np.cumsum([0, *map(len, rows)]).tolist()
        self._starts = np.cumsum([0, *(len(index.digest) for index in indexes)]).tolist()
        self.counted = mask_of(collection, dates)
        self.ids = np.concatenate([each.id for each in rows])
        self.sites = np.concatenate([each.site for each in rows])

        pages = np.flatnonzero(self.counted).astype(np.int32)
        names = np.concatenate([each.link_names[:, 0] for each in rows])[pages]
        order = names.argsort()
        names, pages = names[order], np.append(pages[order], np.int32(-1))
        self._next_alike = np.full(len(self.counted), -1, np.int32)
        alike = np.flatnonzero(names[1:] == names[:-1])
        self._next_alike[pages[alike]] = pages[alike + 1]
        self._postings = []
        for index, start in zip(indexes, self._starts, strict=False):
            places, found = locate(names, index.link_targets)
            is_counted = self.counted[start:][index.sources]
            sources = np.add.reduceat(is_counted, index.source_starts[:-1], dtype=np.int32)
            targets = pages[np.where(found & (sources > 0), places, -1)]
            self._postings.append(Postings(index, start, targets, sources))
        self._next_copy = _rings(np.concatenate([index.digest for index in indexes]))
        self._idle: list[Scratch] = []
        self._by_length: dict[int, tuple[NDArray[np.str_], NDArray[np.uint32]]] = {}

        languages = np.concatenate([index.language for index in indexes])[pages[:-1]]
        counts = Counter(languages.tolist())
        self.languages = tuple(name.decode() for name in sorted(counts))
        usual = max(self.languages, key=lambda name: counts[name.encode()], default="en")
        self.function_words = function_words("en") | function_words(usual) | {"a", "i"}

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Scratch]:
        """Making one takes longer than a query, so they are used again, unless a query fails."""
        try:
            scratch = self._idle.pop()
        except IndexError:
            sums = Sums(self._postings, self.counted, self._next_alike)
            scratch = Scratch(sums, [*map(Texts, self._postings)])
        yield scratch
        self._idle.append(scratch)

    def in_index(self, page: int) -> tuple[int, int]:
        """The number of its word index, and its row there."""
        number = bisect.bisect_right(self._starts, page) - 1
        return number, page - self._starts[number]

    def in_segment(self, page: int) -> tuple[Segment, int]:
        number = bisect.bisect_right(self._segment_starts, page) - 1
        return self._segments[number], page - self._segment_starts[number]

    def copies_of(self, page: int) -> list[int]:
        """The other pages with its content."""
        found, other = [], self._next_copy.item(page)
        while other != page:
            found.append(other)
            other = self._next_copy.item(other)
        return found

    def listing(self, page: int) -> Listing:
        segment, row = self.in_segment(page)
        return segment.rows.listing(row)

    def words_of_length(self, length: int) -> tuple[NDArray[np.str_], NDArray[np.uint32]]:
        """With the `letters_of` each. Some recur, and some may be those of removed pages."""
        if length not in self._by_length:
            runs = (
                index.spellings[slice(*index.length_starts[length : length + 2])].tobytes()
                for index in self.indexes
                if length <= LONGEST_WORD
            )
            words = np.frombuffer(b"".join(runs).decode().encode("utf-32-le"), f"<U{length}")
            self._by_length[length] = words, letters_of(words)
        return self._by_length[length]


def _rings(keys: NDArray[np.uint64]) -> NDArray[np.intp]:
    """Leads from each place to the next with its key, and from the last to the first."""
    order = keys.argsort()
    firsts = np.flatnonzero(np.append(True, np.diff(keys[order]) != 0))
    following, rings = np.roll(order, -1), np.empty_like(order)
    following[np.append(firsts[1:], len(keys)) - 1] = order[firsts]
    rings[order] = following
    return rings


def letters_of(words: NDArray[np.str_]) -> NDArray[np.uint32]:
    """For words of one length, a bit for each letter. An edit changes two of them at most."""
    letters = words.view("<u4").reshape(len(words), words.itemsize // 4)
    return np.asarray(np.bitwise_or.reduce(np.uint32(1) << (letters & np.uint32(31)), axis=1))


def pages_of(reader: Reader, filters: Filters) -> Pages:
    return _pages(reader.collection(), _dates_of(filters), reader=reader)


@functools.lru_cache(maxsize=64)
def _dates_of(filters: Filters) -> Filters:
    return Filters({name: filters[name] for name in _DATES if name in filters})


@per_collection
def _pages(collection: Collection, dates: Filters, *, reader: Reader) -> Pages:
    return Pages(collection, dates, _indexes(collection, reader=reader))


@per_collection
def _indexes(collection: Collection, *, reader: Reader) -> list[WordIndex]:
    """Those of a tail are made here."""
    found: list[WordIndex] = []
    for segment in collection.segments:
        texts = map(reader.shards[segment.shard].search_text, segment.rows.serial.data)
        found += segment.files.words if segment.files else word_indexes(texts)
    return found


@per_collection
def mask_of(collection: Collection, filters: Filters) -> NDArray[np.uint8]:
    """1 for each page that passes."""
    masks = zip(collection.segments, admitted(collection, filters, None).masks, strict=True)
    every = [np.zeros(len(each.rows), bool) if mask is None else mask for each, mask in masks]
    return np.concatenate(every).view(np.uint8)
