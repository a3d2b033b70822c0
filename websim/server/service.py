"""What the routes of one server share."""

import functools
import itertools
import os
import re
from typing import Annotated

import anyio
from fastapi import Depends, Request
from prometheus_client import CollectorRegistry
from starlette.exceptions import HTTPException

from websim.core.boxes import BoxModel
from websim.core.errors import UnknownPageError
from websim.core.identity import ID_BYTES
from websim.core.packing import unpack
from websim.core.page import Page
from websim.index import Index
from websim.indexer.parts.marks import Marks as PartMarks
from websim.search.contents.info import Info
from websim.search.layout.parts import region_of
from websim.server.directory import Facets, Listing, facets_of, listing, page_called
from websim.server.folders import Folders
from websim.server.jobs import Jobs
from websim.server.marks import Marks
from websim.server.notes import Notes
from websim.server.settings import Settings
from websim.server.uploads import Uploads, web_url

ID_PATTERN = f"^[0-9a-f]{{{2 * ID_BYTES}}}$"
# The Python API takes these for indexed pages, never for files.
_NEVER_A_FILE = re.compile(rf"(?:[0-9a-f]{{{2 * ID_BYTES}}}\Z|https?://)")
_MOST_NAMED = 10_000  # pages; the names of their sites go to the extension before each check


class Service:
    def __init__(self, index: Index, settings: Settings) -> None:
        self.index = index
        self.settings = settings
        self.uploads = Uploads()
        self.folders = Folders(settings.folder_bytes)
        self.jobs = Jobs()
        self.metrics = CollectorRegistry()  # its own, so that one process can run several servers
        # More searches at once than cores would only contend for the interpreter's lock.
        self.searching = anyio.CapacityLimiter(min(max(os.cpu_count() or 1, 2), 8))
        self.game = index.game(save=settings.saves_game)
        self._store = index._store  # for what only the interface asks
        self.notes = Notes(self._store, save=settings.allow_write)
        self.marks = Marks(self.notes)
        self._info = functools.lru_cache(1)(lambda _version: index.info())
        self._facets = functools.lru_cache(1)(lambda _version: facets_of(self._store.reader()))
        self._site_names = functools.lru_cache(1)(lambda _version: self._read_site_names())

    def close(self) -> None:
        self.jobs.close()
        self.folders.close()

    def info(self) -> Info:
        """Counting terms and sites takes a while, so it is done once for each version."""
        return self._info(self.index.version)

    def capture_count(self) -> int:
        with self._store.reader() as reader:
            return reader.capture_count

    def facets(self) -> Facets:
        return self._facets(self.index.version)

    def site_names(self) -> list[str]:
        """Such as `example` for example.org."""
        return self._site_names(self.index.version)

    def _read_site_names(self) -> list[str]:
        with self._store.reader() as reader:
            infos = itertools.islice(reader.infos(), _MOST_NAMED)
            return sorted({info.site.partition(".")[0] for info in infos})

    def listing(self, text: str, offset: int, limit: int) -> Listing:
        with self._store.reader() as reader:
            return listing(reader, text, offset, limit)

    def id_of(self, url: str | None) -> str | None:
        with self._store.reader() as reader:
            info = reader.lookup(url or "")
        return info.id if info else None

    def page(self, name: str) -> Page | str:
        """Resolves a page's name to an argument that the Python API cannot take for a file."""
        # The index comes first: an uploaded archive can claim any URL and time, and so any id.
        if found := self.id_of(name):
            return name if _NEVER_A_FILE.match(name) else found
        if upload := self.uploads.get(name):
            return upload
        with self._store.reader() as reader:
            if info := page_called(reader, name):
                return info.id
        if upload := self.uploads.called(name):
            return upload
        raise UnknownPageError(
            f"{name} is not in the index; check the address, or upload the page if it was a file"
        )

    def indexed(self, name: str) -> str:
        page = self.page(name)
        if not isinstance(page, str):
            raise UnknownPageError(f"{name} is an upload, and not in the index; add it first")
        return page

    def box_of(self, name: str, part: str) -> tuple[float, ...]:
        model = unpack(BoxModel, self.index.load(self.page(name)).rendering.box_model)
        return region_of(PartMarks(model), part).rectangle

    def answers_version(self) -> str:
        """A crawl that met only 404s changes what URLs answered, but no page."""
        return f"{self.index.version} {self._store.reader().catalog.txn.count('problems')}"

    def fetchable(self, url: str) -> str:
        if not self.settings.allow_fetch:
            raise HTTPException(403, "this server fetches no URLs; start it with --allow-fetch")
        return web_url(url)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]


async def _writable(service: Served) -> Service:
    if not service.settings.allow_write:
        raise HTTPException(403, "this server changes no pages; start it with --allow-write")
    return service


Writable = Annotated[Service, Depends(_writable)]
