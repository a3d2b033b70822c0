"""The browser's own rate, which is the baseline of the build benchmark."""

import time
from collections.abc import Sequence
from concurrent.futures import wait
from typing import Any

from websim.core.capture import Capture, opened
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.rendering.tab import Tab


class _BareRenderer(Renderer):
    async def _render(self, capture: Capture) -> Any:
        async def load(tab: Tab) -> None:
            await tab.load(opened(capture), self.limits)
            await tab.snapshot()
            await tab.screenshot()

        await self._retry_after_crash(
            lambda tab: tab.within_deadline(load(tab), self.limits.seconds)
        )


def bare_rate(captures: Sequence[Capture], tabs: int | None = None) -> float:
    """Pages a second if the browser only loads, snapshots and screenshots. Start-up counts."""
    started = time.perf_counter()
    with _BareRenderer(tabs=tabs) as renderer:
        wait([renderer.submit(capture) for capture in captures])
    return len(captures) / (time.perf_counter() - started)
