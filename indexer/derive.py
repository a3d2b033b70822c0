"""Everything that follows from a box model and a screenshot. Nothing here needs a browser."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel, RectColumn, TextColumn
from websim.core.packing import pack, serialize, unpack
from websim.core.page import Derived, Page, PageInfo, Rendering
from websim.core.settings import Extras
from websim.core.versions import Versions
from websim.indexer import links
from websim.indexer.classifier.model import Classifier, shipped
from websim.indexer.kinds import model as kinds
from websim.indexer.parts import extraction
from websim.indexer.vectors import text, traits
from websim.indexer.vectors.analysis import Analysis
from websim.indexer.vectors.look import look_of
from websim.indexer.vectors.raster import rasterise

if TYPE_CHECKING:
    from websim.indexer.rendering.rendered import Rendered


@dataclass(frozen=True)
class ClassifiedBlocks:
    rect: RectColumn
    text: TextColumn
    classes: NDArray[np.uint8]


@dataclass(frozen=True)
class Recipe:
    """How pages are derived."""

    own_classifier: Classifier | None = None
    extras: Extras = field(default_factory=Extras)

    @property
    def classifier(self) -> Classifier:
        return self.own_classifier or shipped()

    @property
    def versions(self) -> Versions:
        encoder = self.extras.encoder
        return Versions(
            self.classifier.digest,
            text.VERSION,
            traits.VERSION,
            kind=kinds.VERSION,
            links=links.VERSION,
            parts=extraction.VERSION if self.extras.parts else 0,
            meaning=encoder.version if encoder else 0,
        )


LATEST = Recipe()


def analyse(model: BoxModel, recipe: Recipe = LATEST) -> Analysis:
    return Analysis(model, recipe.classifier)


def derive(
    model: BoxModel,
    screenshot: bytes | None = None,
    recipe: Recipe = LATEST,
    earlier: Derived | None = None,
    info: PageInfo | None = None,
    targets: Sequence[str] = (),
) -> Derived:
    """`targets` are the URLs that the page links to. Of `earlier`, what is up to date is kept.

    The meaning is left at zero, for `websim.indexer.meaning` to fill in many pages at once.
    """
    analysis, wanted = analyse(model, recipe), recipe.versions
    had = earlier and Versions.of(earlier.model)
    url, is_rendered = (info.url, info.is_rendered) if info else ("", True)

    def outdated(*names: str) -> bool:
        return not had or any(getattr(had, name) != getattr(wanted, name) for name in names)

    fresh: dict[str, Any] = {"model": wanted.model}
    if outdated("classifier", "text"):
        blocks = ClassifiedBlocks(analysis.blocks.rect, analysis.blocks.text, analysis.classes)
        fresh |= vars(text.text_of(analysis)) | {"blocks": serialize(blocks)}
    if not is_rendered:
        fresh["look"] = np.zeros(traits.LATEST.size, np.float16)
    elif outdated("classifier", "look"):
        raster = rasterise(model)
        fresh["look"] = look_of(analysis.layout, analysis.visual, raster, screenshot)
        fresh["image_share"] = raster.first_screen_picture_share()
    if outdated("classifier", "kind"):
        fresh["kind"] = str(kinds.kind_of(analysis.layout, analysis.classes, url))
    if outdated("text", "parts"):
        fresh["parts"] = extraction.parts_of(model) if wanted.parts else ()
    if outdated("links"):
        fresh["canonical"] = model.canonical
        fresh["links"] = links.links_of(url, model.canonical, targets)
    if outdated("classifier", "text", "meaning"):
        encoder = recipe.extras.encoder
        fresh["meaning"] = np.zeros(len(encoder.probe) if encoder else 0, np.float16)
    return replace(earlier, **fresh) if earlier else Derived(**fresh)


def derive_again(page: Page, recipe: Recipe) -> Derived:
    if page.derived.model == recipe.versions.model:
        return page.derived
    rendering = page.rendering
    model = unpack(BoxModel, rendering.box_model)
    return derive(model, rendering.screenshot, recipe, page.derived, page.info, rendering.links)


def finish(rendered: "Rendered", recipe: Recipe = LATEST) -> Page:
    model, info = rendered.model, rendered.info
    rendering = Rendering(pack(model), rendered.screenshot, rendered.links)
    derived = derive(model, rendered.screenshot, recipe, None, info, rendered.links)
    return Page(info, rendering, derived, rendered.moved_to)


def stored_blocks(derived: Derived) -> ClassifiedBlocks:
    return unpack(ClassifiedBlocks, derived.blocks)
