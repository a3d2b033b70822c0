"""Which real pages are protected and which are innocent, for tuning and for the report."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.clones.disguises import KINDS, TUNED_ON
from benchmarks.corpora import (
    HELD_OUT_SITES,
    LABELLED,
    TUNING_SITES,
    Cache,
    labelled_capture,
    labels,
    saved_capture,
    site_files,
)
from websim.core.capture import Capture
from websim.core.identity import site_of
from websim.indexer.rendering.renderer import Renderer

_HOME_PAGES = "kreuzer-blocks"
_TUNING_PAGES, _REPORTED_PAGES = 27, 153
_KINDS_PER_PAGE = 3
_INNOCENT_PER_SITE = 500


@dataclass(frozen=True)
class Real:
    corpus: str
    key: str
    row: dict[str, Any]

    @property
    def owners(self) -> set[str]:
        """Its site, and the family of sites that share its template."""
        names = (self.row.get(name) for name in ("site", "family"))
        return {site_of(f"http://{name}") or name for name in names if name} or {self.corpus}

    def capture(self, data: Path, debian: Path) -> Capture:
        if self.corpus in LABELLED:
            return labelled_capture(data, self.corpus, self.row)
        return saved_capture(debian / "usr" / "share", self.key, self.corpus)


@dataclass(frozen=True)
class Trial:
    protected: list[Real]
    innocent: list[Real]
    kinds: list[str]

    def clones(self) -> Iterator[tuple[str, Real]]:
        """The kinds go round, so that each page gets a few and each kind as many pages."""
        for number, page in enumerate(self.protected):
            for turn in range(_KINDS_PER_PAGE):
                yield self.kinds[(number * _KINDS_PER_PAGE + turn) % len(self.kinds)], page


def trials(cache: Cache, data: Path, debian: Path) -> dict[str, Trial]:
    """The two share no protected site, and no innocent page shares one with a protected page."""

    def rendered(corpus: str) -> set[str]:
        return {key for key, problem in cache.problems(corpus).items() if not problem}

    def sites(names: dict[str, str]) -> list[Real]:
        return [
            Real(site, key, {})
            for site in names
            for keys in [rendered(site)]
            for key in site_files(debian, site)[:_INNOCENT_PER_SITE]
            if key in keys
        ]

    web = [
        Real(name, row["id"], row)
        for name in LABELLED
        for keys in [rendered(name)]
        for row in labels(data, name)
        if row["id"] in keys
    ]
    random.Random(0).shuffle(web)
    train = [page for page in web if page.row.get("split") == "train"]
    test = [page for page in web if page.row.get("split") != "train"]
    # Home pages come with their images, so the test split is filled up with those.
    wanted = [*_styled(test), *(page for page in train if page.corpus == _HOME_PAGES)]
    reported = _one_per_site(wanted)[:_REPORTED_PAGES]
    train = _apart_from(reported, train)
    tuning = _one_per_site(_styled(train))[:_TUNING_PAGES]
    return {
        "tuning": Trial(tuning, _apart_from(tuning, train) + sites(TUNING_SITES), list(TUNED_ON)),
        "held out": Trial(
            reported, _apart_from(reported, test) + sites(HELD_OUT_SITES), list(KINDS)
        ),
    }


def clone_capture(kind: str, page: Real, cache: Cache, data: Path, debian: Path) -> Capture:
    _, rendering = cache.rendering(page.corpus, page.key)
    rng = random.Random(f"{kind} {page.key}")
    clone = KINDS[kind](page.capture(data, debian), rendering, rng)
    return replace(clone, url=f"https://{kind}.invalid/{page.key}", site=f"{kind}.invalid")


def render_clones(trial: Trial, cache: Cache, clones: Cache, data: Path, debian: Path) -> None:
    with Renderer() as renderer:
        for kind in trial.kinds:
            reads = {
                page.key: partial(clone_capture, kind, page, cache, data, debian)
                for its_kind, page in trial.clones()
                if its_kind == kind
            }
            clones.render(renderer, kind, reads)


def _styled(pages: list[Real]) -> list[Real]:
    return [page for page in pages if page.corpus == _HOME_PAGES or page.row.get("likely_styled")]


def _one_per_site(pages: list[Real]) -> list[Real]:
    chosen: list[Real] = []
    taken: set[str] = set()
    for page in pages:
        if not page.owners & taken:
            chosen.append(page)
            taken |= page.owners
    return chosen


def _apart_from(protected: list[Real], pages: list[Real]) -> list[Real]:
    taken = set().union(*(page.owners for page in protected))
    return [page for page in pages if not page.owners & taken]
