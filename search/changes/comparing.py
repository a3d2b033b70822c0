"""How a page changed from one capture to another."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, get_args

from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.search.changes.differing import Differing, PageDifference
from websim.search.changes.frames import Standing, standings
from websim.search.changes.items import Item, Items
from websim.search.changes.restyling import is_restyled
from websim.search.changes.siblings import Siblings, key_of
from websim.search.engine.scoring import compare

Kind = Literal[
    "added", "gone", "moved", "rewritten", "edited", "redesigned", "unchanged", "unchecked"
]
KINDS: tuple[Kind, ...] = get_args(Kind)

_SAME_LOOK, _OTHER_LOOK = 0.999, 0.6  # set on the training sites of benchmarks/changes
_DIGITS = re.compile(r"\d+")
_LEAST_KEPT = 0.5  # of the words of both captures, in an edit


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
        look = 1.0 if (vis_sim := sims.sim("vis")) is None else vis_sim
        restyled = look < _SAME_LOOK and is_restyled(old.model, new.model)
        redesigned = restyled or look < _OTHER_LOOK
        if with_text or not _are_equal(old, new):
            found = self._difference(old, new, restyled)
        else:
            found = PageDifference([], 0, 0, 0)
        change: Kind = "redesigned" if redesigned else "unchanged"
        if found.aspects:
            is_kept = found.same >= _LEAST_KEPT * (found.same + (found.removed + found.added) / 2)
            change = "edited" if is_kept else "rewritten"
        found = replace(found, aspects=found.aspects + ["look"] * redesigned)
        return Step(change, sims.sim("text"), vis_sim, found)

    def difference(self, before: PageInfo | None, after: PageInfo | None) -> PageDifference:
        """Of a page that one side lacks, it is all the text."""
        if before and after:
            return self.step(before, after, with_text=True).difference
        if not (info := before or after):
            return PageDifference([], 0, 0, 0)
        page = Items(self._reader, info)
        pairs = zip(page.all, standings(page), strict=True)
        own = [item for item, standing in pairs if item.is_line and standing != Standing.FRAME]
        found = Differing(page, own if before else [], page, [] if before else own).found()
        return replace(found, before_regions=[], after_regions=[], aspects=[])

    def _difference(self, old: Items, new: Items, restyled: bool) -> PageDifference:
        ours, theirs = self._own(old, new, restyled), self._own(new, old, restyled)
        doubts = [[i for i in own if own[i] == Standing.DOUBT] for own in (ours, theirs)]
        own = {*ours, *theirs}
        if [item.key for item in doubts[0]] == [item.key for item in doubts[1]]:
            own.difference_update(*doubts)  # most are frame, and would only clutter the text
        own |= {*_misplaced(old, new, own), *_misplaced(new, old, own)}

        def between(is_own: bool) -> PageDifference:
            a, b = ([item for item in page.all if (item in own) == is_own] for page in (old, new))
            return Differing(old, a, new, b).found()

        return replace(between(True), frame=list(between(False).excerpts()))

    def _own(self, page: Items, other: Items, restyled: bool) -> dict[Item, Standing]:
        """An item in doubt is the frame's if it came or went on most of the page's siblings too.

        A new design brings its own labels and bylines. Beside the main text, only a line that it
        kept with other digits, such as a price, then counts.
        """
        lone = Counter(item.key for item in page.all) - Counter(item.key for item in other.all)
        forms = {_DIGITS.sub("0", item.key) for item in other.all if restyled and item.is_line}

        def is_own(item: Item, standing: Standing) -> bool:
            if standing in (Standing.TEXT, Standing.FRAME) or item.key not in lone:
                return standing != Standing.FRAME
            if restyled and _DIGITS.sub("0", item.key) not in forms:
                return False
            if standing == Standing.OWN:
                return True
            key = key_of(page, item)
            return key not in self._siblings.shared(page) or key in self._siblings.shared(other)

        return dict(pair for pair in zip(page.all, standings(page), strict=True) if is_own(*pair))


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


def _misplaced(page: Items, other: Items, own: set[Item]) -> Iterator[Item]:
    """The items that both captures have, and that were taken for the frame only in this one."""
    ours, theirs = (Counter(i.key for i in each.all if i in own) for each in (page, other))
    here, there = (Counter(i.key for i in each.all if i not in own) for each in (page, other))
    lacking = (theirs - ours) & (here - there)
    for item in page.all:
        if item not in own and lacking[item.key] > 0:
            lacking[item.key] -= 1
            yield item
