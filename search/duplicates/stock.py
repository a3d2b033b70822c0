"""The sentences that a site puts on nearly every page, such as a disclaimer below each article."""

import functools
from collections import Counter
from itertools import islice

from websim.core.page import group_of
from websim.indexer.store.reader import Reader
from websim.search.duplicates.sentences import sentences_of
from websim.search.overlap.texts import PageText

_FEWEST_PAGES, _MOST_PAGES, _USUAL = 4, 8, 0.75


class Stock:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._of_group = functools.lru_cache(256)(self._keys)

    def of(self, page: PageText) -> frozenset[str]:
        """The keys of those of the page's template."""
        return self._of_group(group_of(page.info.site, page.derived.design))

    def _keys(self, group: int) -> frozenset[str]:
        sample = list(islice(self._reader.sample(group), _MOST_PAGES))
        counts: Counter[str] = Counter()
        for shard, serial in sample if len(sample) >= _FEWEST_PAGES else ():
            sentences = sentences_of(PageText(self._reader, shard.info(serial)))
            counts.update({sentence.key for sentence in sentences})
        return frozenset(key for key, count in counts.items() if count >= _USUAL * len(sample))
