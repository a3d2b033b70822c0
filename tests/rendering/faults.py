"""Ways to act in the middle of a render: from the page's source, or on the way to the browser."""

from dataclasses import dataclass, replace

from playwright.async_api import BrowserContext

import websim
from websim.core.capture import Document
from websim.indexer.sources.reading import read_page


@dataclass
class _Source:
    html: str
    fetch: object
    scope = None

    def open(self):
        return Document(self.html, "https://a.example/", self)


def page_with_source(html, fetch):
    """A capture whose requests all go to `fetch`."""
    return replace(read_page(websim.Html(html)), opener=_Source(html, fetch))


def intercept_commands(monkeypatch, before):
    """Awaits `before(session, method, params)` ahead of each DevTools command to a tab."""
    connect = BrowserContext.new_cdp_session

    class Session:
        def __init__(self, real):
            self.real, self.on = real, real.on

        async def send(self, method, params=None):
            await before(self, method, params or {})
            return await self.real.send(method, params)

    async def new_cdp_session(context, page):
        return Session(await connect(context, page))

    monkeypatch.setattr(BrowserContext, "new_cdp_session", new_cdp_session)
