"""What most other pages of a capture's template showed at its time."""

import functools
import itertools
from collections import Counter

from websim.core.addresses import address_of
from websim.core.page import PageInfo, group_of
from websim.indexer.store.reader import Reader
from websim.search.changes.items import Item, Items

_SAMPLED, _READ, _FEWEST = 32, 7, 2  # siblings


def key_of(page: Items, item: Item) -> str:
    """The same for an item of any page that differs only in noise."""
    return " ".join(word.key for word in page.words(item)) if item.is_line else item.key


class Siblings:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._captures = functools.lru_cache(256)(self._captures_in)
        self._shared = functools.lru_cache(256)(self._shared_by)
        self._keys = functools.lru_cache(256)(self._keys_of)

    def shared(self, page: Items) -> frozenset[str]:
        """The keys of the items that more than half of them have."""
        info = page.info

        def distance(other: PageInfo) -> tuple[int, bool]:
            return abs(other.captured_at - info.captured_at), other.source != info.source

        is_file, address = info.url.startswith("file:"), address_of(info.url)
        urls = self._captures(group_of(info.site, page.derived.design))
        nearest = (min(captures, key=distance) for captures in urls)
        others = (
            other
            for other in nearest
            if address_of(other.url) != address and not (is_file and other.source != info.source)
        )
        return self._shared(tuple(itertools.islice(others, _READ)))

    def _captures_in(self, group: int) -> list[list[PageInfo]]:
        sample = itertools.islice(self._reader.sample(group), _SAMPLED)
        return [self._reader.captures(shard.info(serial).url) for shard, serial in sample]

    def _shared_by(self, infos: tuple[PageInfo, ...]) -> frozenset[str]:
        counts = Counter(itertools.chain.from_iterable(map(self._keys, infos)))
        least = max(_FEWEST, len(infos) // 2 + 1)
        return frozenset(key for key, count in counts.items() if count >= least)

    def _keys_of(self, info: PageInfo) -> frozenset[str]:
        page = Items(self._reader, info)
        return frozenset(key_of(page, item) for item in page.all)
