"""`match` on real imitations, as pages and as screenshots, cross-validated over their brands.

    python -m benchmarks.clones.real --data DATA --debian DEBIAN --cache CACHE --shots SHOTS

SHOTS is a folder that screenshots are kept in. The benchmark needs the extra `ocr`. It also prints
the weights for search/clones/likeness.py, fitted on all designs.
"""

import argparse
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.clones import shots
from benchmarks.clones.pages import Real, trials
from benchmarks.corpora import Cache, label_rows, labels, render_saved
from benchmarks.quality import appearance
from benchmarks.quality.measures import Rows
from benchmarks.quality.report import Inputs, indexed, table
from websim.core.page import Page
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.store.store import Store
from websim.indexer.vectors.traits import LATEST, visual_vectors
from websim.search.clones.likeness import SUSPICIOUS, THRESHOLD, Seen, Signs
from websim.search.clones.profiles import Suspect
from websim.search.clones.watchlist import Watchlist

IMITATION, OWN = "Real imitations, under the right design", "The protected page, in 12 windows"
HARD, OTHER, TEXTS = "Hard innocents", "Home pages", "Articles and documentation"
_LEVELS = THRESHOLD, THRESHOLD * SUSPICIOUS
_ALARMS = 0.02  # the share of the innocents in training that may be suspicious
_SURER = 2.0  # in log-odds, how much likelier an imitation is than that
_FURTHER_LISTS = 3  # in training, other pages of each design are protected too, among strangers
_HOME_PAGES = "kreuzer-blocks"


@dataclass(frozen=True)
class Candidate:
    signs: Signs
    design: str  # empty for a page of none
    url: str
    looks: Rows  # the suspect's and its own

    def under(self, look_weights: tuple[float, ...]) -> Signs:
        vectors, cues = visual_vectors(self.looks, look_weights), self.signs.cues
        vis_sim = float(vectors[0] @ vectors[1])
        look = vis_sim if cues.look == self.signs.vis_sim else min(vis_sim, cues.look)
        return replace(self.signs, vis_sim=vis_sim, cues=cues._replace(look=look))


@dataclass(frozen=True)
class Case:
    kind: str
    url: str
    design: str
    is_reported: bool
    candidates: list[Candidate]


def brand_of(design: str) -> str:
    return design.partition("-")[0]


class Cases:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options, self._cache = options, Cache(options.cache)
        rows = label_rows(options.data, "imitations")
        self._rows = sorted(rows, key=lambda row: row["protected"] != "1")
        designs = sorted({row["design"] for row in rows} - {""})
        self._by_design = [[r for r in self._rows if r["design"] == each] for each in designs]
        self.brands = sorted(set(map(brand_of, designs)))
        self._trials = trials(self._cache, options.data, options.debian)
        homes = [Real(_HOME_PAGES, r["id"], r) for r in labels(options.data, _HOME_PAGES)]
        self._homes = self._strangers(homes)

    def _strangers(self, pages: list[Real]) -> list[Real]:
        """Without the pages of the brands themselves."""
        others = (p for p in pages if not any(b in str(p.row.get("site")) for b in self.brands))
        return [page for page in others if self._cache.rendering(page.corpus, page.key)]

    def _suspects(self, seen: Seen) -> Iterator[tuple[str, Page, dict[str, str]]]:
        data, cache = self._options.data, self._cache
        files = [
            (IMITATION if row["design"] else HARD, data / "imitations" / row["path"], row)
            for row in self._rows
        ]
        if seen == "page":
            yield from (
                (kind, cache.page("imitations", row["path"]), row) for kind, _, row in files
            )
            yield from ((OTHER, cache.page(p.corpus, p.key), {}) for p in self._homes)
            texts = self._strangers(self._trials["held out"].innocent)[::3]
            yield from (
                (TEXTS, cache.page(p.corpus, p.key), {}) for p in texts if p not in self._homes
            )
            return
        files += [(OTHER, data / _HOME_PAGES / page.row["file"], {}) for page in self._homes]
        wanted = [(kind, path, row, shots.desktop_for(path)) for kind, path, row in files]
        wanted += [
            (OWN, path, row, window)
            for _, path, row in files[: len(self._by_design)]
            for window in shots.DESKTOPS + shots.OTHERS + shots.PHONES
            if seen != "thumbnail"
        ]
        shots.take(self._options.shots, [(path, window) for _, path, _, window in wanted])
        for kind, path, row, window in wanted:
            place = shots.place(self._options.shots, path, window)
            yield kind, shots.page_of(place, seen), row

    def of(self, seen: Seen) -> list[Case]:
        """The first list holds the pages that the set marks as protected."""
        with ExitStack() as stack:
            lists = []
            for number in range(_FURTHER_LISTS + 1):
                rows = [each[number] for each in self._by_design]
                pages = [self._cache.page("imitations", row["path"]) for row in rows]
                guarded = self._homes[number::15] if number else []
                pages += [self._cache.page(page.corpus, page.key) for page in guarded]
                store = stack.enter_context(Store.open(stack.enter_context(indexed(pages)).path))
                reader = stack.enter_context(store.reader())
                by_url = {page.info.url: row for page, row in zip(pages, rows, strict=False)}
                lists.append((Watchlist(reader, store), by_url, [p.key for p in guarded]))
            statistics, found = reader.collection().statistics, []
            for kind, page, row in self._suspects(seen):
                suspect, url = Suspect(page, statistics), page.info.url
                turn = 1 + zlib.crc32(url.encode()) % _FURTHER_LISTS
                for number, (watchlist, by_url, guarded) in enumerate(lists):
                    lineages = {each["lineage"] for each in by_url.values()}
                    is_protected = row.get("lineage") in lineages or any(k in url for k in guarded)
                    is_spared = number and (
                        kind in (OWN, TEXTS) or (kind == OTHER and number != turn)
                    )
                    if not is_spared and (kind == OWN or not is_protected):
                        candidates = list(_candidates(watchlist, suspect, by_url))
                        found.append(Case(kind, url, row.get("design", ""), not number, candidates))
        return found

    def look_weights(self) -> dict[str, tuple[float, ...]]:
        """For each brand, those that are fitted without it."""
        with Renderer() as renderer:
            render_saved(self._cache, renderer, self._options.data, "imitations")
            inputs = Inputs(self._options.data, self._options.debian, self._cache, renderer)
            designs, *others = appearance.training_sets(inputs)
        names = [name for name, weight in LATEST.named(None).items() if weight]
        brands = np.array(list(map(brand_of, designs.groups)))
        return {
            brand: tuple(appearance.fit([designs.only(brands != brand), *others], names))
            for brand in self.brands
        }


