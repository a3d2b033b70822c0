"""Whether other pages of a capture's template changed as it did."""

import functools
import itertools
from collections import Counter

from websim.core.addresses import address_of
from websim.core.page import PageInfo, group_of
from websim.indexer.store.reader import Reader
from websim.search.changes.items import Item, Items

_SAMPLED, _READ, _FEWEST = 32, 7, 2  # siblings


class Siblings:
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
