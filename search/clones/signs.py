"""Measures a suspect against one protected page."""

import math

import numpy as np

from websim.core.page import THUMBNAIL, is_screenshot, is_wordless
from websim.search.clones.identity import identity_of
from websim.search.clones.likeness import Cues, Seen, Signs
from websim.search.clones.logos import in_one_place
from websim.search.clones.profiles import Profile, Suspect, Views
from websim.search.layout.pictures import Picture, Resemblance

_UNSTYLED_LOOK = 0.3  # all unstyled pages look alike, which says no more than strangers do


def signs_of(suspect: Suspect, original: Profile) -> Signs:
    ours, theirs = suspect.wording, original.wording
    wording, wording_back = theirs.share_in(ours), ours.share_in(theirs)
    if not original.page.info.is_rendered:
        return Signs(
            wording,
            wording_back,
            identity_of(suspect, original, None, False),
            suspect.asks_for_secret,
        )
    views, zoom = suspect.views(original.window), suspect.may_be_a_picture
    pictures = closest(views, original.picture, zoom)[1]
    fits = original.logos.fits(suspect.own_marks)
    in_place = in_one_place(
        original.logos, suspect.own_marks, original.window[0], suspect.window[0]
    )
    identity = identity_of(suspect, original, fits.max(axis=0, initial=0), bool(in_place.any()))
    vis_sim = min(float(suspect.visual @ original.visual), 1.0)
    is_plain = "unstyled" in suspect.page.info.flags + original.page.info.flags
    has_word = identity == "same_name" or any(
        map(ours.spellings.issuperset, original.names.aliases)
    )
    shows_name = suspect.names.presenting(original.names) - {"title"}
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
    if is_wordless(suspect.page) or is_wordless(original.page):
        seen = "thumbnail" if THUMBNAIL in suspect.page.flags else "pixels"
    return Signs(
        wording=wording,
        wording_back=wording_back,
        identity=identity,
        asks_for_secret=suspect.asks_for_secret,
        cues=cues,
        seen=seen,
        vis_sim=vis_sim,
        layout_distance=0.0 if has_boxes else None,
        name=theirs.name_in(ours),
        shown_words=None if suspect.is_screenshot else suspect.shown_words,
        own_words=ours.amount * (1 - wording_back),
        pictured=suspect.pictured or suspect.is_screenshot,
    )


def closest(views: Views, picture: Picture, zoom: bool = False) -> tuple[int, Resemblance]:
    """Which of the views is most like the picture, and how much."""
    found = enumerate(view.resemblance(picture, zoom) for _, view in views)
    return max(found, key=lambda each: each[1].detail)
