"""Which pages are read. Where few are lacking, most of the kept ones need not be."""

from collections import Counter
from collections.abc import Iterable

from websim.indexer.links import link_key
from websim.indexer.vectors.words import split_words
from websim.search.sides import Sides
from websim.search.successors.profiles import Addresses, Read

_SAMPLE = 2000  # of the kept pages, which tells how common a term is
_KEPT_PER_LACKING = 20
_RARE_WORD = 50  # pages that have it in their title or address


def scope_of(read: Read, sides: Sides, lacking: list[str], targets: Iterable[str]) -> Addresses:
    """A lacking page may have been merged into a kept one that it redirects or links to, or that
    has its title or a rare word of its title or address."""
    old, new = sides.old.pages, sides.new.pages
    kept, added = sorted(new.keys() & old.keys()), sorted(new.keys() - old.keys())
    if len(kept) <= _SAMPLE + _KEPT_PER_LACKING * len(lacking):
        return Addresses(lacking, kept, added)

    def words(address: str, title: str) -> set[str]:
        return {title, *split_words(f"{title} {address}")}

    linked = {key for each in lacking for key in read(old[each]).links.targets.tolist()}
    wanted = set().union(*(words(address, old[address].title) for address in lacking))
    shared = [tuple(words(address, new[address].title) & wanted) for address in kept]
    holders = Counter(word for each in shared for word in each)
    chosen = {*kept[:: len(kept) // _SAMPLE], *targets}
    for address, each in zip(kept, shared, strict=True):
        if (
            any(holders[word] <= _RARE_WORD for word in each)
            or link_key(old[address].url) in linked
        ):
            chosen.add(address)
    return Addresses(lacking, [address for address in kept if address in chosen], added)
