"""Fits a block classifier to labelled pages. Needs scikit-learn."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from websim.core.blocks import BlockClass
from websim.core.errors import UsageError
from websim.indexer.classifier.alignment import NO_CONTENT, UNKNOWN, Labels
from websim.indexer.classifier.columns import Values, matrix
from websim.indexer.classifier.drawn import drawn_features
from websim.indexer.classifier.markup import Structure
from websim.indexer.classifier.model import RESTS, ROLES, SEEN, Classifier
from websim.indexer.classifier.passes import FEATURES, Passes
from websim.indexer.classifier.tokens import BUCKETS, TARGETS, VIEWS
from websim.indexer.classifier.trees import Forest

_FOLDS = 3
_FEWEST_FAMILIES = 3  # a token that fewer templates use would only name a site
# Weights by BlockClass, tuned by cross-validation on the training families. Rare classes count
# more, and a class that was only guessed from the markup counts less.
_CLASS_WEIGHTS = np.array([1.3, 1.0, 1.0, 2.5, 3.0, 1.0])
_GUESS_WEIGHTS = np.array([0.0, 0.0, 0.05, 0.05, 0.0, 0.15])
_ALPHAS = {"near_names": 15.0, "far_names": 15.0, "words": 4.0, "section": 15.0}
_BINS = 48
_MOST_BLOCKS = 250  # of one page; the rest of a long page adds time but not accuracy


@dataclass(frozen=True)
class Example:
    structure: Structure
    labels: Labels
    family: str  # pages of one template share it


class _Table:
    """The labelled blocks of all examples, as rows."""

    def __init__(self, examples: Sequence[Example]) -> None:
        random = np.random.default_rng(0)
        self.kept = [
            np.sort(random.permutation(np.flatnonzero(example.labels != UNKNOWN))[:_MOST_BLOCKS])
            for example in examples
        ]
        sizes = [len(kept) for kept in self.kept]
        families = [zlib.crc32(example.family.encode()) for example in examples]
        page_family = np.unique(families, return_inverse=True)[1]
        self.page_fold, self.family = page_family % _FOLDS, np.repeat(page_family, sizes)
        self.page = np.repeat(np.arange(len(examples)), sizes)
        self.fold = self.page_fold[self.page]
        # The rows without each fold, and then all rows
        self.training_sets = [self.fold != fold for fold in range(_FOLDS + 1)]
        self.guessed = self.rows([example.labels == NO_CONTENT for example in examples])
        self.label = self.rows([_with_guesses(example) for example in examples])
        self.is_content = self.label <= BlockClass.MAIN_TEXT
        # Text is scored by the word and by the page, so long blocks and short pages count more.
        weights = [np.sqrt(e.structure.layout.chars.clip(20, 600)) for e in examples]
        pairs = zip(weights, self.kept, strict=True)
        self.weight = self.rows([w / np.sqrt(w[kept].sum() + 200) for w, kept in pairs])
        self.weight /= self.weight.mean()

    def rows(self, by_page: Sequence[Values]) -> Values:
        return np.concatenate([rows[kept] for rows, kept in zip(by_page, self.kept, strict=True)])


def train(
    examples: Sequence[Example], progress: Callable[[str], None] = lambda _: None
) -> Classifier:
    """Each pass trains on the out-of-fold predictions of the one before. Folds go by family."""
    table = _Table(examples)
    _check(table)
    folds = table.page_fold.tolist()

    progress("words and names")
    pages = [Passes(example.structure) for example in examples]
    buckets, weights = _fit_tokens(table, [page.views for page in pages])
    drawn, first = [], []
    for example, page, fold in zip(examples, pages, folds, strict=True):
        known = drawn_features(example.structure.layout)
        drawn.append(matrix(known))
        first.append(page.first(known, weights[fold]))

    progress("first pass")
    rows = table.rows(first)
    contents = [
        _fit(rows[subset], table.is_content[subset], table.weight[subset], rounds=150)
        for subset in table.training_sets
    ]

    progress("second pass")
    by_page = zip(pages, first, folds, strict=True)
    rows = table.rows([page.second(known, contents[fold]) for page, known, fold in by_page])
    rest = np.isin(table.label, RESTS)
    given = _CLASS_WEIGHTS[table.label]
    on_page = np.bincount(table.page, rest & ~table.guessed)[table.page]
    rest_weight = np.where(
        table.guessed, _GUESS_WEIGHTS[table.label], given / np.sqrt(on_page / 40 + 0.25)
    )
    role_weight = np.where(rest, 1.0, given) * table.weight
    return Classifier(
        features=FEATURES,
        token_buckets=buckets,
        token_weights=weights[_FOLDS][:, buckets].astype(np.float16),
        seen=_fit(
            table.rows(drawn), _encode(SEEN, table.label), table.weight, rounds=30, rate=0.25
        ),
        content=contents[_FOLDS],
        roles=_fit(rows, _encode(ROLES, table.label), role_weight, rounds=90),
        rests=_fit(rows[rest], _encode(RESTS, table.label[rest]), rest_weight[rest], rounds=70),
    )


def _check(table: _Table) -> None:
    if missing := [kind.key for kind in BlockClass if not (table.label == kind).any()]:
        raise UsageError(f"no block was labelled {', '.join(missing)}; label every class")
    if any(len(np.unique(table.is_content[table.fold == fold])) < 2 for fold in range(_FOLDS)):
        raise UsageError(f"label content and other blocks on pages of at least {_FOLDS} sites")


def _with_guesses(example: Example) -> Labels:
    """Where labels say only "no content", the markup suggests which of the three classes it is."""
    layout = example.structure.layout
    in_menu = layout.in_tag("nav", "header", "footer")
    is_headline = layout.chars / layout.items > np.where(in_menu, 45, 28)
    links = np.where(is_headline, BlockClass.LINKS, BlockClass.NAVIGATION)
    guess = np.where(layout.link_share >= 0.5, links, BlockClass.OTHERS)
    return np.where(example.labels == NO_CONTENT, guess, example.labels).astype(np.int8)


def _encode(classes: Sequence[BlockClass], labels: Values) -> Values:
    """Each label's index in `classes`; the last index stands for all that are not listed."""
    places = np.full(len(BlockClass), len(classes) - 1)
    places[list(classes)] = np.arange(len(classes))
    return np.asarray(places[labels])


