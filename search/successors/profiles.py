"""The pages of both sides as sparse vectors: of their terms, title, URL and links."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import unquote

import numpy as np
import xxhash
from numpy.typing import NDArray
from scipy.sparse import csr_array

from websim.core.addresses import address_of
from websim.core.arguments import Progress
from websim.core.arrays import distinct
from websim.core.blocks import BlockClass
from websim.core.page import PageInfo
from websim.indexer.links import link_key
from websim.indexer.store.records import Features, text_bytes
from websim.indexer.vectors.words import split_words, unaccented
from websim.search.sides import Side, Sides

Floats = NDArray[np.floating]
Rows = NDArray[np.intp]
Read = Callable[[PageInfo], Features]

# By BlockClass. Two templates may differ in what is taken for links, so those count a little.
_CLASS_WEIGHTS = np.array([2, 1, 0.3, 0, 0.3, 0.1], np.float32)
_BLANK = 0.05  # added to a squared length, so that words which all pages have make no two alike
_SAMPLE = 2000  # of the kept pages, which tells how common a term is
_KEPT_PER_LACKING = 20
_RARE_WORD = 50  # pages that have it in their title or address
_HOST = re.compile(r"[^/?#]*")
_FILE_TYPE = re.compile(r"(?:(?:^|/)(?:index|default))?\.(?:[msx]?html?|php|aspx?|jsp|cfm)\b", re.I)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Profiles:
    """A row for each page: the lacking ones, the kept ones as they were and are, and the added."""

    def __init__(
        self,
        read: Read,
        sides: Sides,
        lacking: list[str],
        redirected_to: Iterable[str],
        progress: Progress | None,
    ) -> None:
        kept = _kept_to_read(read, sides, lacking, redirected_to)
        added = sorted(sides.new.pages.keys() - sides.old.pages.keys())
        old = [sides.old.pages[address] for address in lacking + kept]
        new = [sides.new.pages[address] for address in kept + added]
        self.pages, self.addresses = old + new, lacking + kept + kept + added
        self.lacking, self.kept, self.first_new = len(lacking), len(kept), len(old)
        self.paths = [path_of(sides.old, p) for p in old] + [path_of(sides.new, p) for p in new]
        answers = map(sides.new.answers.get, lacking)
        self.is_unchecked = np.array([not (each and each.is_conclusive) for each in answers])
        self.vectors: dict[str, csr_array] = {}
        self._read(read, progress)
        titles = [words_of(page.title) for page in self.pages]
        urls = list(map(words_of, self.paths))
        slugs = [words_of(path.rpartition("/")[2]) for path in self.paths]
        self.slugs = np.array([" ".join(words) for words in slugs], object)
        self.vectors |= {
            "title": self._of_words(titles),
            "url": self._of_words(urls),
            "slug": self._of_words(slugs),
            "names": self._of_words(map(_names, titles, urls, slugs)),
        }
        self.numbers = self._of_words(filter(str.isdigit, words) for words in titles)

    def _read(self, read: Read, progress: Progress | None) -> None:
        terms, counts, headings, targets, keys, meanings = [], [], [], [], [], []
        for features in map(read, self.pages):
            weighted = features.counts @ _CLASS_WEIGHTS
            short = features.terms.astype(np.uint32)
            terms.append(short[weighted > 0])
            counts.append(weighted[weighted > 0])
            headings.append(short[features.counts[:, BlockClass.HEADING] > 0])
            targets.append(features.links.targets.astype(np.uint32))
            keys.append(np.array(features.links.names[:1], np.uint64).astype(np.uint32))
            meanings.append(features.meaning.copy())
            if progress:
                progress(len(keys), len(self.pages))
        self.content = self.vectors["content"] = self._weighted(_matrix(terms, counts))
        self.vectors["headings"] = self._weighted(_matrix(headings))
        self.meaning = np.array(meanings, np.float16)
        links = _matrix(targets + keys)
        self.links = links[: len(keys)]  # a column for each URL
        self.link_column: Rows = links[len(keys) :].indices  # of each page's own URL

    def _of_words(self, pages: Iterable[Iterable[str]]) -> csr_array:
        hashes = ({xxhash.xxh32_intdigest(text_bytes(word)) for word in page} for page in pages)
        return self._weighted(_matrix([np.fromiter(each, np.uint32) for each in hashes]))

    def _weighted(self, counts: csr_array) -> csr_array:
        """TF-IDF. A term is as common as on the side that has it more, since each has its frame."""
        edge, shares = counts.indptr[self.first_new], np.minimum(counts.data, 1)
        old = np.bincount(counts.indices[:edge], shares[:edge], counts.shape[1])
        new = np.bincount(counts.indices[edge:], shares[edge:], counts.shape[1])
        pages = max(self.first_new, len(self.pages) - self.first_new)
        idf = rarity(np.maximum(old, new), pages)
        counts.data = np.log2(1 + counts.data) * idf[counts.indices]
        return unit(counts)


def _kept_to_read(
    read: Read, sides: Sides, lacking: list[str], redirected_to: Iterable[str]
) -> list[str]:
    """Where few pages are lacking, a sample and those that one may have been merged into: that it
    redirects or links to, or that have its title or a rare word of its title or address."""
    old, new = sides.old.pages, sides.new.pages
    kept = sorted(new.keys() & old.keys())
    if len(kept) <= _SAMPLE + _KEPT_PER_LACKING * len(lacking):
        return kept

    def words(address: str, title: str) -> set[str]:
        return {title, *split_words(f"{title} {address}")}

    linked = {key for each in lacking for key in read(old[each]).links.targets.tolist()}
    wanted = set().union(*(words(address, old[address].title) for address in lacking))
    shared = [tuple(words(address, new[address].title) & wanted) for address in kept]
    holders = Counter(word for each in shared for word in each)
    chosen = {*kept[:: len(kept) // _SAMPLE], *redirected_to}
    return [
        address
        for address, each in zip(kept, shared, strict=True)
        if address in chosen
        or any(holders[word] <= _RARE_WORD for word in each)
        or link_key(old[address].url) in linked
    ]


def path_of(side: Side, page: PageInfo) -> str:
    """Without the host, the folder of the whole site, and the type of file."""
    path = side.address(page.url) if side.root else _HOST.sub("", address_of(page.url), 1)
    return _FILE_TYPE.sub("", unquote(path)).strip("/")


def words_of(text: str) -> list[str]:
    return list(map(unaccented, split_words(_HUMP.sub(" ", text))))


def _names(title: list[str], url: list[str], slug: list[str]) -> list[str]:
    """Each is also taken whole, which is rare even where all its words are common."""
    return [*title, *url, *(" ".join(words) for words in (title, url, slug) if words)]


def rarity(holders: Floats, pages: int) -> Floats:
    """The IDF, as a share of the largest."""
    return np.asarray(1 - np.log(np.maximum(holders, 1)) / np.log(pages + 1), np.float32)


def unit(vectors: csr_array) -> csr_array:
    lengths = np.sqrt(vectors.power(2).sum(axis=1) + _BLANK, dtype=np.float32)
    vectors.data /= lengths.repeat(np.diff(vectors.indptr))
    return vectors


def _matrix(keys: Sequence[NDArray[np.uint32]], values: Sequence[Floats] = ()) -> csr_array:
    starts = np.cumsum([0, *map(len, keys)], dtype=np.int32)
    known, columns = distinct(np.concatenate(keys))
    data = np.concatenate(values) if values else np.ones(len(columns), np.float32)
    matrix = csr_array((data, columns.astype(np.int32), starts), (len(keys), len(known) + 1))
    matrix.sum_duplicates()
    return matrix
