"""What turns captures into finished pages: the seam between a local build and a cluster."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TYPE_CHECKING, Protocol

from websim.core.capture import Capture
from websim.core.errors import PageError, WebsimError
from websim.core.page import Page
from websim.indexer.derive import finish

if TYPE_CHECKING:
    from websim.indexer.classifier.model import Classifier
    from websim.indexer.rendering.renderer import Rendered, Renderer

Produced = tuple[Capture, Page | PageError]

# Enough that the browser has work while this thread derives, commits or reads a source.
_QUEUED_PER_TAB = 4


class Producer(Protocol):
    def produce(self, captures: Iterable[Capture]) -> Iterator[Produced]:
        """One result for each capture, in any order, reading ahead by a bounded number."""

    def fingerprint(self) -> dict[str, str]:
        """The browser and fonts that draw the pages."""


class LocalProducer:
    def __init__(self, renderer: "Renderer", classifier: "Classifier | None" = None) -> None:
        self._renderer = renderer
        self._classifier = classifier

    def produce(self, captures: Iterable[Capture]) -> Iterator[Produced]:
        in_flight: dict[Future[Rendered], Capture] = {}
        done: SimpleQueue[Future[Rendered]] = SimpleQueue()
        room = self._renderer.tabs * _QUEUED_PER_TAB

        def collect() -> Produced:
            future = done.get()
            return in_flight.pop(future), finished(future, self._classifier)

        try:
            for capture in captures:
                future = self._renderer.submit(capture)
                in_flight[future] = capture
                future.add_done_callback(done.put)
                if len(in_flight) >= room or not done.empty():
                    yield collect()
            while in_flight:
                yield collect()
        finally:
            for future in in_flight:
                future.cancel()

    def fingerprint(self) -> dict[str, str]:
        return self._renderer.fingerprint()


def finished(future: "Future[Rendered]", classifier: "Classifier | None") -> Page | PageError:
    try:
        return finish(future.result(), classifier)
    except PageError as error:
        return error
    except WebsimError:
        raise
    except Exception as error:  # a fault that one odd page finds must not stop the others
        return PageError("internal_error", f"{type(error).__name__}: {error}")
