"""Whose page a page says it is."""

from collections import Counter
from functools import cached_property

from rapidfuzz import fuzz

from websim.core.boxes import BoxModel
from websim.core.identity import site_of
from websim.search.clones.claims import Claim, Name, Place, claims_of
from websim.search.clones.logos import Rect
from websim.search.clones.wording import common_words

_MOST_WORDS = 7  # Chinese and Japanese give one for each pair of letters
_SAME_SPELLING = 85  # of 100; a kit may misspell a name, and OCR may misread it
_TELLING_WORD = 5  # letters


class Names:
    def __init__(self, model: BoxModel, url: str) -> None:
        found = list(claims_of(model))
        self.claims = [claim for claim in found if 0 < len(claim.name) <= _MOST_WORDS]
        self.words = frozenset(word for claim in self.claims for word in claim.name)
        first = next((claim for claim in found if claim.place == "masthead"), None)
        # In a screenshot that was not read, it is a wordmark without a name.
        self.masthead = first if first in self.claims or (first and first.is_wordmark) else None
        self._host = (site_of(url) or "").partition(".")[0].replace("-", "")
        self._said = {(word, claim.place) for claim in self.claims for word in claim.name}

    @cached_property
    def own(self) -> Name:
        """The words of one claim that other places confirm most. The host is a place too. Two long
        names may share a word by chance, so a word or two of those will not do."""
        places = Counter(word for word, _ in self._said)
        places.update(word for word in self.words if len(word) > 2 and word in self._host)
        names = (
            agreed
            for claim in self.claims
            for agreed in [tuple(word for word in claim.name if places[word] > 1)]
            if 2 * len(agreed) >= len(claim.name) or any(word in self._host for word in agreed)
        )
        return max(names, key=lambda name: sum(places[word] for word in name), default=())

    @cached_property
    def brand(self) -> Name:
        """For a page that is known to be its owner's, one place is enough."""
        titled = [claim.name for claim in reversed(self.claims) if claim.place == "title"]
        return self.own or min(titled, key=len, default=self.masthead.name if self.masthead else ())

    @cached_property
    def aliases(self) -> tuple[Name, ...]:
        """The brand, and the host's name."""
        host = self._host
        is_name = host in self.words or (len(host) >= _TELLING_WORD and host.isalpha())
        return tuple(filter(None, (self.brand, (host,) * (is_name and host not in common_words()))))

    @cached_property
    def publisher(self) -> Claim | None:
        """The name that heads the page, unless the title gives only others."""
        titled = {word for word, place in self._said if place == "title"}.union(self.own)
        name = self.masthead.name if self.masthead else ()
        return self.masthead if name and (not titled or titled.intersection(name)) else None

    @property
    def wordmarks(self) -> list[Rect]:
        """Where the brand stands as text alone, or may in a screenshot that was not read."""
        named = [each for each in self.claims if _has(self.aliases, each.name)]
        named += [self.masthead] if self.masthead and not self.masthead.name else []
        return [each.rect for each in named if each.rect and each.is_wordmark]

    def is_published_by_another(self, owner: "Names") -> bool:
        first = self.publisher
        return bool(owner.aliases and first and not _nearly_has(owner, first.name))

    def presenting(self, owner: "Names", nearly: bool = False) -> set[Place]:
        """Where the page goes by the owner's name. `nearly` allows a word more, though that may
        make it another firm's. A page about a brand has that in its title."""
        places = {
            claim.place
            for claim in self.claims
            if _strange(owner.aliases, claim.name, owner.words) <= nearly
            or _is_short_form(owner.brand, claim.name)
        }
        if self.is_published_by_another(owner):
            return places & {"form"}
        is_anothers = self.own and not _nearly_has(owner, self.own)
        return places - {"title", "copyright"} if is_anothers else places

    def mention(self, aliases: tuple[Name, ...]) -> bool:
        return any(
            _has(aliases, claim.name) or any(_is_short_form(each, claim.name) for each in aliases)
            for claim in self.claims
        )


def _has(aliases: tuple[Name, ...], name: Name) -> bool:
    return _strange(aliases, name, frozenset(name)) == 0


def _nearly_has(owner: Names, name: Name) -> bool:
    return _has(owner.aliases, name) or _is_short_form(owner.brand, name)


def _is_short_form(brand: Name, name: Name) -> bool:
    return name == brand[:1] and len(name[0]) >= _TELLING_WORD


def _strange(aliases: tuple[Name, ...], name: Name, known: frozenset[str]) -> int:
    """How many unknown words stand beside an alias in a name; many if none is there."""
    return min(
        (
            sum(word not in known for word in name[:start] + name[end:])
            for alias in aliases
            for start in range(len(name))
            for end in range(start + 1, len(name) + 1)
            if fuzz.ratio("".join(alias), "".join(name[start:end])) >= _SAME_SPELLING
        ),
        default=_MOST_WORDS,
    )
