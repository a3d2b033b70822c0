"""All that a page shows, as sentences, and those of them that another page lacks."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from websim.core.arrays import factorize
from websim.core.blocks import BlockClass
from websim.search.duplicates.texts import PageText
from websim.search.overlap.wording import plain

_END = re.compile(r"[.!?][\"'’”»)]? |[。！？\t]")
_LEAST_ARTICLE = 500  # characters; a shorter main text may have missed what the page is for
_LEAST_LISTED = 3  # links; two may lead to the previous and the next page
_LEAST_PASSAGE = 30  # characters; a shorter sentence says something only in its place
_TRAILING_BLOCKS = 3  # after the main text, which may still hold a price or a date
_MOST_JOINED = 400  # sentences of one gap, among which other line breaks are looked for


@dataclass(slots=True)
class Sentence:
    """Or a heading, a cell or a line of code. Those that say the same have the same `key`."""

    text: str
    key: str
    is_headline: bool
    is_content: bool  # it is the headline, or main text
    is_aside: bool  # it is not, but stands among them and may belong to them
    is_doubtful: bool  # it is no menu, and the main text beside it is short

    @property
    def words(self) -> int:
        return len(self.text.split())


@dataclass(frozen=True)
class Gap:
    """What each page has in one place, between sentences that they share."""

    ours: list[Sentence]
    theirs: list[Sentence]
    is_inside: bool  # they share a passage of content before it, and one after it


def sentences_of(page: PageText) -> list[Sentence]:
    texts, classes = page.blocks.text, page.blocks.classes.tolist()
    main = set(page.derived.main_text.replace("\t", "\n").split("\n"))
    is_content = [
        kind <= BlockClass.MAIN_TEXT or main.issuperset(text.replace("\t", "\n").split("\n"))
        for text, kind in zip(texts, classes, strict=True)
    ]
    places = [at for at, kind in enumerate(classes) if kind <= BlockClass.MAIN_TEXT] or [0]
    region = range(places[0], places[-1] + _TRAILING_BLOCKS + 1)
    is_short = len(page.derived.main_text) < _LEAST_ARTICLE
    links = (text for text, kind in zip(texts, classes, strict=True) if kind == BlockClass.LINKS)
    is_listing = is_short and len("\n".join(links).split("\n")) >= _LEAST_LISTED
    sentences = []
    for at, (text, kind, content) in enumerate(zip(texts, classes, is_content, strict=True)):
        if text == page.site_name and at != page.headline_block:
            continue
        other = not content and kind != BlockClass.NAVIGATION
        aside = other and (is_listing if kind == BlockClass.LINKS else at in region)
        roles = at == page.headline_block, content, aside, other and is_short
        sentences += [
            Sentence(piece.strip(), key, *roles)
            for piece in _END.sub(lambda end: f"{end[0]}\n", text).split("\n")
            if (key := plain(piece))
        ]
    return sentences


def gaps_between(ours: list[Sentence], theirs: list[Sentence]) -> Iterator[Gap]:
    """A passage that has only moved, or whose lines break elsewhere, is in no gap."""
    codes = factorize([each.key for each in ours + theirs])[1].tolist()
    a, b = codes[: len(ours)], codes[len(ours) :]
    same = Indel.editops(a, b).as_matching_blocks()
    shared = [at for block in same for at in range(block.a, block.a + block.size)]
    passages = [at for at in shared if ours[at].is_content and _is_passage(ours[at])] or [0]
    moved = {each.key for each in ours if _is_passage(each)} & {each.key for each in theirs}
    at_a = at_b = 0
    for start_a, start_b, size in same:
        own, other = ours[at_a:start_a], theirs[at_b:start_b]
        own, other = ([each for each in side if each.key not in moved] for side in (own, other))
        if "".join(each.key for each in own) != "".join(each.key for each in other):
            other, own = _without_joined(*_without_joined(own, other)[::-1])
            yield Gap(own, other, passages[0] < at_a <= passages[-1])
        at_a, at_b = start_a + size, start_b + size


def _is_passage(sentence: Sentence) -> bool:
    return len(sentence.key) >= _LEAST_PASSAGE


def _without_joined(
    wholes: list[Sentence], pieces: list[Sentence]
) -> tuple[list[Sentence], list[Sentence]]:
    """Both lists, less each of `wholes` that is several `pieces` in a row, and less those."""
    if not wholes or not 1 < len(pieces) <= _MOST_JOINED:
        return wholes, pieces
    keys = [piece.key for piece in pieces]
    places = {start: at for at, start in enumerate(itertools.accumulate(map(len, keys), initial=0))}
    joined, left, used = "".join(keys), [], set[int]()
    for whole in wholes:
        start = joined.find(whole.key)
        first, end = places.get(start), places.get(start + len(whole.key))
        if first is not None and end is not None and end > first + 1:
            used.update(range(first, end))
        else:
            left.append(whole)
    return left, [piece for at, piece in enumerate(pieces) if at not in used]
