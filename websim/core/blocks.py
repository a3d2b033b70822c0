"""Visual blocks and their classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class BlockClass(IntEnum):
    HEADING = 0
    MAIN_TEXT = 1
    LINKS = 2
    NAVIGATION = 3
    DATE_AUTHORS = 4
    OTHERS = 5

    @property
    def key(self) -> str:
        """The class's name in flags, JSON and docs."""
        return self.name.lower()


class Region(IntEnum):
    """Where a block lies, according to the template of its page."""

    UNKNOWN = 0  # the classifier decides
    OWN = 1
    BYLINE = 2  # in the page's own region, where the pages give their date and authors
    FRAME = 3


@dataclass(frozen=True)
class Blocks:
    """A page's tree of visual blocks. The leaves hold the text and come in reading order."""

    rect: NDArray[np.float32]  # (leaves, 4): x, y, width, height
    text: list[str]
    box: NDArray[np.int32]  # the innermost box that holds all of the leaf
    area: NDArray[np.int32]  # the area that the leaf lies in
    of_run: NDArray[np.int32]  # for each run of the box model, its leaf
    area_rect: NDArray[np.float32]  # (areas, 4): the inner nodes; area 0 is the page
    area_parent: NDArray[np.int32]  # -1 for the page

    def __len__(self) -> int:
        return len(self.text)


def by_class(coefficients: Sequence[float]) -> dict[str, float]:
    return {kind.key: value for kind, value in zip(BlockClass, coefficients, strict=True)}
