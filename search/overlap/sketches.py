"""A few numbers that stand for a text, and tell how much of it another text has."""

import numpy as np
from numpy.typing import NDArray

from websim.core.arrays import once_each
from websim.indexer.store.records import text_bytes

Hashes = NDArray[np.uint64]

SIZE = 32
MIXER = np.uint64(0x9E3779B97F4A7C15)
_SHINGLE = 24  # bytes from the start of a word, without spaces and signs; about five words
_LETTERS = bytes(byte if byte > 127 or chr(byte).isalnum() else 0 for byte in range(256))
_THREE_BYTES = 0xE0  # from here on, scripts may have no spaces, so each letter starts a shingle
_TYPOGRAPHY = "’‘“”–—\xa0"


def sketch_of(text: str) -> tuple[Hashes, int]:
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
    return once_each(hashes)[:SIZE], len(starts)


def estimated_share(ours: list[int], theirs: list[int]) -> float:
    """Of one text in the other. A short sketch is padded with zeros. 1 if they cannot tell."""
    known = [each for each in ours if each and (each <= theirs[-1] or not theirs[-1])]
    return len(set(theirs).intersection(known)) / len(known) if len(known) > 3 else 1.0
