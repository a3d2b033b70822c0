"""The places where a page may name its owner: title, masthead, form, headings, copyright line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from websim.core.boxes import TITLE_SEPARATOR, BoxModel, Kind, to_edges
from websim.indexer.vectors.terms import split_words
from websim.indexer.vectors.words import unaccented
from websim.search.clones.logos import MASTHEAD, Rect, is_borrowed
from websim.search.clones.wording import common_words

Name = tuple[str, ...]  # its words, without those that any site's name may have
Place = Literal["title", "masthead", "form", "heading", "copyright"]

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


def claims_of(model: BoxModel) -> Iterator[Claim]:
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
