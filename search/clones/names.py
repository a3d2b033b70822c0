"""Whose page a page says it is: by its host, title, logo, headings and copyright line."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz

from websim.core.boxes import TITLE_SEPARATOR, BoxModel, Kind, to_edges
from websim.core.identity import site_of
from websim.indexer.vectors.terms import split_words
from websim.indexer.vectors.words import unaccented
from websim.search.clones.logos import MASTHEAD, THIRD_PARTY_WORDS, Rect, is_borrowed
from websim.search.clones.wording import common_words

Name = tuple[str, ...]  # its words, without those that any site's name may have

_MOST_WORDS = 4
_LEAST_SIZE = 1.2  # of a line that stands out, over the first screen's median size
_ABOVE_FORM, _ICON, _WORDMARK = 320, 32, 20  # pixels
_SAME_SPELLING = 85  # of 100; a kit may misspell a name, and OCR may misread it
_COPYRIGHT = re.compile(
    r"(?:©|\(c\)|copyright)[\W\d]*(.*?)(?:[.,|·–—]| -|\d{4}|all rights|$)", re.IGNORECASE
)
_OWNED = re.compile(
    r"\b(?:log|sign).?(?:in|on|up)(?:to| to| for)\b|\bwelcome to\b|\byour .* (?:account|id)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Claim:
    source: str
    name: Name
    rect: Rect | None = None  # of a line that says nothing else


@dataclass(frozen=True)
class Names:
    claims: tuple[Claim, ...]
    host: str
    unread: tuple[Rect, ...]  # where a screenshot may have a wordmark

    @classmethod
    def of(cls, model: BoxModel, url: str) -> "Names":
        found = [Claim("title", _name(part)) for part in TITLE_SEPARATOR.split(model.title)]
        found += _shown(model)
        return cls(
            tuple(each for each in found if 0 < len(each.name) <= _MOST_WORDS),
            (site_of(url) or "").partition(".")[0].replace("-", ""),
            tuple(c.rect for c in found if c.rect and c.source == "logo" and not c.name),
        )

    @property
    def own(self) -> Name:
        """The name that two places agree on, or none."""
        sources = Counter(word for word, _ in self._said())
        sources.update(word for word in list(sources) if len(word) > 2 and word in self.host)
        most = max(sources.values(), default=0)
        agreed = {word for word, count in sources.items() if count == most > 1}
        names = (tuple(filter(agreed.__contains__, claim.name)) for claim in self.claims)
        return max(names, key=len, default=())

    @property
    def brand(self) -> Name:
        """For a page that is known to be its owner's, one place is enough."""
        titled, shown = ([c.name for c in self.claims if c.source == s] for s in ("title", "logo"))
        return self.own or min(reversed(titled or shown), key=len, default=())

    @property
    def wordmarks(self) -> list[Rect]:
        """Where the brand stands as text alone."""
        brand = set(self.brand)
        named = (each.rect for each in self.claims if brand and brand <= set(each.name))
        return [*filter(None, named), *self.unread]

    def presenting(self, brand: Name, vocabulary: frozenset[str]) -> set[str]:
        """Where the page goes by that name. Other words may stand with it if they are in the
        brand's `vocabulary`: the name of a firm may be part of another's."""
        sources = {each.source for each in self.claims if _is_spelled(brand, each.name, vocabulary)}
        is_anothers = self.own and not _is_spelled(brand, self.own, vocabulary.union(self.own))
        return sources & {"logo", "heading"} if is_anothers else sources

    def mention(self, brand: Name) -> bool:
        return any(_is_spelled(brand, each.name, frozenset(each.name)) for each in self.claims)

    @property
    def shows_its_own(self) -> bool:
        return any(word in self.own and source != "title" for word, source in self._said())

    def _said(self) -> set[tuple[str, str]]:
        return {(word, claim.source) for claim in self.claims for word in claim.name}


def _is_spelled(brand: Name, name: Name, vocabulary: frozenset[str]) -> bool:
    for start in range(len(name) * bool(brand)):
        for end in range(start + 1, len(name) + 1):
            strange = [word for word in name[:start] + name[end:] if word not in vocabulary]
            is_near = fuzz.ratio("".join(brand), "".join(name[start:end])) >= _SAME_SPELLING
            if is_near and len(strange) < len(brand):
                return True
    return False


def _name(text: str) -> Name:
    words = (word for word in split_words(text) if word not in common_words())
    return tuple(unaccented(word) for word in words if len(word) > 1 and not word.isdigit())


def _shown(model: BoxModel) -> Iterator[Claim]:
    lines, edges = list(_lines(model)), to_edges(model.boxes.rect)
    for text, _, _ in lines:
        if owner := _COPYRIGHT.search(text):
            yield Claim("copyright", _name(owner[1]))
    seen = [line for line in lines if line[1][1] < model.height]
    large = _LEAST_SIZE * np.median([size for _, _, size in seen] or [0])
    seen += (
        (alt, tuple(edges[box].tolist()), np.inf)
        for box, alt in zip(model.undrawn.picture_box, model.undrawn.alt, strict=True)
        if alt and edges[box, 1] < model.height and model.boxes.rect[box, 2] > _ICON
    )
    seen.sort(key=lambda line: line[1][1] + line[1][0] / 8)
    form = edges[model.boxes.kind == Kind.PASSWORD][:1].tolist()
    form = form or edges[model.boxes.is_field & (edges[:, 1] > MASTHEAD)][:1].tolist()
    for number, (text, rect, size) in enumerate(seen):
        is_first = number == 0 and rect[1] < MASTHEAD
        heads_form = any(
            top - _ABOVE_FORM < rect[3] <= top and rect[0] < right and rect[2] > left
            for left, top, right, _ in form
        )
        is_owned = (heads_form or size >= large) and _OWNED.search(text)
        if not (is_first or is_owned or (heads_form and size >= large)):
            continue
        if not (THIRD_PARTY_WORDS.search(text) or is_borrowed(rect, model)):
            name = _name(text)
            is_wordmark = size < np.inf and len(name) == len(split_words(text))
            source = (
                "logo"
                if size == np.inf or (is_first and size >= min(large, _WORDMARK))
                else "heading"
            )
            yield Claim(source, name, rect if is_wordmark else None)


def _lines(model: BoxModel) -> Iterator[tuple[str, Rect, float]]:
    """Runs that touch are one line, as where each letter of a name has its own colour."""
    runs = model.runs
    edges, sizes = to_edges(runs.rect), runs.font_size
    gaps, steps = edges[1:, 0] - edges[:-1, 2], np.abs(np.diff(edges[:, 3]))
    apart = (np.maximum(np.abs(gaps), steps) > 0.4 * sizes[1:]).nonzero()[0] + 1
    for start, end in zip([0, *apart], [*apart, len(runs)][: len(runs)], strict=False):
        rect = *edges[start, :2].tolist(), *edges[end - 1, 2:].tolist()
        yield "".join(runs.text[start:end]).strip(), rect, float(sizes[start])
