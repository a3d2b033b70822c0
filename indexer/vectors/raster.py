"""The top of a page as a coarse picture, so that it does not matter which boxes painted it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.boxes import BoxModel, Kind, to_edges

CELL = 8  # pixels
SCREENS = 2
_MOST_BOXES = 1500


@dataclass(frozen=True)
class Raster:
    background: NDArray[np.uint32]
    picture: NDArray[np.bool_]  # an image or a background image covers the cell

    def first_screen_picture_share(self) -> float:
        return float(self.picture[: len(self.picture) // SCREENS].mean())


def rasterise(model: BoxModel) -> Raster:
    boxes = model.boxes
    shape = (SCREENS * (model.height // CELL), model.width // CELL)
    background = np.full(shape, boxes.background[0], np.uint32)
    picture, text = np.zeros((2, *shape), bool)
    is_picture = boxes.is_picture
    is_picture[0] = boxes.pictured[0] and not len(model.runs)
    is_control = (boxes.kind >= Kind.FIELD) & (boxes.kind != Kind.FRAME)
    painted = (boxes.filled | is_picture | is_control) & (boxes.rect[:, 1] < shape[0] * CELL)
    shown = np.flatnonzero(painted)[:_MOST_BOXES]
    for box, cells in zip(shown.tolist(), _cells(boxes.rect[shown]), strict=True):
        if boxes.filled[box]:
            background[cells] = boxes.background[box]
        picture[cells] = is_picture[box]
    rect = model.runs.rect
    for cells in _cells(rect[rect[:, 1] < shape[0] * CELL][:_MOST_BOXES]):
        text[cells] = True
    return Raster(background, picture & ~text)


def _cells(rects: NDArray[np.float32]) -> list[tuple[slice, slice]]:
    edges = np.rint(to_edges(rects) / CELL).clip(0, 1e6)
    return [(slice(t, b), slice(left, r)) for left, t, r, b in edges.astype(int).tolist()]
