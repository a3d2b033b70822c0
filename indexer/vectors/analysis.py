"""A page's blocks, their classes and its visual attributes, each worked out when first needed."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import Blocks
from websim.core.boxes import BoxModel
from websim.indexer.classifier.columns import Columns
from websim.indexer.classifier.correcting import corrected
from websim.indexer.classifier.drawn import drawn_features
from websim.indexer.classifier.model import Classifier, shipped
from websim.indexer.segmentation.layout import Layout
from websim.indexer.templates.template import NO_TEMPLATE, Template, Verdict, classes_by_region
from websim.indexer.vectors.attributes import Attributes, attributes_of, first_name


class Analysis:
    def __init__(self, model: BoxModel, own: Classifier | None, template: Template) -> None:
        """A user's `own` classifier has the last word: no template and no rule corrects it."""
        self.layout = Layout(model)
        self._template = NO_TEMPLATE if own else template
        self._own = own

    @property
    def blocks(self) -> Blocks:
        return self.layout.blocks

    @cached_property
    def features(self) -> Columns:
        return drawn_features(self.layout) if len(self.layout) else {}

    @cached_property
    def verdict(self) -> Verdict:
        layout = self.layout
        return self._template.judge(layout.model.boxes, layout.container, layout.blocks.text)

    @cached_property
    def _classified(self) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        if not len(self.layout):
            return np.zeros(0, np.uint8), np.zeros(0)
        regions = self.verdict.regions
        if regions.all():  # the template knows every block, which spares the classifier
            return classes_by_region(self.layout, regions), np.ones(len(regions))
        if self._own:
            return self._own.classify(self.layout, self.features)
        found, confidence = shipped().classify(self.layout, self.features)
        classes = corrected(self.layout, found)
        if regions.any():
            classes = np.where(regions, classes_by_region(self.layout, regions), classes)
        return classes, np.where((regions > 0) | (classes != found), 1.0, confidence)

    @property
    def classes(self) -> NDArray[np.uint8]:
        return self._classified[0]

    @property
    def confidence(self) -> NDArray[np.float64]:
        return self._classified[1]

    @cached_property
    def attributes(self) -> Attributes:
        if not len(self.layout):
            return attributes_of(self.layout, np.zeros(0, np.intp), digits=0)
        digits = round(float(self.features["digit_share"] @ self.layout.chars))
        seen = (self._own or shipped()).seen_classes(self.features)
        return attributes_of(self.layout, seen, digits)

    def block_attributes(self, block: int) -> Attributes:
        model, run = self.layout.model, self.layout.typical[block]
        measured = ("font_size", "bold", "italic", "contrast", "digit_share", "upper_share")
        return {
            "font": first_name(model.runs.font[run]),
            "color": f"#{model.runs.color[run]:06x}",
            "background": f"#{model.boxes.background[model.runs.box[run]]:06x}",
            "chars": len(self.blocks.text[block]),
            "link_share": round(float(self.layout.link_share[block]), 2),
            **{name: round(float(self.features[name][block]), 2) for name in measured},
        }
