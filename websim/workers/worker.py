"""What runs on a worker: read a page, render it in a browser that stays open, derive the rest."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from distributed import get_worker, secede

from websim.core.capture import Capture
from websim.core.errors import ClusterError, PageError, SourceError
from websim.core.page import Page
from websim.core.settings import Extras, Limits, RenderSettings
from websim.indexer.build.parsing import Parser
from websim.indexer.build.producer import LocalProducer, Produced
from websim.indexer.classifier.model import Classifier
from websim.indexer.derive import Recipe
from websim.indexer.meaning import encoded
from websim.indexer.rendering.renderer import Renderer, tabs_for
from websim.indexer.sources import storage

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
    classifier: bytes | None = field(default=None, compare=False)  # the index's own
    extras: Extras = field(default_factory=Extras)
    renders: bool = True

    def tabs_on(self, threads: int) -> int:
        return self.tabs or tabs_for(threads)


@dataclass(frozen=True)
class Reply:
    results: Sequence[Page | PageError]
    worker: str
    fingerprint: dict[str, str]


def produce(job: Job, captures: Sequence[Capture]) -> Reply:
    with _lock:
        if job not in _stations:
            _stations[job] = _Station(job)
        station = _stations[job]
        station.users += 1
    try:
        return station.produce(captures)
    finally:
        with _lock:
            station.users -= 1
            station.was_used = True


class _Station:
    """One build's browser and classifier on this worker."""

    def __init__(self, job: Job) -> None:
        self._job = job
        recipe = Recipe(
            Classifier.from_bytes(job.classifier) if job.classifier else None, job.extras
        )
        if (model := recipe.versions.model) != job.model:
            raise ClusterError(
                f"its model is {model}, and the build's is {job.model}; install the same websim "
                "on every machine, and start the workers again"
            )
        tabs = job.tabs_on(get_worker().state.nthreads)
        self._renderer = Renderer(job.settings, job.limits, job.browser, tabs)
        self._parser = Parser(job.settings, job.limits, recipe)
        self._producer = LocalProducer(self._renderer, recipe)
        self._room = threading.Semaphore(tabs)
        self._starting = threading.Lock()
        self._fingerprint: dict[str, str] = {}
        self.users = 0
        self.was_used = True
        self._close_if_idle_later()

    def produce(self, captures: Sequence[Capture]) -> Reply:
        if self._job.renders:
            with self._starting:
                if not (self._fingerprint or all(each.is_screenshot for each in captures)):
                    self._fingerprint = self._renderer.fingerprint()
            with self._room:
                # The browser does the work, so even a worker of one thread takes the next task.
                secede()
                produced: Iterator[Produced] = self._producer.in_order(captures)
                results = [result for _, result in produced]
        else:
            results = list(map(self._parser.one, captures))
        for capture, result in zip(captures, results, strict=True):
            _require_source(capture, result)
        return Reply(self._with_meanings(results), get_worker().address, self._fingerprint)

    def _with_meanings(self, results: list[Page | PageError]) -> list[Page | PageError]:
        """If this worker has no encoder, the command encodes the pages."""
        encoder, pages = self._job.extras.encoder, [r for r in results if isinstance(r, Page)]
        usable = encoder if encoder and encoder.by_name else None
        done = iter(encoded(pages, usable))
        return [next(done) if isinstance(r, Page) else r for r in results]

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


def _require_source(capture: Capture, result: Page | PageError) -> None:
    """A worker that cannot reach the source would fail every page, and faster than others work."""
    if isinstance(result, Page) or result.reason != "unreadable":
        return
    if capture.is_screenshot and not capture.folder:  # it came with the task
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
