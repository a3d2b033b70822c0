"""What runs on a worker: read a page, render it in a browser that stays open, derive the rest."""

import threading
from dataclasses import dataclass, field

from distributed import get_worker, secede

from websim.core.capture import Capture
from websim.core.errors import ClusterError, PageError, SourceError
from websim.core.page import Page
from websim.core.settings import Extras, Limits, RenderSettings
from websim.indexer.build.parsing import Parser
from websim.indexer.build.producer import LocalProducer
from websim.indexer.derive import Recipe
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources import storage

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
    result: Page | PageError
    worker: str
    fingerprint: dict[str, str]


def produce(job: Job, capture: Capture, classifier: bytes | None) -> Reply | None:
    """None asks for the page again with the classifier, which is too large to come with each."""
    with _lock:
        if job not in _stations:
            if job.has_own_classifier and classifier is None:
                return None
            _stations[job] = _Station(job, classifier)
        station = _stations[job]
        station.users += 1
    try:
        return station.produce(capture)
    finally:
        with _lock:
            station.users -= 1
            station.was_used = True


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
        with self._starting:
            if self._job.renders and not self._fingerprint:
                self._fingerprint = self._renderer.fingerprint()
        with self._room:
            # The browser does the work, so even a worker of one thread should take the next page.
            secede()
            result = self._producer.one(capture)
        if isinstance(result, PageError) and result.reason == "unreadable":
            _require_source(capture)
        return Reply(result, get_worker().address, self._fingerprint)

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


def _require_source(capture: Capture) -> None:
    """A worker that cannot reach the source would fail every page, and faster than others work."""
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
