"""Pages that look alike to a person, by look alone, and the fit of the look's weights.

    python -m benchmarks.quality.appearance --data DATA --debian DEBIAN --cache CACHE

The weights are fitted on the imitated designs, the training families of the news and the tuning
sites. Each design is reported with weights that were fitted without it.
"""

import argparse
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage, optimize, special

from benchmarks import corpora
from benchmarks.quality import looks, peers
from benchmarks.quality.measures import Rows, Scores, r_precision
from benchmarks.quality.report import Inputs, contest, table
from websim.core.page import Page
from websim.core.screenshot import Screenshot
from websim.core.settings import Limits, RenderSettings
from websim.indexer.build.producer import from_pixels
from websim.indexer.derive import finish
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.reading import read_page
from websim.indexer.vectors.traits import LATEST, visual_vectors

_SHARPNESS = 20.0  # of the softmax over a query's hits
_EVENNESS = 0.05  # the pull of the weights' logarithms towards their mean
_TUNING_SAMPLE = 15  # pages of each site


@dataclass(frozen=True)
class Grouped:
    """Pages of one group should find each other, but for those of one lineage."""

    looks: Rows
    groups: Rows  # empty for a page that belongs to none
    lineages: Rows

    def only(self, kept: Rows) -> "Grouped":
        return Grouped(self.looks[kept], self.groups[kept], self.lineages[kept])

    def pairs(self) -> tuple[Rows, Rows]:
        """Which pairs count, and which of those are alike."""
        counted = self.lineages[:, None] != self.lineages
        return counted, counted & (self.groups[:, None] == self.groups) & (self.groups != "")

    def r_precision(self, similarities: Rows) -> Scores:
        counted, alike = self.pairs()
        ranked = np.argsort(np.where(counted, -similarities, np.inf), axis=1, kind="stable")
        asking = np.flatnonzero(alike.any(axis=1))
        return Scores(np.array([alike[q, ranked[q, : alike[q].sum()]].mean() for q in asking]))


def vis_sims(
    looks: Rows, weights: Sequence[float] | None = None, queries: Rows | None = None
) -> Rows:
    asking = visual_vectors(looks if queries is None else queries, weights)
    return np.asarray(asking @ visual_vectors(looks, weights).T)


def fit(sets: Sequence[Grouped], names: Sequence[str]) -> Rows:
    """The weights of the named traits under which alike pages take most of a softmax over hits."""
    places = [LATEST.names.index(name) for name in names]
    losses = [_loss(each, places) for each in sets]

    def total(logs: Rows) -> tuple[float, Rows]:
        values, slopes = zip(*(loss(np.exp(logs)) for loss in losses), strict=True)
        slope = np.mean(slopes, axis=0) * np.exp(logs) + 2 * _EVENNESS * logs / len(logs)
        return float(np.mean(values) + _EVENNESS * np.mean(logs**2)), slope

    found = np.exp(optimize.minimize(total, np.zeros(len(places)), jac=True, tol=1e-4).x)
    weights = np.zeros(len(LATEST.names))
    weights[places] = 2 * found / found.mean()
    return weights


def _loss(pages: Grouped, places: list[int]) -> Callable[[Rows], tuple[float, Rows]]:
    traits = np.split(pages.looks.astype(float), LATEST.starts[1:], axis=1)
    cosines = np.stack([traits[place] @ traits[place].T for place in places], axis=-1)
    present = np.einsum("iit->it", cosines)
    counted, alike = pages.pairs()
    # Each group counts the same, and each alike page has to beat the unlike ones.
    sizes = (pages.groups[:, None] == pages.groups).sum(axis=1)
    share = alike / (alike.sum(axis=1).clip(1) * sizes)[:, None]
    share /= share.sum()

    def loss(weights: Rows) -> tuple[float, Rows]:
        squares = (present @ weights).clip(1e-9)
        lengths = np.sqrt(np.outer(squares, squares))
        sims = cosines @ weights / lengths
        rivals = np.where(counted & ~alike, _SHARPNESS * sims, -np.inf)
        behind = special.logsumexp(rivals, axis=1, keepdims=True) - _SHARPNESS * sims
        pull = _SHARPNESS * share * special.expit(behind)
        by_sim = pull.sum(axis=1, keepdims=True) * special.softmax(rivals, axis=1) - pull
        by_square = ((by_sim * sims).sum(axis=0) + (by_sim * sims).sum(axis=1)) / (2 * squares)
        slope = np.tensordot(by_sim / lengths, cosines, 2) - by_square @ present
        return float((share * np.logaddexp(0, behind)).sum()), slope

    return loss


def cross_validated(
    designs: Grouped, others: Sequence[Grouped], names: Sequence[str], queries: Rows | None = None
) -> Rows:
    """Each design's rows of Vis_Sim, under weights that were fitted without its pages."""
    sims = np.zeros((len(designs.groups),) * 2)
    for design in sorted(set(designs.groups) - {""}):
        out = designs.groups == design
        weights = tuple(fit([designs.only(~out), *others], names))
        sims[out] = vis_sims(designs.looks, weights, queries)[out]
    return sims


