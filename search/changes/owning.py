"""Which items of two captures are compared as the page's own content.

Beside the main text, a change is the frame's if the page's siblings have it too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from websim.indexer.classifier.records import PRICE
from websim.search.changes.frames import Standing, standings
from websim.search.changes.items import Item, Items
from websim.search.changes.siblings import Siblings

_DIGITS = re.compile(r"\d[\d.,]*")
_PRICE_CHARS = 30  # a longer line is a notice, such as one of free shipping

Standings = dict[Item, Standing]


def own_items(old: Items, new: Items, siblings: Siblings, restyled: bool) -> set[Item]:
    a, b = (dict(zip(page.all, standings(page), strict=True)) for page in (old, new))
    frames = [_keys(each, Standing.OWN, Standing.DOUBT, Standing.FRAME) for each in (a, b)]
    is_new_design = restyled and 2 * (frames[0] & frames[1]).total() < frames[0].total()
    have_rotated = _teaser_links(a) != _teaser_links(b)
    own: set[Item] = set()
    # What came or went beside the main text, by the last item before it that both captures have.
    changed: defaultdict[str, list[tuple[Item, Items, Items]]] = defaultdict(list)
    lone = _lone(old, new)
    for page, found, other in ((old, a, new), (new, b, old)):
        forms, place = {_form(item) for item in other.all if item.is_line}, ""
        for item, standing in found.items():
            place = place if item in lone else item.key
            if standing in (Standing.TEXT, Standing.FRAME) or item not in lone:
                own.update([item] * (standing < Standing.TEASER))
            elif standing == Standing.TEASER:
                if _form(item) in forms and not have_rotated:
                    changed[place].append((item, page, other))
            elif _form(item) in forms or not is_new_design:  # which brings its own labels
                changed[place].append((item, page, other))
    for items in changed.values():
        if any(_is_price(each[0]) or not siblings.share_change(*each) for each in items):
            own.update(item for item, *_ in items)
    doubts = [[i for i in each if i in own and each[i] == Standing.DOUBT] for each in (a, b)]
    if [item.key for item in doubts[0]] == [item.key for item in doubts[1]]:
        own.difference_update(*doubts)  # most are frame, and would only clutter the text
    return own | {*_misplaced(old, new, own), *_misplaced(new, old, own)}


def _lone(old: Items, new: Items) -> set[Item]:
    """The items that the other capture lacks, or has less often, whatever their noise."""
    ours, theirs = (Counter(item.key for item in page.all) for page in (old, new))
    a, b = (
        {item: page.said(item) for item in page.all if item.key in more}
        for page, more in ((old, ours - theirs), (new, theirs - ours))
    )
    ours, theirs = Counter(a.values()), Counter(b.values())
    return {item for item, said in (a | b).items() if said and ours[said] != theirs[said]}


def _teaser_links(found: Standings) -> list[str]:
    return [item.key for item in found if item.form == "link" and found[item] == Standing.TEASER]


def _keys(found: Standings, *wanted: Standing) -> Counter[str]:
    return Counter(item.key for item in found if item.is_line and found[item] in wanted)


def _form(item: Item) -> str:
    return _DIGITS.sub("0", item.key)


def _is_price(item: Item) -> bool:
    """All pages of a shop may raise theirs alike."""
    return item.is_line and len(item.text) <= _PRICE_CHARS and bool(PRICE.search(item.text))


def _misplaced(page: Items, other: Items, own: set[Item]) -> Iterator[Item]:
    """The items that both captures have, and that were taken for the frame only in this one."""
    ours, theirs = (Counter(i.key for i in each.all if i in own) for each in (page, other))
    here, there = (Counter(i.key for i in each.all if i not in own) for each in (page, other))
    lacking = (theirs - ours) & (here - there)
    for item in page.all:
        if item not in own and lacking[item.key] > 0:
            lacking[item.key] -= 1
            yield item
