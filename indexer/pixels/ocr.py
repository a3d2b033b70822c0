"""The words in a picture, read by the extra `ocr`."""

import functools
import importlib.util
import threading
from typing import Any

import numpy as np
from PIL import Image

from websim.core.screenshot import Line

_ONE_AT_A_TIME = threading.Lock()  # the engine keeps each call's settings in itself
_SETTINGS = {
    "Global.log_level": "critical",
    "Global.use_cls": False,  # a page's text is upright
    "Global.text_score": 0.7,
    "Det.limit_side_len": 320,  # a smaller picture is enlarged
    "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
}


def is_installed() -> bool:
    return importlib.util.find_spec("rapidocr") is not None


def lines_in(screen: Image.Image) -> list[Line]:
    with _ONE_AT_A_TIME:
        found = _engine()(screen)
    lines = []
    for text, corners in zip(*(found.txts, found.boxes) * bool(len(found)), strict=True):
        (x, y), (width, height) = corners.min(axis=0).tolist(), np.ptp(corners, axis=0).tolist()
        lines.append(Line(text, (x, y, width, height)))
    return lines


@functools.cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params=_SETTINGS)
