"""A screenshot that somebody else took, as the first screen that websim would have seen."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from websim.core.errors import PageError

FORMATS = ("PNG", "JPEG", "WEBP")
LEAST_SIZE = (480, 200)  # pixels
MOST_PIXELS = 80_000_000  # a whole page of 14,000 pixels, on a dense screen
_DENSITIES = (1, 1.25, 1.5, 2)  # pixels of the picture for one of the page
_DESKTOP = (1000, 2600)  # widths of a browser's window
USUAL_WIDTHS = (1440, 1920)


@dataclass(frozen=True)
class View:
    image: Image.Image  # RGBA at half size; transparent where the picture shows nothing
    columns: NDArray[np.float64]  # where each lies in the picture, as a share of its width
    scale: float

    def in_picture(self, area: NDArray[np.float64]) -> NDArray[np.float64]:
        """An area of the view as one of the picture. Both are in shares of their width."""
        left, right = np.interp(area[::2], np.linspace(0, 1, len(self.columns)), self.columns)
        return np.array([left, area[1] * self.scale, right, area[3] * self.scale])


def read_screenshot(data: bytes) -> Image.Image:
    """The top of a picture in RGB, at most as high as it is wide.

    Raises PageError if it is damaged, too large, or too small to show a page.
    """
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            size = f"the picture has {image.width:,} x {image.height:,} pixels"
            if image.width * image.height > MOST_PIXELS:
                raise PageError("too_large", f"{size}; crop it to the top of the page")
            if image.width < LEAST_SIZE[0] or image.height < LEAST_SIZE[1]:
                raise PageError("image", f"{size}, too few for a screenshot of a page", True)
            ImageOps.exif_transpose(image, in_place=True)
            top = image.crop((0, 0, image.width, min(image.size)))
    except Image.DecompressionBombError:
        detail = "the picture has too many pixels; crop it to the top of the page"
        raise PageError("too_large", detail) from None
    except (OSError, SyntaxError, ValueError):
        detail = "the picture is damaged or cut short; save it again as PNG, JPEG or WebP"
        raise PageError("unreadable", detail) from None
    if top.mode.startswith("I"):
        top = Image.fromarray((np.asarray(top) >> 8).astype(np.uint8))
    white = Image.new("RGBA", top.size, "white")
    return Image.alpha_composite(white, top.convert("RGBA")).convert("RGB")


def first_screen(picture: Image.Image, most_width: int, proportion: float) -> Image.Image:
    """The picture, cut to a height of `proportion` times its width and reduced if it is wider."""
    width = min(picture.width, most_width)
    return _scaled(picture, width, round(width * proportion))


def window_widths(picture: Image.Image) -> list[float]:
    """How wide the browser's window may have been, in pixels of the page."""
    widths = [picture.width / density for density in _DENSITIES]
    return [width for width in widths if _DESKTOP[0] <= width <= _DESKTOP[1]] or [*USUAL_WIDTHS]


def views_of(picture: Image.Image, windows: Sequence[float], width: int, height: int) -> list[View]:
    """What the page may look like in the viewport, were its window as wide as one of `windows`.

    A page meets another width by scaling, by stretching, or with margins at one side, at both, or
    between its middle and its edges. The first view is the scaled one.
    """
    across, down = width // 2, height // 2
    picture, places = picture.convert("RGBA"), np.arange(across)
    side = (places >= across / 5).astype(int) + (places >= across * 4 / 5)
    views = []
    for window in [width, *(w for w in windows if not math.isclose(w, width, rel_tol=0.02))]:
        pixels = np.asarray(_scaled(picture, int(window) // 2, down))
        whole, spare = pixels.shape[1], pixels.shape[1] - across
        ways = (0, spare // 2, side * spare // 2, places * spare // across) if spare else (0,)
        for columns in ((places + moved).clip(0, whole - 1) for moved in ways):
            image = Image.fromarray(pixels[:, columns]).crop((0, 0, across, down))
            views.append(View(image, columns / whole, across / whole))
    return views


def _scaled(picture: Image.Image, width: int, most_height: int) -> Image.Image:
    scale = width / picture.width
    shown = min(picture.height, most_height / scale)
    size = width, max(round(shown * scale), 1)
    return picture.resize(size, Image.Resampling.HAMMING, (0, 0, picture.width, shown))
