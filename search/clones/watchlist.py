"""Finds a suspect's candidates among the protected pages, and judges each."""

import contextlib
import functools
from dataclasses import dataclass, replace

from websim.core.boxes import BoxModel
from websim.core.errors import UnknownPageError
from websim.core.packing import unpack
from websim.core.page import Page
from websim.indexer.derive import stored_blocks
from websim.indexer.store.statistics import Statistics
from websim.indexer.vectors.terms import split_words
from websim.indexer.vectors.traits import visual_vectors
from websim.search.clones.gallery import Gallery
from websim.search.clones.likeness import THRESHOLD, Signs
from websim.search.clones.wording import Wording
from websim.search.engine.query import Options, Query
from websim.search.engine.searcher import Searcher
from websim.search.layout.distance import align
from websim.search.layout.pictures import Screenshot
from websim.search.layout.sketch import Sketch, sketch_of

# M, N and how many candidates that search gives. Only the look may be left of a clone.
_SEARCHES = (({"text": 1.0, "vis": 1.0}, 3), ({"vis": 1.0}, 2))
_BY_PICTURE, _BY_PICTURE_IF_PICTURED = 2, 6
_REMEMBERED = 256  # protected pages, at about 0.4 MB each
_PICTURED = 0.3  # of the first screen
_ENOUGH_TEXT = 1000  # characters; past these, more words change nothing
_MAY_BE_A_PICTURE = 60  # words at most, on a suspect that may show its original at another size


@dataclass(frozen=True)
class Finding:
    original: Page
    signs: Signs


class _Profile:
    """A page as the signs need it. The look has the shipped weights, as the threshold does."""

    def __init__(self, page: Page, statistics: Statistics) -> None:
        self.page = page
        self.wording = Wording.of(page.derived.counts, page.info.title, statistics)
        self.visual = visual_vectors(page.derived.look)
        self.picture = Screenshot.of(page.rendering.screenshot)
        self.pictured = page.derived.image_share >= _PICTURED

    @functools.cached_property
    def sketch(self) -> Sketch:
        return sketch_of(unpack(BoxModel, self.page.rendering.box_model))

    @functools.cached_property
    def shown_words(self) -> int:
        return len(split_words(" ".join(stored_blocks(self.page.derived).text)[:_ENOUGH_TEXT]))

    @property
    def may_be_a_picture(self) -> bool:
        return self.shown_words <= (_MAY_BE_A_PICTURE if self.pictured else 0)


class Watchlist:
    """The pages that an index holds now, as originals. Not thread-safe."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._gallery = Gallery(searcher.store)
        with searcher.moment() as moment:
            self._statistics = moment.view.snapshot.statistics
        self._profile = functools.lru_cache(_REMEMBERED)(self._load)

    def likeliest(self, page: Page, threshold: float = THRESHOLD) -> Finding | None:
        """The protected page most like the suspect; below the threshold, one of the most."""
        suspect, best = _Profile(page, self._statistics), None
        rank = functools.partial(_merit, threshold=threshold)
        bounds = [(_signs(suspect, original), original) for original in self._candidates(suspect)]
        # The layout costs most, so it is taken as equal until a candidate could win with that.
        for bound, original in sorted(bounds, key=lambda pair: rank(pair[0]), reverse=True):
            if best is not None and (bound.likeness < threshold or rank(bound) <= rank(best.signs)):
                continue
            signs = replace(bound, layout_distance=align(suspect.sketch, original.sketch).distance)
            if best is None or rank(signs) > rank(best.signs):
                best = Finding(original.page, signs)
        return best

    def _candidates(self, suspect: _Profile) -> list[_Profile]:
        count = _BY_PICTURE_IF_PICTURED if suspect.may_be_a_picture else _BY_PICTURE
        ids = self._gallery.nearest(suspect.picture, count)
        base, query = self._searcher.store.settings.scoring, Query.of(suspect.page.derived)
        for powers, count in _SEARCHES:
            options = Options(count, base.by(**powers))
            ids += [match.info.id for match in self._searcher.search(query, options).hits]
        profiles = []
        for page_id in dict.fromkeys(ids):
            with contextlib.suppress(UnknownPageError):  # removed meanwhile
                profiles.append(self._profile(page_id))
        return profiles

    def _load(self, page_id: str) -> _Profile:
        return _Profile(self._searcher.store.page(page_id), self._statistics)


def _signs(suspect: _Profile, original: _Profile) -> Signs:
    pictures = suspect.picture.resemblance(original.picture, zoom=suspect.may_be_a_picture)
    return Signs(
        wording=original.wording.share_in(suspect.wording),
        name=original.wording.name_in(suspect.wording),
        vis_sim=min(float(suspect.visual @ original.visual), 1.0),
        layout_distance=0.0,
        picture_sim=pictures.detail,
        same_color=pictures.color,
        shown_words=suspect.shown_words,
        own_words=suspect.wording.amount * (1 - suspect.wording.share_in(original.wording)),
        pictured=suspect.pictured,
    )


def _merit(signs: Signs, threshold: float) -> tuple[bool, float]:
    """Where pages of one template are all about as like, wording and colour pick the original."""
    return signs.likeness >= threshold, signs.likeness + (signs.wording + signs.same_color) / 10
