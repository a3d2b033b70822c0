"""The exact difference between two texts, by lines and then by words."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from websim.core.arrays import factorize
from websim.search.overlap.wording import WORD

Kind = Literal["same", "removed", "added"]

_LEAST_SHARED = 3  # equal words between two changes; with fewer, the changes become one
_LONGEST_EXCERPT = 60  # characters on each side of the arrow


@dataclass(frozen=True)
class Passage:
    """The earlier text is all passages but the added ones, the later all but the removed ones.

    A difference that is `ignored`, such as a time stamp's, is shown and not counted.
    """

    kind: Kind
    text: str
    ignored: bool = False


class Word(NamedTuple):
    text: str  # with the white space after it
    key: str  # equal for words that say the same; empty for noise


@dataclass(frozen=True)
class Difference:
    """Two texts in reading order. The numbers count words."""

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
            shown.append(replace(passage, text=text))
        return shown

    def excerpts(self) -> Iterator[str]:
        """Each change that counts, on one short line."""
        for counts, run in itertools.groupby(
            self.passages, lambda p: p.kind != "same" and not p.ignored
        ):
            if counts:
                texts = {passage.kind: passage.text for passage in run}
                yield excerpt(texts.get("removed"), texts.get("added"))


def excerpt(old: str | None, new: str | None) -> str:
    """Such as `“49” → “64”`."""
    texts = (" ".join((text or "").replace("\t", " | ").split()) for text in (old, new))
    old, new = (text[:_LONGEST_EXCERPT] + "…" * (len(text) > _LONGEST_EXCERPT) for text in texts)
    return f"“{old}” → “{new}”" if old and new else f"removed “{old}”" if old else f"added “{new}”"


def words_of(line: str) -> list[Word]:
    return [Word(word, word.strip()) for word in WORD.findall(line)]


def text_difference(old: str, new: str) -> Difference:
    a, b = ([f"{line}\n" for line in text.split("\n")] for text in (old, new))
    return difference(
        a, b, lambda olds, news: (words_of("".join(a[olds])), words_of("".join(b[news])))
    )


def difference(
    old: Sequence[str],
    new: Sequence[str],
    split: Callable[[slice, slice], tuple[list[Word], list[Word]]],
) -> Difference:
    """Each line has its line feed. `split` gives the words of two stretches that differ."""
    pieces, counts = [], {"same": 0, "removed": 0, "added": 0}
    for is_same, olds, news in aligned(old, new):
        if is_same:
            pieces.append(Passage("same", "".join(new[news])))
            counts["same"] += len(WORD.findall(pieces[-1].text))
            continue
        for kind, ignored, words in _changed(*split(olds, news)):
            pieces.append(Passage(kind, "".join(word.text for word in words), ignored))
            counts[kind] += 0 if ignored else sum(bool(word.key) for word in words)
    runs = itertools.groupby((p for p in pieces if p.text), lambda p: (p.kind, p.ignored))
    joined = [Passage(kind, "".join(p.text for p in run), ignored) for (kind, ignored), run in runs]
    return Difference(joined, **counts)


def _changed(old: list[Word], new: list[Word]) -> Iterator[tuple[Kind, bool, list[Word]]]:
    keys = [word.key for word in old], [word.key for word in new]
    for is_same, olds, news in aligned(*keys, _LEAST_SHARED):
        if not is_same:
            ignored = [*filter(None, keys[0][olds])] == [*filter(None, keys[1][news])]
            yield from (("removed", ignored, old[olds]), ("added", ignored, new[news]))
            continue
        pairs = zip(old[olds], new[news], strict=True)
        for is_equal, run in itertools.groupby(pairs, lambda pair: pair[0].text == pair[1].text):
            ours, theirs = map(list, zip(*run, strict=True))
            if is_equal:
                yield "same", False, ours
            else:
                yield from (("removed", True, ours), ("added", True, theirs))


def aligned(
    old: Sequence[Hashable], new: Sequence[Hashable], least: int = 1
) -> Iterator[tuple[bool, slice, slice]]:
    """Stretches that are the same, and those between them. Neither kind is empty."""
    codes = factorize([*old, *new])[1].tolist()
    a, b = codes[: len(old)], codes[len(old) :]
    at_a = at_b = 0
    # The hint lets it start with a narrow band, so a small edit of a long text is quick.
    for start_a, start_b, size in Levenshtein.editops(a, b, score_hint=32).as_matching_blocks():
        is_edge = (start_a, start_b) in ((0, 0), (len(a) - size, len(b) - size))
        if size >= least or is_edge:
            if start_a > at_a or start_b > at_b:
                yield False, slice(at_a, start_a), slice(at_b, start_b)
            at_a, at_b = start_a + size, start_b + size
            if size:
                yield True, slice(start_a, at_a), slice(start_b, at_b)
