"""Boosted trees as plain arrays, so that a model loads under any version of scikit-learn."""

import importlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

try:
    _compiled: Any = importlib.import_module("websim.indexer.classifier.walking")
except ImportError:  # installed without a C compiler
    _compiled = None

_ROWS_AT_ONCE = 128  # keeps the working arrays in the processor's cache


@dataclass(frozen=True)
class Forest:
    """Complete binary trees of one depth. Node `i` has the children `2i` and `2i + 1`."""

    feature: NDArray[np.int16]  # (trees, 2 ** depth); node 0 is unused
    threshold: NDArray[np.float32]  # a value above it goes right
    value: NDArray[np.float32]  # (trees, 2 ** depth) leaves; the trees take the classes in turn
    baseline: NDArray[np.float32]  # one score for each class, or one alone for two classes

    @classmethod
    def of(cls, fitted: Any) -> Self:
        """From a HistGradientBoostingClassifier with a `max_depth`."""
        trees = [tree.nodes for round_ in fitted._predictors for tree in round_]
        width = 1 << fitted.max_depth
        feature = np.zeros((len(trees), width), np.int16)
        threshold = np.full((len(trees), width), np.inf, np.float32)
        value = np.zeros((len(trees), width), np.float32)
        for tree, nodes in enumerate(trees):
            stack = [(0, 1)]
            while stack:
                number, place = stack.pop()
                node = nodes[number]
                if node["is_leaf"]:
                    while place < width:
                        place *= 2
                    value[tree, place - width] = node["value"]
                    continue
                feature[tree, place] = node["feature_idx"]
                cut = np.float32(node["num_threshold"])
                rounded_up = float(cut) > node["num_threshold"]
                threshold[tree, place] = np.nextafter(cut, -np.inf) if rounded_up else cut
                stack += [(node["left"], 2 * place), (node["right"], 2 * place + 1)]
        return cls(
            feature, threshold, value, fitted._baseline_prediction.ravel().astype(np.float32)
        )

    def probabilities(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        starts = range(0, max(len(rows), 1), _ROWS_AT_ONCE)
        add_up = self._compiled_sums if _compiled else self._sums
        scores = np.vstack([add_up(rows[i : i + _ROWS_AT_ONCE]) for i in starts]) + self.baseline
        if len(self.baseline) == 1:
            scores = np.hstack([np.zeros_like(scores), scores])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def _compiled_sums(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        sums, cells = np.zeros((len(rows), len(self.baseline))), np.ascontiguousarray(rows, "f4")
        trees = (self.feature, self.threshold, self.value, self.feature.shape[1])
        _compiled.add_leaves(sums, sums.shape[1], cells, rows.shape[1], *trees)
        return sums

    def _sums(self, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        """For each row and class, the sum of the leaves that the row reaches."""
        trees, width = self.feature.shape
        tree_start = np.arange(trees)[:, None] * width
        cells, row_start = rows.ravel(), np.arange(len(rows)) * rows.shape[1]
        node = np.ones((trees, len(rows)), np.intp)
        for _ in range(width.bit_length() - 1):
            at = node + tree_start
            node += node + (cells.take(self.feature.take(at) + row_start) > self.threshold.take(at))
        classes = len(self.baseline)
        leaves = self.value.take(node + (tree_start - width))
        leaves = leaves.reshape(trees // classes, classes, len(rows))
        return np.asarray(leaves.sum(axis=0, dtype=np.float64).T)
