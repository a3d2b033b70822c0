"""Whether a suspect presents itself as a protected page's owner, as somebody else, or as nobody."""

import numpy as np
from numpy.typing import NDArray

from websim.core.page import is_wordless
from websim.search.clones.likeness import Identity
from websim.search.clones.logos import LIKELY_LOGO, SAME_LOGO
from websim.search.clones.profiles import Profile, Suspect

_OWN_PHRASES = 6  # two sign-in pages may share so many by chance
_WHOLE_TEXT = 80  # phrases; no theme comes with so many
_BELOW_A_NAME = 3  # its heights; there is room for "sign in with" between them
_WORDMARK = 3  # words at most; a longer line is a notice


def identity_of(
    suspect: Suspect, original: Profile, fits: NDArray[np.float32] | None, is_place_taken: bool
) -> Identity:
    """`fits` says how well each of its own marks fits the original's logo, and `is_place_taken`
    whether any stands where that does."""
    names, owner = suspect.names, original.names
    is_guest = names.is_published_by_another(owner)
    if names.presenting(owner) and not is_guest:
        return "same_name"
    logos = suspect.own_marks.rects[fits >= SAME_LOGO] if fits is not None else np.zeros((0, 4))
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
    if suspect.stretch:  # a dialog or a blur may hide the name
        return "unknown"
    has_logo = fits is not None and len(original.logos) > 0
    lacks_logo = (
        fits is not None
        and original.has_findable_logo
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
        return "nameless" if shared >= _WHOLE_TEXT else "own_name"
    is_read = not (is_wordless(suspect.page) or is_wordless(original.page))
    is_nameless = lacks_logo or (is_read and owner.aliases and not has_logo)
    if is_nameless and original.is_sign_in and shared < _OWN_PHRASES and not is_mentioned:
        return "nameless"
    return "other_logo" if has_other_logo else "unknown"
