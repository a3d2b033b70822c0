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
    kept: list[tuple[int, int, Capture | Problem]] = []
    live = 0
    for place, item in enumerate(items):
        if isinstance(item, Problem) and not item.url:
            yield item
        elif isinstance(item, Capture) or not item.skipped:
            is_live = isinstance(item, Capture) and item.live
            entry = (1 if is_live else -_hash(item.url), place, item)
            (heapq.heappush if len(kept) < size else heapq.heappushpop)(kept, entry)
            live += is_live
            if live == size:
                break
    yield from (item for _, _, item in sorted(kept, key=lambda entry: entry[1]))


def _hash(url: str) -> int:
    return int.from_bytes(hashlib.blake2b(url.encode(errors="replace"), digest_size=8).digest())
