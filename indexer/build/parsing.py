"""A build without a browser: processes that parse and derive pages, one for each core."""

import contextlib
import gc
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from websim.core.capture import Capture
from websim.core.errors import PageError
from websim.core.machine import cores
from websim.core.page import Page
from websim.core.settings import Limits, RenderSettings
from websim.core.waiting import Heartbeat
from websim.indexer.build.producer import Produced, completed, from_pixels, page_or_error
from websim.indexer.child_process import ChildProcess
from websim.indexer.derive import Recipe, finish
from websim.indexer.rendering.estimate.page import estimated
from websim.indexer.rendering.rendered import Rendered

_MOST_PROCESSES = 12  # the one that lists and writes the pages cannot feed more
_QUEUED_PER_PROCESS = 32  # enough for them to go on during a commit
_MOST_BYTES = 4 << 30  # of one process; a few kilobytes of markup can ask a parser for any amount
_NEW_OBJECTS = 100_000  # between collections of cycles, of which a page leaves few
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Parser:
    settings: RenderSettings
    limits: Limits
    recipe: Recipe
    selectors: bool = False

    def one(self, capture: Capture) -> Page | PageError:
        return page_or_error(lambda: finish(self._read(capture), self.recipe, capture.templates))

    def _read(self, capture: Capture) -> Rendered:
        if capture.is_screenshot:
            return from_pixels(capture, self.settings)
        selectors = self.selectors or self.recipe.extras.parts
        return estimated(capture, self.settings, self.limits, selectors)


class ParsingProducer:
    def __init__(self, parser: Parser, processes: int | None = None) -> None:
        self._parser = parser
        self._count = processes or min(cores(), _MOST_PROCESSES)

    def produce(self, captures: Iterable[Capture], heartbeat: Heartbeat) -> Iterator[Produced]:
        processes = defaultdict[int, _Process](lambda: _Process(self._parser))  # by thread
        threads = ThreadPoolExecutor(self._count, "websim-parse")
        room = _QUEUED_PER_PROCESS * self._count

        def submit(capture: Capture) -> Future[Page | PageError]:
            return threads.submit(lambda: processes[threading.get_ident()].one(capture))

        try:
            for capture, future in completed(captures, submit, lambda: room, heartbeat):
                yield capture, future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for process in list(processes.values()):
                process.kill()
            threads.shutdown()
            for process in processes.values():
                process.close()

    def fingerprint(self) -> dict[str, str]:
        return {}


class _Process:
    """Starts with its first page, and again after one that it did not survive."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._child: ChildProcess | None = None
        self._was_killed = False

    def one(self, capture: Capture) -> Page | PageError:
        seconds = self._parser.limits.seconds
        deadline = threading.Timer(seconds, self.kill)
        try:
            if self._child is None:
                self._was_killed, self._child = False, ChildProcess(_ONE_THREAD)
                self._child.start(_limited, self._parser)
            deadline.start()
            result: Page | PageError = self._child.call("one", capture)
        except ChildProcessError:
            self._child = None
            if self._was_killed:
                detail = f"the page was not parsed in {seconds:g} s; raise the limit `seconds`"
                return PageError("timeout", detail)
            return PageError("crashed", "the process that parsed it ended")
        finally:
            deadline.cancel()
        return result

    def kill(self) -> None:
        self._was_killed = True
        if child := self._child:
            child.kill()

    def close(self) -> None:
        if self._child:
            self._child.close()


def _limited(parser: Parser) -> Parser:
    """Runs in the child."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # it is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    gc.set_threshold(_NEW_OBJECTS)
    return parser
