"""Measures a suspect against one protected page."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from websim.core.page import THUMBNAIL, is_screenshot, is_wordless
from websim.search.clones.likeness import Cues, Identity, Seen, Signs
from websim.search.clones.logos import LIKELY_LOGO, SAME_LOGO, in_one_place
from websim.search.clones.profiles import Profile, Suspect
from websim.search.layout.distance import align

_UNSTYLED_LOOK = 0.3  # all unstyled pages look alike, which says no more than strangers do
_OWN_PHRASES = 6  # two sign-in pages may share so many by chance
_WHOLE_TEXT = 80  # phrases; no theme comes with so many
_BELOW_A_NAME = 3  # its heights; there is room for "sign in with" between them
_WORDMARK = 3  # words at most; a longer line is a notice


@dataclass(frozen=True)
class Finding:
    suspect: Suspect
    original: Profile
    signs: Signs

    def aligned(self) -> "Finding":
        """With the true layout distance. It costs most, so `signs_of` takes it for 0."""
        if self.signs.layout_distance is None:
            return self
        distance = align(self.suspect.schematic, self.original.schematic).distance
        return replace(self, signs=replace(self.signs, layout_distance=distance))


def signs_of(suspect: Suspect, original: Profile) -> Signs:
    ours, theirs, marks = suspect.wording, original.wording, suspect.own_marks
    fits = original.logos.fits(marks)
    in_place = in_one_place(original.logos, marks, original.window[0], suspect.window[0])
    identity = _identity(suspect, original, fits.max(axis=0, initial=0), bool(in_place.any()))
    signs = Signs(theirs.share_in(ours), ours.share_in(theirs), identity, suspect.asks_for_secret)
    if not original.page.info.is_rendered:
        return signs
    _, pictures = suspect.closest_view(original)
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
    return replace(
        signs,
        cues=cues,
        seen=seen,
        vis_sim=vis_sim,
        layout_distance=0.0 if has_boxes else None,
        name=theirs.name_in(ours),
        shown_words=None if suspect.is_screenshot else suspect.shown_words,
        own_words=ours.amount * (1 - signs.wording_back),
        pictured=suspect.is_pictured or suspect.is_screenshot,
    )


def _identity(
    suspect: Suspect, original: Profile, fits: NDArray[np.float32], is_place_taken: bool
) -> Identity:
    """Whether it presents itself as the original's owner, as somebody else, or as nobody.

    `fits` says how well each of its own marks fits the original's logo, and `is_place_taken`
    whether any stands where that does.
    """
    names, owner = suspect.names, original.names
    is_guest = names.is_published_by_another(owner)
    if names.presenting(owner) and not is_guest:
        return "same_name"
    logos = suspect.own_marks.rects[fits >= SAME_LOGO]
    on_top, masthead = logos, names.masthead
    if masthead and masthead.rect:
        _, top, _, bottom = masthead.rect
        if is_guest:
            if masthead.is_wordmark and not suspect.is_screenshot:  # words outweigh their shape
                logos = logos[np.abs(logos - masthead.rect).max(axis=1) > (bottom - top) / 2]
            width, height = (logos[:, 2:] - logos[:, :2]).T  # many signs are a letter on a disc
            on_top = logos[(logos[:, 1] < bottom) & (width > 1.5 * height)]
        elif len(logos) and not masthead.name:  # unread, it is another's if the original lacks it
            heading = suspect.marks.only(suspect.marks.rects[:, 1] < bottom)
            if original.marks.best_fit(heading) < LIKELY_LOGO:
                on_top = logos[logos[:, 1] < bottom + _BELOW_A_NAME * (bottom - top)]
    if len(on_top):
        return "same_logo"
    if len(logos) or names.presenting(owner, nearly=True):
        return "near_name"
    if suspect.is_backdrop:  # a dialog or a blur may hide the name
        return "unknown"
    has_logo = len(original.logos) > 0
    lacks_logo = (
        original.has_findable_logo
        and fits.max(initial=0) < LIKELY_LOGO
        and (names.masthead is not None or original.logos.best_fit(suspect.marks) < LIKELY_LOGO)
    )
    has_other_logo = lacks_logo and is_place_taken
    shared = len(original.phrases.own_in(suspect.phrases))
    is_mentioned = names.mention(owner.aliases)
    name = names.brand if has_other_logo and len(names.brand) <= _WORDMARK else names.own
    is_own = not (original.wording.spellings | owner.words).issuperset(name)
    is_owned = (owner.aliases or has_logo) and not is_wordless(original.page)
    if is_own and is_owned and (is_guest or not is_mentioned):
        return "renamed" if shared >= _WHOLE_TEXT else "own_name"
    is_read = not (is_wordless(suspect.page) or is_wordless(original.page))
    is_nameless = lacks_logo or (is_read and owner.aliases and not has_logo)
    if is_nameless and original.is_sign_in and shared < _OWN_PHRASES and not is_mentioned:
        return "nameless"
    return "other_logo" if has_other_logo else "unknown"
