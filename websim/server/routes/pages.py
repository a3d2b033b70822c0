"""Single pages, indexed or uploaded, and their pictures."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from websim.core.page import Page
from websim.indexer.sources.inputs import Upload
from websim.search.changes.history import Change
from websim.search.contents.records import Record, record_of
from websim.search.inspection.inspecting import Inspection
from websim.search.parts.finding import FoundPart
from websim.server.directory import Listing
from websim.server.folders import FOLDER_PATTERN
from websim.server.replies import TAKES_FILE, Json, gives_file, rows_of, schema_of
from websim.server.routes.parameters import Offset
from websim.server.service import ID_PATTERN, Served, Service
from websim.server.settings import MOST_HITS, MOST_SOURCES
from websim.server.uploads import load_file

router = APIRouter(prefix="/api", tags=["pages"])

Id = Annotated[str, Path(pattern=ID_PATTERN, description="Of an indexed or uploaded page.")]
FolderName = Annotated[str, Path(pattern=FOLDER_PATTERN, description="A secret of your choice.")]


class Address(BaseModel):
    url: str = Field(examples=["https://example.org/"])


@router.get("/pages", response_model=rows_of(Record))
def sample(
    service: Served,
    count: Annotated[int, Query(ge=1, le=MOST_HITS)] = 12,
    seed: Annotated[int | None, Query(ge=0)] = None,
) -> Json:
    """Indexed pages, drawn at random."""
    return Json(service.index.sample(count, seed=seed))


@router.get("/listing", response_model=Listing)
def listing(
    service: Served,
    text: Annotated[str, Query(description="Words that the URL, site or title must hold.")] = "",
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=MOST_SOURCES)] = 50,
) -> Json:
    """Indexed pages, the newest first."""
    return Json(service.listing(text, offset, limit))


@router.get("/page", response_model=schema_of(Record))
def get_page(
    service: Served,
    page: Annotated[str, Query(description="An id or a URL.")],
    markdown: Annotated[bool, Query(description="Add the content as Markdown.")] = False,
) -> Json:
    """One page, with its main text."""
    return Json(_described(service, page, markdown))


@router.get("/pages/{id}/markdown", **gives_file("text/plain"))
def content(service: Served, id: Id) -> Response:
    """The page's title and content, as Markdown."""
    text = _described(service, id, markdown=True).markdown or ""
    return Response(text.encode(errors="replace"), media_type="text/plain")


def _described(service: Service, name: str, markdown: bool) -> Record:
    if isinstance(page := service.page(name), str):
        return service.index.get(page, markdown=markdown)
    from websim.search.contents.markdown import markdown_of

    text = markdown_of(page.derived, page.rendering.box_model) if markdown else None
    return replace(_uploaded(page), markdown=text)


@router.get("/pages/{id}/inspection", response_model=schema_of(Inspection))
def inspect(service: Served, id: Id) -> Json:
    """The page's blocks and their classes, its visual attributes and its top terms."""
    return Json(service.index.inspect(service.page(id)))


@router.get("/pages/{id}/parts", response_model=rows_of(FoundPart))
def parts(service: Served, id: Id) -> Json:
    """The page's forms, tables, menus, lists and cards, for the `part` of a search."""
    return Json(service.index.parts(service.page(id)))


@router.get("/pages/{id}/box", response_model=tuple[float, float, float, float])
def box_of_part(service: Served, id: Id, part: Annotated[str, Query(max_length=4000)]) -> Json:
    """The x, y, width and height of what a search takes this `part` for."""
    return Json(service.box_of(id, part))


@router.get("/pages/{id}/history", response_model=rows_of(Change))
def history(service: Served, id: Id) -> Json:
    """The captures of the page's URL, oldest first. An upload has none."""
    page = service.page(id)
    return Json(service.index.history(page) if isinstance(page, str) else [])


@router.get("/pages/{id}/screenshot", **gives_file("image/jpeg"))
def screenshot(service: Served, id: Id) -> Response:
    """The first screen, at half size."""
    page = service.page(id)
    jpeg = service.index.screenshot(page) if isinstance(page, str) else page.rendering.screenshot
    if not jpeg:
        raise HTTPException(404, "this page was indexed without a browser, so it has no screenshot")
    return Response(jpeg, media_type="image/jpeg")


@router.get("/pages/{id}/wireframe", **gives_file("image/svg+xml"))
def wireframe(service: Served, id: Id, full: bool = False) -> Response:
    """The page drawn from its boxes alone: the first screen, or with `full` all of it."""
    svg = service.index.wireframe(service.page(id)).svg(full)
    return Response(svg, media_type="image/svg+xml")


@router.post("/uploads/file", response_model=schema_of(Record), openapi_extra=TAKES_FILE)
async def upload_file(
    service: Served, request: Request, name: Annotated[str, Query(max_length=255)] = "page"
) -> Json:
    """Render HTML, or one page as MHTML, HAR or WARC. Its id then works like an indexed page's."""
    return _record(await service.uploads.render(request, partial(load_file, service.index, name)))


@router.post("/uploads", response_model=schema_of(Record))
async def upload_url(service: Served, request: Request, address: Address) -> Json:
    """Fetch and render a URL that the index lacks, for use as a query. Needs `--allow-fetch`."""
    url = service.fetchable(address.url)
    page = await service.uploads.render(request, lambda _: service.index.load(url, live=True))
    return _record(page)


@router.put("/folders/{folder}", status_code=204, openapi_extra=TAKES_FILE)
async def fill_folder(
    service: Served,
    request: Request,
    folder: FolderName,
    path: Annotated[str, Query(max_length=1000, description="Within the folder.")],
    offset: Annotated[int, Query(ge=0, description="Of this piece in the file.")] = 0,
    modified: Annotated[float | None, Query(ge=0, le=2**32, description="Unix time.")] = None,
) -> None:
    """Put a file, or its next piece, into a temporary folder that a job then names as `folder`."""
    piece = await request.body()
    await run_in_threadpool(service.folders.write, folder, path, offset, piece, modified)


@router.delete("/folders/{folder}", status_code=204)
def discard_folder(service: Served, folder: FolderName) -> None:
    """Give up a folder that no job has taken."""
    service.folders.take(folder).close()


@router.post("/uploads/folders/{folder}", response_model=schema_of(Record))
async def upload_folder(service: Served, request: Request, folder: FolderName) -> Json:
    """Render the one saved page in a folder, with its resources, for use as a query."""

    def load(_: bytes) -> Page:
        with service.folders.take(folder).read() as root:
            return service.index.load(Upload(root))

    return _record(await service.uploads.render(request, load))


def _record(page: Page) -> Json:
    return Json(_uploaded(page))


def _uploaded(page: Page) -> Record:
    record = record_of(page.info, page.derived)
    return record if page.has_time else replace(record, captured_at=None)
