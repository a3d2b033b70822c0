"""Everything that follows from a box model. Nothing here needs a browser."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass, Blocks
from websim.core.boxes import BoxModel
from websim.core.packing import pack, unpack
from websim.core.page import Derived, Page, Rendering
from websim.indexer.classifier.columns import Columns
from websim.indexer.classifier.drawn import drawn_features
from websim.indexer.classifier.model import SEEN, Classifier, shipped
from websim.indexer.segmentation.layout import Layout
from websim.indexer.vectors.attributes import Attributes, attributes_of
from websim.indexer.vectors.languages import detect_language
from websim.indexer.vectors.look import look_of
from websim.indexer.vectors.raster import rasterise
from websim.indexer.vectors.terms import count_terms

if TYPE_CHECKING:
    from websim.indexer.rendering.visit import Rendered

VECTORS = 1  # the version of the code from box model to vectors; raise it when they change
_LEAST_CONTENT = 100  # characters of headings and main text; a login form has fewer


@dataclass(frozen=True)
class ClassifiedBlocks:
    rect: NDArray[np.float32]
    text: list[str]
    classes: NDArray[np.uint8]


@dataclass(frozen=True)
class Analysis:
    layout: Layout
    classes: NDArray[np.uint8]
    confidence: NDArray[np.float64]
    visual: Attributes
    features: Columns

    @property
    def blocks(self) -> Blocks:
        return self.layout.blocks

    @property
    def attributes(self) -> dict[str, float | str]:
        return self.visual.named()

    def block_attributes(self, block: int) -> dict[str, float | str]:
        model, run = self.layout.model, self.layout.typical[block]
        measured = ("font_size", "bold", "italic", "contrast", "digit_share", "upper_share")
        return {
            "font": model.runs.font[run].partition(",")[0],
            "color": f"#{model.runs.color[run]:06x}",
            "background": f"#{model.boxes.background[model.runs.box[run]]:06x}",
            "chars": len(self.blocks.text[block]),
            "link_share": round(float(self.layout.link_share[block]), 2),
            **{name: round(float(self.features[name][block]), 2) for name in measured},
        }

    def text_of(self, *kinds: BlockClass) -> str:
        return "\n".join(self.blocks.text[i] for i in np.flatnonzero(np.isin(self.classes, kinds)))

    @property
    def main_text(self) -> str:
        """Main Text with its subheadings. The heading above it all is the page's title."""
        content = np.flatnonzero(self.classes <= BlockClass.MAIN_TEXT)
        titled = len(content) > 1 and self.classes[content[0]] == BlockClass.HEADING
        return "\n".join(self.blocks.text[i] for i in content[int(titled) :])


def model_version(classifier: Classifier | None = None) -> str:
    return f"{VECTORS}-{(classifier or shipped()).digest}"


def analyse(model: BoxModel, classifier: Classifier | None = None) -> Analysis:
    classifier, layout = classifier or shipped(), Layout(model)
    if not len(layout):
        visual = attributes_of(layout, np.zeros((0, len(SEEN))), digits=0)
        return Analysis(layout, np.zeros(0, np.uint8), np.zeros(0), visual, {})
    drawn = drawn_features(layout)
    digits = round(float(drawn["digit_share"] @ layout.chars))
    visual = attributes_of(layout, classifier.seen_classes(drawn), digits)
    return Analysis(layout, *classifier.classify(layout, drawn), visual, drawn)


def derive(model: BoxModel, classifier: Classifier | None = None) -> Derived:
    analysis = analyse(model, classifier)
    texts = [analysis.text_of(kind) for kind in BlockClass]
    content = f"{texts[BlockClass.HEADING]}\n{texts[BlockClass.MAIN_TEXT]}"
    has_content = len(content.encode()) >= _LEAST_CONTENT
    main_text = analysis.main_text if has_content else "\n".join(analysis.blocks.text)
    if not has_content:
        content = "\n".join([model.title, *texts[BlockClass.MAIN_TEXT :], *model.prompts])
        texts = [texts[BlockClass.HEADING], content, *[""] * (len(BlockClass) - 2)]
    language = detect_language(content, model.language)
    raster = rasterise(model)
    return Derived(
        model=model_version(classifier),
        counts=count_terms(texts, language),
        look=look_of(analysis.layout, analysis.visual, raster),
        main_text=main_text,
        language=language,
        blocks=pack(ClassifiedBlocks(analysis.blocks.rect, analysis.blocks.text, analysis.classes)),
        image_share=raster.first_screen_picture_share(),
        flags=() if has_content else ("no_content_block",),
    )


def finish(rendered: "Rendered", classifier: Classifier | None = None) -> Page:
    rendering = Rendering(pack(rendered.model), rendered.screenshot, rendered.links)
    return Page(rendered.info, rendering, derive(rendered.model, classifier))


def stored_blocks(derived: Derived) -> ClassifiedBlocks:
    return unpack(ClassifiedBlocks, derived.blocks)
