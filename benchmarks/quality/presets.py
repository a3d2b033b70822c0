"""Fits the presets on training families, with the fitter behind `websim tune`.

python -m benchmarks.quality.presets --data DATA --debian DEBIAN --cache CACHE
"""

import argparse
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpora import TUNING_SITES, Cache, labels
from benchmarks.quality import looks, poured
from benchmarks.quality.measures import group_questions
from benchmarks.quality.report import Inputs
from websim.core.page import Page
from websim.core.settings import Limits, Scoring
from websim.indexer.rendering.renderer import Renderer
from websim.search.engine.presets import named_preset
from websim.search.tuning.fitting import Knob, Pages, fit


def _fit(name: str, pages: Sequence[Page | None], groups: Sequence[Hashable], *knobs: Knob) -> None:
    derived = [page.derived for page in pages if page]
    table = Pages([page.counts for page in derived], np.array([page.look for page in derived]))
    questions = group_questions([group for page, group in zip(pages, groups, strict=True) if page])
    fitted, measure = fit(table, questions, Scoring(), knobs), table.measure(questions)
    for kind, scoring in (
        ("default", Scoring()),
        ("fitted", fitted),
        ("preset", named_preset(name)),
    ):
        powers = f"M = {scoring.powers['text']:g}, N = {scoring.powers['vis']:g}"
        print(f"{name}, {len(derived)} pages, {kind}: {powers}, MAP {measure(scoring):.3f}")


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
    news = [row for row in labels(options.data, "news-2023") if row["split"] == "train"]
    one_of_each_family = {row["family"]: row for row in news if row.get("topic")}.values()
    pages = [inputs.cache.page("news-2023", row["id"]) for row in one_of_each_family]
    _fit("topic", pages, [row["topic"] for row in one_of_each_family], "powers")
    members = looks.documentation(inputs, TUNING_SITES)
    members += [member for member in looks.styled_news(inputs) if not member.held_out]
    _fit("template", looks.pages_of(inputs, members), [m.group for m in members], "powers")
    _fit("clone", both.pages, both.clusters, "powers")


if __name__ == "__main__":
    main()
