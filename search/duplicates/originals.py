"""Finds the pages that another may repeat, with a fixed amount of work for each page."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from xxhash import xxh3_64_intdigest

from websim.core.arrays import among, once_each
from websim.core.page import is_screenshot
from websim.indexer.store.records import text_bytes
from websim.search.duplicates.texts import MIXER, Hashes, PageText

_SKETCH = 32  # hashes that stand for a text, and tell how much of it another text has
KEYS = _SKETCH + 2  # after the sketch, one for the headline, and one for headline and text

_MOST_HOLDERS = 8  # of one key; a run that more originals have is boilerplate
_COMPARED = 4  # candidates for each page
_MARGIN = 0.5  # a sketch is a small sample, and one edit changes several shingles
_SHINGLE = 24  # bytes from the start of a word, without spaces and signs; about five words
_LETTERS = bytes(byte if byte > 127 or chr(byte).isalnum() else 0 for byte in range(256))
_THREE_BYTES = 0xE0  # from here on, scripts may have no spaces, so each letter starts a shingle
_TYPOGRAPHY = "’‘“”–—\xa0"


class Originals:
    """`keys` has a row for each page. `add` makes one an original."""

    def __init__(self, keys: Hashes) -> None:
        # Most keys belong to one page, and need no place in the table of holders.
        ordered = np.sort(keys, axis=None)
        shared = ordered[1:][ordered[1:] == ordered[:-1]]
        self._keys, self._is_shared = keys, keys != 0
        for column, mask in zip(keys.T, self._is_shared.T, strict=True):
            mask &= among(column, shared)
        self._holders: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, page: int) -> None:
        for key in self._shared_keys(page):
            if len(self._holders[key]) < _MOST_HOLDERS:
                self._holders[key].append(page)

    def candidates(self, page: int, least: float) -> Iterator[int]:
        """The originals that may have that share of its text, the likeliest first."""
        rarity: defaultdict[int, float] = defaultdict(float)
        for key in self._shared_keys(page):
            if holders := self._holders.get(key):
                weight = len(holders) ** -2
                for holder in holders:
                    rarity[holder] += weight
        ours = self._keys[page, :_SKETCH].tolist()
        for original in sorted(rarity, key=rarity.__getitem__, reverse=True)[:_COMPARED]:
            if _estimated_share(ours, self._keys[original, :_SKETCH].tolist()) >= _MARGIN * least:
                yield original

    def _shared_keys(self, page: int) -> list[int]:
        keys: list[int] = self._keys[page][self._is_shared[page]].tolist()
        return keys


def keys_of(page: PageText) -> tuple[Hashes, int]:
    """Its keys, of which 0 is none, and the length of its main text in about words."""
    keys, (sketch, length) = np.zeros(KEYS, np.uint64), _sketch_of(page.derived.main_text)
    if is_screenshot(page.info):  # only the same file is known to show the same page
        keys[0] = xxh3_64_intdigest(page.info.digest.encode())
    elif len(sketch):
        headline, text = text_bytes(page.headline), text_bytes(page.derived.main_text)
        keys[: len(sketch)] = sketch
        keys[_SKETCH:] = [
            xxh3_64_intdigest(headline, seed) for seed in (0, xxh3_64_intdigest(text))
        ]
    return keys, length


def _sketch_of(text: str) -> tuple[Hashes, int]:
    """The smallest hashes of its shingles, ascending, and how many shingles it has.

    It works on bytes, since splitting every page into words would take most of the time.
    """
    for sign in () if text.isascii() else _TYPOGRAPHY:
        text = text.replace(sign, " ")
    spaced = np.frombuffer(b"\0" + text_bytes(text.lower()).translate(_LETTERS), np.uint8)
    places = np.flatnonzero(spaced)
    letters = spaced[places]
    starts = np.flatnonzero((spaced[places - 1] == 0) | (letters >= _THREE_BYTES))
    padded = letters.tobytes() + bytes(_SHINGLE)
    eights: Hashes = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(0, _SHINGLE, 8):
        hashes = (hashes + eights[starts + offset]) * MIXER
        hashes ^= hashes >> np.uint64(29)
    return once_each(hashes)[:_SKETCH], len(starts)


def _estimated_share(ours: list[int], theirs: list[int]) -> float:
    """Of one text in the other. A short sketch is padded with zeros. 1 if they cannot tell."""
    known = [each for each in ours if each and (each <= theirs[-1] or not theirs[-1])]
    return len(set(theirs).intersection(known)) / len(known) if len(known) > 3 else 1.0
