"""What a page that was seen in one window may look like in another."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from websim.indexer.pixels.screens import scaled


@dataclass(frozen=True)
class View:
    image: Image.Image  # RGBA at half size; transparent where the picture shows nothing
    columns: NDArray[np.float64]  # where each lies in the picture, as a share of its width
    scale: float

    def in_picture(self, area: NDArray[np.float64]) -> NDArray[np.float64]:
        """An area of the view as one of the picture. Both are in shares of their width."""
        left, right = np.interp(area[::2], np.linspace(0, 1, len(self.columns)), self.columns)
        return np.array([left, area[1] * self.scale, right, area[3] * self.scale])


def views_of(screen: Image.Image, window: int, width: int, height: int) -> list[View]:
    """The screen of a window that is so wide, in one of `width` and `height`.

    A page meets another width by scaling, by stretching, or with margins at one side, at both, or
    between its middle and its edges. The first view is the scaled one.
    """
    across, down = width // 2, height // 2
    screen, places = screen.convert("RGBA"), np.arange(across)
    side = (places >= across / 5).astype(int) + (places >= across * 4 / 5)
    views = []
    for whole in [across] if math.isclose(window, width, rel_tol=0.02) else [across, window // 2]:
        pixels, spare = np.asarray(scaled(screen, whole, down)), whole - across
        ways = (0, spare // 2, side * spare // 2, places * spare // across) if spare else (0,)
        for columns in ((places + moved).clip(0, whole - 1) for moved in ways):
            image = Image.fromarray(pixels[:, columns]).crop((0, 0, across, down))
            views.append(View(image, columns / whole, across / whole))
    return views
