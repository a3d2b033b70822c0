"""What a request gives a job to read: URLs, a pasted list, pages as text, and a folder."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from websim.core.errors import SourceError, UsageError
from websim.core.scratch import Scratch
from websim.indexer.sources.inputs import Html, Source
from websim.indexer.sources.url_lists import BadLine, Listed, count_urls, read_url_list
from websim.server.folders import FOLDER_PATTERN, Folder
from websim.server.jobs import Job, Kind, Work
from websim.server.service import Service
from websim.server.settings import MOST_SOURCES
from websim.server.uploads import body_as_source, web_url

Read = Callable[[Job, list[Source]], Any]


class GivenPage(BaseModel):
    html: str
    url: str | None = None


class Sources(BaseModel):
    model_config = ConfigDict(extra="forbid")

    urls: list[str] = Field([], max_length=MOST_SOURCES, description="Needs `--allow-fetch`.")
    pages: list[GivenPage] = Field([], max_length=MOST_SOURCES)
    url_list: str = Field("", max_length=1 << 20, description="Lines or CSV. Needs the same.")
    folder: str | None = Field(None, pattern=FOLDER_PATTERN, description="See /api/folders.")

    def start(self, service: Service, kind: Kind, read: Read) -> Job:
        """Checks the request at once. The job's warnings name what is no source."""
        warnings: list[str] = []
        listed = _read_list(self.url_list, warnings) if self.url_list.strip() else []
        if not (self.urls or self.pages or listed or self.folder):
            raise UsageError("there is nothing to read; give `urls`, `pages` or a `folder`")
        given = (Html(page.html, page.url and web_url(page.url)) for page in self.pages)
        sources: list[Source] = [*map(service.fetchable, [*self.urls, *listed]), *given]

        def work(folder: Folder | None, job: Job) -> Any:
            if folder is None:
                return read(job, sources)
            with folder.read():
                files = folder.sources(warnings, pictures=kind == "match")
                if not (files or sources):
                    raise SourceError("none of the files holds a page")
                return read(job, [*files, *sources])

        with service.jobs.room():
            folder = service.folders.take(self.folder) if self.folder else None
            return service.jobs.start(kind, partial(work, folder), warnings=warnings)


def reading_body(body: bytes, url: str | None, read: Read) -> Work:
    """The work of a job whose source is one file."""
    url = url and web_url(url)

    def work(job: Job) -> Any:
        with body_as_source(body, url) as sources:
            return read(job, sources)

    return work


def _read_list(text: str, warnings: list[str]) -> list[str]:
    with Scratch() as folder:
        path = folder / "list"
        path.write_text(text, "utf-8", "replace")
        try:
            count = count_urls(str(path), "the list")
        except SourceError:
            raise SourceError("the text is no list of URLs; write one URL a line") from None
        lines = list(read_url_list(str(path), "the list"))
    if count > MOST_SOURCES:
        raise UsageError(f"the list has {count:,} URLs; give at most {MOST_SOURCES:,} at a time")
    bad = (line for line in lines if isinstance(line, BadLine))
    warnings += [f"line {line.number:,} of the list: {line.text[:80]!r} is no URL" for line in bad]
    listed = [line for line in lines if isinstance(line, Listed)]
    if any(line.meta for line in listed):
        warnings.append("only the list's URLs were read; `websim index` also takes its labels")
    return [line.url for line in listed]
