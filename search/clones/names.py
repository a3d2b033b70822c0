"""Whose page a page says it is, in its title, masthead, form, headings and copyright line."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from rapidfuzz import fuzz

from websim.core.boxes import TITLE_SEPARATOR, BoxModel, Kind, to_edges
from websim.core.identity import site_of
from websim.indexer.vectors.terms import split_words
from websim.indexer.vectors.words import unaccented
from websim.search.clones.logos import MASTHEAD, Rect, is_borrowed
from websim.search.clones.wording import common_words

Name = tuple[str, ...]  # its words, without those that any site's name may have
Place = Literal["title", "masthead", "form", "heading", "copyright"]

_MOST_WORDS = 7  # Chinese and Japanese give one for each pair of letters
_SAME_SPELLING = 85  # of 100; a kit may misspell a name, and OCR may misread it
_TELLING_WORD = 5  # letters
_LEAST_SIZE = 1.2  # of a line that stands out, over the first screen's median size
_ABOVE_FORM, _ICON, _WORDMARK = 320, 32, 20  # pixels
_COPYRIGHT = re.compile(
    r"(?:©|\(c\)|copyright)[\W\d]*(.*?)(?:[.,|·–—]| -|\d{4}|all rights|$)", re.IGNORECASE
)
_OWNED = re.compile(
    r"^\W*(?:please )?(?:(?:log|sign).?(?:in|on|up)(?:to| to| for)|welcome (?:back )?to"
    r"|(?:anmeld\w+|willkommen) bei|(?:connectez.vous|se connecter|connexion) à"
    r"|bienvenue (?:chez|sur)|inicia\w? sesión en|entrar (?:n[oa]|em)|accedi a|inloggen (?:bij|op)"
    r"|вход в) (?:continue to )?(.+?)(?: (?:to|and|or) |[,:]|$)"
    r"|\byour (.+?) (?:account|id|password|mailbox|wallet)\b",
    re.IGNORECASE,
)
_OF_ANOTHER = re.compile(r"(?:^| )(?:with|via|using|through|by|mit|avec|con|com|через) ", re.I)


@dataclass(frozen=True)
class Claim:
    place: Place
    name: Name
    rect: Rect | None = None
    is_wordmark: bool = False  # text that says nothing else


class Names:
    def __init__(self, model: BoxModel, url: str) -> None:
        found = list(_claims(model))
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


def _claims(model: BoxModel) -> Iterator[Claim]:
    yield from (Claim("title", _name(part)) for part in TITLE_SEPARATOR.split(model.title))
    lines, edges = list(_lines(model)), to_edges(model.boxes.rect)
    owners = filter(None, (_COPYRIGHT.search(text) for text, _, _ in lines))
    yield from (Claim("copyright", _name(owner[1])) for owner in owners)
    seen = [line for line in lines if line[1][1] < model.height]
    large = _LEAST_SIZE * np.median([size for _, _, size in seen] or [0])
    seen += (
        (alt, tuple(edges[box].tolist()), np.inf)
        for box, alt in zip(model.undrawn.picture_box, model.undrawn.alt, strict=True)
        if alt and edges[box, 1] < model.height and model.boxes.rect[box, 2] > _ICON
    )
    seen.sort(key=lambda line: line[1][1] + line[1][0] / 8)
    form = form_of(model)
    for number, (text, rect, size) in enumerate(seen):
        is_first = number == 0 and (rect[1] < MASTHEAD or heads(rect, form))
        owned = _OWNED.search(text)
        if is_first and size >= min(large, _WORDMARK) and not owned:
            place: Place = "masthead"
        elif heads(rect, form) and (owned or size >= large):
            place = "form"
        elif is_first or (owned and size >= large):
            place = "heading"
        else:
            continue
        if not (_OF_ANOTHER.search(text) or is_borrowed(rect, model)):
            name = _name(owned[1] or owned[2] if owned else text)
            yield Claim(place, name, rect, size < np.inf and len(name) == len(split_words(text)))


def form_of(model: BoxModel) -> Rect | None:
    """The first password field, or else the first field below the masthead."""
    boxes, edges = model.boxes, to_edges(model.boxes.rect)
    others = edges[boxes.is_field & (edges[:, 1] > MASTHEAD)]
    return next(map(tuple, [*edges[boxes.kind == Kind.PASSWORD].tolist(), *others.tolist()]), None)


def heads(rect: Rect, form: Rect | None) -> bool:
    if form is None:
        return False
    return form[1] - _ABOVE_FORM < rect[3] <= form[1] and rect[0] < form[2] and rect[2] > form[0]


def _name(text: str) -> Name:
    words = (word for word in split_words(text) if word not in common_words())
    return tuple(unaccented(word) for word in words if len(word) > 1 and not word.isdigit())


def _lines(model: BoxModel) -> Iterator[tuple[str, Rect, float]]:
    """Runs that touch are one line, as where each letter of a name has its own colour."""
    runs = model.runs
    edges, sizes = to_edges(runs.rect), runs.font_size
    gaps, steps = edges[1:, 0] - edges[:-1, 2], np.abs(np.diff(edges[:, 3]))
    apart = (np.maximum(np.abs(gaps), steps) > 0.4 * sizes[1:]).nonzero()[0] + 1
    for start, end in zip([0, *apart], [*apart, len(runs)][: len(runs)], strict=False):
        rect = *edges[start, :2].tolist(), *edges[end - 1, 2:].tolist()
        yield "".join(runs.text[start:end]).strip(), rect, float(sizes[start])
