"""Finds a suspect's candidates among the protected pages, and judges each."""

import functools
from dataclasses import dataclass, replace

from websim.core.filters import Filters
from websim.core.page import Page, is_screenshot
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import PICTURE_WEIGHTS
from websim.search.clones.gallery import Gallery
from websim.search.clones.likeness import SCREENSHOT_WEIGHTS, SUSPICIOUS, THRESHOLD, Cues, Signs
from websim.search.clones.profiles import Profile, Shot, Suspect, Views
from websim.search.engine.query import Options, Query
from websim.search.engine.search import search
from websim.search.layout.distance import align
from websim.search.layout.pictures import Resemblance, Screenshot

# The powers of each search, and how many candidates it gives. Only the look may be left of a clone.
_SEARCHES = (({"text": 1.0, "vis": 1.0}, 3), ({"vis": 1.0}, 2))
_BY_PICTURE, _BY_PICTURE_IF_PICTURED, _BY_PIXELS, _BY_LOGO, _BY_WORDS = 2, 6, 4, 3, 3
_UNREAD_WORDS = 1000
_UNSTYLED_LOOK = 0.3  # all unstyled pages look alike, which says no more than strangers do
_REMEMBERED = 256  # protected pages, at about 0.4 MB each


@dataclass(frozen=True)
class Finding:
    suspect: Suspect | Shot
    original: Profile
    signs: Signs


class Watchlist:
    """The pages that an index holds now, as originals. Not thread-safe."""

    def __init__(self, reader: Reader, store: Store) -> None:
        self._reader = reader
        self._gallery = Gallery(reader, store)
        self._statistics = reader.collection().statistics
        self._profile = functools.lru_cache(_REMEMBERED)(self._load)

    def likeliest(self, suspect: Page, threshold: float = THRESHOLD) -> Finding | None:
        """The protected page most like the suspect; below the threshold, one of the most."""

        def rank(finding: Finding) -> tuple[bool, float]:
            """Among pages of one template, wording and colour pick the original."""
            signs = finding.signs
            merit = signs.likeness + (signs.wording + signs.same_color) / 10
            return signs.likeness >= threshold, merit

        best = None
        # The layout costs most, so it is taken as equal until a candidate could win with that.
        for bound in sorted(self.candidates(suspect), key=rank, reverse=True):
            could_count = bound.signs.has_look or bound.signs.likeness >= SUSPICIOUS * threshold
            if best is None or (could_count and rank(bound) > rank(best)):
                found = aligned(bound)
                best = max(best, found, key=rank) if best else found
        return best

    def candidates(self, given: Page) -> list[Finding]:
        """With a layout distance of 0."""
        base, ids = self._reader.settings.scoring, []
        if is_screenshot(given):
            size = self._reader.settings.render.width, self._reader.settings.render.height
            shot = Shot(given, *size)
            suspect: Suspect | Shot = shot
            for _, picture in shot.views + shot.backdrops:
                ids += self._gallery.nearest(picture, 1)
            by_pixels = replace(base.by(vis=1.0), look_weights=PICTURE_WEIGHTS)
            rendered = Filters().rendered()
            searches = [Options(_BY_PIXELS, by_pixels, filters=rendered)]
        else:
            suspect = page = Suspect(given, self._statistics)
            count = _BY_PICTURE_IF_PICTURED if page.may_be_a_picture else _BY_PICTURE
            ids += self._gallery.nearest(page.picture, count)
            for _, picture in page.backdrops:
                ids += self._gallery.nearest(picture, 1)
            searches = [Options(count, base.by(**powers)) for powers, count in _SEARCHES]
            if self._gallery.lacks_some:
                unrendered = Filters(flag=("unrendered",))
                searches.append(Options(_BY_WORDS, base.by(text=1.0), filters=unrendered))
        for options in searches:
            hits = search(self._reader, Query.of(suspect.page.derived), options).hits
            ids += [hit.info.id for hit in hits]
        ids += self._gallery.with_logo(suspect.marks, _BY_LOGO)
        findings = []
        for original in map(self._profile, dict.fromkeys(ids)):
            if original.page.info.is_rendered:
                findings.append(Finding(suspect, original, _signs(suspect, original)))
            elif isinstance(suspect, Suspect):
                findings.append(Finding(suspect, original, _by_words(suspect, original)))
        return findings

    def _load(self, page_id: str) -> Profile:
        return Profile(self._reader.page(page_id), self._statistics)


def aligned(bound: Finding) -> Finding:
    if isinstance(bound.suspect, Shot) or not bound.signs.has_look:
        return bound
    distance = align(bound.suspect.schematic, bound.original.schematic).distance
    return replace(bound, signs=replace(bound.signs, layout_distance=distance))


def _by_words(suspect: Suspect, original: Profile) -> Signs:
    ours, theirs = suspect.wording, original.wording
    signs = Signs(theirs.share_in(ours), theirs.name_in(ours), 0, 1, 0, 0, 0, 0, False)
    return replace(signs, wording_back=ours.share_in(theirs))


def _signs(suspect: Suspect | Shot, original: Profile) -> Signs:
    if isinstance(suspect, Shot):
        pictures = closest(suspect.views, original.picture)[1]
        look = min(float(suspect.visual @ original.pixel_visual), 1.0)
        # It has no words to go by, so it is never taken for a page that has none.
        signs = Signs(0, 1, look, 1, pictures.detail, pictures.color, _UNREAD_WORDS, 0, True)
        signs, phrases, name = replace(signs, weights=SCREENSHOT_WEIGHTS), 0.0, 0.0
    else:
        pictures = suspect.picture.resemblance(original.picture, zoom=suspect.may_be_a_picture)
        signs = Signs(
            wording=original.wording.share_in(suspect.wording),
            name=original.wording.name_in(suspect.wording),
            vis_sim=min(float(suspect.visual @ original.visual), 1.0),
            layout_distance=0.0,
            picture_sim=pictures.detail,
            same_color=pictures.color,
            shown_words=suspect.shown_words,
            own_words=suspect.wording.amount * (1 - suspect.wording.share_in(original.wording)),
            pictured=suspect.pictured,
            asks_for_password=suspect.asks_for_password,
        )
        phrases = original.phrases.shared_with(suspect.phrases)
        name = original.phrases.same_name(suspect.phrases)
    if suspect.backdrops:
        behind = closest(suspect.backdrops, original.picture, suspect.has_large_picture)[1]
        signs = replace(signs, backdrop=behind.detail * behind.color**2)
    logo = float(original.logos.fits(suspect.marks).max(initial=0))
    is_plain = "unstyled" in suspect.page.info.flags + original.page.info.flags
    look = min(signs.vis_sim, _UNSTYLED_LOOK) if is_plain else signs.vis_sim
    cues = Cues(look, phrases, name, logo, pictures.detail, pictures.color)
    return replace(signs, cues=cues)


def closest(views: Views, picture: Screenshot, zoom: bool = False) -> tuple[int, Resemblance]:
    """Which of the views is most like the picture, and how much."""
    found = enumerate(view.resemblance(picture, zoom) for _, view in views)
    return max(found, key=lambda each: each[1].detail)
