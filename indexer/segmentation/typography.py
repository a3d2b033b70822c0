"""The styles of a page's runs, numbered so that they can be compared and counted."""

import numpy as np
from numpy.typing import NDArray

from websim.core.arrays import distinct, factorize
from websim.core.boxes import Runs
from websim.core.tree import Indexes

BOLD = 600
_NO_RUN = np.iinfo(np.intp).max
_MOST_CELLS = 1 << 16  # of a table of groups and styles


class Typography:
    def __init__(self, runs: Runs) -> None:
        self.chars = runs.chars
        self.fonts, self.font = factorize(runs.font)
        self.bold = runs.font_weight >= BOLD
        key = (self.font << 40) | (np.rint(runs.font_size).astype(np.intp).clip(0, 1023) << 30)
        key |= (runs.color.astype(np.intp) << 3) | self.bold * 4 | runs.italic * 2 | runs.underline
        keys, self.style = distinct(key)
        self._styles = len(keys)
        # Long lines are prose, so they decide which style is the page's own.
        self.body = self.dominant(
            np.zeros(len(runs), np.intp), self.chars**2 / (1 + runs.underline)
        )
        # What a visitor takes for a link or a label, whether it is marked up as one or not.
        self.accented = runs.underline | (runs.color != runs.color[self.body])

    def dominant(self, group: Indexes, weights: NDArray[np.float64] | None = None) -> Indexes:
        """For each group of runs, the first run in the style that covers most of its text."""
        count, groups = len(group), group.max(initial=-1) + 1
        pair = group * self._styles + self.style
        if groups * self._styles > _MOST_CELLS:
            pair = distinct(pair)[1]
        amount = np.bincount(pair, self.chars if weights is None else weights).take(pair)
        most, best = np.zeros(groups), np.full(groups, _NO_RUN)
        np.maximum.at(most, group, amount)
        style = np.where(amount == most.take(group), self.style, self._styles)
        np.minimum.at(best, group, style * count + np.arange(count))
        return np.asarray(best[best != _NO_RUN] % count)
