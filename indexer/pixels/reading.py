"""The box model of a screenshot."""

import io
from dataclasses import replace

import numpy as np

from websim.core.boxes import Boxes, BoxModel, Runs
from websim.core.screenshot import Screenshot
from websim.core.settings import RenderSettings
from websim.indexer.vectors.screens import first_screen, read_screenshot, window_widths


def read_pixels(shot: Screenshot, settings: RenderSettings) -> tuple[BoxModel, bytes]:
    """With the first screen at half size, as JPEG. Raises PageError for an unreadable picture."""
    picture = read_screenshot(shot.picture)
    nearest = min(window_widths(picture), key=lambda window: abs(window - settings.width))
    width = round(shot.width or nearest)
    screen, jpeg = first_screen(picture, width // 2, settings.height / settings.width), io.BytesIO()
    screen.save(jpeg, "JPEG")
    model = _blank(width, round(width * screen.height / screen.width))
    return replace(model, title=shot.title), jpeg.getvalue()


def _blank(width: int, height: int) -> BoxModel:
    no, zero = np.zeros(1, np.bool_), np.zeros(1, np.uint8)
    white, floats = np.full(1, 0xFFFFFF, np.uint32), np.zeros(1, np.float32)
    rect, parent = np.array([[0, 0, width, height]], np.float32), np.full(1, -1, np.int32)
    boxes = Boxes(rect, parent, zero, white, no, no, zero, white, floats, no, ["html"], [""])
    runs = Runs(
        *(rect[:0], parent[:0], [], floats[:0], np.zeros(0, np.uint16), []),
        *(white[:0], no[:0], no[:0], floats[:0]),
    )
    return BoxModel(width, height, boxes, runs, "", "", [])
