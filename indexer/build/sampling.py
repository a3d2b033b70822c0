"""A sample of a crawl, for a look before a long build."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator

from websim.core.capture import Capture, Problem


def sampled(items: Iterable[Capture | Problem], size: int) -> Iterator[Capture | Problem]:
    """`size` pages from all over the sources, and the warnings about damage.

    The pages are those whose URLs hash lowest, so a second run picks the same ones, and a larger
    sample holds a smaller one. Live pages cost a request each, so of them the first are taken.
    """
    kept: list[tuple[int, int, Capture]] = []
    live = 0
    for place, item in enumerate(items):
        if isinstance(item, Problem):
            if not item.url or not item.skipped:
                yield item
            continue
        digest = hashlib.blake2b(item.url.encode(errors="replace"), digest_size=8).digest()
        entry = (1 if item.live else -int.from_bytes(digest), place, item)
        (heapq.heappush if len(kept) < size else heapq.heappushpop)(kept, entry)
        live += item.live
        if live == size:
            break
    yield from (capture for _, _, capture in sorted(kept, key=lambda entry: entry[1]))
