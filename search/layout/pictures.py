"""Screenshots compared as pictures, for pages whose look lies in images and not in boxes.

Two pictures are alike if their fine detail coincides once one is slid over the other. Brightness,
contrast and hue do not enter that, so colour is measured apart.
"""

import functools
import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy import fft, ndimage

from websim.core.colors import oklab

Plane = NDArray[np.float32]
Colors = NDArray[np.float64]

THUMBNAIL = (24, 20)
_WIDTH, _TALLEST = 160, 240  # cells; one is 8 pixels of a page, about half a line of text
_SLIDE = (24, 20)  # cells, down and across
_ZOOMS = (1.0, 0.97, 1.03, 0.94, 1.065, 0.91, 1.1)
_PUSHES = (0, 3, 6, 10, 14)
_FLAT = 4.0  # grey levels; detail that is much fainter is noise from JPEG
_COLOR_GRID = (40, 32)
_HUE_COUNTS_DOUBLE = np.array([1.0, 2.0, 2.0])
_WHITE_WEIGHT = 3e-4
_SAME_COLOR = 0.12  # the distance in Oklab at which two colours count as different


@dataclass(frozen=True)
class Resemblance:
    detail: float  # from 0 to 1
    color: float  # the share of the coloured area whose colour is the same


def decode(jpeg: bytes, least_width: int | None = None) -> Image.Image:
    """`least_width` lets the decoder skip detail, which is several times faster."""
    with Image.open(io.BytesIO(jpeg)) as image:
        if least_width:
            image.draft("RGB", (least_width, 1))
        return image.convert("RGB")


class Screenshot:
    """A picture, with what comparisons need of it. Each part is made on first use."""

    def __init__(self, image: Image.Image) -> None:
        height = min(max(round(_WIDTH * image.height / image.width), 1), _TALLEST)
        area = 0, 0, image.width, min(image.height, image.width * _TALLEST / _WIDTH)
        self._image = image.resize((_WIDTH, height), Image.Resampling.BILINEAR, area)
        self._spectra: dict[tuple[float, tuple[int, int]], NDArray[np.complex64]] = {}

    @classmethod
    def of(cls, jpeg: bytes) -> "Screenshot":
        return cls(decode(jpeg, _WIDTH))

    def thumbnail(self) -> Plane:
        """Where the detail is, as a unit vector: a cheap way to find candidates among many."""
        return _thumbnail(np.abs(self._own_detail))

    def slid_thumbnails(self) -> Plane:
        """The thumbnail as it is, and as it would be were the picture not pushed right or down."""
        busy = np.pad(np.abs(self._own_detail), ((0, max(_PUSHES)), (0, max(_PUSHES))))
        height, width = self._own_detail.shape
        pushes = [(down, across) for down in _PUSHES for across in _PUSHES[:2]]
        return np.array([_thumbnail(busy[y : y + height, x : x + width]) for y, x in pushes])

    def resemblance(self, other: "Screenshot", zoom: bool = False) -> Resemblance:
        """With `zoom`, this picture may also be up to a tenth larger or smaller than the other."""
        rows = max(self._image.height, other._image.height) + _SLIDE[0]
        shape = fft.next_fast_len(rows, True), fft.next_fast_len(_WIDTH + _SLIDE[1], True)
        theirs = other._spectrum(1.0, shape).conj()
        down, across = (np.r_[0 : most + 1, -most:0] for most in _SLIDE)
        found = []
        for factor in _ZOOMS if zoom else _ZOOMS[:1]:
            fits = fft.irfft2(self._spectrum(factor, shape) * theirs, shape)[np.ix_(down, across)]
            row, column = np.unravel_index(fits.argmax(), fits.shape)
            found.append((float(fits[row, column]), factor, int(across[column]), int(down[row])))
        detail, factor, left, up = max(found)
        color = _same_color(self._colors(factor, left, up), other._own_colors)
        if not (theirs.any() or self._spectrum(1.0, shape).any()):
            detail = color  # both are plain
        return Resemblance(min(max(detail, 0.0), 1.0), color)

    @functools.cached_property
    def _own_colors(self) -> Colors:
        return self._colors(1.0, 0, 0)

    def _colors(self, zoom: float, across: int, down: int) -> Colors:
        """A coarse grid of the picture, magnified and then moved left and up."""
        columns, rows = (
            ((np.arange(count) + 0.5) * side / count + moved) // zoom
            for count, side, moved in zip(
                _COLOR_GRID, self._image.size, (across, down), strict=True
            )
        )
        cells = self._blurred.take(rows.astype(int), 0, mode="clip")
        cells = cells.take(columns.astype(int), 1, mode="clip")
        return np.asarray(oklab(cells) * _HUE_COUNTS_DOUBLE)

    @functools.cached_property
    def _blurred(self) -> NDArray[np.int32]:
        pixels = np.asarray(self._image.filter(ImageFilter.BoxBlur(2)), np.int32)
        return np.asarray(pixels[..., 0] << 16 | pixels[..., 1] << 8 | pixels[..., 2])

    def _zoomed(self, zoom: float) -> Image.Image:
        """Its own border fills what shrinking uncovers."""
        if zoom == 1:
            return self._image
        margin = 2 * max(_SLIDE)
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
        # Evened out, or one dark bar would outweigh all the text of a page.
        strength = np.sqrt(ndimage.uniform_filter(detail * detail, 7).clip(0))
        return np.asarray(detail / (strength + _FLAT), np.float32)

    def _spectrum(self, zoom: float, shape: tuple[int, int]) -> NDArray[np.complex64]:
        if (zoom, shape) not in self._spectra:
            detail = self._own_detail if zoom == 1 else self._detail(zoom)
            self._spectra[zoom, shape] = fft.rfft2(_unit(detail), shape)
        return self._spectra[zoom, shape]


def _thumbnail(busy: Plane) -> Plane:
    cells = np.asarray(Image.fromarray(busy).resize(THUMBNAIL, Image.Resampling.BILINEAR)).ravel()
    return _unit(cells - cells.mean())


def _same_color(ours: Colors, theirs: Colors) -> float:
    """White and pale grey are everybody's, so a cell counts by how far it is from white."""

    def squares(difference: Colors) -> Colors:
        return np.asarray(np.einsum("ijk,ijk->ij", difference, difference))

    white = np.array([1.0, 0.0, 0.0])
    weight = np.maximum(squares(ours - white), squares(theirs - white)) + _WHITE_WEIGHT
    return float(np.average(np.exp(-squares(ours - theirs) / _SAME_COLOR**2), weights=weight))


def _unit(values: Plane) -> Plane:
    length = np.linalg.norm(values)
    return np.asarray(values / length if length > 1e-2 else 0 * values, np.float32)
