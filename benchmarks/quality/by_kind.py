"""Whether M and N by the query's kind beat one pair for all, in one index of mixed real sets."""

import zlib

import numpy as np

from benchmarks import corpora
from benchmarks.quality.measures import Scores, r_precision
from benchmarks.quality.report import Inputs, similarities, table
from websim.core.page import Page
from websim.search.engine.presets import POWERS_BY_KIND

PAIRS = ((1.0, 0.0), *((1.0, 2.0**n) for n in range(-1, 4)), (0.25, 8.0), (0.0, 1.0))


def labelled_sets(inputs: Inputs) -> dict[str, list[tuple[Page, str]]]:
    """Articles are grouped by topic, imitations by design, and manuals by their site."""
    cache, data = inputs.cache, inputs.data
    corpora.render_saved(cache, inputs.renderer, data, "imitations")
    designs = (row for row in corpora.label_rows(data, "imitations") if row["design"])
    members = {
        "topics-2017": [
            ("topics-2017", r["id"], r["topic"]) for r in corpora.labels(data, "topics-2017")
        ],
        "imitations": [("imitations", row["path"], row["design"]) for row in designs],
        "documentation": [
            (site, key, site)
            for site in corpora.HELD_OUT_SITES
            for key in corpora.site_files(inputs.debian, site)[: corpora.SAMPLE // 2]
        ],
    }
    return {
        name: [(page, group) for corpus, key, group in own if (page := cache.page(corpus, key))]
        for name, own in members.items()
    }


def mixed_sets(inputs: Inputs) -> tuple[list[list[object]], str]:
    sets = labelled_sets(inputs)
    pages, groups = zip(*(member for own in sets.values() for member in own), strict=True)
    text, vis = similarities(pages)
    kinds = np.array([page.derived.kind for page in pages])
    source = np.repeat(list(sets), [len(own) for own in sets.values()])
    by_pair = np.array([r_precision(text**m * vis**n, groups).rows for m, n in PAIRS])

    # Each half of the groups gets the pairs that did best on the other half.
    half = np.array([zlib.crc32(group.encode()) % 2 for group in groups])
    fitted = np.zeros(len(pages))
    for side in (0, 1):
        for kind in set(kinds):
            learnt = (half != side) & (kinds == kind)
            learnt = learnt if learnt.sum() >= 4 else half != side
            asked = (half == side) & (kinds == kind)
            fitted[asked] = by_pair[by_pair[:, learnt].mean(axis=1).argmax(), asked]
    shipped = [PAIRS.index(POWERS_BY_KIND.get(kind, (1.0, 1.0))) for kind in kinds]
    methods = {f"M = {m:g}, N = {n:g}": row for (m, n), row in zip(PAIRS, by_pair, strict=True)}
    methods["By kind, fitted on the other half of the groups"] = fitted
    methods["`--preset auto`"] = by_pair[shipped, np.arange(len(pages))]
    best = Scores(by_pair[by_pair.mean(axis=1).argmax()])
    lines = [
        [
            name,
            *(f"{row[source == s].mean():.3f}" for s in sets),
            f"{row.mean():.3f}",
            Scores(row).lead_over(best),
        ]
        for name, row in methods.items()
    ]
    wanted = [
        [
            kind,
            (kinds == kind).sum(),
            *(f"{value:.2f}" for value in by_pair[:, kinds == kind].mean(axis=1)),
        ]
        for kind in sorted(set(kinds))
    ]
    return [], "\n\n".join(
        [
            table(["R-precision", *sets, "All", "Lead over the best pair"], lines),
            table(["Kind", "Pages", *(f"{m:g}, {n:g}" for m, n in PAIRS)], wanted),
        ]
    )
