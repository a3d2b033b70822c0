"""The visual box model: what the browser drew, as columns."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Kind(IntEnum):
    """What a box is to the eye, whichever tag made it."""

    BLOCK = 0  # starts its own lines: a paragraph, a cell, a flex item
    INLINE = 1
    IMAGE = 2  # img, svg, canvas, video
    FIELD = 3  # something to type in or choose from
    PASSWORD = 4
    BUTTON = 5
    FRAME = 6


BORDER_TOP, BORDER_RIGHT, BORDER_BOTTOM, BORDER_LEFT = 1, 2, 4, 8


@dataclass(frozen=True)
class Boxes:
    """The laid-out elements, each after its parent. Box 0 is the page.

    Most draw nothing themselves and only hold others. Colours are 0xRRGGBB.
    """

    rect: NDArray[np.float32]  # (n, 4): x, y, width, height on the page, cut to what shows
    parent: NDArray[np.int32]  # -1 for box 0
    kind: NDArray[np.uint8]
    background: NDArray[np.uint32]  # the colour seen behind the box's text, inherited or not
    filled: NDArray[np.bool_]  # its background differs from the one behind it
    pictured: NDArray[np.bool_]  # it has a background image or gradient
    borders: NDArray[np.uint8]  # BORDER_* bits of the sides that show
    border_color: NDArray[np.uint32]
    radius: NDArray[np.float32]
    link: NDArray[np.bool_]  # it is a link or lies in one
    tag: list[str]  # markup: for the classifier, never for the look
    names: list[str]  # markup too: role, id, class and the like, lower case, joined by spaces

    def __len__(self) -> int:
        return len(self.parent)


@dataclass(frozen=True)
class Runs:
    """The visible text in reading order. A run is the words of one style on one line.

    Texts carry their own spaces, so joining the runs of a paragraph gives its text.
    """

    rect: NDArray[np.float32]  # (n, 4)
    box: NDArray[np.int32]
    text: list[str]
    font_size: NDArray[np.float32]
    font_weight: NDArray[np.uint16]
    font: list[str]  # the font-family list, lower case
    color: NDArray[np.uint32]
    italic: NDArray[np.bool_]
    underline: NDArray[np.bool_]
    line_height: NDArray[np.float32]  # in pixels; 0 where the font decides

    def __len__(self) -> int:
        return len(self.text)


@dataclass(frozen=True)
class BoxModel:
    width: int  # of the viewport
    height: int
    boxes: Boxes
    runs: Runs
    title: str
    language: str  # as the page declares it; may be empty or wrong
    prompts: list[str]  # placeholders and the captions of input buttons
