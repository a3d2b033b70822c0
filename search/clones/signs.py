"""Measures a suspect against one protected page."""

import numpy as np

from websim.core.page import is_screenshot
from websim.search.clones.likeness import Cues, Signs
from websim.search.clones.profiles import Profile, Suspect, Views
from websim.search.layout.pictures import Resemblance, Screenshot

_UNSTYLED_LOOK = 0.3  # all unstyled pages look alike, which says no more than strangers do


def signs_of(suspect: Suspect, original: Profile) -> Signs:
    ours, theirs = suspect.wording, original.wording
    pictures = closest(suspect.views(original.window), original.picture, suspect.may_be_a_picture and not suspect.is_screenshot)[1]
    look = min(float(suspect.visual @ original.visual), 1.0)
    backdrop = 0.0
    if backdrops := suspect.backdrops(original.window):
        behind = closest(backdrops, original.picture, suspect.has_large_picture)[1]
        backdrop = behind.detail * behind.color**2
    fits = original.logos.fits(suspect.own_marks)
    def place(r, w): return np.column_stack([r[:,0], (r[:,0]+r[:,2])/2-w/2, r[:,1], r[:,3]-r[:,1]])
    a, b = place(original.logos.rects, original.window[0]), place(suspect.own_marks.rects, suspect.model.width)
    d = np.abs(a[:,None]-b)
    near = (np.minimum(d[...,0], d[...,1]) < 170) & (d[...,2] < 40 + 0.5*np.maximum(a[:,None,2], b[:,2])) & (np.abs(np.log(a[:,None,3]/b[:,3]))<0.7)
    al = original.marks.fits(suspect.marks)
    pa, pb = original.phrases, suspect.phrases
    shared = sum(pa.weights[p] for p in pa.weights.keys() & pb.weights.keys())
    return dict(
        wording=theirs.share_in(ours), back=ours.share_in(theirs), name=theirs.name_in(ours), look=look,
        picture=pictures.detail, color=pictures.color, shown=suspect.shown_words, amount=ours.amount,
        pictured=suspect.pictured, secret=suspect.asks_for_secret, backdrop=backdrop,
        plain="unstyled" in suspect.page.info.flags + original.page.info.flags,
        logo=float(fits.max(initial=0)), logo_near=float((fits*near).max(initial=0)), any_near=bool(near.any()), has_logo=len(original.logos),
        m_o=al.max(axis=1,initial=0), m_s=al.max(axis=0,initial=0), r_o=original.marks.rects, r_s=suspect.marks.rects,
        shared=shared, ph_o=pa._amount, ph_s=pb._amount,
        presents=suspect.names.present(original.brand, theirs.spellings), mention=suspect.names.mention(original.brand),
        says=bool(original.brand) and set(original.brand) <= ours.spellings, has_brand=bool(original.brand),
        own=suspect.names.own, shows_own=suspect.names.shows_its_own,
        title=len(ours.name & theirs.name)/(len(ours.name)*len(theirs.name) or 1)**.5,
        cos=np.add.reduceat(suspect.page.derived.look.astype(np.float32)*original.page.derived.look, __import__("websim.indexer.vectors.traits",fromlist=["x"]).LATEST.starts),
    )


def closest(views: Views, picture: Screenshot, zoom: bool = False) -> tuple[int, Resemblance]:
    """Which of the views is most like the picture, and how much."""
    found = enumerate(view.resemblance(picture, zoom) for _, view in views)
    return max(found, key=lambda each: each[1].detail)
