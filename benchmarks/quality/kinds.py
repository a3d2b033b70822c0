"""Measures the classifier of kinds on unseen sites, and trains the shipped one.

python -m benchmarks.quality.kinds --data DATA --debian DEBIAN --cache CACHE [--train]
"""

import argparse
import tomllib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from scipy import sparse

from benchmarks import corpora
from benchmarks.quality.labelled import family_of
from benchmarks.quality.measures import Rows, Scores, accuracy, class_f1
from benchmarks.quality.placeholders import written_pages
from benchmarks.quality.report import Inputs, table
from benchmarks.quality.stock_pages import shortest_pages, stock_pages, unrendered
from websim.core.kinds import PageKind
from websim.core.packing import pack
from websim.core.settings import Limits
from websim.indexer.classifier.trees import Forest
from websim.indexer.kinds.features import Features, features_of
from websim.indexer.kinds.model import SHIPPED, TREE_KINDS, KindModel, TokenModel, tree_inputs
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.segmentation.layout import Layout
from websim.indexer.sources.inputs import Html
from websim.indexer.sources.reading import read_page

# These pages teach only what a placeholder is, and is not. They would blur the other kinds.
SYNTHETIC, SHORTEST = "synthetic", "shortest"
KINDS = tuple(PageKind)
_WCXB = {"service": "landing", "collection": "listing"}
_IMITATIONS = {
    **dict.fromkeys(("google-signin", "instagram-login", "sign-in"), "sign_in"),
    **dict.fromkeys(("youtube-home", "video-gallery"), "listing"),
    "sign-up": "other",
}
_FOLDS = 4  # nothing was tuned on the sites of fold 0
_FEWEST_SITES = 4  # a token that fewer sites use would only name a site
_REAL_WEIGHT = 3  # beside a synthetic page, since placeholders are rare
_PER_DOCUMENTATION_SITE = 10
_WEBKB_ONE_IN = 40


@dataclass(frozen=True)
class Label:
    corpus: str
    key: str
    kind: str
    site: str  # or whatever else pages share that would give the answer away
    url: str = ""


@dataclass(frozen=True)
class Example:
    label: Label
    features: Features
    without_url: Features  # as a saved file has it

    @property
    def fold(self) -> int:
        return zlib.crc32(self.label.site.encode()) % _FOLDS

    @property
    def teaches_all_kinds(self) -> bool:
        return self.label.corpus not in (SYNTHETIC, SHORTEST)


def page_labels(inputs: Inputs) -> Iterator[Label]:
    """Renders what the cache lacks."""
    data, cache, renderer = inputs.data, inputs.cache, inputs.renderer
    for name in ("wcxb", "news-2023", "fundus-news", "kreuzer-blocks"):
        corpora.render_labelled(cache, renderer, data, name)
        rows = corpora.labels(data, name)
        # One page of each news site, or articles would be most of the set.
        for row in rows if name == "wcxb" else {row["site"]: row for row in rows}.values():
            kind = row.get("page_type", "landing" if name == "kreuzer-blocks" else "article")
            yield Label(name, row["id"], _WCXB.get(kind, kind), family_of(row), row["url"] or "")
    for site in corpora.DOCUMENTATION:
        corpora.render_site(cache, renderer, inputs.debian, site, _PER_DOCUMENTATION_SITE)
        for key in corpora.site_files(inputs.debian, site)[:_PER_DOCUMENTATION_SITE]:
            yield Label(site, key, "documentation", site)
    yield from _form_labels(inputs)
    corpora.render_archived(cache, renderer, data, "webkb", _WEBKB_ONE_IN)
    for url in cache.problems("webkb"):
        if zlib.crc32(url.encode()) % _WEBKB_ONE_IN == 0:
            yield Label("webkb", url, "other", _host(url), url)
    yield from _imitation_labels(inputs)


def _host(url: str) -> str:
    return ".".join((urlsplit(url).hostname or "").split(".")[-2:])


