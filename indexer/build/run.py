"""A build: read the sources, leave out what is known, produce pages, commit them in batches."""

import contextlib
import logging
import time
from collections import OrderedDict
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from websim.core.capture import FOLDER_READ, Capture, Problem
from websim.core.errors import PageError, SourceError, StoreError, UsageError
from websim.core.identity import from_micros, page_id, site_of
from websim.core.meta import Meta, relabelled
from websim.core.page import BLANK, Page, PageInfo
from websim.core.settings import RenderSettings
from websim.indexer.build.batch import Batch
from websim.indexer.build.drift import warn_of_other_browser
from websim.indexer.build.gone import Vanished, emptied
from websim.indexer.build.hints import Hints
from websim.indexer.build.phones import Phones
from websim.indexer.build.producer import Producer
from websim.indexer.build.recapturing import Recaptures, is_unchanged, to_store
from websim.indexer.build.report import Outcome, Report, Status, Tally
from websim.indexer.build.resuming import Attempt
from websim.indexer.build.sampling import sampled
from websim.indexer.sources import storage
from websim.indexer.sources.content import GONE
from websim.indexer.sources.inputs import ReadOptions, Sources
from websim.indexer.sources.reading import Reading, read_sources
from websim.indexer.store.folder import RECORD_INDEXES
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

log = logging.getLogger("websim")

_MAY_PASS = ("crashed", "unreadable", "internal_error")  # tried again on every run
_RECENT = 4096  # captures remembered to catch repeats; older ones are in the store by then


@dataclass(frozen=True)
class BuildOptions:
    read: ReadOptions = field(default_factory=ReadOptions)
    render: RenderSettings = field(default_factory=RenderSettings)  # the producer's
    renders: bool = True  # otherwise the producer only parses
    phone: bool = False  # every page is to have a phone's layout, also one that is indexed
    meta: Meta = ()  # labels for every page; a capture's own go before them
    dry_run: bool = False
    sample: int | None = None
    retry_failed: bool = False
    wait: float = 0.0  # seconds to wait for another writer
    progress: Callable[[int, int | None], None] | None = None  # pages done, and of how many
    on_page: Callable[[Outcome], None] | None = None

    def __post_init__(self) -> None:
        if self.sample is not None and self.sample < 1:
            raise UsageError(f"the sample size is {self.sample}; give 1 or more")

    def before_reading(self) -> None:
        """The heartbeat while nothing is counted yet."""
        if self.progress:
            self.progress(0, None)


def build(store: Store, sources: Sources, producer: Producer, options: BuildOptions) -> Report:
    """Add the pages of the sources. After any interruption, the same call goes on from there."""
    if not sources:
        raise UsageError("no source was given; name a folder, an archive, a file or a URL")

    def tell_work(work: str) -> None:
        log.info("%s", work)
        run.tell_progress()

    read = replace(
        options.read,
        progress=tell_work,
        heartbeat=lambda: run.tell_progress(),
        already_indexed=lambda url: attempt.links_if_done(url),
        history=not options.dry_run,
        save_warc=None if options.dry_run else options.read.save_warc,
        record_indexes=None if options.dry_run else store.folder / RECORD_INDEXES,
    )
    with read_sources(sources, read) as reading:
        conditions = repr((options.render, read.limits))
        attempt: Attempt = Attempt(store, reading.names, conditions, options.renders)
        if attempt.conditions_changed:
            options = replace(options, retry_failed=True)
        run: _Run = _Run(store, reading, options)
        if options.dry_run:
            run.list_pending()
        else:
            with Writer(store, options.wait, run.tell_progress) as writer:
                attempt.begin()
                run.index(writer, producer)
            attempt.finish()

    if not (run.tally.seen or attempt.resumed or run.lost_a_source):
        fix = "loosen --include and --exclude" if read.include or read.exclude else "check them"
        raise SourceError(f"found no page in the sources; {fix}")
    return replace(run.tally.report(), resources=reading.resources)


