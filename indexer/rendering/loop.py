"""An event loop on a thread of its own, which works beside a caller's running loop."""

import asyncio
import gc
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from websim.indexer.rendering.browser import CLOSING_SECONDS

T = TypeVar("T")

_THREADS = 32  # most of them wait for a live page's resources
# About the objects in one page's snapshot. At Python 3.11's threshold of 700, the garbage
# collector would scan every snapshot many times, though it has no cycles.
_GC_THRESHOLD = 20_000


class BackgroundLoop:
    def __init__(self) -> None:
        if sys.platform == "win32":  # a notebook's default loop cannot start Playwright's driver
            self._loop = asyncio.ProactorEventLoop()
        else:
            self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_THREADS, "websim-render"))
        # Calls that a deadline cut off fail later, when nothing awaits them any more.
        self._loop.set_exception_handler(lambda loop, context: None)
        self._pending: set[asyncio.Future[Any]] = set()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def submit(self, work: Callable[[], Awaitable[T]]) -> Future[T]:
        async def tracked() -> T:
            task = asyncio.current_task()
            assert task is not None
            self._pending.add(task)
            task.add_done_callback(self._pending.discard)
            return await work()

        return asyncio.run_coroutine_threadsafe(tracked(), self._loop)

    def close(self, clean_up: Callable[[], Awaitable[None]]) -> None:
        """Cancels the submitted work, runs `clean_up`, and ends the thread."""

        async def shut_down() -> None:
            for task in self._pending:
                task.cancel()
            await asyncio.gather(*self._pending, return_exceptions=True)
            await clean_up()
            # If a driver died as it started, a task of Playwright's has yet to close its pipes.
            if others := asyncio.all_tasks() - {asyncio.current_task()}:
                await asyncio.wait(others, timeout=CLOSING_SECONDS)

        asyncio.run_coroutine_threadsafe(shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _serve(self) -> None:
        """The threshold is process-wide, so it is restored, and a higher one is left alone."""
        young, *older = gc.get_threshold()
        if is_raised := 0 < young < _GC_THRESHOLD:
            gc.set_threshold(_GC_THRESHOLD, *older)
        try:
            self._loop.run_forever()
        finally:
            if is_raised:
                gc.set_threshold(young, *older)
