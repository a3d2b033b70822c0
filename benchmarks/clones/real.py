"""`match` on real imitations, as pages and as screenshots, cross-validated over their designs.

    python -m benchmarks.clones.real --data DATA --debian DEBIAN --cache CACHE

It also prints the weights for search/clones/likeness.py, fitted on all designs.
"""

import argparse
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.clones.pages import Real, trials
from benchmarks.corpora import Cache, label_rows
from benchmarks.quality.report import indexed, table
from websim.core.page import Page
from websim.indexer.store.store import Store
from websim.search.clones.likeness import SUSPICIOUS, THRESHOLD, Signs
from websim.search.clones.watchlist import Watchlist, aligned

IMITATION, HARD, OTHER = "Real imitations, under the right design", "Hard innocents", "Other pages"
_FOLDS = 4
_LEVELS = THRESHOLD, THRESHOLD * SUSPICIOUS
# The shares of the innocents in training that may reach them by their cues. Most of those pages
# then lose for their other name and colours, which a screenshot cannot show.
_ALARMS = {False: (0.003, 0.03), True: (0.001, 0.01)}


@dataclass(frozen=True)
class Case:
    kind: str
    url: str
    fold: int  # -1: in every training set, and never reported
    candidates: list[tuple[Signs, bool]]  # and whether each is the original

    def judged(self, weights: tuple[float, ...]) -> tuple[float, bool]:
        return max((replace(s, weights=weights).likeness, right) for s, right in self.candidates)


def cases(options: argparse.Namespace, as_screenshots: bool) -> list[Case]:
    """Ordinary pages are also matched against ordinary ones, since sites share their themes."""
    cache = Cache(options.cache)
    rows = label_rows(options.data, "imitations")
    protected = {row["design"]: row for row in rows if row["protected"] == "1"}
    folds = {design: number % _FOLDS for number, design in enumerate(sorted(protected))}
    tuning, held_out = trials(cache, options.data, options.debian).values()

    def made(row: dict[str, str]) -> Page:
        return cache.page("imitations", row["path"])

    def real(pages: list[Real]) -> list[Page]:
        return [cache.page(page.corpus, page.key) for page in pages]

    def fold_of(page: Page) -> int:
        return zlib.crc32(page.info.site.encode()) % _FOLDS

    suspects = [
        (IMITATION, made(row), folds[row["design"]], made(original).info.url)
        for row in rows
        if (original := protected.get(row["design"])) and row["lineage"] != original["lineage"]
    ]
    suspects += [(HARD, p, fold_of(p), "") for p in (made(r) for r in rows if not r["design"])]
    suspects += [(OTHER, page, fold_of(page), "") for page in real(held_out.innocent)]
    themed = [page for page in tuning.innocent if not page.row]
    guarded = list({page.corpus: page for page in themed}.values())[::2]
    strangers = [p for p in tuning.innocent if p.corpus not in {g.corpus for g in guarded}]
    return [
        *_run([made(row) for row in protected.values()], suspects, as_screenshots),
        *_run(
            real(tuning.protected + guarded),
            [(OTHER, page, -1, "") for page in real(strangers)],
            as_screenshots,
        ),
    ]


def _run(protected: list[Page], suspects: list[tuple], as_screenshots: bool) -> list[Case]:
    found = []
    with indexed(protected) as index, Store.open(index.path) as store, store.reader() as reader:
        watchlist = Watchlist(reader, store)
        for kind, page, fold, original in suspects:
            suspect, jpeg = page, page.rendering.screenshot
            if as_screenshots:
                suspect = index.load(jpeg)
            candidates = [
                (aligned(each).signs if each.signs.likeness > 0.2 else each.signs, url == original)
                for each in watchlist.candidates(suspect)
                for url in [each.original.page.info.url]
            ]
            found.append(Case(kind, page.info.url, fold, candidates))
    return found


def fit(training: list[Case], as_screenshots: bool) -> tuple[float, ...]:
    """A logistic regression, stretched so that the two thresholds give the wanted false alarms."""
    pairs = [(signs.cues.terms(), right) for case in training for signs, right in case.candidates]
    terms, right = map(np.array, zip(*pairs, strict=True))
    kept = np.ones(terms.shape[1], bool)
    while True:  # no cue may speak against a likeness
        weights = np.zeros(terms.shape[1])
        weights[kept] = LogisticRegression(C=3, max_iter=1000).fit(terms[:, kept], right).coef_[0]
        if weights[:-1].min() >= 0:
            break
        kept[weights[:-1].argmin()] = False
    innocent = [
        max(weights @ signs.cues.terms() for signs, _ in case.candidates)
        for case in training
        if case.kind != IMITATION
    ]
    cuts = np.quantile(innocent, [1 - share for share in _ALARMS[as_screenshots]])
    slope, shift = np.polyfit(cuts, [np.log(level / (1 - level)) for level in _LEVELS], 1)
    weights *= slope
    weights[-1] += shift
    return tuple(weights.round(2).tolist())


def report(found: list[Case], as_screenshots: bool) -> str:
    weights = [
        fit([case for case in found if case.fold != fold], as_screenshots) for fold in range(_FOLDS)
    ]
    lines, wrong = [], []
    for kind in (IMITATION, HARD, OTHER):
        own = [case for case in found if case.kind == kind and case.fold >= 0]
        judged = [case.judged(weights[case.fold]) for case in own]
        likeness = np.array([level * (right or kind != IMITATION) for level, right in judged])
        counts = ((likeness >= level).sum() for level in _LEVELS)
        lines.append([kind, len(own), *(f"{n} ({n / len(own):.1%})" for n in counts)])
        wrong += (
            f"wrong: {case.url} {level:.2f}"
            for case, level in zip(own, likeness, strict=True)
            if (level >= THRESHOLD * SUSPICIOUS) != (kind == IMITATION)
        )
    header = ["", "Suspects", "`imitation`", "With `suspicious`"]
    return "\n".join([table(header, lines), f"weights: {fit(found, as_screenshots)}", *wrong])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("--data", "--debian", "--cache"):
        parser.add_argument(name, type=Path, required=True)
    options = parser.parse_args()
    for title, as_screenshots in (("Pages", False), ("Screenshots", True)):
        print(title, report(cases(options, as_screenshots), as_screenshots), sep="\n\n", flush=True)


if __name__ == "__main__":
    main()
