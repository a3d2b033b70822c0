"""The words that one capture's content has and the other's lacks."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import Levenshtein

from websim.core.arrays import factorize
from websim.core.page import Derived
from websim.search.overlap.content import WORD, Line, contents, plain

Kind = Literal["same", "removed", "added"]

_LEAST_SHARED = 3  # equal words between two changes; with fewer, the changes become one


@dataclass(frozen=True)
class Passage:
    """The earlier text is all passages but the added ones, the later all but the removed ones."""

    kind: Kind
    text: str


@dataclass(frozen=True)
class Difference:
    """The headline and main text of two captures, in reading order. The numbers count words."""

    passages: list[Passage]
    same: int
    removed: int
    added: int

    def abridged(self, context: int) -> list[Passage]:
        """With about `context` characters of the same text on each side of a change."""
        shown = []
        for place, passage in enumerate(self.passages):
            text = passage.text
            head, tail = context * (place > 0), context * (place < len(self.passages) - 1)
            if passage.kind == "same" and len(text) > head + tail + context:
                start, end = text[:head], text[len(text) - tail :]
                start, end = start.rpartition(" ")[0] or start, end.partition(" ")[2] or end
                text = "\n".join(filter(None, (start and f"{start} …", end and f"… {end}")))
            shown.append(Passage(passage.kind, text))
        return shown


def difference(before: Derived | None, after: Derived | None) -> Difference:
    """Lines are aligned first, and then the words of those that differ."""
    old, new = contents(before, after)
    pieces: list[tuple[Kind, list[str]]] = []
    for is_same, olds, news in _aligned([a.key for a in old], [b.key for b in new], 1):
        if is_same:
            pieces.append(("same", _words(new[news])))
        else:
            pieces += _changed(_words(old[olds]), _words(new[news]))
    passages, counts = [], {"same": 0, "removed": 0, "added": 0}
    for kind, run in itertools.groupby(filter(lambda piece: piece[1], pieces), lambda p: p[0]):
        words = [word for _, some in run for word in some]
        counts[kind] += len(words)
        passages.append(Passage(kind, "".join(words)))
    return Difference(passages, **counts)


def _changed(old: list[str], new: list[str]) -> Iterator[tuple[Kind, list[str]]]:
    old_keys, new_keys = list(map(plain, old)), list(map(plain, new))
    for is_same, olds, news in _aligned(old_keys, new_keys, _LEAST_SHARED):
        # Designs differ in where they put spaces.
        if is_same or "".join(old_keys[olds]) == "".join(new_keys[news]):
            yield "same", new[news]
        else:
            yield "removed", old[olds]
            yield "added", new[news]


def _aligned(old: list[str], new: list[str], least: int) -> Iterator[tuple[bool, slice, slice]]:
    """Stretches that are the same, and those between them."""
    codes = factorize(old + new)[1].tolist()
    a, b = codes[: len(old)], codes[len(old) :]
    at_a = at_b = 0
    # The hint lets it start with a narrow band, so a small edit of a long text is quick.
    for start_a, start_b, size in Levenshtein.editops(a, b, score_hint=32).as_matching_blocks():
        is_edge = (start_a, start_b) in ((0, 0), (len(a) - size, len(b) - size))
        if size >= least or is_edge:
            yield False, slice(at_a, start_a), slice(at_b, start_b)
            at_a, at_b = start_a + size, start_b + size
            yield True, slice(start_a, at_a), slice(start_b, at_b)


def _words(lines: Sequence[Line]) -> list[str]:
    return [word for line in lines for word in WORD.findall(f"{line.text}\n")]
