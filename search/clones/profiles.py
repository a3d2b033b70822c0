"""A page, as the signs of imitation need it. Each part is made on first use."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from websim.core.boxes import BoxModel
from websim.core.credentials import names_a_secret
from websim.core.kinds import PageKind
from websim.core.packing import pack, unpack
from websim.core.page import Page, Rendering, is_screenshot
from websim.indexer.derive import derive, stored_blocks
from websim.indexer.pixels.reading import model_of
from websim.indexer.pixels.screens import scaled
from websim.indexer.store.statistics import Statistics
from websim.indexer.vectors.terms import split_words
from websim.indexer.vectors.traits import visual_vectors
from websim.search.clones.logos import (
    MASTHEAD,
    SAME_LOGO,
    Marks,
    is_borrowed,
    logos_of,
    marks_of,
    pictures_of,
)
from websim.search.clones.names import Names, form_of, heads
from websim.search.clones.wording import Phrases, Wording
from websim.search.layout.pictures import Area, Picture, Resemblance, decode
from websim.search.layout.schematic import Schematic, schematic_of

_PICTURED = 0.3  # of the first screen
_ENOUGH_TEXT = 1000  # characters; past these, more words change nothing
_FEW_WORDS = 100
_MAY_BE_A_PICTURE = 60  # words at most, on a suspect that may show its original at another size

# Many protected pages are kept in memory, so only the last few stay unpacked.
_model = lru_cache(4)(partial(unpack, BoxModel))
_screen = lru_cache(4)(decode)


@dataclass(eq=False)
class Profile:
    page: Page
    statistics: Statistics

    @property
    def model(self) -> BoxModel:
        return _model(self.page.rendering.box_model)

    @property
    def screen(self) -> Image.Image:
        """Of a page that was rendered."""
        return _screen(self.page.rendering.screenshot)

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.page.derived.counts, self.page.info.title, self.statistics)

    @cached_property
    def visual(self) -> NDArray[np.float32]:
        """With the shipped weights, which the threshold was set on."""
        return visual_vectors(self.page.derived.look)

    @cached_property
    def window(self) -> tuple[int, int]:
        return self.model.width, self.model.height

    @cached_property
    def picture(self) -> Picture:
        return Picture.of(self.page.rendering.screenshot)

    @cached_property
    def schematic(self) -> Schematic:
        return schematic_of(self.model)

    @cached_property
    def shown_words(self) -> int:
        return len(split_words(" ".join(stored_blocks(self.page.derived).text)[:_ENOUGH_TEXT]))

    @cached_property
    def is_sign_in(self) -> bool:
        """Also the first of two steps, which has no password yet."""
        model = self.model
        is_kind = self.page.derived.kind == PageKind.SIGN_IN and model.boxes.is_field.any()
        return bool(is_kind or (model.has_password and self.shown_words < _FEW_WORDS))

    @cached_property
    def phrases(self) -> Phrases:
        texts = [*self.model.prompts, *stored_blocks(self.page.derived).text]
        return Phrases.of(texts, self.page.derived.language)

    @cached_property
    def names(self) -> Names:
        return Names(self.model, self.page.info.url)

    @cached_property
    def logos(self) -> Marks:
        if not self.page.info.is_rendered:
            return Marks.joined([])
        return logos_of(self.model, self.screen, self.marks, self.names.wordmarks)

    @cached_property
    def has_findable_logo(self) -> bool:
        """Only a logo that can be found in its own page's pixels can be missed in another's."""
        return len(self.logos) > 0 and self.logos.best_fit(self.marks) >= SAME_LOGO

    @cached_property
    def marks(self) -> Marks:
        return marks_of(self.screen, self.window[0])

    @cached_property
    def on_phone(self) -> "Profile | None":
        """With the same words, and the look and boxes of a phone's picture."""
        if not (jpeg := self.page.rendering.phone):
            return None
        model = model_of(decode(jpeg))
        derived = replace(self.page.derived, look=derive(model, jpeg).look)
        page = Page(self.page.info, Rendering(pack(model), jpeg, ()), derived)
        phone = Profile(page, self.statistics)
        phone.names, phone.phrases = self.names, self.phrases
        phone.logos = self.logos.seen_among(phone.marks)
        return phone