def _candidates(watchlist: Watchlist, suspect: Suspect, rows: dict) -> Iterator[Candidate]:
    for found in watchlist.candidates(suspect):
        original = found.original.page
        could_count = max(found.signs.wording, found.signs.cues.picture) > 0.25
        signs = found.aligned().signs if could_count else replace(found.signs, layout_distance=None)
        looks = np.array([suspect.page.derived.look, original.derived.look])
        url = original.info.url
        yield Candidate(signs, rows.get(url, {}).get("design", ""), url, looks)


def fit(cases: list[Case], look_weights: tuple[float, ...], without: str = "") -> tuple[float, ...]:
    """A logistic regression, stretched so that the two thresholds give the wanted false alarms."""
    terms, right, suspects = [], [], []
    for case in (case for case in cases if case.kind != TEXTS):
        for each in case.candidates:
            is_right = bool(case.design) and each.design == case.design
            is_sibling = case.design and brand_of(each.design) == brand_of(case.design)
            is_held_out = without and brand_of(each.design) == without
            if not is_held_out and (is_right or not is_sibling):
                terms.append(each.under(look_weights).cues.terms())
                right.append(is_right)
                suspects.append(case.url)
    terms, right = np.array(terms), np.array(right)
    kept = terms.any(axis=0)
    while True:  # no cue may speak against a likeness
        weights = np.zeros(terms.shape[1])
        weights[kept] = LogisticRegression(C=3, max_iter=1000).fit(terms[:, kept], right).coef_[0]
        if weights[:-1].min() >= 0:
            break
        kept[weights[:-1].argmin()] = False
    highest: dict[str, float] = {}
    for url, odds in zip(np.array(suspects)[~right], terms[~right] @ weights, strict=True):
        highest[url] = max(odds, highest.get(url, odds))
    cuts = np.quantile(list(highest.values()), 1 - _ALARMS) + np.array([_SURER, 0])
    slope, shift = np.polyfit(cuts, [np.log(level / (1 - level)) for level in _LEVELS], 1)
    weights *= slope
    weights[-1] += shift
    return tuple(weights.round(2).tolist())


def report(cases: list[Case], look_weights: dict[str, tuple[float, ...]]) -> str:
    brands = list(look_weights)

    def fold(case: Case) -> str:
        return brand_of(case.design) or brands[zlib.crc32(case.url.encode()) % len(brands)]

    levels: dict[str, list[float]] = {kind: [] for kind in (IMITATION, OWN, HARD, OTHER, TEXTS)}
    wrong = []
    for brand, look in look_weights.items():
        weights = fit([case for case in cases if fold(case) != brand], look, without=brand)
        for case in (case for case in cases if case.is_reported and fold(case) == brand):
            judged = [(replace(c.under(look), weights=weights), c) for c in case.candidates]
            signs, best = max(judged, key=lambda each: each[0].rank(THRESHOLD))
            level = signs.likeness * (best.design == case.design or not case.design)
            levels[case.kind].append(level)
            if level < THRESHOLD if case.design else level >= THRESHOLD * SUSPICIOUS:
                found = f"{signs.likeness:.2f} {signs.reason} {signs.identity} {best.design}"
                wrong.append(f"wrong: {case.url} {found}")
    lines = [
        [kind, len(found), *(f"{n} ({n / len(found):.1%})" for n in counts)]
        for kind, found in levels.items()
        if found
        for counts in [[(np.array(found) >= level).sum() for level in _LEVELS]]
    ]
    header = ["", "Suspects", "`imitation`", "With `suspicious`"]
    return "\n".join([table(header, lines), f"weights: {fit(cases, LATEST.weights)}", *wrong])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("--data", "--debian", "--cache", "--shots"):
        parser.add_argument(name, type=Path, required=True)
    cases = Cases(parser.parse_args())
    look_weights = cases.look_weights()
    for seen in ("page", "screenshot", "pixels", "thumbnail"):
        print(seen, report(cases.of(seen), look_weights), sep="\n\n", flush=True)


if __name__ == "__main__":
    main()
