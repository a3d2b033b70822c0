"""The styles of a page's runs, numbered so that they can be compared and counted."""

import numpy as np
from numpy.typing import NDArray

from websim.core.arrays import factorize
from websim.core.boxes import Runs
from websim.core.tree import Indexes

BOLD = 600


class Typography:
    def __init__(self, runs: Runs) -> None:
        self.chars = runs.chars
        self.fonts, self.font = factorize(runs.font)
        self.bold = runs.font_weight >= BOLD
        key = (self.font << 40) | (np.rint(runs.font_size).astype(np.intp).clip(0, 1023) << 30)
        key |= (runs.color.astype(np.intp) << 3) | self.bold * 4 | runs.italic * 2 | runs.underline
        self.style: Indexes = np.unique(key, return_inverse=True)[1]
        # Long lines are prose, so they decide which style is the page's own.
        self.body = self.dominant(
            np.zeros(len(runs), np.intp), self.chars**2 / (1 + runs.underline)
        )
        # What a visitor takes for a link or a label, whether it is marked up as one or not.
        self.accented = runs.underline | (runs.color != runs.color[self.body])

    def dominant(self, group: Indexes, weights: NDArray[np.float64] | None = None) -> Indexes:
        """For each group of runs, a run in the style that covers most of its text."""
        keys = group * (self.style.max(initial=0) + 1) + self.style
        _, first, pair = np.unique(keys, return_index=True, return_inverse=True)
        amount = np.bincount(pair, self.chars if weights is None else weights)
        ranked = first[np.lexsort((-amount, group[first]))]
        return np.asarray(ranked[np.diff(group[ranked], prepend=-1) > 0])
