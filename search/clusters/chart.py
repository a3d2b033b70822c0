"""A map of the clusters: a disc for each, next to the larger one that it is most like."""

import numpy as np
from numpy.typing import NDArray

from websim.core.tree import Indexes

Points = NDArray[np.complex128]
Radii = NDArray[np.float64]

_GOLDEN_ANGLE = np.exp(1j * np.pi * (3 - np.sqrt(5)))
_DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)
_GAP = 1.0  # a page takes the area of a circle of radius 1


def chart(members: list[Indexes], anchors: list[int], count: int) -> tuple[Points, Radii]:
    """Each page's place as x + yi, with x and y from 0 to 1, and each disc's radius.

    Members wind outwards from the middle of their disc, and outliers ring the whole.
    """
    radii = np.sqrt([len(rows) for rows in members]) + 0.5
    centres = _packed(anchors, radii)
    if len(members):
        centres -= _middle(np.concatenate([centres + way * radii for way in (1, 1j, -1, -1j)]))
    positions = np.full(count, np.nan, np.complex128)
    for rows, centre in zip(members, centres, strict=True):
        positions[rows] = centre + _spiral(len(rows), hole=0.0)
    extent = (np.abs(centres) + radii).max(initial=0.0)
    outliers = np.isnan(positions)
    positions[outliers] = _spiral(int(outliers.sum()), hole=extent + 2 * _GAP)
    width = 2 * (max(np.abs(positions).max(initial=0.0), extent) + _GAP)
    return positions / width + 0.5 + 0.5j, radii / width


def _packed(anchors: list[int], radii: Radii) -> Points:
    centres = np.zeros(len(radii), np.complex128)
    reach = np.zeros(len(radii))  # how far from each anchor the last free place was
    for disc, anchor in enumerate(anchors[1:], 1):
        clear = radii[:disc] + radii[disc] + _GAP
        from_anchor = np.abs(centres[:disc] - centres[anchor])
        away = max(clear[anchor] + 1e-6, reach[anchor] - 2 * radii[disc])
        while True:
            near = np.abs(from_anchor - away) < clear
            tried = centres[anchor] + away * _DIRECTIONS * _GOLDEN_ANGLE**disc
            free = tried[(np.abs(tried[:, None] - centres[:disc][near]) >= clear[near]).all(axis=1)]
            if len(free):
                break
            away += radii[disc] / 2
        centres[disc], reach[anchor] = free[np.abs(free).argmin()], away
    return centres


def _spiral(count: int, hole: float) -> Points:
    steps = np.arange(count)
    return np.asarray(np.sqrt(hole**2 + steps) * _GOLDEN_ANGLE**steps)


def _middle(points: Points) -> complex:
    return complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
