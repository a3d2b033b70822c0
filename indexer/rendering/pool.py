"""Lends out tabs, and replaces tabs and browsers that are broken or have served enough pages."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from websim.core.errors import PageError
from websim.core.settings import Limits, RenderSettings
from websim.indexer.rendering.browser import CLOSING_SECONDS, Chromium, Confinement
from websim.indexer.rendering.tab import Tab

_OPENING_SECONDS = 60.0


class TabPool:
    """Has at most `size` tabs in use. A browser grows, so it is retired after `most_pages`."""

    def __init__(
        self,
        browser: str | None,
        settings: RenderSettings,
        limits: Limits,
        size: int,
        most_pages: int,
    ) -> None:
        self._browser, self._settings, self._limits = browser, settings, limits
        self._size, self._most_pages = size, most_pages
        self._free = asyncio.Semaphore(size)
        self._queue = asyncio.Lock()
        self._launching = asyncio.Lock()
        self._launch: asyncio.Task[Chromium] | None = None
        self._confinements = Confinement.choices()
        self._idle: list[Tab] = []
        self._running: list[Chromium] = []  # the last is in use; the others finish their pages

    async def chromium(self) -> Chromium:
        async with self._launching:
            if self._running and not self._retired(self._running[-1]):
                return self._running[-1]
            while self._idle:
                await self._discard(self._idle.pop())
            await self._close_unused()
            if self._launch is None or self._launch.done():  # a cancelled caller leaves it running
                self._launch = asyncio.create_task(self._launch_one())
            return await asyncio.shield(self._launch)  # cancelling it would leak the browser

    async def _launch_one(self) -> Chromium:
        self._running.append(await Chromium.launch(self._browser, self._confinements))
        self._confinements = [self._running[-1].confinement]  # later browsers never get less
        return self._running[-1]

    @contextlib.asynccontextmanager
    async def tab(self, scripts: bool = False, alone: bool = False) -> AsyncIterator[Tab]:
        """`alone` asks for a tab that has shown no page yet, with no other at work beside it."""
        async with contextlib.AsyncExitStack() as slots:
            async with self._queue:
                for _ in range(self._size if alone else 1):
                    await slots.enter_async_context(self._free)
            if alone and self._idle:
                await self._discard(self._idle.pop())
            chromium = await self.chromium()
            matching = [tab for tab in self._idle if tab.scripts == scripts and not alone]
            if matching:
                self._idle.remove(tab := matching[-1])
            else:
                tab = await self._open(chromium, scripts)
            tab.is_last_try, healthy = alone, False
            try:
                yield tab
                healthy = True
            except PageError as error:
                healthy = error.skipped
                raise
            finally:
                tab.router.stop()
                if healthy and tab.reusable and not self._retired(tab.chromium):
                    self._idle.append(tab)
                else:
                    await self._discard(tab)

    async def _open(self, chromium: Chromium, scripts: bool) -> Tab:
        chromium.tabs += 1
        try:
            return await asyncio.wait_for(
                Tab.open(chromium, self._settings, self._limits, scripts), _OPENING_SECONDS
            )
        except Exception:
            chromium.tabs -= 1
            chromium.broken = True
            raise

    async def _discard(self, tab: Tab) -> None:
        await tab.close()
        tab.chromium.tabs -= 1
        await self._close_unused()

    async def _close_unused(self) -> None:
        for chromium in [one for one in self._running if self._retired(one) and not one.tabs]:
            await chromium.close()
            if chromium in self._running:  # several tabs may have waited for it
                self._running.remove(chromium)

    async def close(self) -> None:
        if self._launch:
            await asyncio.wait([self._launch], timeout=3 * CLOSING_SECONDS)
        while self._running:
            await self._running.pop().close()

    def _retired(self, chromium: Chromium) -> bool:
        return not chromium.alive or chromium.pages >= self._most_pages
