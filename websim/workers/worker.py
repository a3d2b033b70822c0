"""What runs on a worker: read a page, render it in a browser that stays open, derive the rest."""

import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from distributed import get_worker, secede

from websim.core.capture import Capture
from websim.core.errors import ClusterError, PageError, SourceError
from websim.core.page import Page
from websim.core.settings import Extras, Limits, RenderSettings
from websim.indexer.build.batch import as_stored
from websim.indexer.build.parsing import Parser
from websim.indexer.build.producer import LocalProducer, Produced, Written
from websim.indexer.build.recapturing import is_unchanged
from websim.indexer.derive import Recipe
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources import storage
from websim.indexer.store import parcels

PAGES_PER_TAB = 2  # one is rendered while the other is read or derived
_MOST_TABS = 8  # one Python process cannot feed more
_IDLE_SECONDS = 15.0  # then the browser closes; a killed build could not say that it is over


@dataclass(frozen=True)
class Job:
    """What all pages of one build share."""

    id: str  # each build gets a browser of its own, whose cache holds no earlier build's files
    settings: RenderSettings
    limits: Limits
    browser: str | None
    tabs: int | None
    model: str
    has_own_classifier: bool
    extras: Extras = field(default_factory=Extras)
    renders: bool = True

    def tabs_on(self, threads: int) -> int:
        return self.tabs or min(threads + 1, _MOST_TABS)


@dataclass(frozen=True)
class Reply:
    results: Sequence[Page | Written | PageError]
    worker: str
    fingerprint: dict[str, str]
    parcel: Path | None = None


def produce(
    job: Job, captures: Sequence[Capture], place: Path | None, classifier: bytes | None
) -> Reply | None:
    """With a `place` for parcels, the pages go there and not into the reply.

    None asks for them again with the classifier, which is too large to come with each task.
    """
    if place:
        _require_place(place)
    with _lock:
        if job not in _stations:
            if job.has_own_classifier and classifier is None:
                return None
            _stations[job] = _Station(job, classifier)
        station = _stations[job]
        station.users += 1
    try:
        return station.write(captures, place) if place else station.produce(*captures)
    finally:
        with _lock:
            station.users -= 1
            station.was_used = True


def fill(index: Path, number: int, edition: int) -> parcels.Filled:
    _require_place(parcels.place_of(index, number))
    return parcels.fill(index, number, edition)


class _Station:
    """One build's browser and classifier on this worker."""

    def __init__(self, job: Job, classifier: bytes | None) -> None:
        self._job = job
        recipe = Recipe.latest(classifier, job.extras)
        if (model := recipe.versions.model) != job.model:
            raise ClusterError(
                f"its model is {model}, and the build's is {job.model}; install the same websim "
                "on every machine, and start the workers again"
            )
        tabs = job.tabs_on(get_worker().state.nthreads)
        self._renderer = Renderer(job.settings, job.limits, job.browser, tabs)
        parser = Parser(job.settings, job.limits, recipe)
        self._producer = LocalProducer(self._renderer, recipe) if job.renders else parser
        self._room = threading.Semaphore(PAGES_PER_TAB * tabs)
        self._starting = threading.Lock()
        self._fingerprint: dict[str, str] = {}
        self.users = 0
        self.was_used = True
        self._close_if_idle_later()

    def produce(self, capture: Capture) -> Reply:
        self._start()
        with self._room:
            # The browser does the work, so even a worker of one thread should take the next page.
            secede()
            result = self._producer.one(capture)
        _require_source(capture, result)
        return Reply([result], get_worker().address, self._fingerprint)

    def write(self, captures: Sequence[Capture], place: Path) -> Reply:
        self._start()
        if isinstance(self._producer, Parser):
            results = list(map(self._producer.one, captures))
        else:
            produced: Iterator[Produced] = self._producer.in_order(captures)
            results = [result for _, result in produced]
        pages = []
        for capture, result in zip(captures, results, strict=True):
            _require_source(capture, result)
            if isinstance(result, Page):
                pages.append((capture, result))
        stored = as_stored(pages, self._job.extras.encoder)
        parcel = parcels.write(place, stored) if stored else None
        told = [
            Written(each.flags, is_unchanged(capture, each)) if isinstance(each, Page) else each
            for capture, each in zip(captures, results, strict=True)
        ]
        return Reply(told, get_worker().address, self._fingerprint, parcel)

    def _start(self) -> None:
        with self._starting:
            if self._job.renders and not self._fingerprint:
                self._fingerprint = self._renderer.fingerprint()

    def _close_if_idle_later(self) -> None:
        timer = threading.Timer(_IDLE_SECONDS, self._close_if_idle)
        timer.daemon = True
        timer.start()

    def _close_if_idle(self) -> None:
        with _lock:
            if self.users or self.was_used:
                self.was_used = False
                self._close_if_idle_later()
                return
            del _stations[self._job]
        self._renderer.close()


def _require_place(place: Path) -> None:
    if not os.access(place, os.W_OK):
        raise ClusterError(
            f"cannot write to {place}; with --workers-write, every worker needs the index's "
            "folder at the same path, as the same user"
        )


def _require_source(capture: Capture, result: Page | PageError) -> None:
    """A worker that cannot reach the source would fail every page, and faster than others work."""
    if isinstance(result, Page) or result.reason != "unreadable":
        return
    try:
        cause = "" if storage.entry_at(capture.source) else "it is not there"
    except (OSError, SourceError) as error:
        cause = str(error)
    if cause:
        raise SourceError(
            f"cannot read {capture.source} ({cause}); every worker needs it at the same path, or "
            "behind a URL such as s3:// with its own credentials; or give --scheduler local"
        )


_lock = threading.Lock()
_stations: dict[Job, _Station] = {}
