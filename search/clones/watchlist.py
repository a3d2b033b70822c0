"""Finds a suspect's candidates among the protected pages, and judges each."""

import threading
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from websim.core.filters import Filters
from websim.core.page import Page, is_wordless
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.clones.gallery import Gallery
from websim.search.clones.likeness import SUSPICIOUS, THRESHOLD, Signs
from websim.search.clones.profiles import Profile, Suspect
from websim.search.clones.readings import readings
from websim.search.clones.signs import signs_of
from websim.search.engine.query import Options, Query
from websim.search.engine.search import search
from websim.search.layout.distance import align

# The powers of each search, and how many candidates it gives. Only the look may be left of a clone.
_SEARCHES = (({"text": 1.0, "vis": 1.0}, 3), ({"vis": 1.0}, 3))
_BY_PICTURE, _BY_PICTURE_IF_PICTURED, _BY_LOGO, _BY_NAME, _BY_WORDS = 2, 6, 3, 2, 3
_REMEMBERED = 256  # protected pages
_EXPLAINED = 0.75  # a page that is so alike as it stands shares a theme, and hides no picture
_NARROW = 800  # pixels; such a window may show a phone's layout


@dataclass(frozen=True)
class Finding:
    suspect: Suspect
    original: Profile
    signs: Signs


@dataclass(frozen=True)
class _Prepared:
    """What the calls on one commit share, so that a server answers the next suspect at once."""

    commit: str
    gallery: Gallery
    profiles: LRUCache[str, Profile]


_PREPARED: WeakKeyDictionary[Store, _Prepared] = WeakKeyDictionary()
_LOCK = threading.Lock()


class Watchlist:
    """The pages that an index holds now, as originals."""

    def __init__(self, reader: Reader, store: Store) -> None:
        self._reader, commit = reader, f"{reader.commit} {reader.settings.scoring}"
        self._statistics = reader.collection().statistics
        with _LOCK:
            last = _PREPARED.get(store)
            if last is None or last.commit != commit:
                gallery = Gallery(reader, store, last.gallery if last else None)
                last = _PREPARED[store] = _Prepared(commit, gallery, LRUCache(_REMEMBERED))
        self.gallery, self._profiles = last.gallery, last.profiles

    def likeliest(self, page: Page, threshold: float = THRESHOLD) -> Finding | None:
        """The protected page most like the suspect; below the threshold, one of the most."""
        suspect = Suspect(page, self._statistics)
        best = self._likeliest(suspect, threshold)
        if best is None or best.signs.likeness >= threshold or best.signs.resemblance >= _EXPLAINED:
            return best
        for reading in readings(suspect):
            found = self._likeliest(reading, threshold) or best
            if found.signs.likeness >= threshold:
                return found
            if found.signs.likeness >= SUSPICIOUS * threshold > best.signs.likeness:
                best = found
        return best

    def _likeliest(self, suspect: Suspect, threshold: float) -> Finding | None:
        def rank(finding: Finding) -> tuple[bool, bool, float]:
            return finding.signs.rank(threshold)

        best = None
        # The layout costs most, so it is taken as equal until a candidate could win with that.
        for bound in sorted(self.candidates(suspect), key=rank, reverse=True):
            could_count = bound.signs.cues or bound.signs.likeness >= SUSPICIOUS * threshold
            if best is None or (could_count and rank(bound) > rank(best)):
                best = max(best, aligned(bound), key=rank) if best else aligned(bound)
        return best

    def candidates(self, suspect: Suspect) -> list[Finding]:
        """With a layout distance of 0, where there is one."""
        originals = [self._profile(page_id) for page_id in dict.fromkeys(self._ids(suspect))]
        if suspect.model.width < _NARROW:
            originals += [phone for each in originals if (phone := each.on_phone)]
        return [
            Finding(suspect, original, signs_of(suspect, original))
            for original in originals
            if original.page.info.is_rendered or not is_wordless(suspect.page)
        ]

    def _ids(self, suspect: Suspect) -> list[str]:
        gallery, settings = self.gallery, self._reader.settings
        window = settings.render.width, settings.render.height
        count = _BY_PICTURE_IF_PICTURED if suspect.may_be_a_picture else _BY_PICTURE
        ids = gallery.nearest(suspect.picture, count)
        for _, picture in suspect.views(window):
            ids += gallery.nearest(picture, 1)
        by = settings.scoring.by
        searches = [Options(count, by(**powers)) for powers, count in _SEARCHES]
        if gallery.unrendered:
            searches.append(Options(_BY_WORDS, by(text=1.0), filters=Filters(flag=("unrendered",))))
        for options in searches:
            hits = search(self._reader, Query.of(suspect.page.derived), options).hits
            ids += [hit.info.id for hit in hits]
        ids += gallery.with_logo(suspect.own_marks, _BY_LOGO)
        return ids + gallery.named_by(suspect.names, _BY_NAME)

    def _profile(self, page_id: str) -> Profile:
        with _LOCK:
            if page_id not in self._profiles:
                self._profiles[page_id] = Profile(self._reader.page(page_id), self._statistics)
            return self._profiles[page_id]


def aligned(bound: Finding) -> Finding:
    if bound.signs.layout_distance is None:
        return bound
    distance = align(bound.suspect.schematic, bound.original.schematic).distance
    return replace(bound, signs=replace(bound.signs, layout_distance=distance))
