"""A page or a screenshot, as the signs of imitation need it. Each part is made on first use."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from websim.core.boxes import BoxModel, Kind
from websim.core.identity import site_of
from websim.core.packing import unpack
from websim.core.page import Page
from websim.indexer.derive import stored_blocks
from websim.indexer.store.statistics import Statistics
from websim.indexer.vectors import screens
from websim.indexer.vectors.terms import split_words
from websim.indexer.vectors.traits import PICTURE_WEIGHTS, visual_vectors
from websim.search.clones import dialogs
from websim.search.clones.logos import MASTHEAD, Marks, is_borrowed, logos_of, marks_of
from websim.search.clones.wording import Phrases, Wording
from websim.search.layout.pictures import Screenshot, decode
from websim.search.layout.schematic import Schematic, schematic_of

_PICTURED = 0.3  # of the first screen
_ENOUGH_TEXT = 1000  # characters; past these, more words change nothing
_MAY_BE_A_PICTURE = 60  # words at most, on a suspect that may show its original at another size

Views = list[tuple[screens.View, Screenshot]]


class Profile:
    """The look has the shipped weights, as the threshold does. Many protected pages are kept in
    memory, so the box model and the screen are not."""

    def __init__(self, page: Page, statistics: Statistics) -> None:
        self.page = page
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
    def picture(self) -> Screenshot:
        return Screenshot.of(self.page.rendering.screenshot)

    @cached_property
    def pixel_visual(self) -> NDArray[np.float32]:
        return visual_vectors(self.page.derived.look, PICTURE_WEIGHTS)

    @cached_property
    def schematic(self) -> Schematic:
        return schematic_of(self.model)

    @cached_property
    def shown_words(self) -> int:
        return len(split_words(" ".join(stored_blocks(self.page.derived).text)[:_ENOUGH_TEXT]))

    @property
    def may_be_a_picture(self) -> bool:
        return self.shown_words <= (_MAY_BE_A_PICTURE if self.pictured else 0)

    @cached_property
    def phrases(self) -> Phrases:
        info, derived = self.page.info, self.page.derived
        host = (site_of(info.url) or "").partition(".")[0]
        texts = [*self.model.prompts, *stored_blocks(derived).text]
        return Phrases.of(texts, info.title, derived.language, host)

    @cached_property
    def logos(self) -> Marks:
        return logos_of(self.model, self.screen)


class Suspect(Profile):
    @cached_property
    def model(self) -> BoxModel:
        return super().model

    @cached_property
    def screen(self) -> Image.Image:
        return super().screen

    @property
    def width(self) -> float:
        return self.model.width

    @cached_property
    def asks_for_password(self) -> bool:
        return self.model.has_password

    @cached_property
    def marks(self) -> Marks:
        """What it may present as its own logo. An article shows others' logos further down."""
        model = self.model
        marks = marks_of(model, self.screen, model.width)
        if not self.asks_for_password:
            own = self.logos.rects
            lowest = max(MASTHEAD, own[:, 3].max()) if len(own) else model.height / 2
            marks = marks.only(marks.rects[:, 1] < lowest)
        return marks.only(not is_borrowed(tuple(rect), model) for rect in marks.rects.tolist())

    @cached_property
    def has_large_picture(self) -> bool:
        """Also under a veil, which `pictured` takes for paint."""
        boxes, screen = self.model.boxes, self.model.width * self.model.height
        shown = ((boxes.kind == Kind.IMAGE) | boxes.pictured) & (
            boxes.rect[:, 1] < self.model.height
        )
        return bool((boxes.rect[shown, 2:].prod(axis=1) >= _PICTURED * screen).any())

    @cached_property
    def backdrops(self) -> Views:
        """What lies behind its dialog, if it has one. A picture there may be of a wider window."""
        if not (dialog := dialogs.dialog_among_boxes(self.model)):
            return []
        windows = screens.USUAL_WIDTHS if self.has_large_picture else ()
        size = self.model.width, self.model.height
        views = screens.views_of(dialogs.behind(self.screen, dialog), windows, *size)
        return [(view, Screenshot(view.image, veiled=True)) for view in views]


class Shot:
    """A screenshot as a suspect. `page` is what `screenshot_page` made of its `data`."""

    has_large_picture = True

    def __init__(self, page: Page, width: int, height: int) -> None:
        self.page, self.model = page, unpack(BoxModel, page.rendering.box_model)
        self.screen = picture = decode(page.rendering.screenshot)
        self.width, windows = self.model.width, [self.model.width]
        self.visual = visual_vectors(page.derived.look, PICTURE_WEIGHTS)
        marks = marks_of(None, self.screen, self.width)
        self.marks = marks.only(marks.rects[:, 1] < height / 2)
        views = screens.views_of(picture, windows, width, height)
        self.views: Views = [(view, Screenshot(view.image)) for view in views]
        self.backdrops: Views = []
        if dialog := dialogs.dialog_among_pixels(self.screen):
            views = screens.views_of(dialogs.behind(picture, dialog), windows, width, height)
            self.backdrops = [(view, Screenshot(view.image, veiled=True)) for view in views]
