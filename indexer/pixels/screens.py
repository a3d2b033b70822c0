"""From a screenshot that somebody else took to the page's first screen, at the page's own scale."""

import io
import math

import numpy as np
from PIL import Image, ImageCms, ImageOps

from websim.core.errors import PageError
from websim.indexer.pixels.shapes import Shapes, area

LEAST_SIZE = (320, 200)  # pixels
MOST_PIXELS = 80_000_000  # a whole page of 14,000 pixels, on a dense screen
WIDEST_PHONE = 600  # pixels of the page, as are all widths of windows
ENLARGED = 1.5  # from this factor on, thin borders and small text are lost
_WIDEST = 3840
_FIRST_LOOK = 1920  # pixels that a picture is reduced to while its scale is unknown
_DENSITIES = (1, 1.25, 1.5, 2, 2.625, 3, 4)  # pixels of the picture for one of the page
_USUAL_WINDOWS = (360, 375, 390, 393, 412, 430, 768, 820, 1024, 1280, 1366, 1440, 1536, 1920)
_SMALL_TEXT, _TEXT_SPREAD = 14.0, 0.2  # of pages: its font size, and how its logarithm varies
_FRAME = 170  # the most that a browser's own bars take of the top


def decoded(data: bytes) -> Image.Image:
    """The top of a picture in sRGB, without a transparent margin.

    Raises PageError if it is damaged, too large, or too small to show a page.
    """
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as image:
            size = f"the picture has {image.width:,} x {image.height:,} pixels"
            if image.width * image.height > MOST_PIXELS:
                raise PageError("too_large", f"{size}; crop it to the top of the page")
            ImageOps.exif_transpose(image, in_place=True)
            if image.width < LEAST_SIZE[0] or image.height < LEAST_SIZE[1]:
                raise PageError("image", f"{size}, too few for a screenshot of a page", True)
            top = image.crop((0, 0, image.width, min(image.height, 3 * image.width)))
    except Image.DecompressionBombError:
        detail = "the picture has too many pixels; crop it to the top of the page"
        raise PageError("too_large", detail) from None
    except (OSError, SyntaxError, ValueError):
        detail = "the picture is damaged or cut short; save it again as PNG, JPEG or WebP"
        raise PageError("unreadable", detail) from None
    profile = top.info.get("icc_profile")
    if top.mode.startswith("I"):
        top = Image.fromarray((np.asarray(top) >> 8).astype(np.uint8))
    if top.has_transparency_data:
        top = top.convert("RGBA")
        window = top.getchannel("A").point([0] * 255 + [255]).getbbox()  # within its shadow
        if window and area(window) > top.width * top.height / 2:
            top = top.crop(window)
        top = Image.alpha_composite(Image.new("RGBA", top.size, "white"), top)
    return _in_srgb(top if top.mode in ("L", "CMYK") else top.convert("RGB"), profile)


def _in_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    try:
        srgb = ImageCms.createProfile("sRGB")
        converted = profile and ImageCms.profileToProfile(
            picture, io.BytesIO(profile), srgb, outputMode="RGB"
        )
    except ImageCms.PyCMSError:  # a browser too shows such a picture as if it had no profile
        converted = None
    return converted or picture.convert("RGB")


def window_of(picture: Image.Image) -> int:
    """The likeliest width of the browser's window, by the picture's shape and its text's size."""
    looked = scaled(picture, min(picture.width, _FIRST_LOOK), picture.width)
    lines = Shapes(looked).lines
    sizes = [line.size for line in lines if line.edges[2] - line.edges[0] > 2.5 * line.size]
    small = float(np.quantile(sizes, 0.3)) / looked.width if sizes else 0.0
    shape = picture.height / picture.width
    dense = {round(picture.width / density): density for density in _DENSITIES}

    def surprise(window: int) -> float:
        """Minus the logarithm of its odds. Those of the shapes and sizes are guesses."""
        odd_text = math.log(small * window / _SMALL_TEXT) / _TEXT_SPREAD if small else 0.0
        has_phone_shape, is_phone = 1.5 < shape < 2.5, window <= WIDEST_PHONE
        return (
            odd_text**2 / 2 * len(sizes) / (len(sizes) + 3)
            + (4 if window not in dense else 0 if dense[window] == 1 else 0.5)
            + (0 if window in _USUAL_WINDOWS else 2)
            + (0 if has_phone_shape == is_phone else 3 if is_phone else 1)
            + (4 * max(math.log2(1280 / window), 0) if shape < 1 else 0)
        )

    windows = sorted({*dense, *_USUAL_WINDOWS})
    return min((each for each in windows if LEAST_SIZE[0] <= each <= _WIDEST), key=surprise)


def scaled(picture: Image.Image, width: int, most_height: int) -> Image.Image:
    scale = width / picture.width
    shown = min(picture.height, most_height / scale)
    size = width, max(round(shown * scale), 2)
    # Smoothing would spread the edges by which boxes and letters are found.
    way = Image.Resampling.NEAREST if scale >= ENLARGED else Image.Resampling.HAMMING
    return picture.resize(size, way, (0, 0, picture.width, shown))


def first_screen(
    picture: Image.Image, window: int, height: int, may_be_framed: bool
) -> Image.Image:
    screen = scaled(picture, window, height + _FRAME)
    top = _frame_height(screen) if may_be_framed and screen.height > 2 * _FRAME else 0
    return screen.crop((0, top, window, min(screen.height, top + height)))


def _frame_height(screen: Image.Image) -> int:
    """A browser's bars are grey or pale, and hold a long address field below the tabs, or three
    buttons in red, yellow and green. They end at the first edge across the window below those."""
    shapes = Shapes(screen.crop((0, 0, screen.width, _FRAME)))
    red, green, blue = np.moveaxis(shapes.pixels[:48, :110].astype(int), 2, 0)
    lights = [
        (red > 220) & (green < 125) & (blue < 125),
        (red > 220) & (green > 160) & (blue < 80),
        (red < 110) & (green > 170) & (blue < 110),
    ]
    ends = [
        bottom
        for paint in shapes.paints
        for left, top, right, bottom in [paint.edges]
        if 24 <= top < 75 and 20 <= bottom - top <= 48
        if 0.55 < (right - left) / screen.width < 0.97 and right > 0.75 * screen.width
        if np.ptp(list(paint.around.to_bytes(3))) < 48
    ]
    if not ends and all(40 < light.sum() < 250 for light in lights):
        rows, columns = np.array([np.argwhere(light).mean(axis=0) for light in lights]).T
        ends = [int(rows[0]) + 12] if np.ptp(rows) < 2 and (np.diff(columns) > 10).all() else []
    steps = np.abs(np.diff(shapes.pixels.astype(int), axis=0)).max(axis=2)
    edges = np.flatnonzero((steps > 3).mean(axis=1) > 0.97) + 1
    below = edges[(edges > min(ends)) & (edges < min(ends) + 60)] if ends else edges[:0]
    return int(below[below <= below[0] + 2].max()) if len(below) else min(ends, default=-6) + 6
