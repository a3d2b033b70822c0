"""How much of each manual's content area websim takes for content, and how much else."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from benchmarks import corpora
from benchmarks.quality.manuals import content_of, unrendered
from benchmarks.quality.report import Inputs, table
from websim.core.boxes import BoxModel
from websim.core.tree import Mask
from websim.indexer.build.settling import SAMPLE_PAGES
from websim.indexer.derive import analyse
from websim.indexer.segmentation.layout import Layout
from websim.indexer.templates.learning import learn
from websim.indexer.templates.paths import design_of, rank_of
from websim.indexer.templates.template import Template
from websim.indexer.vectors.analysis import Analysis
from websim.indexer.vectors.text import content_blocks
from websim.indexer.vectors.words import split_words

PAGES = 100  # of each site


def templates_of(models: Iterable[BoxModel]) -> dict[int, Template]:
    """By design, as a build of these pages learns them."""
    designs: defaultdict[int, dict[int, BoxModel]] = defaultdict(dict)
    for model in models:
        designs[design_of(model, True)].setdefault(rank_of(Layout(model)), model)
    templates = {}
    for design, ranked in designs.items():
        sample = [analyse(ranked[rank]) for rank in sorted(ranked)[:SAMPLE_PAGES]]
        templates[design] = learn(design, [(each.layout, each.classes) for each in sample])
    return templates


def found_runs(analysis: Analysis) -> Mask:
    layout = analysis.layout
    return content_blocks(layout, analysis.classes, analysis.verdict.regions)[layout.of_run]


def counts_of(analysis: Analysis, inside: Mask) -> Counter[str]:
    """A term, a table's header or a piece of code is kept if nine tenths of it are."""
    boxes, runs = analysis.layout.model.boxes, analysis.layout.model.runs
    words = np.array([len(split_words(text)) for text in runs.text])
    found, gold = found_runs(analysis), inside[runs.box]
    held, kept = (boxes.tree.totals_at(runs.box, words * each) for each in (gold, gold & found))
    marked = boxes.tagged("dt", "th", "pre") & (held > 0)
    return Counter(
        gold=words @ gold,
        found=words @ found,
        both=words @ (gold & found),
        marked=marked.sum(),
        kept=(marked & (kept >= 0.9 * held)).sum(),
    )


def _shares(counts: Counter[str]) -> list[float]:
    pairs = ("both", "gold"), ("both", "found"), ("kept", "marked")
    return [counts[part] / counts[whole] if counts[whole] else np.nan for part, whole in pairs]


def site_shares(pages: list[tuple[Mask, BoxModel]]) -> list[float]:
    """Recall, precision and the share of terms kept: with templates, and then without."""
    templates = templates_of(model for _, model in pages)
    learnt, alone = Counter[str](), Counter[str]()
    for inside, model in pages:
        learnt += counts_of(analyse(model, template=templates[design_of(model, True)]), inside)
        alone += counts_of(analyse(model), inside)
    return _shares(learnt) + _shares(alone)


def site_pages(inputs: Inputs, site: str, renders: bool) -> list[tuple[Mask, BoxModel]]:
    keys = corpora.site_files(inputs.debian, site)[: corpora.SAMPLE if renders else PAGES]
    models = (
        inputs.cache.model(site, key) if renders else unrendered(inputs.debian, site, key)
        for key in keys
    )
    golds = (content_of(site, model) for model in models if model and len(model.runs))
    return [gold for gold in golds if gold]


def content_areas(inputs: Inputs) -> tuple[list[list[object]], str]:
    lines: list[list[object]] = []
    for name, renders in (("rendered", True), ("unrendered", False)):
        shares = []
        for site in corpora.HELD_OUT_SITES:
            pages = site_pages(inputs, site, renders)
            shares.append(site_shares(pages))
            lines.append([f"{site}, {name}", len(pages), *(f"{v:.3f}" for v in shares[-1])])
        lines.append([f"Mean, {name}", "", *(f"{v:.3f}" for v in np.nanmean(shares, axis=0))])
    header = ["Site", "Pages", "Recall", "Precision", "Terms kept"]
    return [], table([*header, *(f"{name}, no template" for name in header[2:])], lines)
