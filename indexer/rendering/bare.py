"""The browser's own rate: the yardstick of the build benchmark."""

import time
from collections.abc import Sequence
from concurrent.futures import wait
from typing import Any

from websim.core.capture import Capture, Document, opened
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.rendering.tab import Tab


class _BareRenderer(Renderer):
    async def _visit(self, tab: Tab, capture: Capture, document: Document) -> Any:
        await tab.load(document, self.limits)
        await tab.snapshot()
        await tab.photograph()

    async def _render(self, capture: Capture) -> Any:
        async with self._opening:
            await self._attempt(capture, opened(capture), scripts=False, alone=False)


def bare_rate(captures: Sequence[Capture], tabs: int | None = None) -> float:
    """Pages a second when the browser only loads, snapshots and photographs, its start included."""
    started = time.perf_counter()
    with _BareRenderer(tabs=tabs) as renderer:
        wait([renderer.submit(capture) for capture in captures])
    return len(captures) / (time.perf_counter() - started)