def _fit_tokens(
    table: _Table, views: list[list[sparse.csr_array]]
) -> tuple[NDArray[np.int32], Values]:
    """The buckets in use, and weights of the shape (training sets, views, buckets, targets)."""
    from sklearn.linear_model import Ridge

    wanted = (BlockClass.DATE_AUTHORS, BlockClass.NAVIGATION)
    targets = np.column_stack([table.is_content, *(table.label == kind for kind in wanted)])
    weights = np.zeros((_FOLDS + 1, len(views[0]), BUCKETS, len(TARGETS)), np.float32)
    count = len(table.family)
    by_family = sparse.csr_array((np.ones(count, np.float32), (table.family, np.arange(count))))
    # A family with many blocks must not outvote the others on what a name means.
    weight = table.weight / np.sqrt(np.bincount(table.family, table.weight) / 100)[table.family]
    for view in range(len(views[0])):
        rows = sparse.vstack(
            [page[view][kept] for page, kept in zip(views, table.kept, strict=True)]
        )
        used = np.flatnonzero(((by_family @ rows) > 0).sum(axis=0) >= _FEWEST_FAMILIES)
        for number, subset in enumerate(table.training_sets if len(used) else ()):
            ridge = Ridge(alpha=_ALPHAS[VIEWS[view]], solver="sparse_cg", tol=3e-3)
            ridge.fit(rows[subset][:, used], targets[subset].astype(np.float32), weight[subset])
            weights[number, view, used] = ridge.coef_.T
    return np.flatnonzero(weights[_FOLDS].any(axis=(0, 2))).astype(np.int32), weights


def _fit(rows: Values, labels: Values, weight: Values, rounds: int, rate: float = 0.1) -> Forest:
    from sklearn.ensemble import HistGradientBoostingClassifier

    trees = HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=rate,
        max_depth=6,
        max_leaf_nodes=40,
        min_samples_leaf=min(60, max(len(rows) // 100, 2)),
        l2_regularization=20.0,
        max_features=0.25,
        max_bins=_BINS,
        early_stopping=False,
        random_state=0,
    )
    return Forest.of(trees.fit(_binned(rows), labels, sample_weight=weight))


def _binned(rows: Values) -> Values:
    """Each value moved to the nearest of its column's quantiles.

    The trees then split halfway between two quantiles, which holds for the exact values too.
    scikit-learn's own weighted quantiles take longer than the fit.
    """
    sample = np.sort(rows[:: max(len(rows) // 10_000, 1)], axis=0)
    quantiles = sample[np.linspace(0, len(sample) - 1, _BINS).astype(int)]
    binned = np.empty(rows.shape, np.float64, order="F")
    for column, steps in enumerate(map(np.unique, quantiles.T.astype(np.float64))):
        binned[:, column] = steps[((steps[1:] + steps[:-1]) / 2).searchsorted(rows[:, column])]
    return binned
