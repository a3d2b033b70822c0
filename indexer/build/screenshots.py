"""A screenshot as a page: it has the look of its pixels, and neither boxes nor text."""

import io
import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import xxhash

from websim.core.boxes import Boxes, BoxModel, Runs
from websim.core.identity import file_url, page_url
from websim.core.packing import pack
from websim.core.page import Page, PageInfo, Rendering
from websim.indexer.build.deriving import recipe_of
from websim.indexer.derive import derive
from websim.indexer.sources.inputs import Html, Upload, upload_url
from websim.indexer.store.reader import Reader
from websim.indexer.vectors.look import look_of_picture
from websim.indexer.vectors.screens import first_screen, read_screenshot, screenshot_in

_THUMBNAIL_WIDTH = 640


def screenshot_page(reader: Reader, source: object) -> Page | None:
    """None if the source is no picture. Raises PageError for one that cannot be read."""
    if (picture := screenshot_in(source)) is None:
        return None
    settings, recipe = reader.settings.render, recipe_of(reader, for_query=True)
    proportion = settings.height / settings.width
    look = look_of_picture(picture, proportion)
    thumbnail = io.BytesIO()
    screen = first_screen(read_screenshot(picture), _THUMBNAIL_WIDTH, proportion)
    screen.convert("RGB").save(thumbnail, "JPEG")
    url, digest = screenshot_url(source, picture), xxhash.xxh3_64_hexdigest(picture)
    info = PageInfo(url, time.time_ns() // 1000, "", "", url, digest, ("screenshot",))
    model = _blank(settings.width, settings.height)
    derived = replace(derive(model, None, recipe), look=look, image_share=1.0)
    return Page(info, Rendering(pack(model), thumbnail.getvalue(), ()), derived)


def screenshot_url(source: object, picture: bytes = b"") -> str:
    digest = xxhash.xxh3_128_hexdigest(picture)
    if isinstance(source, Upload):
        return upload_url(source.name, digest)
    if isinstance(source, str | os.PathLike):
        return file_url(Path(source).expanduser())
    named = source.url if isinstance(source, Html) else None
    return page_url(named) if named else f"screenshot:{digest[:16]}"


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
