"""The evidence picture: a suspect beside its original, with what they share marked."""

from collections.abc import Iterator

import numpy as np

from websim.core.boxes import BoxModel, to_edges
from websim.indexer.vectors.terms import split_words
from websim.reports.side_by_side import Marked, Shown, screenshots
from websim.search.clones.likeness import SAME_LOGO
from websim.search.clones.profiles import Shot, Suspect
from websim.search.clones.watchlist import Finding, closest
from websim.search.clones.wording import phrases_in
from websim.search.layout.pictures import screen_of

Areas = list[np.ndarray]
_NOT_ASKED = ("hidden", "submit", "button", "reset", "image", "checkbox", "radio")
_MOST_FIELDS, _LONGEST_NAME = 12, 40


def asked_fields(suspect: Suspect | Shot) -> tuple[str, ...]:
    """What a visitor is to type, each by the name that they see."""
    if isinstance(suspect, Shot):
        return ()
    fields = suspect.model.fields
    names = (
        "password" if kind == "password" else (label or placeholder or name or kind)[:_LONGEST_NAME]
        for kind, label, placeholder, name in zip(
            fields.type, fields.label, fields.placeholder, fields.name, strict=True
        )
        if kind not in _NOT_ASKED
    )
    return tuple(dict.fromkeys(names))[:_MOST_FIELDS]


def evidence(status: str, url: str, finding: Finding) -> bytes:
    suspect, original, signs = finding.suspect, finding.original, finding.signs
    facts = [f"look {signs.vis_sim:.2f}", f"picture {signs.picture_sim:.2f}"]
    if isinstance(suspect, Suspect):
        facts = [
            f"{signs.wording:.0%} of the original's wording",
            *facts,
            f"layout distance {signs.layout_distance:.2f}",
            f"suspect captured {suspect.page.info.time:%Y-%m-%d %H:%M} UTC",
        ]
    if not signs.has_look:
        facts[1:-1] = ["the original was not rendered"]
    asked = asked_fields(suspect)
    return screenshots(
        Shown(f"Suspect: {url}", suspect.model, suspect.screen),
        Shown(
            f"Original: {original.page.info.url}",
            original.model,
            screen_of(original.page.rendering),
        ),
        f"{status.capitalize()}, likeness {signs.likeness:.2f}",
        "      ".join(facts),
        [marked for marked in _shared(finding) if marked.a and marked.b],
        f"The suspect asks for: {', '.join(asked)}" if asked else "",
    ).png()


def _shared(finding: Finding) -> Iterator[Marked]:
    suspect, original = finding.suspect, finding.original
    if finding.signs.has_look:
        yield Marked("same region", *_regions(finding))
    if isinstance(suspect, Suspect):
        shared = original.phrases.own_in(suspect.phrases)
        yield Marked("same words", *(_runs(p.model, shared) for p in (suspect, original)))
    if not finding.signs.has_look:
        return
    fits = original.logos.fits(suspect.marks)
    if fits.max(initial=0) >= SAME_LOGO:
        theirs, ours = np.unravel_index(fits.argmax(), fits.shape)
        yield Marked(
            "same logo",
            [suspect.marks.rects[ours] / suspect.width],
            [original.logos.rects[theirs] / original.model.width],
        )


def _regions(finding: Finding) -> tuple[Areas, Areas]:
    suspect, theirs = finding.suspect, finding.original.picture
    is_behind = finding.signs.backdrop > finding.signs.picture_sim
    if isinstance(suspect, Suspect) and not is_behind:
        found = suspect.picture.resemblance(theirs, zoom=suspect.may_be_a_picture)
        pairs = suspect.picture.shared_regions(theirs, found)
    else:
        views = suspect.views if isinstance(suspect, Shot) and not is_behind else suspect.backdrops
        number, found = closest(views, theirs, zoom=is_behind and suspect.has_large_picture)
        view, ours = views[number]
        pairs = [(view.in_picture(a), b) for a, b in ours.shared_regions(theirs, found)]
    return [a for a, _ in pairs], [b for _, b in pairs]


def _runs(model: BoxModel, phrases: set[tuple[str, ...]]) -> Areas:
    return [
        edges / model.width
        for text, edges in zip(model.runs.text, to_edges(model.runs.rect), strict=True)
        if edges[3] <= model.height and not phrases.isdisjoint(phrases_in(split_words(text)))
    ]