def _form_labels(inputs: Inputs) -> Iterator[Label]:
    corpora.render_archived(inputs.cache, inputs.renderer, inputs.data, "forms")
    listed = tomllib.loads(Path(__file__).with_name("forms_kinds.toml").read_text("utf-8"))
    kinds = {int(code, 16): kind for kind, codes in listed.items() for code in codes.split()}
    for url in inputs.cache.problems("forms"):
        if kind := kinds.get(zlib.crc32(url.encode())):
            yield Label("forms", url, kind, _host(url), url)


def _imitation_labels(inputs: Inputs) -> Iterator[Label]:
    """All imitations of one design count as one site."""
    corpora.render_saved(inputs.cache, inputs.renderer, inputs.data, "imitations")
    for row in corpora.label_rows(inputs.data, "imitations"):
        kind = _IMITATIONS.get(row["design"] or row["path"].split("/")[2], "landing")
        yield Label("imitations", row["path"], kind, row["design"] or row["path"])


def examples_of(inputs: Inputs) -> Iterator[Example]:
    for label in page_labels(inputs):
        model = inputs.cache.model(label.corpus, label.key)
        if model and len(layout := Layout(model)):
            yield _example(label, layout)
    for site in corpora.TUNING_SITES:
        for key, layout in shortest_pages(inputs.debian, site):
            yield _example(Label(SHORTEST, key, "documentation", site), layout)
    for number, pages in enumerate(written_pages(inputs.data)):
        for page in pages:
            if model := unrendered(read_page(Html(page.html, url=page.url))):
                label = Label(SYNTHETIC, page.url, page.kind, f"notice {number}", page.url)
                yield _example(label, Layout(model))


def _example(label: Label, layout: Layout) -> Example:
    return Example(label, features_of(layout, label.url), features_of(layout, ""))


def fit(examples: Sequence[Example]) -> KindModel:
    from sklearn.linear_model import LogisticRegression

    suspects = [example for example in examples if example.features.notice]
    notices = LogisticRegression(C=0.5, max_iter=500).fit(
        [example.features.notice for example in suspects],
        [example.label.kind == PageKind.PLACEHOLDER for example in suspects],
        [1 if example.label.corpus == SYNTHETIC else _REAL_WEIGHT for example in suspects],
    )
    tokens, forest = _fit_trees([example for example in examples if example.teaches_all_kinds])
    return KindModel(tokens, forest, notices.coef_[0], -float(notices.intercept_[0]))


def _fit_trees(examples: Sequence[Example]) -> tuple[tuple[TokenModel, ...], Forest]:
    """The trees learn from token scores of sites that the token models have not seen."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    inner = _sites(examples) % 5
    views = [_View(examples, view) for view in range(len(examples[0].features.tokens))]
    unseen = [tuple(view.fit(inner != fold) for view in views) for fold in range(5)]
    rows = [
        tree_inputs(unseen[fold], features)
        for example, fold in zip(examples, inner, strict=True)
        for features in (example.features, example.without_url)
    ]
    trees = HistGradientBoostingClassifier(
        max_iter=110,
        learning_rate=0.12,
        max_depth=4,
        min_samples_leaf=12,
        l2_regularization=3.0,
        max_features=0.06,
        max_bins=31,
        early_stopping=False,
        random_state=0,
    )
    weights = np.outer(_weights(examples), [0.6, 0.4]).ravel()
    trees.fit(np.vstack(rows), _kinds(examples).repeat(2), sample_weight=weights)
    return tuple(view.fit(inner >= 0) for view in views), Forest.of(trees)


def _kinds(examples: Sequence[Example]) -> Rows:
    return np.array([TREE_KINDS.index(PageKind(example.label.kind)) for example in examples])


def _sites(examples: Sequence[Example]) -> Rows:
    return np.unique([example.label.site for example in examples], return_inverse=True)[1]


def _weights(examples: Sequence[Example]) -> Rows:
    """Neither a large site nor a common kind may outvote the others."""
    sites, kinds = _sites(examples), _kinds(examples)
    weights = (np.bincount(sites)[sites] ** -0.3) * (np.bincount(kinds)[kinds] ** -0.3)
    return np.asarray(weights / weights.mean())


class _View:
    """One of the examples' sets of tokens, as a matrix with rows of length 1."""

    def __init__(self, examples: Sequence[Example], view: int) -> None:
        from sklearn.preprocessing import MultiLabelBinarizer, normalize

        columns = MultiLabelBinarizer(sparse_output=True)
        self.rows = normalize(columns.fit_transform([e.features.tokens[view] for e in examples]))
        self.tokens, self.sites = columns.classes_, _sites(examples)
        # A year would only tell which set a page is from.
        self.is_word = np.array([not token.isdigit() for token in self.tokens])
        self.kinds, self.weights = np.eye(len(TREE_KINDS))[_kinds(examples)], _weights(examples)

    def fit(self, chosen: Rows) -> TokenModel:
        from sklearn.linear_model import Ridge

        rows, count = self.rows[chosen], chosen.sum()
        by_site = sparse.csr_array((np.ones(count), (self.sites[chosen], np.arange(count))))
        is_common = ((by_site @ rows) > 0).sum(axis=0) >= _FEWEST_SITES
        used = np.flatnonzero(is_common & self.is_word)
        ridge = Ridge(alpha=1.0, solver="sparse_cg", tol=1e-2)
        ridge.fit(rows[:, used], self.kinds[chosen], self.weights[chosen])
        return TokenModel(self.tokens[used].tolist(), ridge.coef_.T.astype(np.float16, order="C"))


