"""Fits the presets on training families, with the fitter behind `websim tune`.

python -m benchmarks.quality.presets --data DATA --debian DEBIAN --cache CACHE
"""

import argparse
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpora import TUNING_SITES, Cache
from benchmarks.quality import looks, poured
from benchmarks.quality.report import Inputs
from websim.core.page import Page
from websim.core.settings import Limits, Scoring
from websim.indexer.rendering.renderer import Renderer
from websim.search.tuning import Knob, Pages, fit, group_questions


def _fit(name: str, pages: Sequence[Page | None], groups: Sequence[Hashable], *knobs: Knob) -> None:
    derived = [page.derived for page in pages if page]
    table = Pages([page.counts for page in derived], np.array([page.look for page in derived]))
    questions = group_questions([group for page, group in zip(pages, groups, strict=True) if page])
    fitted, measure = fit(table, questions, Scoring(), knobs), table.measure(questions)
    print(f"{name}: {fitted}; MAP {measure(Scoring()):.3f} to {measure(fitted):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "debian", "cache"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    options = parser.parse_args()
    with Renderer(limits=Limits(seconds=300)) as renderer:
        inputs = Inputs(options.data, options.debian, Cache(options.cache), renderer)
        both = poured.training_set(inputs)
    # Only the powers are fitted: other class coefficients or look weights would need another
    # candidate index, and a preset has to work on the one that is there.
    topics = [cluster.partition(",")[0] for cluster in both.clusters]
    _fit("topic", both.pages, topics, "powers")
    members = looks.documentation(inputs, TUNING_SITES)
    members += [member for member in looks.styled_news(inputs) if not member.held_out]
    _fit("template", looks.pages_of(inputs, members), [m.group for m in members], "powers")
    _fit("clone", both.pages, both.clusters, "powers")


if __name__ == "__main__":
    main()
