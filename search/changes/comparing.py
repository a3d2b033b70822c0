"""How a page changed from one capture to another."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from websim.core.page import PageInfo, is_screenshot, is_wordless
from websim.indexer.store.reader import Reader
from websim.search.changes.differing import PageDifference, page_difference
from websim.search.changes.frames import Standing, standings
from websim.search.changes.items import Items
from websim.search.changes.owning import Siblings, own_items
from websim.search.changes.pictures import is_same_screen
from websim.search.changes.restyling import is_restyled
from websim.search.engine.scoring import compare

Kind = Literal[
    "added", "gone", "moved", "rewritten", "edited", "redesigned", "unchanged", "unchecked"
]
KINDS: tuple[Kind, ...] = get_args(Kind)

_SAME_LOOK, _OTHER_LOOK = 0.999, 0.6  # set on the training sites of benchmarks/changes
_LEAST_KEPT = 0.5  # of the words of both captures, in an edit


@dataclass(frozen=True)
class Step:
    change: Kind
    text_sim: float | None
    vis_sim: float | None
    difference: PageDifference

    @property
    def reason(self) -> str | None:
        if self.change == "unchecked":
            return "screenshot"
        return ", ".join(self.difference.aspects) or None


class Comparer:
    """It remembers what the pages of a template share."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._siblings = reader, Siblings(reader)

    def step(self, before: PageInfo, after: PageInfo, with_text: bool = False) -> Step:
        """A change of the content outranks one of the look. Without `with_text`, the passages of
        two equal captures are left out, which is several times faster."""
        sims = compare(self._reader, before.id, after.id)
        old, new = Items(self._reader, before), Items(self._reader, after)
        if is_screenshot(before) != is_screenshot(after):  # one shows only a first screen
            return Step("unchecked", None, sims.sim("vis"), PageDifference([], 0, 0, 0))
        if is_screenshot(before):
            return _between_screenshots(old, new, sims.sim("text"), sims.sim("vis"))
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
        return _step(found, redesigned, sims.sim("text"), vis_sim)

    def difference(self, before: PageInfo | None, after: PageInfo | None) -> PageDifference:
        """Of a page that one side lacks, it is all the text."""
        if before and after:
            return self.step(before, after, with_text=True).difference
        if not (info := before or after) or is_wordless(info):
            return PageDifference([], 0, 0, 0)
        page = Items(self._reader, info)
        pairs = zip(page.all, standings(page), strict=True)
        own = [item for item, standing in pairs if item.is_line and standing < Standing.TEASER]
        found = page_difference(page, own if before else [], page, [] if before else own)
        return replace(found, before_regions=[], after_regions=[], aspects=[])

    def _difference(self, old: Items, new: Items, restyled: bool) -> PageDifference:
        own = own_items(old, new, self._siblings, restyled)

        def between(is_own: bool) -> PageDifference:
            a, b = ([item for item in page.all if (item in own) == is_own] for page in (old, new))
            return page_difference(old, a, new, b)

        return replace(between(True), frame=list(between(False).excerpts()))


def _between_screenshots(
    old: Items, new: Items, text_sim: float | None, vis_sim: float | None
) -> Step:
    """Their boxes and styles were guessed, so besides the words only the pixels count."""
    found = PageDifference([], 0, 0, 0, viewport=(new.model.width, new.model.height))
    is_same = is_same_screen(old, new)
    if text_sim is not None:
        ours, theirs = ([item for item in page.all if item.is_line] for page in (old, new))
        found = page_difference(old, ours, new, theirs)
    redesigned = not is_same and (vis_sim or 0) < _OTHER_LOOK
    if not (is_same or redesigned or found.aspects):
        found = replace(found, aspects=["pictures"])
    return _step(found, redesigned, text_sim, vis_sim)


def _step(
    found: PageDifference, redesigned: bool, text_sim: float | None, vis_sim: float | None
) -> Step:
    change: Kind = "redesigned" if redesigned else "unchanged"
    if found.aspects:
        is_kept = found.same >= _LEAST_KEPT * (found.same + (found.removed + found.added) / 2)
        change = "edited" if is_kept else "rewritten"
    found = replace(found, aspects=found.aspects + ["look"] * redesigned)
    return Step(change, text_sim, vis_sim, found)


def _are_equal(old: Items, new: Items) -> bool:
    a, b = (
        (model.title, model.runs.text, model.boxes.tag, model.undrawn, model.fields.label)
        for model in (old.model, new.model)
    )
    pictures = zip(new.model.undrawn.picture, new.model.undrawn.digest, strict=True)
    is_same_place = np.array_equal(old.model.runs.box, new.model.runs.box)
    return (
        a == b and is_same_place and (all(map(any, pictures)) or old.screenshot == new.screenshot)
    )
