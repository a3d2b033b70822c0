"""Finds a dialog. A phishing kit often shows its form over a dimmed picture of its target."""

import numpy as np
from PIL import Image

from websim.core.boxes import BoxModel

Corners = tuple[float, ...]  # left, top, right and bottom, in shares of the screen's width

_SMALLEST, _LARGEST = 0.01, 0.6  # of the screen's area
_SHADOW = 0.01  # of the screen's width


def dialog_among_boxes(model: BoxModel) -> Corners | None:
    """The outermost painted box around the first screen's password, or else its other field."""
    boxes = model.boxes
    candidates = np.flatnonzero(boxes.is_field & (boxes.rect[:, 1] < model.height))
    is_framed = boxes.painted | (boxes.radius != 0)
    # A dialog comes after what it covers.
    box = max(candidates, key=lambda field: (boxes.kind[field], field), default=0)
    found = None
    while (box := boxes.parent[box]) > 0:
        left, top, width, height = (boxes.rect[box] / model.width).tolist()
        share = width * height * model.width / model.height
        if _SMALLEST < share < _LARGEST and width < 0.9 and is_framed[box]:
            found = left, top, left + width, top + height
    return found


def behind(screen: Image.Image, dialog: Corners) -> Image.Image:
    """The screen in RGBA, with the dialog cut out."""
    area = (np.add(dialog, np.array([-1, -1, 1, 1]) * _SHADOW) * screen.width).round().astype(int)
    cut = screen.convert("RGBA")
    cut.paste((0, 0, 0, 0), tuple(area.tolist()))
    return cut
