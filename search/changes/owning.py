"""Which items of two captures are compared as the page's own content.

Beside the main text, a change is the frame's if the page's siblings have it too.
"""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from websim.core.addresses import address_of
from websim.core.page import PageInfo, group_of
from websim.indexer.classifier.records import PRICE
from websim.indexer.store.reader import Reader
from websim.search.changes.frames import Standing, standings
from websim.search.changes.items import Item, Items

_DIGITS = re.compile(r"\d[\d.,]*")
_PRICE_CHARS = 30  # a longer line is a notice, such as one of free shipping
_SAMPLED, _READ, _FEWEST = 32, 7, 2  # siblings

Standings = dict[Item, Standing]


class Siblings:
    """Other pages of a capture's template."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._captures = functools.lru_cache(256)(self._captures_in)
        self._counts = functools.lru_cache(256)(self._counts_in)
        self._keys = functools.lru_cache(256)(self._keys_of)
        self._beside = functools.lru_cache(2)(self._captured_with)

    def share_change(self, item: Item, page: Items, other: Items) -> bool:
        """Whether most had the item at the time of `page`, and none at that of `other`."""
        key, here = page.said(item), self._beside(page, other)
        if self._counts(here)[key] < max(_FEWEST, len(here) // 2 + 1):
            return False
        return not self._counts(self._beside(other, page))[key]

    def _captured_with(self, page: Items, other: Items) -> tuple[PageInfo, ...]:
        info, address = page.info, address_of(page.info.url)

        def distance(capture: PageInfo, to: PageInfo = info) -> tuple[int, bool]:
            return abs(capture.captured_at - to.captured_at), capture.source != to.source

        def is_beside(capture: PageInfo) -> bool:
            if info.url.startswith("file:") and info.source != other.info.source:
                return capture.source == info.source
            return distance(capture) <= distance(capture, other.info)

        urls = self._captures(group_of(info.site, page.derived.design))
        nearest = (min(captures, key=distance) for captures in urls)
        others = (each for each in nearest if address_of(each.url) != address and is_beside(each))
        return tuple(itertools.islice(others, _READ))

    def _captures_in(self, group: int) -> list[list[PageInfo]]:
        sample = itertools.islice(self._reader.sample(group), _SAMPLED)
        return [self._reader.captures(shard.info(serial).url) for shard, serial in sample]

    def _counts_in(self, infos: tuple[PageInfo, ...]) -> Counter[str]:
        return Counter(itertools.chain.from_iterable(map(self._keys, infos)))

    def _keys_of(self, info: PageInfo) -> frozenset[str]:
        page = Items(self._reader, info)
        return frozenset(map(page.said, page.all))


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
                if standing < Standing.TEASER:
                    own.add(item)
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
