"""Colours as the eye compares them."""

import numpy as np
from numpy.typing import NDArray

# The two matrices of Ottosson's Oklab.
_TO_CONES = np.array(
    [[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]]
)
_TO_LAB = np.array(
    [[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]]
)
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)


def _light(colors: NDArray[np.integer]) -> NDArray[np.float64]:
    return np.asarray(_LINEAR[(colors[..., None] >> np.array([16, 8, 0])) & 0xFF])


def oklab(colors: NDArray[np.integer]) -> NDArray[np.float64]:
    """0xRRGGBB to lightness (0 to 1) and two colour axes (about -0.3 to 0.3)."""
    return np.asarray(np.cbrt(_light(colors) @ _TO_CONES.T) @ _TO_LAB.T)


def luminosity(colors: NDArray[np.integer]) -> NDArray[np.float64]:
    return np.asarray(_light(colors) @ [0.2126, 0.7152, 0.0722])


def contrast(a: NDArray[np.integer], b: NDArray[np.integer]) -> NDArray[np.float64]:
    """The WCAG contrast ratio, from 1 to 21."""
    first, second = luminosity(a) + 0.05, luminosity(b) + 0.05
    return np.asarray(np.maximum(first, second) / np.minimum(first, second))
