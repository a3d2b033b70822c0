"""A segmented page, with the facts about its blocks that several later stages need."""

import functools

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel
from websim.core.tree import Indexes, Mask
from websim.indexer.segmentation.segment import segment
from websim.indexer.segmentation.typography import Typography


class Layout:
    def __init__(self, model: BoxModel) -> None:
        self.model = model
        self.typography = Typography(model.runs)
        self.blocks = segment(model, self.typography)
        self.tree = model.boxes.tree
        self.of_run: Indexes = self.blocks.of_run.astype(np.intp)
        self.typical = self.typography.dominant(self.of_run)  # a run in each block's main style
        self.chars = np.bincount(self.of_run, self.typography.chars).astype(np.float64)
        self.font_size = model.runs.font_size[self.typical]
        self.main_box = model.runs.box[self.typical]  # the box of that run

    def __len__(self) -> int:
        return len(self.blocks)

    def share(self, of_runs: Mask) -> NDArray[np.float64]:
        """The share of each block's text that lies in the marked runs."""
        return np.asarray(np.bincount(self.of_run, self.typography.chars * of_runs) / self.chars)

    @functools.cached_property
    def link_share(self) -> NDArray[np.float64]:
        return self.share(self.model.boxes.link[self.model.runs.box])

    @functools.cached_property
    def items(self) -> Indexes:
        """How many list items or broken lines each block has."""
        return np.array([text.count("\n") + 1 for text in self.blocks.text])

    @property
    def container(self) -> Indexes:
        """The box that holds each block's main text in lines of its own."""
        return self.model.boxes.container[self.main_box]

    def tagged(self, *tags: str) -> Mask:
        return self.model.boxes.tagged(*tags)

    def within(self, boxes: Mask) -> Mask:
        """Whether each block lies in one of the marked boxes."""
        return self.tree.within(boxes)[self.main_box]

    def in_tag(self, *tags: str) -> Mask:
        """Whether each block lies in an element with one of the tags."""
        return self.within(self.tagged(*tags))
