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
from websim.indexer.derive import LATEST, Recipe, finish
from websim.indexer.rendering.rendered import Rendered, info_of
from websim.indexer.rendering.verdicts import non_content
from websim.indexer.store.waiting import HEARTBEAT_SECONDS, Heartbeat, no_heartbeat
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
        def submit(capture: Capture) -> "Future[Rendered]":
            if not (self._fingerprint or capture.is_screenshot):
                # It takes a tab, so later it would wait behind the slowest pages.
                self._fingerprint = self._pixel_readers.submit(self._renderer.fingerprint)
            return self._submit(capture)

        room = self._renderer.tabs * _QUEUED_PER_TAB
        return streamed(captures, submit, self._finished, room, heartbeat)

    def in_order(self, items: Iterable[Capture | T]) -> Iterator[Produced | T]:
        """Items that are no captures pass through, and keep their places."""
        room = self._renderer.tabs * _QUEUED_IN_ORDER
        return streamed(items, self._submit, self._finished, room, no_heartbeat, in_order=True)

    def one(self, capture: Capture) -> Page | PageError:
        return self._finished(capture, self._submit(capture))

    def fingerprint(self) -> dict[str, str]:
        return self._fingerprint.result() if self._fingerprint else self._renderer.fingerprint()

    def _submit(self, capture: Capture) -> "Future[Rendered]":
        if capture.is_screenshot:
            return self._pixel_readers.submit(from_pixels, capture, self._renderer.settings)
        self._before_render()
        future = self._renderer.submit(capture)
        preload_language_model()  # while the browser starts, which leaves a core idle
        return future

    def _finished(self, capture: Capture, future: "Future[Rendered]") -> Page | PageError:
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


def streamed(
    items: Iterable[Capture | T],
    submit: Callable[[Capture], Future[R]],
    finished: Callable[[Capture, Future[R]], Page | PageError],
    room: int,
    heartbeat: Heartbeat,
    in_order: bool = False,
) -> Iterator[Produced | T]:
    """Keeps up to `room` captures submitted. Items that are no captures pass through."""
    waiting: dict[Future[R], Capture | T] = {}

    def collect(until: int) -> Iterator[Produced | T]:
        """What is ready, and more until so few are waiting."""
        while waiting:
            first = list(islice(waiting, 1 if in_order else None))
            is_full = len(waiting) > until
            while not (
                done := wait(first, HEARTBEAT_SECONDS if is_full else 0, FIRST_COMPLETED).done
            ):
                if not is_full:
                    return
                heartbeat()
            item = waiting.pop(future := next(filter(done.__contains__, first)))
            yield (item, finished(item, future)) if isinstance(item, Capture) else item
            if not in_order and until:
                return  # the next page is submitted before another is derived

    try:
        for item in items:
            if isinstance(item, Capture):
                waiting[submit(item)] = item
            else:
                passing: Future[Any] = Future()
                passing.set_result(None)
                waiting[passing] = item
            yield from collect(until=room - 1)
        yield from collect(until=0)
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
