"""Screenshots compared as pictures, for pages whose look lies in images and not in boxes.

Two pictures are alike if their fine detail coincides once one is slid over the other. Brightness,
contrast and hue do not enter that, so colour is measured apart.
"""

import functools
import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy import fft, ndimage

from websim.core.colors import oklab
from websim.core.page import Rendering

Plane = NDArray[np.float32]
Colors = NDArray[np.float64]
Levels = NDArray[np.uint8]
Area = NDArray[np.float64]  # left, top, right, bottom

THUMBNAIL = (24, 20)
_WIDTH, _TALLEST = 160, 240  # cells; one is 8 pixels of a page, about half a line of text
_MOST_SHIFT = (24, 20)  # cells, down and across
_ZOOMS = (1.0, 0.97, 1.03, 0.94, 1.065, 0.91, 1.1)
_THUMBNAIL_SHIFTS = (0, 3, 6, 10, 14)
_NOISE_LEVEL = 4.0  # grey levels; detail that is much fainter is noise from JPEG
_COLOR_GRID = (40, 32)
_OKLAB_WEIGHTS = np.array([1.0, 2.0, 2.0])  # hue counts double
_WHITE_WEIGHT = 3e-4
_LEAST_SHOWN = 0.35  # of a picture's detail; a match with less of it counts for less
_LEAST_REGION = 60  # cells
_SAME_COLOR = 0.12  # the distance in Oklab at which two colours count as different


@dataclass(frozen=True)
class Resemblance:
    detail: float  # from 0 to 1
    color: float  # the share of the coloured area whose colour is the same
    zoom: float = 1.0
    shift: tuple[int, int] = (0, 0)  # cells, across and down


def decode(jpeg: bytes, least_width: int | None = None) -> Image.Image:
    """`least_width` lets the decoder skip detail, which is several times faster."""
    with Image.open(io.BytesIO(jpeg)) as image:
        if least_width:
            image.draft("RGB", (least_width, 1))
        return image.convert("RGB")


def screen_of(rendering: Rendering) -> Image.Image | None:
    """None for a page that was never rendered."""
    return decode(rendering.screenshot) if rendering.screenshot else None


