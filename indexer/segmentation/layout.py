"""A segmented page, with the facts about its blocks that several later stages need."""

import functools

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel, Kind
from websim.core.tree import Indexes, Tree
from websim.indexer.segmentation.segment import segment
from websim.indexer.segmentation.typography import Typography


class Layout:
    def __init__(self, model: BoxModel) -> None:
        self.model = model
        self.typography = Typography(model.runs)
        self.blocks = segment(model, self.typography)
        self.tree = Tree(model.boxes.parent)
        self.of_run: Indexes = self.blocks.of_run.astype(np.intp)
        self.typical = self.typography.dominant(self.of_run)  # a run in each block's main style
        self.chars = np.bincount(self.of_run, self.typography.chars).astype(np.float64)
        self.font_size = model.runs.font_size[self.typical]

    def __len__(self) -> int:
        return len(self.blocks)

    def share(self, of_runs: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The share of each block's text that lies in the marked runs."""
        return np.asarray(np.bincount(self.of_run, self.typography.chars * of_runs) / self.chars)

    @functools.cached_property
    def link_share(self) -> NDArray[np.float64]:
        return self.share(self.model.boxes.link[self.model.runs.box])

    @functools.cached_property
    def container(self) -> Indexes:
        """The box that holds each block's main text in lines of its own."""
        own_lines = self.model.boxes.kind != Kind.INLINE
        return self.tree.nearest(own_lines)[self.model.runs.box[self.typical]]

    def tagged(self, *tags: str) -> NDArray[np.bool_]:
        """Whether each box has one of the tags."""
        numbers, of_box = self._tags
        return np.asarray(np.array([tag in tags for tag in numbers])[of_box])

    def within(self, boxes: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether each block lies in one of the marked boxes."""
        return self.tree.within(boxes)[self.model.runs.box[self.typical]]

    @functools.cached_property
    def _tags(self) -> tuple[dict[str, int], Indexes]:
        numbers: dict[str, int] = {}
        of_box = [numbers.setdefault(tag, len(numbers)) for tag in self.model.boxes.tag]
        return numbers, np.array(of_box)
