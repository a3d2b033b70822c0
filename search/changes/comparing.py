"""How a page changed from one capture to another."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import regex

from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.search.changes.frames import Standing, standings
from websim.search.changes.items import Item, Items, Rect
from websim.search.changes.pictures import is_same_picture
from websim.search.changes.restyling import is_redesigned
from websim.search.changes.siblings import Siblings, key_of
from websim.search.engine.scoring import compare
from websim.search.overlap.difference import Difference, Word, aligned, difference, excerpt
from websim.search.overlap.wording import DATE

Kind = Literal[
    "added", "gone", "moved", "rewritten", "edited", "redesigned", "unchanged", "unchecked"
]
KINDS: tuple[Kind, ...] = get_args(Kind)

_LEAST_KEPT = 0.5  # of the words of both captures, in an edit
_NUMBER = regex.compile(r"[-+−\p{Sc}]*\d[\d.,]*(?<![.,])[%\p{Sc}]?")
_ASPECTS = ("words", "numbers", "dates", "code", "title", "links", "pictures", "look")


@dataclass(frozen=True)
class Replaced:
    """A link's words or a picture's alternative text, and its URLs. None where it had none."""

    text: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class PageDifference(Difference):
    """Of two captures' own content. A region is x, y, width and height on the page, in pixels,
    and `viewport` the size of the screen that a screenshot shows."""

    links: list[Replaced] = field(default_factory=list)
    pictures: list[Replaced] = field(default_factory=list)
    before_regions: list[Rect] = field(default_factory=list)
    after_regions: list[Rect] = field(default_factory=list)
    viewport: tuple[int, int] = (0, 0)
    aspects: list[str] = field(default_factory=list)  # what changed, such as `numbers`
    frame: list[str] = field(default_factory=list)  # excerpts of how the frame changed

    def excerpts(self) -> Iterator[str]:
        yield from super().excerpts()
        yield from (f"link {_excerpt(each)}" for each in self.links)
        yield from (f"picture {_excerpt(each)}" for each in self.pictures)


@dataclass(frozen=True)
class Step:
    change: Kind
    text_sim: float | None
    vis_sim: float | None
    difference: PageDifference


class Comparer:
    """It remembers what the pages of a template share."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._siblings = reader, Siblings(reader)

    def step(self, before: PageInfo, after: PageInfo, with_text: bool = False) -> Step:
        """A change of the content outranks one of the look. Without `with_text`, the passages of
        two equal captures are left out, which is several times faster."""
        sims = compare(self._reader, before.id, after.id)
        old, new = Items(self._reader, before), Items(self._reader, after)
        if not (old.model.undrawn.is_known and new.model.undrawn.is_known):
            old.forget_undrawn()
            new.forget_undrawn()
        redesigned = is_redesigned(old.model, new.model, sims.sim("vis"))
        if with_text or not _are_equal(old, new):
            found = self._difference(old, new, redesigned)
        else:
            found = PageDifference([], 0, 0, 0)
        change: Kind = "redesigned" if redesigned else "unchanged"
        if found.aspects:
            is_kept = found.same >= _LEAST_KEPT * (found.same + (found.removed + found.added) / 2)
            change = "edited" if is_kept else "rewritten"
        found = replace(found, aspects=found.aspects + ["look"] * redesigned)
        return Step(change, sims.sim("text"), sims.sim("vis"), found)

    def difference(self, before: PageInfo | None, after: PageInfo | None) -> PageDifference:
        """Of a page that one side lacks, it is all the text."""
        if before and after:
            return self.step(before, after, with_text=True).difference
        if not (info := before or after):
            return PageDifference([], 0, 0, 0)
        page = Items(self._reader, info)
        pairs = zip(page.all, standings(page), strict=True)
        own = [item for item, standing in pairs if item.is_line and standing != Standing.FRAME]
        found = _between(page, own if before else [], page, [] if before else own)
        return replace(found, before_regions=[], after_regions=[], aspects=[])

    def _difference(self, old: Items, new: Items, redesigned: bool) -> PageDifference:
        ours, theirs = self._own(old, new, redesigned), self._own(new, old, redesigned)
        ours, theirs = _with_moved(old, ours, theirs), _with_moved(new, theirs, ours)
        content, frame = (
            _between(
                old,
                [i for i in old.all if (i in ours) == is_own],
                new,
                [i for i in new.all if (i in theirs) == is_own],
            )
            for is_own in (True, False)
        )
        return replace(content, frame=list(frame.excerpts()))

    def _own(self, page: Items, other: Items, redesigned: bool) -> set[Item]:
        """An item in doubt is the frame's if it came or went on most of the page's siblings too,
        or with a new design."""
        there = Counter(item.key for item in other.all)
        lone = Counter(item.key for item in page.all) - there

        def is_frame(item: Item) -> bool:
            if item.key not in lone or redesigned:
                return item.key in lone
            key = key_of(page, item)
            return key in self._siblings.shared(page) and key not in self._siblings.shared(other)

        return {
            item
            for item, standing in zip(page.all, standings(page), strict=True)
            if standing == Standing.OWN or (standing == Standing.DOUBT and not is_frame(item))
        }