def page_kinds(inputs: Inputs) -> tuple[list[list[object]], str]:
    """Each fold of sites is classified by a model that was trained on the others."""
    examples = list(examples_of(inputs))
    folds = np.array([example.fold for example in examples])
    models = [fit([e for e in examples if e.fold != fold]) for fold in range(_FOLDS)]
    pages, saved = np.zeros((2, len(examples), len(KINDS), len(KINDS)), int)
    for at, example in enumerate(examples):
        kind = KINDS.index(PageKind(example.label.kind))
        pages[at, kind, KINDS.index(models[example.fold].kind(example.features))] = 1
        saved[at, kind, KINDS.index(models[example.fold].kind(example.without_url))] = 1
    corpus = np.array([example.label.corpus for example in examples])
    real = np.array([example.teaches_all_kinds for example in examples])
    subsets = {
        "Real pages": pages[real],
        "Those of the fold that nothing was tuned on": pages[real & (folds == 0)],
        "Real pages without their URLs": saved[real],
        "`wcxb` alone": pages[corpus == "wcxb"],
    }
    sign_in = KINDS.index(PageKind.SIGN_IN)
    signing = partial(Scores, summary=lambda rows: float(class_f1(rows)[sign_in]))
    lines = [
        [
            name,
            len(part),
            Scores(part, accuracy).with_interval(),
            signing(part).with_interval() if part[:, sign_in].any() else "",
        ]
        for name, part in subsets.items()
    ]
    counts = zip(KINDS, pages[real].sum(axis=0), class_f1(pages[real]), strict=True)
    matrix = [[kind, *row, f"{f1:.2f}"] for kind, row, f1 in counts if row.any()]
    summary = table(["Pages", "Count", "Accuracy", "F1 of `sign_in`"], lines)
    confusions = table(["Label, and kind found", *KINDS, "F1"], matrix)
    at = KINDS.index(PageKind.PLACEHOLDER)
    is_one, called = pages[:, at].any(axis=1), pages[:, :, at].any(axis=1)
    groups = {
        "Synthetic placeholders": is_one,
        "Synthetic pages that resemble them": (corpus == SYNTHETIC) & ~is_one,
    }
    calls = [[name, own.sum(), called[own].sum()] for name, own in groups.items()]
    synthetic = table(["Pages of unseen notices", "Count", "Called `placeholder`"], calls)
    return [], "\n\n".join([summary, confusions, synthetic, stock_pages(inputs)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "debian", "cache"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--train", action="store_true", help="on all sites, for the shipped model")
    options = parser.parse_args()
    with Renderer(limits=Limits(seconds=300)) as renderer:
        inputs = Inputs(options.data, options.debian, corpora.Cache(options.cache), renderer)
        if options.train:
            model = Path(__file__).parents[2] / "indexer" / "kinds" / SHIPPED
            model.write_bytes(pack(fit(list(examples_of(inputs)))))
        else:
            print(page_kinds(inputs)[1])


if __name__ == "__main__":
    main()