def best_pairwise_f1(similarities: Rows, groups: Rows) -> float:
    """At the threshold that is best for these very pairs, as the published figures are."""
    upper = np.triu_indices(len(groups), 1)
    order = np.argsort(-similarities[upper])
    sims, alike = similarities[upper][order], (groups[:, None] == groups)[upper][order]
    f1 = 2 * alike.cumsum() / (np.arange(1, len(alike) + 1) + alike.sum())
    return float(f1[np.append(np.diff(sims) < 0, True)].max())


def histogram_similarities(screenshots: Sequence[bytes]) -> Rows:
    """12 bins a channel, blurred by half a bin, fourth root."""
    rows = []
    for screenshot in screenshots:
        bins = np.asarray(Image.open(io.BytesIO(screenshot)).convert("RGB"), int) * 12 // 256
        counts = np.bincount((bins @ [144, 12, 1]).ravel(), minlength=12**3).reshape(12, 12, 12)
        rows.append(ndimage.gaussian_filter(counts.astype(float), 0.5).ravel() ** 0.25)
    vectors = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(vectors @ vectors.T)


def _rivals(pages: Sequence[Page]) -> dict[str, Rows]:
    screenshots = [page.rendering.screenshot for page in pages]
    return {
        "colour histogram": histogram_similarities(screenshots),
        "pHash": peers.phash_similarities(screenshots),
    }


def _grouped(pages: Sequence[Page], groups: Sequence[str]) -> Grouped:
    found = np.array([page.derived.look for page in pages])
    return Grouped(found, np.array(groups), np.arange(len(pages)))


def _saved(inputs: Inputs, name: str, group: str) -> tuple[list[Page], Grouped]:
    corpora.render_saved(inputs.cache, inputs.renderer, inputs.data, name)
    rows = corpora.label_rows(inputs.data, name)
    pages = [inputs.cache.page(name, row["path"]) for row in rows]
    lineages = np.array([row.get("lineage") or row["path"] for row in rows])
    return pages, replace(_grouped(pages, [row[group] for row in rows]), lineages=lineages)


def _members(inputs: Inputs, members: list[looks.Member]) -> tuple[list[Page], Grouped, Rows]:
    for corpus in dict.fromkeys(member.corpus for member in members):
        reads = {member.key: member.read for member in members if member.corpus == corpus}
        inputs.cache.render(inputs.renderer, corpus, reads)
    both = [(m, p) for m, p in zip(members, looks.pages_of(inputs, members), strict=True) if p]
    pages, held_out = [page for _, page in both], np.array([m.held_out for m, _ in both])
    return pages, _grouped(pages, [member.group for member, _ in both]), held_out


def training_sets(inputs: Inputs) -> list[Grouped]:
    """The designs first."""
    _, news, held_out = _members(inputs, looks.styled_news(inputs))
    sites = [
        member
        for site in corpora.TUNING_SITES
        for member in looks.documentation(inputs, [site])[:_TUNING_SAMPLE]
    ]
    designs = _saved(inputs, "imitations", "design")[1]
    return [designs, news.only(~held_out), _members(inputs, sites)[1]]


def looks_alike(inputs: Inputs) -> tuple[list[list[object]], str]:
    names = [name for name, weight in LATEST.named(None).items() if weight]
    pages, designs = _saved(inputs, "imitations", "design")
    sets = training_sets(inputs)
    shots = (read_page(Screenshot(page.rendering.screenshot, lines=())) for page in pages)
    pixel_looks = np.array([finish(from_pixels(s, RenderSettings())).derived.look for s in shots])
    others = {
        "websim, weights fitted on all designs": vis_sims(designs.looks),
        "websim, from the screenshot alone": cross_validated(designs, sets[1:], names, pixel_looks),
    } | _rivals(pages)
    rows = contest(
        "Same design, `imitations`, R-precision, cross-validated",
        designs.r_precision(cross_validated(designs, sets[1:], names)),
        {name: designs.r_precision(sims) for name, sims in others.items()},
    )
    pages, states = _saved(inputs, "app-states", "group")
    measure = "Same screen, `app-states`, best pairwise F1", len(pages)
    for name, sims in ({"**websim**": vis_sims(states.looks)} | _rivals(pages)).items():
        rows.append([*measure, name, f"{best_pairwise_f1(sims, states.groups):.3f}", ""])
        measure = "", ""
    for name, members in (
        ("documentation", looks.documentation(inputs, corpora.HELD_OUT_SITES)),
        ("news", looks.styled_news(inputs)),
    ):
        pages, sites, asks = _members(inputs, members)
        rows += contest(
            f"Same site, {name}, R-precision",
            r_precision(vis_sims(sites.looks), sites.groups, asks),
            {peer: r_precision(sims, sites.groups, asks) for peer, sims in _rivals(pages).items()},
        )
    fitted, header = fit(sets, names).round(1), ["Trait", "Shipped weight", "Fitted now"]
    return rows, table(header, zip(LATEST.names, LATEST.weights, fitted, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "debian", "cache"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    options = parser.parse_args()
    with Renderer(limits=Limits(seconds=300)) as renderer:
        cache = corpora.Cache(options.cache)
        rows, weights = looks_alike(Inputs(options.data, options.debian, cache, renderer))
    print(
        table(["Measure", "Pages", "Method", "Result", "websim's lead"], rows), weights, sep="\n\n"
    )


if __name__ == "__main__":
    main()
