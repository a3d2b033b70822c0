"""The one way from captures to finished pages, for builds, queries and suspects alike."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from websim.core.capture import Capture, ScreenshotOpener
from websim.core.errors import PageError, WebsimError
from websim.core.machine import cores, require_temporary_room
from websim.core.page import Page
from websim.core.settings import RenderSettings
from websim.core.waiting import HEARTBEAT_SECONDS, Heartbeat, no_heartbeat
from websim.indexer.derive import LATEST, Recipe, finish
from websim.indexer.rendering.rendered import Rendered, info_of
from websim.indexer.rendering.verdicts import non_content
from websim.indexer.vectors.languages import preload_language_model

if TYPE_CHECKING:
    from websim.indexer.rendering.renderer import Renderer

T = TypeVar("T")
R = TypeVar("R")
Produced = tuple[Capture, Page | PageError]

# Enough that the browser has work while this thread derives, commits or reads a source. In order,
# one slow page holds back those behind it, so more of them wait.
_QUEUED_PER_TAB, _QUEUED_IN_ORDER = 4, 8


class Producer(Protocol):
    """The seam between a local build and a cluster."""

    def produce(self, captures: Iterable[Capture], heartbeat: Heartbeat) -> Iterator[Produced]:
        """One result for each capture, in any order, reading ahead by a bounded number.

        If `heartbeat` raises, the pages that are not finished are abandoned.
        """

    def fingerprint(self) -> dict[str, str]:
        """The browser and fonts that draw the pages."""


class LocalProducer:
    """The browser starts with the first page that is no screenshot, just after `before_render`."""

    def __init__(
        self,
        renderer: "Renderer",
        recipe: Recipe = LATEST,
        before_render: Callable[[], None] = lambda: None,
    ) -> None:
        self._renderer, self._before_render = renderer, before_render
        self.recipe = recipe
        self._pixel_readers = ThreadPoolExecutor(min(renderer.tabs, cores()), "websim-pixels")
        self._fingerprint: Future[dict[str, str]] | None = None

    def produce(self, captures: Iterable[Capture], heartbeat: Heartbeat) -> Iterator[Produced]:
        def submit(capture: Capture) -> Future[Rendered]:
            if not (self._fingerprint or capture.is_screenshot):
                # It takes a tab, so later it would wait behind the slowest pages.
                self._fingerprint = self._pixel_readers.submit(self._renderer.fingerprint)
            return self._submit(capture)

        room = self._renderer.tabs * _QUEUED_PER_TAB
        try:
            for capture, future in completed(captures, submit, lambda: room, heartbeat):
                yield capture, self._finished(capture, future)
        finally:
            if self._fingerprint and self._fingerprint.cancel():  # or it would start a browser
                self._fingerprint = None

    def in_order(
        self, items: Iterable[Capture | T], heartbeat: Heartbeat = no_heartbeat
    ) -> Iterator[Produced | T]:
        """Items that are no captures pass through, and keep their places."""

        def submit(item: Capture | T) -> Future[Any]:
            if isinstance(item, Capture):
                return self._submit(item)
            passing: Future[None] = Future()
            passing.set_result(None)
            return passing

        room = self._renderer.tabs * _QUEUED_IN_ORDER
        for item, future in completed(items, submit, lambda: room, heartbeat, in_order=True):
            yield (item, self._finished(item, future)) if isinstance(item, Capture) else item

    def one(self, capture: Capture) -> Page | PageError:
        return self._finished(capture, self._submit(capture))

    def fingerprint(self) -> dict[str, str]:
        return self._fingerprint.result() if self._fingerprint else self._renderer.fingerprint()

    def _submit(self, capture: Capture) -> Future[Rendered]:
        if capture.is_screenshot:
            return self._pixel_readers.submit(from_pixels, capture, self._renderer.settings)
        self._before_render()
        future = self._renderer.submit(capture)
        preload_language_model()  # while the browser starts, which leaves a core idle
        return future

    def _finished(self, capture: Capture, future: Future[Rendered]) -> Page | PageError:
        return page_or_error(lambda: finish(future.result(), self.recipe, capture.templates))


def from_pixels(capture: Capture, settings: RenderSettings) -> Rendered:
    """What takes the place of a render for a screenshot."""
    from websim.indexer.pixels.reading import read_pixels

    shot = cast(ScreenshotOpener, capture.opener).screenshot()
    model, jpeg, flags = read_pixels(shot, settings)
    # Only words tell a bot check or an error page, and any field may be one for a password.
    if len(model.runs) and not model.boxes.is_field.any() and (error := non_content(model)):
        raise error
    return Rendered(info_of(capture, model, flags, 0), model, jpeg, ())


def completed(
    items: Iterable[T],
    submit: Callable[[T], Future[R]],
    room: Callable[[], int],
    heartbeat: Heartbeat,
    in_order: bool = False,
) -> Iterator[tuple[T, Future[R]]]:
    """Each item with its future, once that is done. At most `room()` are submitted meanwhile."""
    waiting: dict[Future[R], T] = {}

    def due() -> list[Future[R]]:
        return list(islice(waiting, 1 if in_order else None))

    def ready() -> Future[R] | None:
        return next(filter(Future.done, due()), None)

    def take() -> tuple[T, Future[R]]:
        while not (future := ready()):
            if not wait(due(), HEARTBEAT_SECONDS, FIRST_COMPLETED).done:
                heartbeat()
        return waiting.pop(future), future

    try:
        for item in items:
            waiting[submit(item)] = item
            if ready():  # only one, so that the next item is submitted before another is used
                yield take()
            while len(waiting) >= room() or (in_order and ready()):
                yield take()
        while waiting:
            yield take()
    finally:
        for future in waiting:
            future.cancel()


def page_or_error(make: Callable[[], Page]) -> Page | PageError:
    try:
        return make()
    except PageError as error:
        return error
    except WebsimError:
        raise
    except Exception as error:  # a fault that one odd page finds must not stop the others
        require_temporary_room(error)
        return PageError("internal_error", f"{type(error).__name__}: {error}")
