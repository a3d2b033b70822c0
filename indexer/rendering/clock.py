"""A page's virtual time, which jumps to the next timer unless the page waits for something real."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import Any

from websim.indexer.rendering.routing import Router, Send

_STALLED_SECONDS = 0.25
# Steps grow, so that a timeout which a page sets on its own work is not reached in one jump.
_FIRST_STEP, _GROWTH = 0.3, 3
_REAL_STEP = 0.03  # while work is under way, the page's time keeps to real time
_BUSY_SHARE = 0.1  # of a core, used off the main thread
# How long after its last sign of life a worker is waited for, if it has and has not answered.
_AFTER_AN_ANSWER, _WITHOUT_AN_ANSWER = 0.3, 2.0
_ELSEWHERE = """(({pending, settled, workers, unanswered}) => [pending, settled, workers,
  unanswered.size])(self[Symbol.for("websim.seen")])"""


class Clock:
    def __init__(
        self,
        send: Send,
        evaluate: Callable[[str], Awaitable[Any]],
        metrics: Callable[[], Awaitable[dict[str, float]]],
        router: Router,
    ) -> None:
        self._send, self._evaluate, self._metrics, self._router = send, evaluate, metrics, router
        self.is_up = asyncio.Event()
        self.begin_page()

    def begin_page(self) -> None:
        self._worker_cpu: float | None = None
        self._asked_at = self._active_at = time.monotonic()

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

    async def _set(self, policy: str, **more: float) -> None:
        method = "Emulation.setVirtualTimePolicy"
        await self._send(method, policy=policy, maxVirtualTimeTaskStarvationCount=100, **more)

    async def _works_elsewhere(self) -> bool:
        """watching.js counts what must come to an end. A worker shows only by the CPU it uses."""
        pending, _, workers, unanswered = await self._evaluate(_ELSEWHERE) or (0, 0, 0, 0)
        if not workers:
            return bool(pending)
        metrics, now = await self._metrics(), time.monotonic()
        cpu = metrics["ProcessTime"] - metrics["ThreadTime"]
        if (
            self._worker_cpu is None
            or self._router.busy
            or cpu - self._worker_cpu > _BUSY_SHARE * (now - self._asked_at)
        ):
            self._active_at = now
        self._worker_cpu, self._asked_at = cpu, now
        patience = _WITHOUT_AN_ANSWER if unanswered else _AFTER_AN_ANSWER
        return bool(pending) or now - self._active_at < patience
