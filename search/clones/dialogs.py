"""Finds a dialog. A phishing kit often shows its form over a dimmed picture of its target."""

import numpy as np
from PIL import Image
from scipy import ndimage

from websim.core.boxes import BoxModel

Corners = tuple[float, ...]  # left, top, right and bottom, in shares of the screen's width

_SMALLEST, _LARGEST = 0.01, 0.6  # of the screen's area
_SHADOW = 0.01  # of the screen's width
_DIMMED, _DARKEST = 0.85, 0.08  # the shares of light that a veil may let through
_NEUTRAL = 10  # levels between the channels of a grey


def dialog_in(model: BoxModel) -> Corners | None:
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


def unveiled(screen: Image.Image, dialog: Corners, may_be_pale: bool) -> Image.Image | None:
    """The screen without its dialog and the veil around it; None if it has no veil.

    A page is taken to have some white, and under a veil that is not black, some full colour too.
    """
    area = np.add(dialog, np.array([-1, -1, 1, 1]) * _SHADOW) * screen.width
    left, top, right, bottom = area.round().clip(0).astype(int)
    pixels, covered = np.asarray(screen), np.zeros((screen.height, screen.width), bool)
    covered[top:bottom, left:right] = True
    if covered.all():
        return None
    # JPEG rings around edges, so the ends are taken from pixels that were averaged.
    colors = np.asarray(screen.reduce(2))[~covered[::2, ::2]]
    lightest = colors.sum(axis=1) >= np.quantile(colors.sum(axis=1), 0.998)
    low, high = np.quantile(colors, 0.0003, axis=0), np.median(colors[lightest], axis=0)
    is_black = np.ptp(high) < _NEUTRAL and high.max() < 255 * _DIMMED
    high = np.full(3, high.mean()) if is_black else high
    light = (high.max() if is_black else (high - low).max()) / 255
    if not _DARKEST < light < _DIMMED or (high.max() > 255 * _DIMMED and not may_be_pale):
        return None
    nearest = ndimage.distance_transform_edt(covered, return_distances=False, return_indices=True)
    levels = (np.arange(256)[:, None] - high) / light + 255
    return Image.fromarray(pixels[*nearest]).point(
        levels.clip(0, 255).T.astype(int).ravel().tolist()
    )
