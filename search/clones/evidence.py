"""The evidence picture: a suspect beside its original, with what they share marked."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from websim.core.boxes import BoxModel, Fields, to_edges
from websim.core.page import is_wordless
from websim.indexer.vectors.terms import split_words
from websim.reports.side_by_side import Marked, Shown, screenshots
from websim.search.clones.logos import SAME_LOGO
from websim.search.clones.profiles import Suspect
from websim.search.clones.signs import Finding
from websim.search.clones.wording import phrases_in
from websim.search.layout.pictures import Area, screen_of

_NOT_ASKED = ("hidden", "submit", "button", "reset", "image", "checkbox", "radio")
_UNTOLD = ("text", "select", "textarea")  # types that say nothing of what is asked
_ALIGNED = 0.3  # below it, what coincides in two pictures does so by chance
_MOST_FIELDS, _LONGEST_NAME = 12, 40


def asked_fields(suspect: Suspect) -> tuple[str, ...]:
    """What a visitor is to type, each by the name that they see. Unread fields are guesses."""
    fields = Fields() if is_wordless(suspect.page) else suspect.model.fields
    names = (
        "password" if kind == "password" else label or hint or name or kind * (kind not in _UNTOLD)
        for kind, label, hint, name in zip(
            fields.type, fields.label, fields.placeholder, fields.name, strict=True
        )
        if kind not in _NOT_ASKED
    )
    return tuple(dict.fromkeys(name[:_LONGEST_NAME] for name in names if name))[:_MOST_FIELDS]


def evidence(status: str, url: str, finding: Finding) -> bytes:
    suspect, original, signs = finding.suspect, finding.original, finding.signs
    facts = [f"{signs.wording:.0%} of the original's wording"] * signs.has_words
    if signs.cues:
        facts += f"look {signs.vis_sim:.2f}", f"picture {signs.cues.picture:.2f}"
    else:
        facts.append("the original was not rendered")
    if signs.layout_distance is not None:
        facts.append(f"layout distance {signs.layout_distance:.2f}")
    shown, as_shown = suspect.shown, np.array([1, suspect.stretch] * 2)
    if not shown.is_screenshot:
        facts.append(f"suspect captured {suspect.page.info.time:%Y-%m-%d %H:%M} UTC")
    asked, theirs = asked_fields(shown), original.page
    return screenshots(
        Shown(f"Suspect: {url}", shown.model, shown.screen),
        Shown(f"Original: {theirs.info.url}", original.model, screen_of(theirs.rendering)),
        f"{status.capitalize()}, likeness {signs.likeness:.2f}",
        "      ".join(facts),
        [replace(m, a=[area / as_shown for area in m.a]) for m in _shared(finding) if m.a and m.b],
        f"The suspect asks for: {', '.join(asked)}" if asked else "",
    ).png()


def _shared(finding: Finding) -> Iterator[Marked]:
    suspect, original, cues = finding.suspect, finding.original, finding.signs.cues
    if cues and cues.picture >= _ALIGNED:
        view, found = suspect.closest_view(original)
        pairs = view.picture.shared_regions(original.picture, found)
        yield Marked("same region", [view.on_screen(a) for a, _ in pairs], [b for _, b in pairs])
    shared = original.phrases.own_in(suspect.phrases)
    yield Marked("same words", *(_runs(p.model, shared) for p in (suspect, original)))
    if cues and cues.logo >= SAME_LOGO:
        fits = original.logos.fits(suspect.own_marks)
        theirs, ours = np.unravel_index(fits.argmax(), fits.shape)
        yield Marked(
            "same logo",
            [suspect.own_marks.rects[ours] / suspect.window[0]],
            [original.logos.rects[theirs] / original.window[0]],
        )


def _runs(model: BoxModel, phrases: set[tuple[str, ...]]) -> list[Area]:
    return [
        edges / model.width
        for text, edges in zip(model.runs.text, to_edges(model.runs.rect), strict=True)
        if edges[3] <= model.height and not phrases.isdisjoint(phrases_in(split_words(text)))
    ]
