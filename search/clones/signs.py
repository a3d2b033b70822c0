"""Measures a suspect against one protected page."""

import math

import numpy as np

from websim.core.page import is_screenshot, is_wordless
from websim.search.clones.likeness import Cues, Identity, Seen, Signs
from websim.search.clones.logos import LIKELY_LOGO, SAME_LOGO, in_one_place
from websim.search.clones.profiles import Profile, Suspect, Views
from websim.search.layout.pictures import Picture, Resemblance

_UNSTYLED_LOOK = 0.3  # all unstyled pages look alike, which says no more than strangers do


def signs_of(suspect: Suspect, original: Profile) -> Signs:
    ours, theirs = suspect.wording, original.wording
    presenting = suspect.names.presenting(original.brand, theirs.spellings)
    is_brand, has_word = bool(presenting), set(original.brand or [""]) <= ours.spellings
    wording = theirs.share_in(ours)
    if not original.page.info.is_rendered:
        identity = _identity(suspect, original, is_brand, 0.0, False)
        return Signs(wording, ours.share_in(theirs), identity, suspect.asks_for_secret)
    pictures = closest(suspect.views(original.window), original.picture, suspect.may_be_a_picture)[
        1
    ]
    fits, widths = original.logos.fits(suspect.own_marks), (original.window[0], suspect.window[0])
    in_place = in_one_place(original.logos, suspect.own_marks, widths)
    logo = float(fits.max(initial=0))
    # Only a logo that can be found in its own page's pixels can be missed in another's.
    findable = original.logos.fits(original.marks).max(initial=0) >= SAME_LOGO
    is_missed = original.logos.fits(suspect.marks).max(initial=logo) < LIKELY_LOGO
    identity = _identity(
        suspect, original, is_brand, logo, bool(findable and is_missed and in_place.any())
    )
    vis_sim = min(float(suspect.visual @ original.visual), 1.0)
    is_plain = "unstyled" in suspect.page.info.flags + original.page.info.flags
    cues = Cues(
        look=min(vis_sim, _UNSTYLED_LOOK) if is_plain else vis_sim,
        picture=pictures.detail,
        color=pictures.color,
        marks=original.marks.shared_with(suspect.marks),
        logo=logo,
        logo_in_place=float(np.max(fits * in_place, initial=0)),
        phrases=original.phrases.shared_with(suspect.phrases),
        title=len(ours.name & theirs.name) / math.sqrt(len(ours.name) * len(theirs.name) or 1),
        brand=1.0 if presenting - {"title"} else 0.5 * (is_brand or has_word),
    )
    has_boxes = not (suspect.is_screenshot or is_screenshot(original.page))
    seen: Seen = "page" if has_boxes else "screenshot"
    return Signs(
        wording=wording,
        wording_back=ours.share_in(theirs),
        identity=identity,
        asks_for_secret=suspect.asks_for_secret,
        cues=cues,
        seen="pixels" if is_wordless(suspect.page) or is_wordless(original.page) else seen,
        vis_sim=vis_sim,
        layout_distance=0.0 if has_boxes else None,
        name=theirs.name_in(ours),
        shown_words=None if suspect.is_screenshot else suspect.shown_words,
        own_words=ours.amount * (1 - ours.share_in(theirs)),
        pictured=suspect.pictured or suspect.is_screenshot,
    )


def _identity(
    suspect: Suspect, original: Profile, is_brand: bool, logo: float, has_other_logo: bool
) -> Identity:
    if is_brand:
        return "same_name"
    if logo >= SAME_LOGO:
        return "same_logo"
    names = suspect.names
    if names.mention(original.brand):
        return "unknown"
    known = original.wording.spellings.union(*(claim.name for claim in original.names.claims))
    has_owner = original.brand or (original.page.info.is_rendered and len(original.logos))
    name = names.brand if has_other_logo else names.own if names.shows_its_own else ()
    if has_owner and not known.issuperset(name) and not is_wordless(original.page):
        return "own_name"
    return "other_logo" if has_other_logo else "unknown"


def closest(views: Views, picture: Picture, zoom: bool = False) -> tuple[int, Resemblance]:
    """Which of the views is most like the picture, and how much."""
    found = enumerate(view.resemblance(picture, zoom) for _, view in views)
    return max(found, key=lambda each: each[1].detail)
