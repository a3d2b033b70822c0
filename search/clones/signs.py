"""Measures a suspect against one protected page."""

import math

import numpy as np

from websim.core.page import is_screenshot, is_wordless
from websim.search.clones.likeness import Cues, Identity, Seen, Signs
from websim.search.clones.logos import LIKELY_LOGO, SAME_LOGO, in_one_place
from websim.search.clones.profiles import Profile, Suspect, Views
from websim.search.layout.pictures import Picture, Resemblance

_UNSTYLED_LOOK = 0.3  # all unstyled pages look alike, which says no more than strangers do
_OWN_PHRASES = 6  # two sign-in pages may share so many by chance
_WHOLE_TEXT = 80  # phrases; no theme comes with so many


def signs_of(suspect: Suspect, original: Profile) -> Signs:
    ours, theirs = suspect.wording, original.wording
    wording, wording_back = theirs.share_in(ours), ours.share_in(theirs)
    if not original.page.info.is_rendered:
        return Signs(wording, wording_back, _identity(suspect, original), suspect.asks_for_secret)
    views, zoom = suspect.views(original.window), suspect.may_be_a_picture
    pictures = closest(views, original.picture, zoom)[1]
    fits = original.logos.fits(suspect.own_marks)
    in_place = in_one_place(original.logos, suspect.own_marks, original.window, suspect.window)
    identity = _identity(suspect, original, float(fits.max(initial=0)), bool(in_place.any()))
    vis_sim = min(float(suspect.visual @ original.visual), 1.0)
    is_plain = "unstyled" in suspect.page.info.flags + original.page.info.flags
    has_word = identity == "same_name" or set(original.brand or [""]) <= ours.spellings
    shows_name = suspect.names.presenting(original.brand, theirs.spellings) - {"title"}
    cues = Cues(
        look=min(vis_sim, _UNSTYLED_LOOK) if is_plain else vis_sim,
        picture=pictures.detail,
        color=pictures.color,
        marks=original.marks.shared_with(suspect.marks),
        logo=float(fits.max(initial=0)),
        logo_in_place=float(np.max(fits * in_place, initial=0)),
        phrases=original.phrases.shared_with(suspect.phrases),
        title=len(ours.name & theirs.name) / math.sqrt(len(ours.name) * len(theirs.name) or 1),
        brand=1.0 if shows_name else 0.5 * has_word,
    )
    has_boxes = not (suspect.is_screenshot or is_screenshot(original.page))
    seen: Seen = "page" if has_boxes else "screenshot"
    return Signs(
        wording=wording,
        wording_back=wording_back,
        identity=identity,
        asks_for_secret=suspect.asks_for_secret,
        cues=cues,
        seen="pixels" if is_wordless(suspect.page) or is_wordless(original.page) else seen,
        vis_sim=vis_sim,
        layout_distance=0.0 if has_boxes else None,
        name=theirs.name_in(ours),
        shown_words=None if suspect.is_screenshot else suspect.shown_words,
        own_words=ours.amount * (1 - wording_back),
        pictured=suspect.pictured or suspect.is_screenshot,
    )


def _identity(
    suspect: Suspect, original: Profile, logo: float = 0.0, is_place_taken: bool = False
) -> Identity:
    """`logo` is how well a mark fits the original's, and `is_place_taken` whether one is there."""
    names, brand = suspect.names, original.brand
    if names.presenting(brand, original.wording.spellings):
        return "same_name"
    if logo >= SAME_LOGO:
        return "same_logo"
    if names.presenting(brand, original.wording.spellings, most_strange=1):
        return "near_name"
    if suspect.stretch:  # a dialog or a blur may hide the name
        return "unknown"
    has_logo = original.page.info.is_rendered and len(original.logos) > 0
    # Only a logo that can be found in its own page's pixels can be missed in another's.
    lacks_logo = (
        has_logo
        and original.logos.fits(original.marks).max(initial=0) >= SAME_LOGO
        and original.logos.fits(suspect.marks).max(initial=logo) < LIKELY_LOGO
    )
    has_other_logo = lacks_logo and is_place_taken
    is_sole = has_other_logo and (
        not suspect.model.title or "title" in names.presenting(names.brand, frozenset())
    )
    name = names.brand if is_sole else names.own
    is_own = name and (brand or has_logo) and (names.publisher or not names.mention(brand))
    known = original.wording.spellings.union(*(claim.name for claim in original.names.claims))
    shared = len(original.phrases.own_in(suspect.phrases))
    if is_own and not known.issuperset(name) and not is_wordless(original.page):
        return "nameless" if shared >= _WHOLE_TEXT else "own_name"
    is_read = not (is_wordless(suspect.page) or is_wordless(original.page))
    is_nameless = lacks_logo or (is_read and brand and not has_logo)
    if is_nameless and original.is_sign_in and shared < _OWN_PHRASES and not names.mention(brand):
        return "nameless"
    return "other_logo" if has_other_logo else "unknown"


def closest(views: Views, picture: Picture, zoom: bool = False) -> tuple[int, Resemblance]:
    """Which of the views is most like the picture, and how much."""
    found = enumerate(view.resemblance(picture, zoom) for _, view in views)
    return max(found, key=lambda each: each[1].detail)
