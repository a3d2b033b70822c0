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
_BACKGROUND_WORK = """(({pending, begun, unanswered}) => [pending, begun, unanswered.size])(
  self[Symbol.for("websim.seen")])"""


class Clock:
    def __init__(
        self, page: Page, send: Send, evaluate: Callable[[str], Awaitable[Any]], router: Router
    ) -> None:
        self._page, self._send, self._evaluate, self._router = page, send, evaluate, router
        self.budget_expired = asyncio.Event()
        self._tab_time = math.inf  # on the scale of `time.monotonic`

    async def begin_page(self) -> None:
        await self._catch_up()  # the tab's time stood still while it was idle
        self._tab_time, self._begun = time.monotonic(), 0
        self._active_at = self._pinged_at = -math.inf
        self._ping: asyncio.Future[Any] | None = None

    async def run(self, seconds: float) -> None:
        """Lets the page's timers run so far ahead, and waits for its work off the main thread."""
        step = _FIRST_STEP
        while True:
            if await self._has_background_work():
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
        self.budget_expired.clear()
        self._tab_time += seconds
        router = self._router
        policy = "advance" if router.only_long_polls else "pauseIfNetworkFetchesPending"
        await self._set_policy(policy, budget=1000 * seconds)
        while not self.budget_expired.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.budget_expired.wait(), _STALLED_SECONDS)
            # A response that no script reads, or an open stream, would stop the clock forever.
            if not self.budget_expired.is_set() and (router.only_long_polls or not router.busy):
                await self._set_policy("advance")

    async def keep_ahead(self) -> None:
        """Runs until it is cancelled. No frame is drawn while a page's time is behind real time."""
        while True:
            await asyncio.sleep(_STALLED_SECONDS)
            await self._catch_up()

    async def _catch_up(self) -> None:
        if (behind := time.monotonic() - self._tab_time) > 0:
            await self.jump(behind + _LEAD)

    async def _set_policy(self, policy: str, **more: float) -> None:
        method = "Emulation.setVirtualTimePolicy"
        await self._send(method, policy=policy, maxVirtualTimeTaskStarvationCount=100, **more)

    async def _has_background_work(self) -> bool:
        """watching.js counts pending work. A worker is busy while it does not answer a ping."""
        pending, begun, unanswered = await self._evaluate(_BACKGROUND_WORK) or (0, 0, 0)
        now, ping = time.monotonic(), self._ping
        is_pinging = ping is not None and not ping.done()
        computes = is_pinging and now > self._pinged_at + _AFTER_WORK
        fetches = self._page.workers and self._router.busy and not self._router.only_long_polls
        if min(begun, _MOST_BEGUN) > self._begun or computes or fetches:
            self._begun, self._active_at = min(begun, _MOST_BEGUN), now
        is_waiting = now < self._active_at + (_FOR_AN_ANSWER if unanswered else _AFTER_WORK)
        if is_waiting and not is_pinging and self._page.workers:
            pings = (worker.evaluate("0") for worker in self._page.workers)
            self._ping, self._pinged_at = asyncio.gather(*pings, return_exceptions=True), now
        return bool(pending) or is_pinging or is_waiting
