"""Uploaded files: as sources that can reach no other file or URL, and rendered as queries."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from websim.core.errors import PageError, SourceError
from websim.core.identity import digest_of, site_of
from websim.core.logins import without_logins
from websim.core.page import Page
from websim.core.scratch import Scratch
from websim.core.screenshot import Screenshot
from websim.core.settings import Limits
from websim.index import Index
from websim.indexer.sources.bodies import read_file
from websim.indexer.sources.formats import Format, format_of
from websim.indexer.sources.inputs import Html, Source, Upload, upload_url
from websim.server.directory import is_saved_as
from websim.server.errors import busy
from websim.server.settings import KEPT_UPLOADS, RENDER_QUEUE

_READ_AS_HTML = (Format.PAGE, Format.TEXT, Format.DOCUMENT)


@contextlib.contextmanager
def body_as_source(body: bytes, url: str | None) -> Iterator[list[Source]]:
    """Plain text is taken as HTML, and an archive, a table of pages or a picture as a file.

    So text is never taken for a list of URLs to fetch, and no page lies in a folder to read from.
    """
    if not body.strip():
        raise SourceError("the file is empty; save the page again, and send that")
    with Scratch() as folder:
        path = folder / "upload"
        path.write_bytes(body)
        try:
            if (found := format_of(str(path))) is Format.PICTURE and url:
                yield [Screenshot(body, url)]
            elif found in _READ_AS_HTML:
                yield [Html(read_file(str(path), Limits.page_bytes), url)]
            else:
                yield [Upload(path.parent, path.name)]
        except PageError as error:
            raise PageError(error.reason, error.detail.replace(str(path), "the file")) from None
        except SourceError as error:
            message = str(error).replace(str(path), "the file")
            raise SourceError(message.replace("upload: ", "the file: ", 1)) from None


class Uploads:
    """The latest pages that were rendered but not indexed. They stay in memory."""

    def __init__(self) -> None:
        self._pages: dict[str, Page] = {}
        self.queued = 0

    def get(self, id_: str) -> Page | None:
        return self._pages.get(id_)

    def called(self, name: str) -> Page | None:
        latest_first = reversed(list(self._pages.values()))
        return next((page for page in latest_first if is_saved_as(page.info.url, name)), None)

    async def render(self, request: Request, load: Callable[[bytes], Page]) -> Page:
        """`load` gets the request's body, which is read only once there is room in the queue."""
        if self.queued >= RENDER_QUEUE:
            raise busy(f"{RENDER_QUEUE} pages are waiting to be rendered already")
        self.queued += 1  # only the event loop changes this and `_pages`, so there is no lock
        try:
            page = await run_in_threadpool(load, await request.body())
        finally:
            self.queued -= 1
        self._pages[page.info.id] = page
        if len(self._pages) > KEPT_UPLOADS:
            del self._pages[next(iter(self._pages))]
        return page


def load_file(index: Index, name: str, body: bytes) -> Page:
    with body_as_source(body, None) as [source]:
        page = index.load(source)
    info = replace(page.info, source="upload")
    if not site_of(info.url):
        info = replace(info, url=upload_url(name, digest_of(body)), site="upload")
    return replace(page, info=info)


def web_url(text: str) -> str:
    """Anything else could name a file on the server."""
    if not (text.lower().startswith(("http://", "https://")) and site_of(text)):
        raise HTTPException(
            422, f"{without_logins(text)[:200]!r} is no web URL; give one like https://example.org/"
        )
    return text
