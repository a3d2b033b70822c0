"""Whose page a page says it is."""

from collections import Counter
from functools import cached_property

from rapidfuzz import fuzz

from websim.core.boxes import BoxModel
from websim.core.identity import site_of
from websim.search.clones.claims import Claim, Name, Place, claims_of
from websim.search.clones.logos import Rect

_MOST_WORDS = 7  # Chinese and Japanese give one for each pair of letters
_SAME_SPELLING = 85  # of 100; a kit may misspell a name, and OCR may misread it


class Names:
    def __init__(self, model: BoxModel, url: str) -> None:
        found = list(claims_of(model))
        self.claims = [claim for claim in found if 0 < len(claim.name) <= _MOST_WORDS]
        self.unread = [c for c in found if c.place == "masthead" and c.is_wordmark and not c.name]
        self._host = (site_of(url) or "").partition(".")[0].replace("-", "")
        self._said = {(word, claim.place) for claim in self.claims for word in claim.name}

    @cached_property
    def own(self) -> Name:
        """The name that the most places agree on, if two do. The host is a place too."""
        places = Counter(word for word, _ in self._said)
        places.update(word for word in list(places) if len(word) > 2 and word in self._host)
        most = max(places.values(), default=0)
        agreed = {word for word, count in places.items() if count == most > 1}
        names = (tuple(filter(agreed.__contains__, claim.name)) for claim in self.claims)
        return max(names, key=len, default=())

    @cached_property
    def brand(self) -> Name:
        """For a page that is known to be its owner's, one place is enough."""
        titled, shown = (
            [c.name for c in self.claims if c.place == p] for p in ("title", "masthead")
        )
        return self.own or min(reversed(titled or shown), key=len, default=())

    @cached_property
    def publisher(self) -> Claim | None:
        """The name that heads the page, unless the title gives only others."""
        titled = {word for word, place in self._said if place == "title"}.union(self.own)
        first = (claim for claim in self.claims if claim.place == "masthead")
        return next((each for each in first if not titled or titled.intersection(each.name)), None)

    @property
    def wordmarks(self) -> list[Rect]:
        """Where the brand stands as text alone, or may in a screenshot that was not read."""
        brand = set(self.brand)
        named = [each for each in self.claims if brand and brand <= set(each.name)]
        return [each.rect for each in named + self.unread if each.rect and each.is_wordmark]

    def presenting(self, brand: Name, known: frozenset[str], most_strange: int = 0) -> set[Place]:
        """Where the page goes by that name, beside `known` words and so many others. One firm's
        name may be part of another's, and a page about a brand has that in its title."""
        places = {c.place for c in self.claims if _strange(brand, c.name, known) <= most_strange}
        if self.publisher and not _has(brand, self.publisher.name):
            return places & {"form"}
        return places - {"title", "copyright"} if self.own and not _has(brand, self.own) else places

    def mention(self, brand: Name) -> bool:
        return any(_has(brand, claim.name) for claim in self.claims)


def _has(brand: Name, name: Name) -> bool:
    return _strange(brand, name, frozenset(name)) == 0


def _strange(brand: Name, name: Name, known: frozenset[str]) -> int:
    """How many unknown words stand beside the brand in a name; many if it is not there."""
    return min(
        (
            sum(word not in known for word in name[:start] + name[end:])
            for start in range(len(name) * bool(brand))
            for end in range(start + 1, len(name) + 1)
            if fuzz.ratio("".join(brand), "".join(name[start:end])) >= _SAME_SPELLING
        ),
        default=_MOST_WORDS,
    )
