"""A screenshot as a page: it has the look of its pixels, and neither boxes nor text."""

import os
import time
from dataclasses import replace
from pathlib import Path

import xxhash

from websim.core.identity import file_url, page_url
from websim.core.packing import pack
from websim.core.page import Page, PageInfo, Rendering
from websim.core.screenshot import Screenshot
from websim.indexer.build.deriving import recipe_of
from websim.indexer.derive import derive
from websim.indexer.pixels.reading import read_pixels
from websim.indexer.sources.inputs import Html, Upload, upload_url
from websim.indexer.store.reader import Reader
from websim.indexer.vectors.look import look_of_picture
from websim.indexer.vectors.screens import screenshot_in


def screenshot_page(reader: Reader, source: object) -> Page | None:
    """None if the source is no picture. Raises PageError for one that cannot be read."""
    if (picture := screenshot_in(source)) is None:
        return None
    settings, recipe = reader.settings.render, recipe_of(reader, for_query=True)
    shot = source if isinstance(source, Screenshot) else Screenshot(picture)
    model, jpeg = read_pixels(shot, settings)
    look = look_of_picture(picture, settings.height / settings.width)
    url, digest = screenshot_url(source, picture), xxhash.xxh3_64_hexdigest(picture)
    info = PageInfo(url, time.time_ns() // 1000, "", "", url, digest, ("screenshot",))
    derived = replace(derive(model, None, recipe), look=look, image_share=1.0)
    return Page(info, Rendering(pack(model), jpeg, ()), derived)


def screenshot_url(source: object, picture: bytes = b"") -> str:
    digest = xxhash.xxh3_128_hexdigest(picture)
    if isinstance(source, Upload):
        return upload_url(source.name, digest)
    if isinstance(source, str | os.PathLike):
        return file_url(Path(source).expanduser())
    named = source.url if isinstance(source, Html | Screenshot) else None
    return page_url(named) if named else f"screenshot:{digest[:16]}"