class _Run:
    def __init__(self, store: Store, reading: Reading, options: BuildOptions) -> None:
        self.tally = Tally()
        self.lost_a_source = False  # which says nothing of whether it holds pages
        self._store = store
        self._reading = reading
        self._options = options
        self._recaptures = Recaptures(options.render, options.renders, options.phone)
        self._phones = Phones(store.reader(), options.phone)
        self._hints = Hints(store)
        self._unreadable: list[str] = []
        self._batch = Batch(None)
        self._recent: OrderedDict[str, None] = OrderedDict()

    def list_pending(self) -> None:
        for capture in self._new_captures():
            self._note(capture, "pending")
        self._find_gone()

    def index(self, writer: Writer, producer: Producer) -> None:
        batch = self._batch = Batch(writer)
        captures = self._new_captures()
        must_check_browser = self._options.renders

        def heartbeat() -> None:
            batch.commit_if_due()
            self.tell_progress()

        try:
            for capture, result in producer.produce(captures, heartbeat):
                if isinstance(result, PageError):
                    self._refused(capture, result)
                elif BLANK in result.flags:
                    blank = PageError("blank", "the screenshot is all one colour", skipped=True)
                    self._refused(capture, blank)
                else:
                    if must_check_browser and not capture.is_screenshot:
                        self._check_browser(writer, producer.fingerprint())
                        must_check_browser = False
                    self._produced(capture, result)
                batch.commit_if_due()
        except StoreError:
            raise
        except BaseException:
            # What is finished is worth keeping, but the cause is what the user needs to see.
            with contextlib.suppress(StoreError):
                batch.commit()
            raise
        finally:
            captures.close()
        batch.commit()
        self._find_gone()
        batch.settle()

    def _find_gone(self) -> None:
        """Marks the files that have left the folders, and forgets the failures of such files."""
        read = self._options.read
        if read.include or self._options.sample or not self._reading.roots:
            return
        with self._store.reader() as reader:
            vanished = Vanished(reader, self._reading.roots, self._unreadable, read)
            gone, problems = list(vanished.pages(self.tally.added > 0)), vanished.problems()
        for info in gone:
            self._mark_gone(info, None)
        self._batch.forget(problems)
        for root in () if read.exclude or self._unreadable else self._reading.roots:
            url, now = storage.folder_url(root), time.time_ns() // 1000
            whole = Problem(url, "", FOLDER_READ, "", True, now, status=200, history_only=True)
            self._batch.record(whole)

    def _new_captures(self) -> Generator[Capture]:
        """The captures to render. All others are counted here."""
        self.tell_progress()
        items: Iterator[Capture | Problem] = self._reading
        for item in sampled(items, self._options.sample) if self._options.sample else items:
            if isinstance(item, Problem):
                self._problem(item)
            elif capture := self._if_new(item):
                yield self._hints.given(capture)
            self._batch.commit_if_due()

    def _if_new(self, capture: Capture) -> Capture | None:
        if self._options.meta:
            capture = replace(capture, meta=(*self._options.meta, *capture.meta))
        if self._is_repeat(capture):
            self._note(capture, "skipped", "duplicate", "the sources hold this capture twice")
            return None
        with self._store.reader() as reader:
            capture, held = self._recaptures.placed(reader, capture)
            if held and not (capture.stored or capture.is_update):
                self._seen_again(capture, held)
            elif earlier := self._earlier_problem(reader, capture):
                self._count(Outcome.of(earlier))
            elif not self._options.dry_run and (page := self._recaptures.reused(reader, capture)):
                self._produced(capture, page)
            else:
                return self._phones.given(reader, capture)
        return None

    def _note(self, capture: Capture, status: Status, reason: str = "", detail: str = "") -> None:
        moment = from_micros(capture.captured_at)
        self._count(Outcome(capture.url, moment, status, reason, detail, capture.source))

    def _is_repeat(self, capture: Capture) -> bool:
        key = f"{capture.url} {capture.digest}" if capture.is_known_by_bytes else capture.id
        if key in self._recent:
            return True
        self._recent[key] = None
        if len(self._recent) > _RECENT:
            self._recent.popitem(last=False)
        return False

    def _seen_again(self, capture: Capture, info: PageInfo) -> None:
        self._batch.alias(capture)
        if capture.live:  # or `changes` would take it for a URL that was never asked for
            self._batch.solve(capture)
            same = _as_problem(capture, PageError("unchanged", "it gave the same bytes", True))
            same = replace(same, captured_at=capture.captured_at, status=capture.status or 200)
            self._batch.record(replace(same, history_only=True))
        if capture.meta and relabelled(info.meta, capture.meta) != info.meta:
            self._change(info, meta=capture.meta)
        self._note(capture, "unchanged")

    def _earlier_problem(self, reader: Reader, capture: Capture) -> Problem | None:
        """Why the same bytes failed before. Trying again would cost a whole timeout for some."""
        if self._options.retry_failed or capture.live:
            return None
        failures, at = reader.catalog.failures(capture.url), _fixed_time(capture)
        earlier = next((p for p in reversed([*failures]) if at in (None, p.captured_at)), None)
        if earlier is None or earlier.reason in _MAY_PASS:
            return None
        if earlier.skipped and capture.folder and self._options.renders:  # its data may be back
            return None
        if not (earlier.skipped or self._options.renders):  # the browser failed, not the page
            return None
        return earlier if earlier.digest == capture.digest else None

    def _refused(self, capture: Capture, error: PageError) -> None:
        self._phones.failed(capture)
        problem = _as_problem(capture, error)
        if not self._options.renders:
            problem = replace(problem, digest="")  # the browser may make more of the same bytes
        elif error.skipped and site_of(capture.url):  # a file is marked as gone instead
            held = self._store.reader().capture(capture.url, capture.captured_at, capture.digest)
            if held and not held.is_rendered:
                self._batch.drop(
                    held.id
                )  # its markup passed for content, and the browser knows better
        self._problem(problem)

    def _check_browser(self, writer: Writer, fingerprint: dict[str, str]) -> None:
        recorded = self._store.settings.fingerprint
        if recorded and self._store.reader().capture_count:
            warn_of_other_browser(recorded, fingerprint)
        else:
            writer.configure(fingerprint=fingerprint)

    def _produced(self, capture: Capture, page: Page) -> None:
        is_same = is_unchanged(capture, page)
        self._batch.solve(capture)
        if stored := to_store(capture, page, is_same):
            self._batch.add(stored)
            self._hints.take(capture, stored, self._batch)
        if is_same and capture.stored:
            held = page_id(capture.url, capture.stored.captured_at)
            return self._seen_again(capture, self._store.reader().get(held))
        self._batch.alias(capture)
        self.tally.updated += capture.is_update
        self.tally.added += not capture.is_update
        self.tally.flags.update(page.flags)
        self._note(capture, "indexed")

    def _mark_gone(self, info: PageInfo, at: int | None) -> None:
        self.tally.gone += 1
        now = max(time.time_ns() // 1000, info.captured_at + 1)
        self._change(info, gone_at=at if at is not None and info.captured_at < at < now else now)
        self._batch.commit_if_due()

    def _change(self, info: PageInfo, **changes: Any) -> None:
        if not self._options.dry_run:
            page = self._store.reader().page(info.id)
            self._batch.add(replace(page, info=replace(info, **changes)))

    def _problem(self, problem: Problem) -> None:
        if not problem.url:
            log.warning("%s", problem.detail)
            self.tally.warn(problem.detail)
            self.lost_a_source |= problem.reason == "unreadable"
            return
        if problem.reason == "unreadable" and not site_of(problem.url):
            self._unreadable.append(problem.url)
        if info := emptied(self._store.reader(), problem):
            self._mark_gone(info, problem.captured_at)
        self._batch.record(problem)
        if problem.captured_at is None and site_of(problem.url) and problem.status not in GONE:
            # A live page's failure is forgotten at its next capture, but its history is not.
            now = time.time_ns() // 1000
            self._batch.record(replace(problem, captured_at=now, history_only=True, digest=""))
        if not problem.history_only:
            self._count(Outcome.of(problem))

    def _count(self, outcome: Outcome) -> None:
        self.tally.count(outcome)
        if self._options.on_page:
            self._options.on_page(outcome)
        self.tell_progress()

    def tell_progress(self) -> None:
        """The caller may raise from it, so whatever has been counted is in the batch by then."""
        if self._options.progress:
            total = min(filter(None, (self._options.sample, self._reading.total)), default=None)
            self._options.progress(self.tally.seen, total and max(total, self.tally.seen))


def _fixed_time(capture: Capture) -> int | None:
    return None if capture.is_known_by_bytes else capture.captured_at


def _as_problem(capture: Capture, error: PageError) -> Problem:
    return Problem(
        capture.url,
        capture.source,
        error.reason,
        error.detail,
        error.skipped,
        _fixed_time(capture),
        capture.digest,
    )
