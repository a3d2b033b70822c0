"""Accuracy and calibration of the answers, beside the nearest neighbour by TF-IDF."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.quality.report import table
from benchmarks.redirects.fitting import Case
from websim.core.blocks import BlockClass
from websim.search.sides import Sides
from websim.search.successors.deciding import SURE
from websim.search.successors.model import Model
from websim.search.successors.profiles import Read

_BINS = (0, 0.6, SURE, 0.9, 0.97, 1.01)


class Result(NamedTuple):
    """For one lacking page. `peer` is the cosine of its nearest neighbour."""

    has_successor: bool
    has_target: bool
    is_right: bool
    confidence: float
    peer: float
    is_peer_right: bool


def nearest_neighbours(read: Read, sides: Sides, lacking: list[str]) -> list[tuple[str, float]]:
    """By the index's stems of headings and main text, with sublinear TF."""
    new = list(sides.new.pages.values())
    features = [read(page) for page in [*map(sides.old.pages.get, lacking), *new]]
    columns = np.unique(np.concatenate([f.terms for f in features]), return_inverse=True)[1]
    rows = np.arange(len(features)).repeat([len(f.terms) for f in features])
    counts = np.concatenate([f.counts[:, : BlockClass.MAIN_TEXT + 1].sum(1) for f in features])
    matrix = csr_array((counts.astype(float), (rows, columns)))
    matrix.eliminate_zeros()
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(matrix)
    cosines = (vectors[: len(lacking)] @ vectors[len(lacking) :].T).toarray()
    return [(new[row.argmax()].url, row.max()) for row in cosines]


def results_of(case: Case, model: Model) -> list[Result]:
    move, pairs, found = case.move, case.pairs, []
    chances = model.judge(pairs)[0] if len(pairs.old) else np.zeros(0)
    peers = nearest_neighbours(move.read, move.sides, lacking := move.lacking)
    for old in np.flatnonzero(case.is_labelled):
        own, right = pairs.old == old, move.right[lacking[old]]
        options = [1 - chances[own].sum(), *chances[own]]
        best, (url, cosine) = int(np.argmax(options)), peers[old]
        is_right = [None in right, *case.is_right[own]][best]
        found.append(
            Result(None not in right, best > 0, is_right, options[best], cosine, url in right)
        )
    return found


def columns(results: Sequence[Result]) -> Result:
    return Result(*map(np.array, zip(*results, strict=True)))


def accuracy_table(groups: dict[str, list[Result]]) -> str:
    """The peer gets the threshold that is best for each row, which no user would know."""
    rows = []
    for name, results in groups.items():
        r = columns(results)
        moved, sure = r.has_successor, r.has_target & (r.confidence >= SURE)
        peer = max(
            np.where(r.peer >= least, r.is_peer_right, ~moved).mean()
            for least in np.linspace(0, 1.01, 102)
        )
        shares = r.is_right[moved], r.has_target[~moved], r.is_right[sure], r.is_right
        cells = [_percent(each) for each in (*shares, r.is_peer_right[moved], np.array([peer]))]
        rows.append([name, f"{len(results):,}", *cells])
    header = ["Moves", "Pages", "Successors found", "False targets", "Sure and right", "Right"]
    return table([*header, "Peer: found", "Peer: right"], rows)


def reliability_table(results: list[Result], chosen: Callable[[Result], np.ndarray]) -> str:
    r, rows = columns(results), []
    for low, high in itertools.pairwise(_BINS):
        inside = chosen(r) & (r.confidence >= low) & (r.confidence < high)
        shares = _percent(r.confidence[inside]), _percent(r.is_right[inside])
        rows.append([f"{low} to {min(high, 1)}", f"{inside.sum():,}", *shares])
    return table(["Confidence", "Pages", "Mean confidence", "Right"], rows)


def _percent(values: np.ndarray) -> str:
    return f"{values.mean():.1%}" if len(values) else ""