@dataclass(frozen=True)
class View:
    """What a page that was seen in one window may look like in another."""

    picture: Picture
    columns: NDArray[np.float64]  # where each lies on the screen, as a share of its width
    scale: float

    def on_screen(self, area: Area) -> Area:
        """An area of the view as one of the screen. Both are in shares of their width."""
        left, right = np.interp(area[::2], np.linspace(0, 1, len(self.columns)), self.columns)
        return np.array([left, area[1] * self.scale, right, area[3] * self.scale])


@dataclass(eq=False)
class Suspect(Profile):
    read_from: "Suspect | None" = None  # if it is only another reading of that one
    is_backdrop: bool = False  # the reading is of what lies behind a dialog
    stretch: float = 1.0  # its height over that of what is shown, at one width
    _views: dict[tuple[int, int], list[View]] = field(default_factory=dict, init=False)

    @property
    def shown(self) -> "Suspect":
        """What a visitor sees."""
        return self.read_from or self

    @property
    def is_screenshot(self) -> bool:
        return is_screenshot(self.page)

    @property
    def is_pictured(self) -> bool:
        return self.page.derived.image_share >= _PICTURED

    @property
    def may_be_a_picture(self) -> bool:
        most = _MAY_BE_A_PICTURE if self.is_pictured else 0
        return self.is_backdrop if self.is_screenshot else self.shown_words <= most

    @cached_property
    def asks_for_secret(self) -> bool:
        fields = self.model.fields
        told = (*fields.label, *fields.placeholder, *fields.name, *fields.autocomplete)
        return self.model.has_password or self.is_sign_in or any(map(names_a_secret, told))

    @cached_property
    def own_marks(self) -> Marks:
        """What it may present as its logo. An article shows others' logos further down."""
        model, marks = self.model, Marks.joined([self.marks, pictures_of(self.model, self.screen)])
        form = form_of(model) if self.asks_for_secret else None
        if (masthead := self.names.masthead) and masthead.rect:
            rects = map(tuple, marks.rects.tolist())
            marks = marks.only(rect[1] < masthead.rect[3] or heads(rect, form) for rect in rects)
        elif not self.asks_for_secret:
            own = self.logos.rects[: 0 if self.is_screenshot else None]
            lowest = max(MASTHEAD, own[:, 3].max()) if len(own) else model.height / 2
            marks = marks.only(marks.rects[:, 1] < lowest)
        return marks.only(not is_borrowed(tuple(rect), model) for rect in marks.rects.tolist())

    def views(self, window: tuple[int, int]) -> list[View]:
        if window not in self._views:
            self._views[window] = list(_views(self.screen, self.window[0], *window))
        return self._views[window]

    def closest_view(self, original: Profile) -> tuple[View, Resemblance]:
        """Its view that is most like the original, and how much."""
        found = (
            (view, view.picture.resemblance(original.picture, self.may_be_a_picture))
            for view in self.views(original.window)
        )
        return max(found, key=lambda each: each[1].detail)


def _views(screen: Image.Image, window: int, width: int, height: int) -> Iterator[View]:
    """The screen of a window that is so wide, in one of `width` and `height`.

    A page meets another width by scaling, by stretching, or with margins at one side, at both, or
    between its middle and its edges. The first view is the scaled one.
    """
    across, down = width // 2, height // 2
    screen, places = screen.convert("RGBA"), np.arange(across)
    side = (places >= across / 5).astype(int) + (places >= across * 4 / 5)
    for whole in [across] if math.isclose(window, width, rel_tol=0.02) else [across, window // 2]:
        pixels, spare = np.asarray(scaled(screen, whole, down)), whole - across
        ways = (0, spare // 2, side * spare // 2, places * spare // across) if spare else (0,)
        for columns in ((places + moved).clip(0, whole - 1) for moved in ways):
            image = Image.fromarray(pixels[:, columns]).crop((0, 0, across, down))
            yield View(Picture(image), columns / whole, across / whole)
