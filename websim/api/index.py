"""An open index. Each method hands its job to a module of this package."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self, Unpack

from websim.api import adding, comparing, contents, searching, upkeep
from websim.api.adding import AddArguments
from websim.api.arguments import (
    Names,
    Progress,
    ScoringArguments,
    SearchArguments,
    check_names,
    options_from,
    scoring_from,
)
from websim.api.loading import BrowserArguments, Loaded, Loader, PageRef
from websim.api.matching import MatchArguments, Matching
from websim.api.parts import Parts
from websim.api.reranking import ByLayout
from websim.api.results import Change, Comparison, Hit, Info, Record
from websim.api.scheduling import Connections
from websim.api.verdicts import Verdict
from websim.core.errors import UsageError
from websim.indexer.build.distributed.connecting import Scheduler
from websim.indexer.build.report import Outcome, Report
from websim.indexer.sources.inputs import Source
from websim.indexer.store.store import Store
from websim.search.searcher import Searcher

if TYPE_CHECKING:
    from websim.api.clustering import Clustering
    from websim.api.evaluating import Evaluation
    from websim.api.game.findings import GameReport, Round
    from websim.api.game.table import Game
    from websim.api.inspecting import Inspection
    from websim.api.labels import Labels
    from websim.api.layouts import Wireframe
    from websim.api.training import Training
    from websim.api.tuning import Tuning
    from websim.indexer.store.check import Damage
    from websim.indexer.store.writer import Added
    from websim.search.recall import RecallReport
    from websim.search.vectors import Vectors

Name = str | os.PathLike[str]


class Index:
    """Pages and their vectors, in a folder. Get one from `Index.open`.

    It is thread-safe, and sees what other processes write. One writer works at a time: a call
    that changes the index waits `wait` seconds for its turn, then raises StoreError.
    """

    def __init__(self, parts: Parts, made: Path | None = None) -> None:
        self._parts = parts
        self._made = made
        self._connections = Connections(parts)

    @classmethod
    def open(
        cls,
        path: Name,
        create: bool = False,
        *,
        shards: int | None = None,
        **arguments: Unpack[BrowserArguments],
    ) -> Self:
        """Open the index in a folder. Without `create`, a missing index is an error.

        browser: the path of a Chromium. It starts with the first page that has to be rendered.
        tabs: pages rendered at once.
        limits: a `websim.Limits`.
        proxy: for live pages.
        allow_private: True lets pages lead to private addresses. False refuses even those that
            you name.
        """
        check_names(arguments, BrowserArguments)
        path = Path(path).expanduser()
        made = upkeep.about_to_be_made(path) if create else None
        store = Store.open(path, create=create, shards=shards)
        return cls(Parts(store, Searcher(store), Loader(store, arguments)), made)

    @property
    def path(self) -> Path:
        return self._parts.store.path

    @property
    def version(self) -> str:
        """Changes whenever pages or weights do, so it can key a cache."""
        return contents.version(self._parts)

    def add(self, *sources: Source, **arguments: Unpack[AddArguments]) -> Report:
        """Index folders, files, archives, URL lists, URLs and `Html`. Safe to run again.

        The options are those of `websim index`. `progress(done, total)` and `on_page(outcome)`
        are called for each page. A page that fails is in the report, and raises nothing.
        """
        return adding.add(self._parts, sources, arguments)

    def similar(
        self,
        page: PageRef | None = None,
        *,
        text: str | None = None,
        live: bool = False,
        explain: bool = False,
        rerank: int | None = None,
        max_wireframe_distance: float | None = None,
        scheduler: "Scheduler | None" = None,
        **arguments: Unpack[SearchArguments],
    ) -> list[Hit]:
        """The pages most like an indexed URL or id, a file, `Html`, or some words of `text`.

        k: the most hits to return (10).
        text_power, vis_power, coefficients, preset: the scoring; by default the index's own.
        exact, effort: scan every page, or search wider (above 1) or narrower than usual.
        site, exclude_site, per_site, flag, exclude_flag, min_image_share, max_image_share: filters.
        at: search each URL as it was then. since, until: search every capture in that time.
        live: fetch a URL that the index lacks.
        explain: fill each hit's `terms` and `look`.
        rerank: order this many of the best hits by layout distance, before the cut to k.
        max_wireframe_distance: only pages whose boxes tell their look this well.
        scheduler: search on Dask workers: "local", an address or a `distributed.Client`.
        """
        options = options_from(self._parts.scoring, arguments)
        layout = ByLayout(rerank, max_wireframe_distance)
        parts = self._connections.searching_on(scheduler)
        if page is not None and text is None:
            return searching.similar_to_page(parts, page, options, layout, live, explain)
        if page is None and text is not None:
            return searching.similar_to_words(parts, text, options, layout, explain)
        raise UsageError("give either a page or text")

    def similar_all(
        self,
        *,
        explain: bool = False,
        rerank: int | None = None,
        max_wireframe_distance: float | None = None,
        scheduler: "Scheduler | None" = None,
        progress: Progress | None = None,
        **arguments: Unpack[SearchArguments],
    ) -> Iterator[Hit]:
        """The hits of every indexed page, one page after another. The options are `similar`'s."""
        options = options_from(self._parts.scoring, arguments)
        layout = ByLayout(rerank, max_wireframe_distance)
        parts = self._connections.searching_on(scheduler)
        return searching.similar_to_all(parts, options, layout, explain, progress)

    def compare(
        self,
        a: PageRef,
        b: PageRef,
        *,
        part_a: comparing.Part = None,
        part_b: comparing.Part = None,
        live: bool = False,
        **arguments: Unpack[ScoringArguments],
    ) -> Comparison:
        """How alike two pages are, with this index's term statistics and settings.

        part_a, part_b: compare only a part of that page. It is a block number from `inspect` or a
            range such as "12-20", a tag such as "table" or "table:2", "#id", ".class", words that
            the part shows, or a rectangle (x, y, width, height).
        """
        check_names(arguments, ScoringArguments)
        parts = self._parts
        scoring = scoring_from(parts.scoring, arguments)
        pages = parts.loader.load(a, live), parts.loader.load(b, live)
        return comparing.compare_pages(
            parts.loader, pages, (part_a, part_b), scoring, parts.searcher
        )

    def wireframe(self, page: PageRef, *, live: bool = False) -> "Wireframe":
        """A page drawn from its boxes alone, with pseudo-words for its text."""
        from websim.api.layouts import wireframe_of

        return wireframe_of(self._parts.loader.load(page, live))

    def cluster(
        self,
        by: str = "both",
        *,
        min_size: int = 3,
        threshold: float | None = None,
        site: Names = (),
        exclude_flag: Names = (),
        max_image_share: float = 1.0,
        max_wireframe_distance: float | None = None,
        progress: Progress | None = None,
    ) -> "Clustering":
        """Group the pages by "text", "look" or "both". Iterating the result gives a row a page.

        min_size: the pages of a smaller group are outliers.
        threshold: join groups down to this mean similarity, in place of the natural breaks.
        site, exclude_flag, max_image_share, max_wireframe_distance: which pages take part.
        """
        from websim.api.clustering import cluster

        chosen = SearchArguments(
            site=site, exclude_flag=exclude_flag, max_image_share=max_image_share
        )
        filters = options_from(self._parts.scoring, chosen).filters
        return cluster(
            self._parts, by, min_size, threshold, filters, max_wireframe_distance, progress
        )

    def match(self, *sources: Source, **arguments: Unpack[MatchArguments]) -> Iterator[Verdict]:
        """Which indexed page, if any, each suspect imitates. The sources are those of `add`.

        own: domains that are exempt, besides the sites of the indexed pages.
        only_own: those sites are not exempt, as on a host that strangers share.
        threshold: the least likeness of an imitation (0.45).
        evidence: a folder for a picture of each imitation beside its original.
        resume: a file of verdicts. The suspects in it are not judged again, and new ones join it.
        defang: write suspects' URLs as hxxps://example[.]org.
        delay: seconds between requests to one host.
        """
        return Matching(self._parts, sources, arguments).verdicts()

    def inspect(self, page: PageRef, *, live: bool = False) -> "Inspection":
        """A page's blocks and their classes, its visual attributes and its top terms."""
        from websim.api.inspecting import inspect_page

        parts = self._parts
        return inspect_page(parts.loader, page, live, parts.scoring, parts.searcher)

    def load(self, page: PageRef, *, live: bool = False) -> Loaded:
        """Render a page once, without indexing it, to give it to several queries."""
        return self._parts.loader.load(page, live)

    def history(self, page: Name) -> list[Change]:
        """A URL's captures, oldest first, with how alike each is to the one before."""
        return comparing.history(self._parts, page)

    def get(self, page: Name) -> Record:
        """The indexed page of a URL, an id or a path. Raises UnknownPageError."""
        info = self._parts.loader.get(page)
        return contents.record_of(info, self._parts.store.derived(info.id))

    def screenshot(self, page: Name) -> bytes:
        """A small JPEG of an indexed page's first screen."""
        return self._parts.store.screenshot(self._parts.loader.get(page).id)

    def sample(self, count: int = 1, *, seed: int | None = None) -> list[Record]:
        """Up to `count` different pages, drawn at random."""
        return contents.sample(self._parts, count, seed)

    def export(self, *, all_captures: bool = False) -> Iterator[Record]:
        """One record for each page."""
        return contents.export(self._parts.store, all_captures)

    def vectors(self, **arguments: Unpack[ScoringArguments]) -> "Vectors":
        """`ids`, `urls`, `text` (SciPy CSR) and `visual`: rows whose products are the scores."""
        check_names(arguments, ScoringArguments)
        return self._parts.searcher.vectors(scoring_from(self._parts.scoring, arguments))

    def info(self) -> Info:
        return contents.describe(self._parts.store)

    def failures(self) -> Iterator[Outcome]:
        """The pages that failed or were skipped, each with its reason."""
        return map(Outcome.of, self._parts.store.problems())

    def check(self, *, progress: Progress | None = None) -> "list[Damage]":
        """Read everything, and name what is damaged. An empty list means a sound index."""
        from websim.indexer.store.check import check

        return check(self._parts.store, progress)

    def remove(self, *pages: Name, site: str | None = None, wait: float = 0.0) -> list[str]:
        """Remove captures by id, or all captures of URLs or of a site. Returns their ids."""
        return upkeep.remove(self._parts, pages, site, wait)

    def rebuild(
        self, *, model: Name | None = None, wait: float = 0.0, progress: Progress | None = None
    ) -> None:
        """Make the FAISS files anew, and the vectors too if the model is another. No browser.

        model: a file from `train`, or "default" to go back to the shipped classifier.
        """
        upkeep.rebuild(self._parts, model, wait, progress)

    def merge(self, *others: Name, wait: float = 0.0, progress: Progress | None = None) -> "Added":
        """Copy in the pages of other indexes, which stay as they are."""
        return upkeep.merge(self._parts.store, others, wait, progress)

    def tune(
        self,
        labels: "Labels | None" = None,
        *,
        fit: Names = ("powers", "coefficients"),
        dry_run: bool = False,
        seed: int = 0,
        wait: float = 0.0,
    ) -> "Tuning":
        """Fit the scoring to labels, and save it if it does better on a held-out third.

        labels: a file, a mapping from page to group, or tuples (page, page) or (page, page, grade).
        fit: any of "powers" (M and N), "coefficients" and "look" (the weights of its parts).

        Without labels, it fits the weights of the look to the game's agreements.
        """
        from websim.api.tuning import tune, tune_by_game

        if labels is None:
            return tune_by_game(self._parts, dry_run, seed, wait)
        return tune(self._parts, labels, fit, dry_run, seed, wait)

    def set_scoring(self, *, wait: float = 0.0, **arguments: Unpack[ScoringArguments]) -> None:
        """Save a preset, powers or coefficients as the index's own scoring."""
        from websim.api.tuning import save_scoring

        check_names(arguments, ScoringArguments)
        save_scoring(self._parts, scoring_from(self._parts.scoring, arguments), wait)

    def game(self, *, save: bool = True, seed: int | None = None) -> "Game":
        """A table for the perception game. With `save` off, its rounds stay in memory."""
        from websim.api.game.table import Game

        return Game(self._parts, save, seed)

    def game_export(self, *, all_rounds: bool = False) -> "list[Round]":
        """The rounds on which two players agreed, or all, oldest first."""
        from websim.api.game.findings import rounds

        return rounds(self._parts.store, agreed_only=not all_rounds)

    def game_report(self) -> "GameReport":
        """How often players agree, and how often websim predicts their choice."""
        from websim.api.game.findings import report

        return report(self._parts.store)

    def train(self, labels: Name, out: Name) -> "Training":
        """Train a block classifier on a table of `url`, `block_class` and `text`, for `rebuild`."""
        from websim.api.training import train

        return train(self._parts, Path(labels), Path(out))

    def bench_recall(
        self,
        *,
        ks: Sequence[int] = (1, 10, 100),
        queries: int = 200,
        seed: int = 0,
        progress: Progress | None = None,
        **arguments: Unpack[SearchArguments],
    ) -> "RecallReport":
        """Recall and speed against the exact scan, at several efforts, on sampled pages."""
        from websim.search.recall import measure_recall

        options = options_from(self._parts.scoring, arguments)
        return measure_recall(
            self._parts.searcher, options, tuple(ks), queries=queries, seed=seed, progress=progress
        )

    def bench_labels(
        self,
        labels: "Labels",
        *,
        run: Name | None = None,
        qrels: Name | None = None,
        progress: Progress | None = None,
        **arguments: Unpack[SearchArguments],
    ) -> "Evaluation":
        """Precision, recall and nDCG at k against labels. `run` and `qrels` are TREC files out."""
        from websim.api.evaluating import evaluate

        options = options_from(self._parts.scoring, arguments)
        return evaluate(self._parts, labels, options, run, qrels, progress)

    def close(self) -> None:
        self._connections.close()
        self._parts.loader.close()
        self._parts.store.close()

    def __len__(self) -> int:
        return len(self._parts.store)

    def __contains__(self, page: Name) -> bool:
        return self._parts.loader.lookup(page) is not None

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, _: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        """An error takes back an index that this `with` block made and left empty."""
        try:
            if self._made and isinstance(error, Exception):
                upkeep.discard_if_empty(self._parts.store, self._made)
        finally:
            self.close()
