"""Look weights from choices: which of a few pages someone found most like a given one.

The model is a conditional logit: an option is chosen with odds `exp(sharpness * Vis_Sim)`. It is
smooth in the weights, so it learns from fewer choices than a search over a ranking measure.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.indexer.vectors.traits import LATEST

_PULL = 0.25  # towards the weights in use, so that a few rounds move them only a little
_FIRST_SHARPNESS = 10.0
_MOST_SHARPNESS = 100.0


@dataclass(frozen=True)
class Choices:
    """Vis_Sim taken apart, so that any weights can be tried. Option 0 is the one chosen."""

    cosines: NDArray[np.float64]  # (choices, options, traits), of the shown page with each option
    present: NDArray[np.float64]  # (choices, 1 + options, traits): 1, or 0 for an empty trait

    @classmethod
    def of(cls, choices: Sequence[Sequence[NDArray[np.float16]]]) -> "Choices":
        """Each choice is a row of looks: the page shown, the one chosen, then the others."""
        cosines, present = [], []
        for choice in choices:
            looks = np.array(choice, np.float64)
            cosines.append(np.add.reduceat(looks[1:] * looks[0], LATEST.starts, axis=1))
            present.append(np.add.reduceat(looks * looks, LATEST.starts, axis=1))
        return cls(np.array(cosines), np.array(present))

    def vis_sims(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        lengths = np.sqrt(np.maximum(self.present @ weights, 1e-12))
        return np.asarray(self.cosines @ weights / (lengths[:, :1] * lengths[:, 1:]))

    def ranks(self, weights: Sequence[float]) -> NDArray[np.intp]:
        """Where each chosen page comes among its options. A tie earns nothing."""
        sims = self.vis_sims(np.array(weights))
        return np.asarray((sims >= sims[:, :1]).sum(axis=1))

    def fit(self, start: Sequence[float]) -> tuple[float, ...]:
        """The likeliest weights near `start`, scaled to a mean of 1."""
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        prior = np.array(start) / np.mean(start)

        def loss(values: NDArray[np.float64]) -> float:
            weights, sharpness = values[:-1], np.exp(values[-1])
            surprise = -log_softmax(sharpness * self.vis_sims(weights), axis=1)[:, 0].sum()
            # Scale does not change Vis_Sim, so the pull acts on shares and the scale is pinned.
            scale = max(weights.mean(), 1e-9)
            return float(
                surprise + _PULL * np.square(weights / scale - prior).sum() + (scale - 1) ** 2
            )

        bounds = [*[(0.0, None)] * len(prior), (0.0, np.log(_MOST_SHARPNESS))]
        first = np.append(prior, np.log(_FIRST_SHARPNESS))
        weights = minimize(loss, first, method="L-BFGS-B", bounds=bounds).x[:-1]
        return tuple(np.round(weights / weights.mean(), 3).tolist())
