"""Everything that follows from a box model and a screenshot. Nothing here needs a browser."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxColumn, BoxModel, RectColumn, TextColumn
from websim.core.packing import pack, serialize, unpack
from websim.core.page import (
    THUMBNAIL,
    Derived,
    Page,
    PageInfo,
    Rendering,
    is_screenshot,
    is_wordless,
)
from websim.core.settings import Extras
from websim.core.versions import Versions
from websim.indexer import links
from websim.indexer.classifier.model import Classifier, shipped
from websim.indexer.kinds import model as kinds
from websim.indexer.parts import extraction
from websim.indexer.templates.paths import design_of, rank_of
from websim.indexer.templates.template import NO_TEMPLATE, Template, Verdict
from websim.indexer.vectors import text, traits
from websim.indexer.vectors.analysis import Analysis
from websim.indexer.vectors.look import look_of
from websim.indexer.vectors.raster import rasterise
from websim.indexer.words.search_text import search_text_of

if TYPE_CHECKING:
    from websim.indexer.rendering.rendered import Rendered


@dataclass(frozen=True)
class ClassifiedBlocks:
    rect: RectColumn
    text: TextColumn
    classes: NDArray[np.uint8]
    box: BoxColumn = field(default_factory=lambda: np.zeros(0, np.int32))
    regions: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))


@dataclass(frozen=True)
class Recipe:
    """How pages are derived."""

    own_classifier: Classifier | None = None
    extras: Extras = field(default_factory=Extras)

    @property
    def versions(self) -> Versions:
        encoder = self.extras.encoder
        return Versions(
            (self.own_classifier or shipped()).digest,
            text.VERSION,
            traits.VERSION,
            kind=kinds.VERSION,
            links=links.VERSION,
            parts=extraction.VERSION if self.extras.parts else 0,
            meaning=encoder.version if encoder else 0,
        )


LATEST = Recipe()
Templates = Callable[[str, int], Template]  # by site and design


def no_templates(*_: object) -> Template:
    return NO_TEMPLATE


def analyse(model: BoxModel, recipe: Recipe = LATEST, template: Template = NO_TEMPLATE) -> Analysis:
    return Analysis(model, recipe.own_classifier, template)


def derive(
    model: BoxModel,
    screenshot: bytes | None = None,
    recipe: Recipe = LATEST,
    earlier: Derived | None = None,
    info: PageInfo | None = None,
    targets: Sequence[str] = (),
    templates: Templates = no_templates,
) -> Derived:
    """`targets` are the URLs that the page links to. Of `earlier`, what is up to date is kept.

    The meaning is left at zero, for `websim.indexer.meaning` to fill in many pages at once.
    """
    url, site, is_rendered = (info.url, info.site, info.is_rendered) if info else ("", "", True)
    has_markup = not (info and is_screenshot(info))  # which templates and parts go by
    design = design_of(model, is_rendered) if has_markup else 0
    template = templates(site, design)
    analysis, wanted = analyse(model, recipe, template), recipe.versions
    had = earlier and Versions.of(earlier.model)

    def outdated(*names: str) -> bool:
        return not had or any(getattr(had, name) != getattr(wanted, name) for name in names)

    fresh: dict[str, Any] = {"model": wanted.model}
    if outdated("classifier", "text"):
        fresh |= vars(text.text_of(analysis)) | {
            "blocks": serialize(_classified(analysis)),
            "search_text": search_text_of(analysis, info),
            "design": design,
            "rank": rank_of(analysis.layout),
            "judged_by": template.digest,
        }
    if not is_rendered:
        fresh["look"] = np.zeros(traits.LATEST.size, np.float16)
    elif outdated("classifier", "look"):
        raster = rasterise(model)
        is_rough = info is not None and THUMBNAIL in info.flags
        fresh["look"] = look_of(analysis.layout, analysis.attributes, raster, screenshot, is_rough)
        fresh["image_share"] = raster.first_screen_picture_share()
    if outdated("kind"):
        fresh["kind"] = str(kinds.kind_of(analysis.layout, url))
    if outdated("text", "parts"):
        fresh["parts"] = extraction.parts_of(model) if wanted.parts and has_markup else ()
    if outdated("links"):
        fresh["canonical"] = model.canonical
        fresh["links"] = links.links_of(url, model.canonical, targets)
    if outdated("classifier", "text", "meaning"):
        encoder = recipe.extras.encoder
        fresh["meaning"] = np.zeros(len(encoder.probe) if encoder else 0, np.float16)
    if info and is_wordless(info):  # its lines hold only signs that keep their places
        fresh |= {"main_text": "", "kind": "", "language": "", "flags": ()}
    return replace(earlier, **fresh) if earlier else Derived(**fresh)


def _classified(analysis: Analysis) -> ClassifiedBlocks:
    blocks, box = analysis.blocks, analysis.layout.container.astype(np.int32)
    return ClassifiedBlocks(
        blocks.rect, blocks.text, analysis.classes, box, analysis.verdict.regions
    )


def derive_again(page: Page, recipe: Recipe, templates: Templates = no_templates) -> Derived:
    earlier, rendering = page.derived, page.rendering
    if earlier.model == recipe.versions.model:
        return earlier
    model = unpack(BoxModel, rendering.box_model)
    return derive(
        model, rendering.screenshot, recipe, earlier, page.info, rendering.links, templates
    )


def derive_with(page: Page, recipe: Recipe, template: Template) -> Derived:
    """Classifies the blocks again, also if the recipe is the same."""
    without_text = replace(Versions.of(page.derived.model), text=0).model
    outdated = replace(page, derived=replace(page.derived, model=without_text))
    return derive_again(outdated, recipe, lambda *_: template)


def verdict_on(blocks: ClassifiedBlocks, box_model: bytes, template: Template) -> Verdict:
    """It takes a tenth of the time of deriving the page."""
    if not template.digest:
        return Verdict(np.zeros_like(blocks.classes))
    return template.judge(unpack(BoxModel, box_model).boxes, blocks.box, blocks.text)


def is_judged_alike(derived: Derived, box_model: bytes, template: Template) -> bool:
    """Whether deriving the page with this template would change nothing."""
    blocks = stored_blocks(derived)
    return np.array_equal(verdict_on(blocks, box_model, template).regions, blocks.regions)


def finish(rendered: "Rendered", recipe: Recipe = LATEST, hints: Sequence[bytes] = ()) -> Page:
    """`hints` are packed templates, of which one may be the page's."""

    def hinted(_: str, design: int) -> Template:
        return next((each for each in map(_unpacked, hints) if each.design == design), NO_TEMPLATE)

    model, info = rendered.model, rendered.info
    rendering = Rendering(pack(model), rendered.screenshot, rendered.links, rendered.phone)
    derived = derive(model, rendered.screenshot, recipe, None, info, rendered.links, hinted)
    return Page(info, rendering, derived, rendered.moved_to, sharp_screen=rendered.sharp_screen)


@functools.lru_cache(maxsize=256)
def _unpacked(template: bytes) -> Template:
    return unpack(Template, template)


def stored_blocks(derived: Derived) -> ClassifiedBlocks:
    return unpack(ClassifiedBlocks, derived.blocks)