def _are_equal(old: Items, new: Items) -> bool:
    a, b = old.model, new.model
    has_digests = all(
        url or digest for url, digest in zip(b.undrawn.picture, b.undrawn.digest, strict=True)
    )
    return (a.title, a.runs.text, a.undrawn, a.fields.label) == (
        b.title,
        b.runs.text,
        b.undrawn,
        b.fields.label,
    ) and (has_digests or old.screenshot == new.screenshot)


def _with_moved(page: Items, own: set[Item], theirs: set[Item]) -> set[Item]:
    """An item that both captures have may be taken for the frame in only one. It counts in both."""
    lacking = Counter(item.key for item in theirs) - Counter(item.key for item in own)
    taken = set()
    for item in page.all:
        if item not in own and lacking[item.key] > 0:
            lacking[item.key] -= 1
            taken.add(item)
    return own | taken


def _between(old: Items, ours: list[Item], new: Items, theirs: list[Item]) -> PageDifference:
    a, b = ([item for item in items if item.is_line] for items in (ours, theirs))
    changed: tuple[list[Item], list[Item]] = [], []
    aspects: set[str] = set()

    def split(olds: slice, news: slice) -> tuple[list[Word], list[Word]]:
        lines = a[olds], b[news]
        capitals = {line.text for line in (*lines[0], *lines[1]) if _is_in_capitals(line)}
        words = [
            [_as_styled(page.words(line), line, capitals) for line in own]
            for page, own in zip((old, new), lines, strict=True)
        ]
        said = [
            [" ".join(filter(None, (word.key for word in line))) for line in side] for side in words
        ]
        if " ".join(filter(None, said[0])) != " ".join(filter(None, said[1])):
            differing = [
                [
                    (line, text)
                    for line, text in zip(lines[n], said[n], strict=True)
                    if text and text not in kept
                ]
                or [
                    (line, text)
                    for line, text in zip(lines[n], said[n], strict=True)
                    if text and not said[1 - n]
                ]
                for n, kept in enumerate(map(set, said[::-1]))
            ]
            aspects.update(_aspects(*differing))
            for found, side in zip(changed, differing, strict=True):
                found += (line for line, _ in side)
        return [*itertools.chain(*words[0])], [*itertools.chain(*words[1])]

    words = difference([line.text for line in a], [line.text for line in b], split)

    def replaced(form: str, is_same: Callable[[Item, Item], bool]) -> list[Replaced]:
        found = []
        for pair in _pairs(*([i for i in items if i.form == form] for items in (ours, theirs))):
            before, after = pair
            if not (before and after and is_same(before, after)):
                text = next((item.text for item in pair[::-1] if item), "")
                found.append(Replaced(text, *(item.target if item else None for item in pair)))
                aspects.add(f"{form}s")
                for side, item in zip(changed, pair, strict=True):
                    side += [item] if item else []
        return found

    links = replaced("link", lambda x, y: x.key == y.key)
    pictures = replaced("picture", lambda x, y: is_same_picture(old, x, new, y))
    regions = (
        [page.rect(item) for item in items if item.form != "title"]
        for page, items in zip((old, new), changed, strict=True)
    )
    return PageDifference(
        *vars(words).values(),
        links,
        pictures,
        *regions,
        (new.model.width, new.model.height),
        sorted(aspects, key=_ASPECTS.index),
    )


def _pairs(old: list[Item], new: list[Item]) -> Iterator[tuple[Item | None, Item | None]]:
    for _, olds, news in aligned([item.key for item in old], [item.key for item in new]):
        yield from itertools.zip_longest(old[olds], new[news])


def _is_in_capitals(line: Item) -> bool:
    return line.form == "prose" and line.text.isupper() and not any(map(str.isdigit, line.text))


def _as_styled(words: list[Word], line: Item, capitals: set[str]) -> list[Word]:
    """A stylesheet may put a whole line in capitals."""
    if capitals and line.text.upper() in capitals:
        return [Word(word.text, word.key.upper()) for word in words]
    return words


def _aspects(old: list[tuple[Item, str]], new: list[tuple[Item, str]]) -> set[str]:
    found = {line.form for line, _ in (*old, *new)} & {"code", "title"}
    a, b = (
        " ".join(t for line, t in side if line.form not in found).lower() for side in (old, new)
    )
    aspects: set[str] = {*found}
    for aspect, pattern in (("dates", DATE), ("numbers", _NUMBER)):
        if pattern.findall(a) != pattern.findall(b):
            aspects.add(aspect)
        a, b = pattern.sub("", a), pattern.sub("", b)
    return aspects | {"words"} if a.split() != b.split() or not aspects else aspects


def _excerpt(replaced: Replaced) -> str:
    """The ends of two URLs say more than their common start."""
    before, after = (
        url and "…" * (len(url) > 58) + url[-58:] for url in (replaced.before, replaced.after)
    )
    if before == after or not (before or after):
        return f"“{replaced.text or before or 'without a name'}” differs"
    return excerpt(before, after)
