"""The measures, each by page so that it can be resampled, and their bootstrap intervals."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from websim.search.tuning.fitting import Question

Rows = NDArray[Any]
Summary = Callable[[Rows], float]
_RESAMPLES = 2000


def mean(rows: Rows) -> float:
    return float(np.mean(rows))


@dataclass(frozen=True)
class Scores:
    """One row for each page, and how rows become one figure."""

    rows: Rows
    summary: Summary = mean

    @property
    def value(self) -> float:
        return self.summary(self.rows)

    def _resampled(self) -> Rows:
        # The same seed draws the same pages for every method, which pairs them.
        draws = np.random.default_rng(0).integers(len(self.rows), size=(_RESAMPLES, len(self.rows)))
        return np.array([self.summary(self.rows[draw]) for draw in draws])

    def with_interval(self) -> str:
        low, high = np.percentile(self._resampled(), [2.5, 97.5])
        return f"{self.value:.3f} ({low:.3f} to {high:.3f})"

    def lead_over(self, peer: "Scores") -> str:
        low, high = np.percentile(self._resampled() - peer._resampled(), [2.5, 97.5])
        return f"{self.value - peer.value:+.3f} ({low:+.3f} to {high:+.3f})"


def _overlap(found: Counter[Any], gold: Counter[Any]) -> tuple[float, float]:
    """Precision and recall; not a number where there is nothing to divide by."""
    shared = (found & gold).total()
    return shared / (found.total() or np.nan), shared / (gold.total() or np.nan)


def _f1_of_means(rows: Rows) -> float:
    precision, recall = np.nanmean(rows, axis=0)
    return float(2 * precision * recall / (precision + recall))


def shingle_f1(found: Sequence[str], gold: Sequence[str]) -> Scores:
    """Zyte's measure: the F1 of mean precision and mean recall over shingles of four words."""

    def shingles(text: str) -> Counter[tuple[str, ...]]:
        words = re.findall(r"\w+", text)
        return Counter(tuple(words[i : i + 4]) for i in range(max(len(words) - 3, bool(words))))

    pairs = zip(map(shingles, found), map(shingles, gold), strict=True)
    return Scores(np.array([_overlap(*pair) for pair in pairs]), _f1_of_means)


def word_f1(found: Sequence[str], gold: Sequence[str]) -> Scores:
    """WCXB's measure: the mean over pages of the F1 of their bags of words."""
    scores = []
    for texts in zip(found, gold, strict=True):
        a, b = (Counter(re.findall(r"\w+", text.lower())) for text in texts)
        scores.append(2 * (a & b).total() / (a.total() + b.total()) if a or b else 1.0)
    return Scores(np.array(scores))


def r_precision(
    similarities: Rows, groups: Sequence[Hashable], queries: Rows | None = None
) -> Scores:
    """Of a page's first R hits, the share from its own group, which holds R other pages.

    At that cut precision equals recall. Ties are broken at random; a page alone asks nothing.
    """
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    group = np.array([numbers[name] for name in groups])
    shuffle = np.random.default_rng(0).permutation(len(group))
    scores = []
    for page in range(len(group)) if queries is None else np.flatnonzero(queries):
        if others := int((group == group[page]).sum()) - 1:
            ranked = np.lexsort((shuffle, -similarities[page]))
            scores.append((group[ranked[ranked != page][:others]] == group[page]).mean())
    return Scores(np.array(scores))


def accuracy(confusions: Rows) -> float:
    total = confusions.sum(axis=0)
    return float(np.trace(total) / total.sum())


def class_f1(confusions: Rows) -> Rows:
    total = confusions.sum(axis=0)
    return np.asarray(2 * np.diag(total) / (total.sum(axis=0) + total.sum(axis=1)).clip(1))


def macro_f1(confusions: Rows) -> float:
    return float(class_f1(confusions).mean())


def group_questions(groups: Sequence[Hashable]) -> list[Question]:
    """One question for each row that shares its group with another."""
    members: dict[Hashable, list[int]] = {}
    for row, group in enumerate(groups):
        members.setdefault(group, []).append(row)
    shared = [np.array(rows) for rows in members.values() if len(rows) > 1]
    return [Question(int(row), rows) for rows in shared for row in rows]
