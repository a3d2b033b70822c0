"""How often right and wrong hits are marked `weak`."""

from collections.abc import Iterator

import numpy as np

from benchmarks.quality.by_kind import labelled_sets
from benchmarks.quality.report import Inputs, indexed, table


def weak_hits(inputs: Inputs) -> tuple[list[list[object]], str]:
    header = ["Index", "Scoring", "Right hits marked", "Wrong hits marked", "A stranger's hits"]
    return [], table(header, list(_lines(inputs)))


def _lines(inputs: Inputs) -> Iterator[list[object]]:
    """A stranger is a page of the other sets, for which nothing in the index is right."""
    sets = labelled_sets(inputs)
    for name, scorings in {
        "topics-2017": {"default": {}},
        "imitations": {"default": {}, "`-M 0`": {"text_power": 0}},
        "documentation": {"default": {}, "`-M 0`": {"text_power": 0}},
    }.items():
        group = {page.info.id: label for page, label in sets[name]}
        strangers = [page for other in sets.keys() - {name} for page, _ in sets[other][::5]]
        with indexed(page for page, _ in sets[name]) as index:
            for title, scoring in scorings.items():
                hits = [(q, hit) for q in group for hit in index.similar(q, **scoring)]
                right = np.array([group[query] == group[hit.id] for query, hit in hits])
                weak = np.array([hit.weak for _, hit in hits])
                strange = [hit.weak for page in strangers for hit in index.similar(page, **scoring)]
                shares = (weak[right], weak[~right], strange)
                yield [name, title, *(f"{np.mean(s):.0%} of {len(s):,}" for s in shares)]
