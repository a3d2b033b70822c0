"""A page's virtual time, which jumps to the next timer unless the page waits for something real."""

import asyncio
import contextlib
import math
import time
from collections.abc import Awaitable, Callable
from typing import Any

from playwright.async_api import Page

from websim.indexer.rendering.routing import Router, Send

_STALLED_SECONDS, _LEAD = 0.25, 1.0
# Steps grow, so that a timeout which a page sets on its own work is not reached in one jump.
_FIRST_STEP, _GROWTH = 0.3, 3
_REAL_STEP = 0.03  # while work is under way, the page's time keeps to real time
# Real seconds to wait after the last sign of work, and longer if a worker has not answered yet.
_AFTER_WORK, _FOR_AN_ANSWER = 0.3, 2.0
_MOST_BEGUN = 40  # pieces of work that count as such signs; some pages begin one on every tick
_ELSEWHERE = """(({pending, begun, unanswered}) => [pending, begun, unanswered.size])(
  self[Symbol.for("websim.seen")])"""


class Clock:
    def __init__(
        self, page: Page, send: Send, evaluate: Callable[[str], Awaitable[Any]], router: Router
    ) -> None:
        self._page, self._send, self._evaluate, self._router = page, send, evaluate, router
        self.is_up = asyncio.Event()
        self._shows = math.inf  # the tab's time, on the scale of the real one

    async def begin_page(self) -> None:
        await self._catch_up()  # the tab's time stood still while it was idle
        self._shows, self._begun = time.monotonic(), 0
        self._active_at = self._asked_at = -math.inf
        self._workers_idle: asyncio.Future[Any] | None = None

    async def run(self, seconds: float) -> None:
        """Lets the page's timers run so far ahead, and waits for its work off the main thread."""
        step = _FIRST_STEP
        while True:
            if await self._works_elsewhere():
                await asyncio.sleep(_REAL_STEP)
                await self.jump(_REAL_STEP)
                step = _FIRST_STEP
            elif seconds > 0:
                await self.jump(min(step, seconds))
                seconds, step = seconds - step, step * _GROWTH
            else:
                return

    async def jump(self, seconds: float) -> None:
        """Real time passes only for the page's requests."""
        self.is_up.clear()
        self._shows += seconds
        router = self._router
        await self._set(
            "advance" if router.is_held_up else "pauseIfNetworkFetchesPending",
            budget=1000 * seconds,
        )
        while not self.is_up.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.is_up.wait(), _STALLED_SECONDS)
            # A response that no script reads, or an open stream, would stop the clock for good.
            if not self.is_up.is_set() and (router.is_held_up or not router.busy):
                await self._set("advance")

    async def stay_ahead(self) -> None:
        """Runs until it is cancelled. No frame is drawn while a page's time is behind real time."""
        while True:
            await asyncio.sleep(_STALLED_SECONDS)
            await self._catch_up()

    async def _catch_up(self) -> None:
        if (behind := time.monotonic() - self._shows) > 0:
            await self.jump(behind + _LEAD)

    async def _set(self, policy: str, **more: float) -> None:
        method = "Emulation.setVirtualTimePolicy"
        await self._send(method, policy=policy, maxVirtualTimeTaskStarvationCount=100, **more)

    async def _works_elsewhere(self) -> bool:
        """watching.js counts what must come to an end. A worker is busy while it cannot answer."""
        pending, begun, unanswered = await self._evaluate(_ELSEWHERE) or (0, 0, 0)
        now, asking = time.monotonic(), self._workers_idle
        is_asking = asking is not None and not asking.done()
        computes = is_asking and now > self._asked_at + _AFTER_WORK
        fetches = self._page.workers and self._router.busy and not self._router.is_held_up
        if min(begun, _MOST_BEGUN) > self._begun or computes or fetches:
            self._begun, self._active_at = min(begun, _MOST_BEGUN), now
        is_waiting = now < self._active_at + (_FOR_AN_ANSWER if unanswered else _AFTER_WORK)
        if is_waiting and not is_asking and self._page.workers:
            asked = (worker.evaluate("0") for worker in self._page.workers)
            self._workers_idle, self._asked_at = asyncio.gather(*asked, return_exceptions=True), now
        return bool(pending) or is_asking or is_waiting
