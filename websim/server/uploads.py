"""Files from requests: as sources that can name nothing else, and rendered for use as queries."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from starlette.exceptions import HTTPException

from websim.core.errors import PageError, SourceError
from websim.core.identity import digest_of, site_of
from websim.core.logins import without_logins
from websim.core.page import Page
from websim.core.settings import Limits
from websim.index import Index
from websim.indexer.sources.bodies import read_file
from websim.indexer.sources.formats import Format, format_of
from websim.indexer.sources.inputs import Html, Source, Upload, upload_url
from websim.server.errors import busy
from websim.server.folders import Folder
from websim.server.settings import KEPT_UPLOADS, RENDER_QUEUE

_READ_AS_FILES = (Format.ARCHIVE, Format.ZIP, Format.MHTML, Format.HAR, Format.BINARY)


@contextlib.contextmanager
def source_of(body: bytes, url: str | None) -> Iterator[Source]:
    """An archive, a bundle or a picture as a file, and all text as HTML.

    So text is never taken for a list of URLs to fetch, and no page lies in a folder to read from.
    """
    if not body.strip():
        raise SourceError("the file is empty; save the page again, and send that")
    with tempfile.TemporaryDirectory(prefix="websim-") as folder:
        path = Path(folder, "upload").resolve()
        path.write_bytes(body)
        try:
            if format_of(str(path)) in _READ_AS_FILES:
                yield Upload(path.parent, path.name)
            else:
                yield Html(read_file(str(path), Limits.page_bytes), url)
        except PageError as error:
            raise PageError(error.reason, error.detail.replace(str(path), "the file")) from None
        except SourceError as error:
            message = str(error).replace(str(path), "the file")
            raise SourceError(message.replace("upload: ", "the file: ", 1)) from None


class Uploads:
    """The latest pages that were rendered but not indexed. They stay in memory."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._pages: dict[str, Page] = {}
        self.queued = 0

    def get(self, id_: str) -> Page | None:
        return self._pages.get(id_)

    def keep(self, page: Page) -> None:
        """Call it on the event loop."""
        self._pages[page.info.id] = page
        if len(self._pages) > KEPT_UPLOADS:
            del self._pages[next(iter(self._pages))]

    @contextlib.contextmanager
    def place_in_queue(self) -> Iterator[None]:
        """Enter it on the event loop, before the body is read."""
        if self.queued >= RENDER_QUEUE:
            raise busy(f"{RENDER_QUEUE} pages are waiting to be rendered already")
        self.queued += 1
        try:
            yield
        finally:
            self.queued -= 1

    def render_file(self, body: bytes, name: str) -> Page:
        with source_of(body, None) as source:
            page = self._index.load(source)
        info = replace(page.info, source="upload")
        if not site_of(info.url):
            info = replace(info, url=upload_url(name, digest_of(body)), site="upload")
        return replace(page, info=info)

    def render_folder(self, folder: Folder) -> Page:
        """One saved page, with its resources."""
        with folder.read():
            return self._index.load(Upload(folder.root))


def web_url(text: str) -> str:
    """Anything else could name a file on the server."""
    if not (text.lower().startswith(("http://", "https://")) and site_of(text)):
        raise HTTPException(
            422, f"{without_logins(text)[:200]!r} is no web URL; give one like https://example.org/"
        )
    return text
