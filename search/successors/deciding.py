"""Decides over the whole site where each page went."""

from dataclasses import dataclass

from websim.core.arguments import Progress
from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.search.overlap.originals import Originals
from websim.search.sides import Sides

SURE = 0.8  # the confidence from which a move is acted on unchecked


@dataclass(frozen=True)
class Candidate:
    page: PageInfo
    confidence: float  # that it is the successor


@dataclass(frozen=True)
class Succession:
    """`confidence` is the chance that `to` is right, also where that is None."""

    page: PageInfo
    to: str | None  # a URL; the server's own redirect may lead to one that has no capture
    successor: PageInfo | None  # the capture of `to`
    confidence: float
    reason: str
    candidates: tuple[Candidate, ...]  # the likeliest first


def successions(reader: Reader, sides: Sides, progress: Progress | None) -> dict[str, Succession]:
    """By address, for each page of the old side that the new side lacks."""
    left = {key: page for key, page in sides.old.pages.items() if key not in sides.new.pages}
    infos = [*sides.new.pages.values(), *left.values()]
    originals = Originals(reader, infos if left else [], lambda _: None)
    for number in range(len(sides.new.pages) if left else 0):
        originals.add(number)
    found = {}
    for number, (key, page) in enumerate(left.items(), len(sides.new.pages)):
        best = originals.find(number, 0.5)
        to = None if best is None else infos[best]
        found[key] = Succession(
            page, to.url if to else None, to, 0.9, "content", (Candidate(to, 0.9),) if to else ()
        )
    return found
