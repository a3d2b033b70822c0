"""From a box model to the parts that an index stores."""

from collections.abc import Sequence

import numpy as np

from websim.core.boxes import BoxModel
from websim.core.page import PagePart
from websim.core.selectors import Selectors
from websim.indexer.parts.look import looks_of
from websim.indexer.parts.marks import Marks, Region
from websim.indexer.parts.roles import Role, Roles
from websim.indexer.parts.wording import Wordings

MOST_PARTS = 300  # of one page
_MOST_MARKS = 1000  # of one part; the first ones stand for a longer table
# Past the cap, the roles take turns in these proportions, each with its longest parts first.
_TURNS = {Role.FORM: 20, Role.TABLE: 4, Role.MENU: 1, Role.LIST: 1, Role.CARD: 10}

VERSION = 2  # raise it when the same box model gives other parts


def parts_of(model: BoxModel) -> tuple[PagePart, ...]:
    """A page's forms, tables, menus, lists and cards, in its order, and at most `MOST_PARTS`."""
    marks = Marks(model)
    found = [(marks.element(box), role) for box, role in _stored_boxes(marks).items()]
    return described(marks, found) if found else ()


def _stored_boxes(marks: Marks) -> dict[int, Role]:
    """The boxes that an index keeps as parts."""
    roles = Roles(marks)
    boxes, of_box = roles.found()
    turn = np.zeros(len(boxes))
    for role, turns in _TURNS.items():
        own = np.flatnonzero(of_box == role)
        longest_first = own[np.argsort(-marks.chars_in[boxes[own]], kind="stable")]
        turn[longest_first] = np.arange(len(own)) / turns
    kept = np.sort(np.argsort(turn, kind="stable")[:MOST_PARTS])
    return dict(zip(boxes[kept].tolist(), map(Role, of_box[kept].tolist()), strict=True))


def described(marks: Marks, regions: Sequence[tuple[Region, Role]]) -> tuple[PagePart, ...]:
    """Any regions of a page as parts. Each has at least one mark."""
    read, selectors = Wordings(marks), Selectors(marks.model)
    members = [region.marks[:_MOST_MARKS] for region, _ in regions]
    wordings = list(map(read.of, members, [role == Role.FORM for _, role in regions]))
    looks = looks_of(marks, members, [wording.purposes for wording in wordings])
    return tuple(
        PagePart(
            role=role.name.lower(),
            selector=None if region.box is None else selectors.of(region.box),
            box=region.rectangle,
            text=wording.shown,
            counts=wording.counts,
            look=look,
        )
        for (region, role), wording, look in zip(regions, wordings, looks, strict=True)
    )
