"""Everything that follows from a box model and a screenshot. Nothing here needs a browser."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel
from websim.core.packing import pack, unpack
from websim.core.page import Derived, Page, Rendering
from websim.core.versions import Versions
from websim.indexer.classifier.model import Classifier
from websim.indexer.vectors import text, traits
from websim.indexer.vectors.analysis import Analysis
from websim.indexer.vectors.look import look_of
from websim.indexer.vectors.raster import rasterise

if TYPE_CHECKING:
    from websim.indexer.rendering.visit import Rendered


@dataclass(frozen=True)
class ClassifiedBlocks:
    rect: NDArray[np.float32]
    text: list[str]
    classes: NDArray[np.uint8]


@dataclass(frozen=True)
class Recipe:
    """How pages are derived. An index keeps its recipe until it is upgraded."""

    own_classifier: Classifier | None = None
    text_version: int = text.VERSION
    look_version: int = traits.VERSION

    @classmethod
    def of(cls, model: str | None, classifier: bytes | None) -> Self:
        """The recipe of an index. One with no model yet gets the latest."""
        own = None if classifier is None else Classifier.from_bytes(classifier)
        if model is None:
            return cls(own)
        versions = Versions.of(model)
        return cls(own, versions.text, versions.look)

    @cached_property
    def classifier(self) -> Classifier:
        return self.own_classifier or text.shipped_classifier(self.text_version)

    @property
    def versions(self) -> Versions:
        return Versions(self.classifier.digest, self.text_version, self.look_version)


LATEST = Recipe()


def analyse(model: BoxModel, recipe: Recipe = LATEST) -> Analysis:
    return Analysis(model, recipe.classifier)


def derive(
    model: BoxModel,
    screenshot: bytes | None = None,
    recipe: Recipe = LATEST,
    earlier: Derived | None = None,
) -> Derived:
    """Of `earlier`, what has the recipe's version is kept."""
    analysis, wanted = analyse(model, recipe), recipe.versions
    had = earlier and Versions.of(earlier.model)
    fresh: dict[str, Any] = {"model": wanted.model}
    if not had or (had.text, had.classifier) != (wanted.text, wanted.classifier):
        blocks = ClassifiedBlocks(analysis.blocks.rect, analysis.blocks.text, analysis.classes)
        fresh |= vars(text.text_of(analysis, wanted.text)) | {"blocks": pack(blocks)}
    if not had or (had.look, had.classifier) != (wanted.look, wanted.classifier):
        raster = rasterise(model)
        fresh["look"] = look_of(analysis.layout, analysis.visual, raster, screenshot, wanted.look)
        fresh["image_share"] = raster.first_screen_picture_share()
    return replace(earlier, **fresh) if earlier else Derived(**fresh)


def derive_again(page: Page, recipe: Recipe) -> Derived:
    if page.derived.model == recipe.versions.model:
        return page.derived
    model = unpack(BoxModel, page.rendering.box_model)
    return derive(model, page.rendering.screenshot, recipe, page.derived)


def finish(rendered: "Rendered", recipe: Recipe = LATEST) -> Page:
    rendering = Rendering(pack(rendered.model), rendered.screenshot, rendered.links)
    derived = derive(rendered.model, rendered.screenshot, recipe)
    return Page(rendered.info, rendering, derived, rendered.moved_to)


def stored_blocks(derived: Derived) -> ClassifiedBlocks:
    return unpack(ClassifiedBlocks, derived.blocks)
