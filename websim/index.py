"""An open index. Each method hands a Reader to one feature, which is loaded on first use."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from websim import migrations
from websim.core.arguments import Name, Names, Part, Progress, When, check_names
from websim.core.errors import UsageError
from websim.core.filters import FilterArguments, Filters, UndatedFilterArguments
from websim.core.page import Page
from websim.indexer.build import adding
from websim.indexer.build.adding import AddArguments
from websim.indexer.build.loading import BrowserArguments, Loader, PageRef
from websim.indexer.build.report import Outcome, Report
from websim.indexer.sources.inputs import OpenPage, Source, Sources
from websim.indexer.store.folder import about_to_be_made
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store, read_at
from websim.indexer.store.writer import Added, Writer, discard_if_empty
from websim.reports.displays import DisplayedStream
from websim.search.clones.verdicts import MatchArguments, Verdict
from websim.search.contents import records
from websim.search.contents.info import Info, describe, version
from websim.search.engine.arguments import (
    ScoringArguments,
    SearchArguments,
    check_scoring_names,
    options_from,
    scoring_of,
)
from websim.search.engine.exponents import Exponents
from websim.search.engine.presets import AUTO
from websim.search.similar.hits import Hit
from websim.search.similar.reranking import Reranker
from websim.search.similar.searching import Similar
from websim.workers.scheduling import Connections, Scheduler, build_on

if TYPE_CHECKING:
    from websim.indexer.meaning import EncoderRef
    from websim.indexer.store.check import Damage
    from websim.search.changes.differing import PageDifference
    from websim.search.changes.history import Change
    from websim.search.changes.results import Changes
    from websim.search.clusters.clustering import Clustering
    from websim.search.compare.comparing import Comparison
    from websim.search.contents.vectors import Vectors
    from websim.search.duplicates.deduping import Decision
    from websim.search.engine.recall import RecallReport
    from websim.search.game.findings import GameReport, Round
    from websim.search.game.table import Game
    from websim.search.inspection.inspecting import Inspection
    from websim.search.inspection.wireframes import Wireframe
    from websim.search.parts.finding import FoundPart
    from websim.search.redirects.redirects import Redirects
    from websim.search.tuning.evaluating import Evaluation
    from websim.search.tuning.labels import Labels
    from websim.search.tuning.training import Training
    from websim.search.tuning.tune import Tuning

T = TypeVar("T")


class Index:
    """Pages and their vectors, in a folder. Get one from `Index.open`.

    It is thread-safe. Each call reads one state of the index, the latest when it begins, and so
    does an iterator that it returns. These arguments and errors are the same in every method:

    page: an indexed URL or id, a file, `Html`, `Screenshot`, an open Playwright page, or what
        `load` gave. A screenshot whose words were not read is compared by look alone.
    live: fetch a URL that the index lacks; otherwise that raises UnknownPageError.
    wait: seconds to wait for another writer, after which the call raises StoreError.
    progress: called with how many are done, and of how many if that is known. It is also called
        while work waits, and an exception from it stops that work.

    An argument that cannot work raises UsageError, and a damaged or closed index StoreError.
    Rendering a page can raise SourceError (unreadable), PageError (does not render) and
    BrowserError (no Chromium starts).
    """

    def __init__(self, store: Store, loader: Loader, made: Path | None = None) -> None:
        self._store = store
        self._loader = loader
        self._made = made
        self._connections = Connections()

    @classmethod
    def open(
        cls,
        path: Name,
        create: bool = False,
        *,
        shards: int | None = None,
        encoder: "EncoderRef | None" = None,
        **arguments: Unpack[BrowserArguments],
    ) -> Self:
        """Open the index in the folder `path`. One of an earlier format is first migrated.

        create: make it if it is missing, with so many `shards` (1).
        encoder: the index's own encoder, if that is an object or has moved to another folder.
        browser: the path of a Chromium. It starts with the first page that has to be rendered.
        tabs: pages rendered at once.
        limits: a `websim.Limits`.
        proxy: for live pages.
        allow_private: True lets pages lead to private addresses. False refuses even those that
            you name.

        Returns the index, which `close` or a `with` block closes. Raises StoreError if the folder
        is missing, no index, damaged, of a newer format, or of an earlier one and read-only.
        """
        check_names(arguments, BrowserArguments)
        path = Path(path).expanduser()
        loader = Loader(arguments)
        made = about_to_be_made(path) if create else None
        store = migrations.open_store(path, create, shards)
        if encoder is not None:
            from websim.indexer import meaning

            with contextlib.ExitStack() as unless_accepted:
                unless_accepted.callback(store.close)
                meaning.lend(encoder, store.settings.extras.encoder)
                unless_accepted.pop_all()
        return cls(store, loader, made)

    @property
    def path(self) -> Path:
        """The index's folder."""
        return self._store.path

    @property
    def version(self) -> str:
        """Changes whenever pages or weights do, so it can key a cache."""
        with self._store.reader() as reader:
            return version(reader)

    def add(
        self, *sources: Source | OpenPage | Sources, **arguments: Unpack[AddArguments]
    ) -> Report:
        """Index `sources`, or lists or generators of them. It is safe to run again.

        sources: folders, files, archives, feeds (JSON Lines or Parquet with `url` and `html`), URL
            lists, URLs, `Html`, `Screenshot` and open Playwright pages. A folder's pictures are
            screenshots if it holds no HTML page, or if they are named after a URL.
        scripts, viewport, user_agent: how pages are rendered; the first pages fix the viewport.
        include, exclude, sample: which pages are taken, by patterns of their URL or at random.
        site: the site of saved pages that name none.
        render: False, like `no_render=True`, reads only the markup and needs no browser. Such pages
            have no look until a later call renders them.
        phone: keep a phone's layout of all these pages, and render those again that lack it.
        frames: take the frames in an archive or HAR as pages too.
        meta: labels for these pages, such as {"crawl": "2024"}. Indexed ones are not rendered
            again for it, and an empty value takes a label away.
        replay_url: from now on, where a capture opens in your pywb or Wayback, such as
            "http://localhost:8080/crawl/{timestamp}/{url}". It needs no source, and "" removes it.
        parts: from now on, the index also stores the parts of its pages.
        encoder: from now on, it stores their meanings. A sentence encoder's name or folder, or an
            object with `encode(texts)`.
        dry_run: only list the pages. retry_failed: also try those that failed before.
        depth, max_pages, same_site, robots, sitemaps: crawl from the URLs.
        delay: seconds between requests to a host. save_warc: a file for all that is fetched.
        scheduler: build on Dask workers: "local", an address or a `distributed.Client`.
        on_page: called with each page's `Outcome`.

        Returns a `Report`. A page that fails is in it, and raises nothing. Raises SourceError if
        a source is missing or none holds a page, and ClusterError if the workers fail.
        """
        on_workers = partial(build_on, self._store, self._loader)
        return adding.add(self._store, self._loader, sources, arguments, on_workers)

    def similar(
        self,
        page: PageRef | None = None,
        *,
        text: str | None = None,
        part: Part | None = None,
        live: bool = False,
        explain: bool = False,
        rerank: int | None = None,
        max_wireframe_distance: float | None = None,
        scheduler: "Scheduler | None" = None,
        **arguments: Unpack[SearchArguments],
    ) -> list[Hit]:
        """The pages most like a `page`, or those that best answer the words of `text`.

        text: words, and phrases in quotes. Each hit then has a `snippet`.
        part: find parts like this one of the page: a CSS selector, or as in `compare`.
        k: the most hits to return (10). min_score: the least score of a hit.
        text_power, vis_power, link_power, meaning_power, coefficients, preset: the scoring; by
            default the index's own. An unstyled page is ranked by text, unless you set vis_power.
        exact, effort: scan every page, or search wider (above 1) or narrower than usual.
        site, exclude_site, flag, exclude_flag, min_image_share, max_image_share, kind, language,
            url_prefix, where: filters. per_site, per_url: the most hits from one site or URL.
        at: search each URL as it was then. since, until: search every capture in that time.
        explain: fill each hit's `terms`, `look` and `links`.
        rerank: order this many of the best hits by layout distance, before the cut to k.
        max_wireframe_distance: only pages whose boxes tell their look this well.
        scheduler: search on Dask workers: "local", an address or a `distributed.Client`.

        Returns the hits, best first. Raises UnknownPageError for a page that the index lacks.
        """
        workers = None if scheduler is None else self._connections.to(scheduler)
        if (page is None) == (text is None):
            raise UsageError("give either a page or text")
        if page is None and part is not None:
            raise UsageError("words have no parts; give the page that the part is in")
        with self._store.reader() as reader:
            layout = Reranker(reader, rerank, max_wireframe_distance)
            exponents = Exponents(reader, arguments, workers)
            similar = Similar(reader, exponents, layout, explain)
            if page is None:
                return similar.to_words(text or "")
            found = self._loader.resolve(reader, page, live, exponents.options.filters.get("at"))
            if part is None:
                return similar.to_page(found)
            return similar.to_part(reader.whole(found), part)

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
        """Yields the hits of every indexed page, one page after another. See `similar`."""
        workers = None if scheduler is None else self._connections.to(scheduler)

        def hits(reader: Reader) -> Iterator[Hit]:
            layout = Reranker(reader, rerank, max_wireframe_distance)
            exponents = Exponents(reader, arguments, workers)
            return Similar(reader, exponents, layout, explain).to_all(progress)

        return self._stream(hits)

    def parts(self, page: PageRef, *, live: bool = False) -> "list[FoundPart]":
        """Returns the forms, tables, menus, lists and cards of a `page`, for `similar`."""
        from websim.search.parts.finding import parts_in

        return parts_in(self.load(page, live=live))

    def compare(
        self,
        a: PageRef,
        b: PageRef,
        *,
        part_a: Part | None = None,
        part_b: Part | None = None,
        live: bool = False,
        **arguments: Unpack[ScoringArguments],
    ) -> "Comparison":
        """How alike the pages `a` and `b` are, with this index's term statistics and settings.

        part_a, part_b: compare only a part of that page. It is a block number from `inspect` or a
            range such as "12-20", a tag such as "table" or "table:2", "#id", ".class", words that
            the part shows, or a rectangle (x, y, width, height).

        The scoring is set as in `similar`. Returns a `Comparison`. Raises UsageError if a page
        has no such part.
        """
        from websim.search.compare.comparing import compare_pages

        check_scoring_names(arguments, ScoringArguments)
        with self._store.reader() as reader:
            exponents = Exponents(reader, arguments)
            pages = self._loader.load(reader, a, live), self._loader.load(reader, b, live)
            return compare_pages(reader, pages, (part_a, part_b), exponents.for_pair(*pages))

    def wireframe(self, page: PageRef, *, live: bool = False) -> "Wireframe":
        """Returns the `page` drawn from its boxes alone, with pseudo-words for its text."""
        from websim.search.inspection.wireframes import wireframe_of

        return wireframe_of(self.load(page, live=live))

    def cluster(
        self,
        by: str = "both",
        *,
        min_size: int = 3,
        threshold: float | None = None,
        max_wireframe_distance: float | None = None,
        progress: Progress | None = None,
        **arguments: Unpack[FilterArguments],
    ) -> "Clustering":
        """Group the pages `by` "text", "look" or "both".

        min_size: the pages of a smaller group are outliers.
        threshold: join groups down to this mean similarity, in place of the natural breaks.
        max_wireframe_distance, and the filters of `similar`: which pages take part.

        Returns a `Clustering`. Iterating it gives a row for each page.
        """
        from websim.search.clusters.clustering import cluster

        filters = _filters(arguments, FilterArguments)
        with self._store.reader() as reader:
            return cluster(
                reader, by, min_size, threshold, filters, max_wireframe_distance, progress
            )

    def dedupe(
        self,
        *,
        prefer: Names = (),
        overlap: float | None = None,
        explain: bool = False,
        progress: Progress | None = None,
        **arguments: Unpack[FilterArguments],
    ) -> "list[Decision]":
        """For every page: keep it, or which kept page it repeats. Nothing is removed.

        A page is dropped only if it has nothing of its own to say.

        prefer: of copies, keep the one whose URL matches, as for `include`. The first pattern wins.
        overlap: drop a page on the same subject if a kept page has this share of its main text,
            whatever the rest says.
        explain: fill each row's `passages` with the words that differ.
        The filters of `similar` choose the pages.

        Returns a `Decision` for each. A kept page is followed by its duplicates.
        """
        from websim.search.duplicates.deduping import dedupe

        filters = _filters(arguments, FilterArguments)
        with self._store.reader() as reader:
            return dedupe(reader, filters, prefer, overlap, explain, progress)

    def changes(
        self,
        from_: When | None = None,
        to: When | None = None,
        *,
        page: Name | None = None,
        old: Name | None = None,
        new: Name | None = None,
        progress: Progress | None = None,
        **arguments: Unpack[UndatedFilterArguments],
    ) -> "Changes":
        """How each URL changed between the ends of the dates `from_` and `to` (now).

        page: only its URL. Without `from_`, its last two captures are compared.
        old, new: in place of dates, two folders, archives or URL prefixes that the index holds.
        The filters of `similar`, without its dates, choose the URLs.

        Returns `Changes`, with a row for each URL. Raises UsageError if `from_` is not the earlier.
        """
        from websim.search.changes.changes import changes, sides_for

        filters = _filters(arguments, UndatedFilterArguments)
        reopen = partial(read_at, self.path.absolute())
        with self._store.reader() as reader:
            sides = sides_for(reader, page, from_, to, old, new)
            return changes(reader, reopen, sides, page, filters, progress)

    def difference(self, before: Name | None, after: Name | None) -> "PageDifference":
        """Returns the words, links and pictures that differ between two indexed captures."""
        from websim.search.changes.comparing import Comparer

        with self._store.reader() as reader:
            old, new = (reader.get(page) if page else None for page in (before, after))
            return Comparer(reader).difference(old, new)

    def redirects(
        self,
        from_: When | None = None,
        to: When | None = None,
        *,
        old: Name | None = None,
        new: Name | None = None,
        progress: Progress | None = None,
        **arguments: Unpack[UndatedFilterArguments],
    ) -> "Redirects":
        """Where each URL of the end of the date `from_` went by the end of `to` (now).

        old, new: in place of the dates, two sources or URL prefixes that the index holds.
        The filters of `similar`, without its dates, choose the old URLs.

        Returns `Redirects`, with a row for each old URL that the new site lacks, and its `rules`.
        What was decided in the web interface applies.
        """
        from websim.search.redirects.redirects import redirects
        from websim.search.sides import sides_of

        filters = _filters(arguments, UndatedFilterArguments)
        with self._store.reader() as reader:
            return redirects(reader, sides_of(reader, from_, to, old, new), filters, progress)

    def match(
        self,
        *sources: Source | OpenPage | Sources | bytes,
        html: Name | None = None,
        **arguments: Unpack[MatchArguments],
    ) -> DisplayedStream[Verdict]:
        """Which indexed page, if any, each suspect imitates.

        sources: those of `add`. Every picture in a folder that none of its pages uses is a suspect.
        own: domains that are exempt, besides the sites of the indexed pages.
        only_own: those sites are not exempt, as on a host that strangers share.
        threshold: the least likeness of an imitation (0.45). From two thirds of it, a page is
            `suspicious`.
        evidence: a folder for a picture of each such page beside its original.
        html: a file for a report, which is written when the iterator ends or is closed.
        resume: a file of verdicts. The suspects in it are not judged again, and new ones join it.
        defang: write suspects' URLs as hxxps://example[.]org.
        delay: seconds between requests to one host.
        allow_post: a live suspect's scripts may send POST requests for their content.
        no_sandbox: fetch URLs even where the browser has no sandbox.

        Yields a `Verdict` for each suspect, in order; one that fails raises nothing. Raises
        UsageError if the index is empty or URLs need `no_sandbox`, and SourceError if a source is
        missing.
        """
        from websim.search.clones.matching import Matching
        from websim.search.clones.report import prepared, reported

        given = arguments if html is None else prepared(Path(html), sources, arguments)

        def verdicts(reader: Reader) -> Iterator[Verdict]:
            return Matching(self._store, reader, self._loader, sources, given).verdicts()

        stream = self._stream(verdicts)
        return DisplayedStream(stream if html is None else reported(stream, Path(html)))

    def inspect(self, page: PageRef, *, live: bool = False) -> "Inspection":
        """Returns the `page`'s blocks and their classes, its visual attributes and top terms."""
        from websim.search.inspection.inspecting import inspect_page

        with self._store.reader() as reader:
            return inspect_page(reader, self._loader.load(reader, page, live))

    def load(self, page: PageRef, *, live: bool = False) -> Page:
        """Render a `page` once, without indexing it. Returns what can stand for it in any query."""
        with self._store.reader() as reader:
            return self._loader.load(reader, page, live)

    def history(self, page: Name) -> "list[Change]":
        """Returns the captures of a `page` under all spellings of its URL, oldest first, each
        scored against the one before.

        Raises UnknownPageError if the index has none.
        """
        from websim.search.changes.history import history

        with self._store.reader() as reader:
            return history(reader, page)

    def get(self, page: Name, *, markdown: bool = False) -> records.Record:
        """Returns the indexed `page` of a URL, an id or a path, with `markdown` as in `export`.
        Raises UnknownPageError."""
        with self._store.reader() as reader:
            return records.stored_record(reader, reader.get(page), markdown)

    def screenshot(self, page: Name) -> bytes:
        """Returns a small JPEG of an indexed `page`'s first screen, or no bytes if it was never
        rendered. Raises UnknownPageError."""
        with self._store.reader() as reader:
            return reader.screenshot(reader.get(page).id)

    def sample(self, count: int = 1, *, seed: int | None = None) -> list[records.Record]:
        """Returns up to `count` different pages, drawn at random. A `seed` repeats the draw."""
        with self._store.reader() as reader:
            return records.sample(reader, count, seed)

    def export(
        self,
        *,
        all_captures: bool = False,
        kept: bool = False,
        prefer: Names = (),
        markdown: bool = False,
        **arguments: Unpack[FilterArguments],
    ) -> Iterator[records.Record]:
        """Yields a `Record` for each URL's latest capture, or with `all_captures` for every one.

        kept: leave out what `dedupe` drops of these pages. prefer: as in `dedupe`.
        markdown: add the content as Markdown. The filters of `similar` choose the pages.
        """
        filters = _filters(arguments, FilterArguments)
        if prefer and not kept:
            raise UsageError("`prefer` chooses which copy is kept; give `kept` too")

        def dropped(reader: Reader, among: Filters) -> set[str]:
            from websim.search.duplicates.deduping import dedupe

            return {row.id for row in dedupe(reader, among, prefer) if not row.keep}

        return self._stream(
            lambda reader: records.export(
                reader, all_captures, filters, dropped if kept else None, markdown
            )
        )

    def vectors(
        self, *pages: PageRef, live: bool = False, **arguments: Unpack[ScoringArguments]
    ) -> "Vectors":
        """The vectors of `pages`, which need not be indexed, or else of all latest captures.

        `preset` and `coefficients` are those of `similar`. Returns `ids`, `urls`, `text` (SciPy
        CSR), `visual`, `has_look` and `meaning`: rows whose products are the similarities.
        """
        from websim.search.contents.vectors import latest_vectors, vectors_of

        check_scoring_names(arguments, ScoringArguments)
        with self._store.reader() as reader:
            scoring = scoring_of(reader.settings, arguments)
            loaded = [self._loader.load(reader, page, live) for page in pages]
            return vectors_of(reader, scoring, loaded) if pages else latest_vectors(reader, scoring)

    def info(self) -> Info:
        """Returns what the index holds, and the settings that it was built with."""
        with self._store.reader() as reader:
            return describe(reader)

    def failures(self) -> Iterator[Outcome]:
        """Yields the pages that failed or were skipped, each with its reason."""
        return self._stream(lambda reader: map(Outcome.of, reader.catalog.failures()))

    def check(self, *, progress: Progress | None = None) -> "list[Damage]":
        """Read everything. Returns what is damaged, and how to mend it; nothing if all is sound."""
        from websim.indexer.store.check import check

        with self._store.reader() as reader:
            return check(reader, progress)

    def remove(
        self, *pages: Name, site: str | None = None, wait: float = 0.0, url_prefix: Names = ()
    ) -> list[str]:
        """Remove `pages`: a capture by its id, or all those of a URL, a file or a folder.

        site, url_prefix: all captures of that site, or whose URLs begin so.

        Their failures and redirects go too. Returns the ids. Raises UnknownPageError or UsageError,
        and removes nothing, if a page, a site or a prefix names nothing in the index.
        """
        from websim.indexer.build.removing import remove

        return remove(self._store, pages, site, url_prefix, wait)

    def rebuild(
        self,
        *,
        model: Name | None = None,
        wait: float = 0.0,
        progress: Progress | None = None,
        parts: bool | None = None,
        encoder: "EncoderRef | None" = None,
    ) -> None:
        """Write the index anew from its stored pages, with new search files. It needs no browser.

        model: classify the blocks with this file from `train`; "default" is the shipped one.
        parts: store the pages' parts, or with False drop them.
        encoder: store the pages' meanings, as in `add`. It takes the place of another encoder.

        Raises UsageError if that file is no classifier, or the encoder cannot be loaded.
        """
        from websim.indexer.build import upkeep

        upkeep.rebuild(self._store, model, parts, encoder, wait, progress)

    def compact(self, *, wait: float = 0.0, progress: Progress | None = None) -> int:
        """Erase removed pages from the files, while queries go on. Returns the bytes given back."""
        from websim.indexer.build import upkeep

        return upkeep.compact(self._store, wait, progress)

    def merge(self, *others: Name, wait: float = 0.0, progress: Progress | None = None) -> Added:
        """Copy in the pages of the indexes in the folders `others`, which stay as they are.

        Returns how many captures were `new`, and as `updated` how many were here already. Raises
        StoreError if one was rendered with other settings.
        """
        from websim.indexer.build.merging import merge

        self._store.require_writable()
        with contextlib.ExitStack() as stack:
            opened = (migrations.opened_unchanged(Path(o).expanduser(), self.path) for o in others)
            return merge(self._store, [*map(stack.enter_context, opened)], wait, progress)

    def tune(
        self,
        labels: "Labels | None" = None,
        *,
        fit: Names = ("powers", "coefficients"),
        by_kind: bool = False,
        dry_run: bool = False,
        seed: int = 0,
        wait: float = 0.0,
    ) -> "Tuning":
        """Fit the scoring to labels, and save it if it does better on a held-out third.

        labels: a file, a mapping from page to group, or tuples (page, page) or (page, page, grade).
            Without labels, it fits the weights of the look to the game's agreements.
        fit: any of "powers" (M and N), "coefficients" and "look" (the weights of its traits).
        by_kind: fit M and N for each kind of query page instead, for the preset "auto".
        dry_run: save nothing. seed: picks the held-out third.

        Returns a `Tuning`. Raises SourceError for a bad file, and UsageError for too few labels.
        """
        from websim.search.game.findings import agreements
        from websim.search.tuning import fitting, tune

        if by_kind and labels is None:
            raise UsageError("tuning by kind needs labels")

        def fitted(reader: Reader) -> fitting.Fitted:
            if labels is None:
                return tune.fit_to_game(reader, agreements(reader), seed)
            return tune.fit_to_labels(reader, labels, fit, seed, by_kind)

        return tune.tune(self._store, fitted, dry_run, wait)

    def set_scoring(self, *, wait: float = 0.0, **arguments: Unpack[ScoringArguments]) -> None:
        """Save a `preset`, powers or `coefficients`, as for `similar`, as the index's own."""
        check_scoring_names(arguments, ScoringArguments)
        if arguments.get("preset") == AUTO:
            raise UsageError("the preset `auto` is given with each query; `tune --by-kind` fits it")
        with Writer(self._store, wait) as writer:
            writer.configure(scoring=scoring_of(self._store.settings, arguments))

    def game(self, *, save: bool = True, seed: int | None = None) -> "Game":
        """Returns a table for the perception game, dealt by `seed`. Without `save` its rounds
        stay in memory."""
        from websim.search.game.table import Game

        return Game(self._store, save, seed)

    def game_export(self, *, all_rounds: bool = False) -> "list[Round]":
        """Returns the rounds on which two players agreed, or `all_rounds`, oldest first."""
        from websim.search.game.findings import rounds

        with self._store.reader() as reader:
            return rounds(reader, agreed_only=not all_rounds)

    def game_report(self) -> "GameReport":
        """Returns how often players agree, and how often websim predicts their choice."""
        from websim.search.game.findings import report

        with self._store.reader() as reader:
            return report(reader)

    def train(self, labels: Name, out: Name) -> "Training":
        """Train a block classifier for `rebuild`, and write it to the file `out`.

        labels: a table with the columns `url`, `block_class` and `text`.

        Returns what it learnt from. Raises SourceError for a bad table, and UsageError with too few
        labels.
        """
        from websim.search.tuning.training import train

        with self._store.reader() as reader:
            return train(reader, Path(labels), Path(out))

    def bench_recall(
        self,
        *,
        ks: Sequence[int] = (1, 10, 100),
        queries: int = 200,
        seed: int = 0,
        progress: Progress | None = None,
        **arguments: Unpack[SearchArguments],
    ) -> "RecallReport":
        """Returns recall at each of `ks`, and speed, against the exact scan at several efforts.

        So many `queries` are drawn from the index by `seed`. The other options are `similar`'s.
        """
        from websim.search.engine.recall import measure_recall

        with self._store.reader() as reader:
            options = options_from(reader.settings, arguments)
            return measure_recall(
                reader, options, tuple(ks), queries=queries, seed=seed, progress=progress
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
        """Returns precision, recall and nDCG at k against `labels`, which are those of `tune`.

        `run` and `qrels` name TREC files to write. The other options are `similar`'s.
        """
        from websim.search.tuning.evaluating import evaluate

        with self._store.reader() as reader:
            return evaluate(reader, labels, Exponents(reader, arguments), run, qrels, progress)

    def close(self) -> None:
        """End the browser and the connections to workers. Later calls raise StoreError."""
        self._connections.close()
        self._loader.close()
        self._store.close()

    def _stream(self, work: Callable[[Reader], Iterator[T]]) -> Generator[T]:
        """What `work` yields from the commit of now, however late it is iterated."""

        def run() -> Generator[Any]:
            with self._store.reader() as reader:
                results = work(reader)
                yield
                self._store.require_open()
                for result in results:
                    yield result
                    self._store.require_open()

        started = run()
        next(started)
        return started

    def __len__(self) -> int:
        with self._store.reader() as reader:
            return reader.page_count

    def __contains__(self, page: Name) -> bool:
        with self._store.reader() as reader:
            return reader.lookup(page) is not None

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """After an error, a new index in which no page could be indexed is deleted."""
        try:
            if self._made and isinstance(error, Exception):
                discard_if_empty(self._store, self._made)
        finally:
            self.close()


def _filters(given: Any, accepted: Any) -> Filters:
    check_names(given, accepted)
    return Filters.of(given)