class Picture:
    """A picture, with what comparisons need of it. Each value is computed on first use.

    What is transparent in it is unknown, and is left out.
    """

    def __init__(self, image: Image.Image) -> None:
        height = min(max(round(_WIDTH * image.height / image.width), 1), _TALLEST)
        area = 0, 0, image.width, min(image.height, image.width * _TALLEST / _WIDTH)
        small = image.resize((_WIDTH, height), Image.Resampling.BILINEAR, area)
        self._image = small.convert("RGB")
        self._shown: NDArray[np.bool_] | None = None
        if small.mode == "RGBA" and (alpha := np.asarray(small)[..., 3]).min() < 255:
            self._shown = ndimage.minimum_filter(alpha, 5) == 255
        self._spectra: dict[tuple[float, tuple[int, int]], NDArray[np.complex64]] = {}

    @classmethod
    def of(cls, jpeg: bytes) -> "Picture":
        return cls(decode(jpeg, _WIDTH))

    def thumbnail(self) -> Plane:
        """Where the detail is, as a unit vector: a cheap way to find candidates among many."""
        return _thumbnail(np.abs(self._own_detail))

    def slid_thumbnails(self) -> Plane:
        """Thumbnails of the picture as it is, and shifted up and left by several steps."""
        energy = np.abs(self._own_detail)
        if self._shown is not None and self._shown.any():
            energy = np.where(self._shown, energy, energy[self._shown].mean())
        energy = np.pad(energy, (0, max(_THUMBNAIL_SHIFTS)))
        height, width = self._own_detail.shape
        shifts = [(down, across) for down in _THUMBNAIL_SHIFTS for across in _THUMBNAIL_SHIFTS[:2]]
        return np.array([_thumbnail(energy[y : y + height, x : x + width]) for y, x in shifts])

    def resemblance(self, other: "Picture", zoom: bool = False) -> Resemblance:
        """With `zoom`, this picture may also be up to a tenth larger or smaller than the other."""
        rows = max(self._image.height, other._image.height) + _MOST_SHIFT[0]
        shape = fft.next_fast_len(rows, True), fft.next_fast_len(_WIDTH + _MOST_SHIFT[1], True)
        theirs = other._spectrum(1.0, shape).conj()
        down, across = (np.r_[0 : most + 1, -most:0] for most in _MOST_SHIFT)
        found = []
        for factor in _ZOOMS if zoom else _ZOOMS[:1]:
            fits = fft.irfft2(self._spectrum(factor, shape) * theirs, shape)[np.ix_(down, across)]
            row, column = np.unravel_index(fits.argmax(), fits.shape)
            found.append((float(fits[row, column]), factor, int(across[column]), int(down[row])))
        detail, factor, left, up = max(found)
        ours, their_colors = _sampled(self._blurred, _COLOR_GRID, factor, left, up), other._colors
        if self._shown is not None:
            energy = _normalized(other._own_detail) ** 2
            shown = _sampled(self._shown, energy.shape[::-1], factor, left, up)
            detail /= max(float(energy[shown].sum()), _LEAST_SHOWN) ** 0.5
            shown = _sampled(self._shown, _COLOR_GRID, factor, left, up)
            if not shown.any():
                return Resemblance(0.0, 0.0)
            ours, their_colors = ours[shown], their_colors[shown]
        color = _same_color(_weighted_oklab(ours), their_colors)
        if self._shown is None and not (theirs.any() or self._spectrum(1.0, shape).any()):
            detail = color  # both are plain
        return Resemblance(min(max(detail, 0.0), 1.0), color, factor, (left, up))

    def shared_regions(self, other: "Picture", found: Resemblance) -> list[tuple[Area, Area]]:
        """Where the detail coincides, in this picture and in the other, in shares of the width."""
        theirs = other._own_detail
        ours = _sampled(self._detail(found.zoom), theirs.shape[::-1], 1.0, *found.shift)
        both, mine, yours = (
            ndimage.uniform_filter(product, 9) for product in (ours * theirs, ours**2, theirs**2)
        )
        agree = (both > 0.6 * np.sqrt((mine * yours).clip(0))) & (np.minimum(mine, yours) > 0.03)
        areas = [
            np.array([x.start, y.start, x.stop, y.stop])
            for y, x in ndimage.find_objects(ndimage.label(ndimage.binary_opening(agree))[0])
            if agree[y, x].sum() >= _LEAST_REGION
        ]
        return [((a + found.shift * 2) / found.zoom / _WIDTH, a / _WIDTH) for a in areas]

    @functools.cached_property
    def _colors(self) -> Colors:
        return _weighted_oklab(_sampled(self._blurred, _COLOR_GRID, 1.0, 0, 0))

    @functools.cached_property
    def _blurred(self) -> Levels:
        return np.asarray(self._image.filter(ImageFilter.BoxBlur(2)))

    def _zoomed(self, zoom: float) -> Image.Image:
        """Its own border fills what shrinking uncovers."""
        if zoom == 1:
            return self._image
        margin = 2 * max(_MOST_SHIFT)
        padded = np.pad(
            np.asarray(self._image), ((margin, margin), (margin, margin), (0, 0)), mode="edge"
        )
        matrix = 1 / zoom, 0, margin, 0, 1 / zoom, margin
        return Image.fromarray(padded).transform(
            self._image.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
        )

    @functools.cached_property
    def _own_detail(self) -> Plane:
        return self._detail(1.0)

    def _detail(self, zoom: float) -> Plane:
        grey = np.asarray(self._zoomed(zoom).convert("L"), np.float32)
        detail = ndimage.gaussian_filter(grey, 0.8) - ndimage.gaussian_filter(grey, 2.0)
        if self._shown is not None:
            shown = _sampled(self._shown, self._image.size, zoom, 0, 0)
            detail *= ndimage.minimum_filter(shown, 5)
        # Normalised locally, or one dark bar would outweigh all the text of a page.
        strength = np.sqrt(ndimage.uniform_filter(detail * detail, 7).clip(0))
        return np.asarray(detail / (strength + _NOISE_LEVEL), np.float32)

    def _spectrum(self, zoom: float, shape: tuple[int, int]) -> NDArray[np.complex64]:
        if (zoom, shape) not in self._spectra:
            detail = self._own_detail if zoom == 1 else self._detail(zoom)
            self._spectra[zoom, shape] = fft.rfft2(_normalized(detail), shape)
        return self._spectra[zoom, shape]


def _sampled(
    cells: NDArray[Any], size: tuple[int, ...], zoom: float, across: int, down: int
) -> NDArray[Any]:
    """A grid of `size` over the cells, once they are magnified and then moved left and up."""
    columns, rows = (
        (((np.arange(count) + 0.5) * side / count + moved) // zoom).astype(int)
        for count, side, moved in zip(size, cells.shape[1::-1], (across, down), strict=True)
    )
    return np.asarray(cells.take(rows, 0, mode="clip").take(columns, 1, mode="clip"))


def _weighted_oklab(levels: Levels) -> Colors:
    colors = levels.reshape(-1, 3).astype(np.int32) @ [1 << 16, 1 << 8, 1]
    return np.asarray(oklab(colors.astype(np.int64)) * _OKLAB_WEIGHTS).reshape(levels.shape)


def _thumbnail(energy: Plane) -> Plane:
    cells = np.asarray(Image.fromarray(energy).resize(THUMBNAIL, Image.Resampling.BILINEAR)).ravel()
    return _normalized(cells - cells.mean())


def _same_color(ours: Colors, theirs: Colors) -> float:
    """Most pages have white and pale grey, so a cell counts by how far it is from white."""

    def squares(difference: Colors) -> Colors:
        return np.asarray(np.einsum("...k,...k->...", difference, difference))

    white = np.array([1.0, 0.0, 0.0])
    weight = np.maximum(squares(ours - white), squares(theirs - white)) + _WHITE_WEIGHT
    return float(np.average(np.exp(-squares(ours - theirs) / _SAME_COLOR**2), weights=weight))


def _normalized(values: Plane) -> Plane:
    length = np.linalg.norm(values)
    return np.asarray(values / length if length > 1e-2 else 0 * values, np.float32)
