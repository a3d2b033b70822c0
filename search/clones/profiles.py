"""A page, as the signs of imitation need it. Each part is made on first use."""

from dataclasses import replace
from functools import cached_property

from PIL import Image

from websim.core.boxes import BoxModel
from websim.core.credentials import names_a_secret
from websim.core.kinds import PageKind
from websim.core.packing import pack, unpack
from websim.core.page import Page, Rendering, is_screenshot
from websim.indexer.derive import derive, stored_blocks
from websim.indexer.pixels.reading import model_of
from websim.indexer.store.statistics import Statistics
from websim.indexer.vectors.terms import split_words
from websim.indexer.vectors.traits import visual_vectors
from websim.search.clones.claims import form_of, heads
from websim.search.clones.logos import (
    MASTHEAD,
    SAME_LOGO,
    Marks,
    is_borrowed,
    logos_of,
    marks_of,
    pictures_of,
)
from websim.search.clones.names import Names
from websim.search.clones.views import View, views_of
from websim.search.clones.wording import Phrases, Wording
from websim.search.layout.pictures import Picture, decode
from websim.search.layout.schematic import Schematic, schematic_of

_PICTURED = 0.3  # of the first screen
_ENOUGH_TEXT = 1000  # characters; past these, more words change nothing
_FEW_WORDS = 100
_MAY_BE_A_PICTURE = 60  # words at most, on a suspect that may show its original at another size

Views = list[tuple[View, Picture]]


class Profile:
    """The look has the shipped weights, as the threshold does. Many protected pages are kept in
    memory, so the box model and the screen are not."""

    def __init__(self, page: Page, statistics: Statistics) -> None:
        self.page, self._statistics = page, statistics
        self.wording = Wording.of(page.derived.counts, page.info.title, statistics)
        self.visual = visual_vectors(page.derived.look)
        self.pictured = page.derived.image_share >= _PICTURED

    @property
    def model(self) -> BoxModel:
        return unpack(BoxModel, self.page.rendering.box_model)

    @property
    def screen(self) -> Image.Image:
        """Of a page that was rendered."""
        return decode(self.page.rendering.screenshot)

    @cached_property
    def window(self) -> tuple[int, int]:
        model = self.model
        return model.width, model.height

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
        return logos_of(self.model, self.screen, self.marks, self.names.wordmarks)

    @cached_property
    def has_findable_logo(self) -> bool:
        """Only a logo that can be found in its own page's pixels can be missed in another's."""
        return self.logos.best_fit(self.marks) >= SAME_LOGO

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
        phone = Profile(page, self._statistics)
        phone.names, phone.phrases = self.names, self.phrases
        phone.logos = self.logos.seen_among(phone.marks)
        return phone


class Suspect(Profile):
    def __init__(self, page: Page, statistics: Statistics) -> None:
        super().__init__(page, statistics)
        self.is_screenshot = is_screenshot(page)
        self._views: dict[tuple[int, int], Views] = {}
        self.shown = self  # what a visitor sees
        self.stretch: float | None = None  # its height over that of what is shown, at one width

    @cached_property
    def model(self) -> BoxModel:
        return super().model

    @cached_property
    def screen(self) -> Image.Image:
        return super().screen

    @property
    def may_be_a_picture(self) -> bool:
        most = _MAY_BE_A_PICTURE if self.pictured else 0
        return bool(self.stretch) if self.is_screenshot else self.shown_words <= most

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

    def seen_as(self, page: Page, stretch: float | None = None) -> "Suspect":
        """Another reading of it. With a `stretch`, it is of what lies behind its dialog."""
        other = Suspect(page, self._statistics)
        other.shown, other.stretch = self, stretch
        return other

    def views(self, window: tuple[int, int]) -> Views:
        """As it may look in that window."""
        if window not in self._views:
            views = views_of(self.screen, self.model.width, *window)
            self._views[window] = [(view, Picture(view.image)) for view in views]
        return self._views[window]
