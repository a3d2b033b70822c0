"""Works out what each source is, and refuses those that cannot give a page."""

import contextlib
import io
import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TypeAlias
from urllib.parse import urlsplit

from websim.core.errors import SourceError, UsageError
from websim.core.identity import page_url, route_of
from websim.core.machine import is_out_of_room, require_temporary_room
from websim.core.screenshot import Screenshot
from websim.indexer.sources import content, folders, storage
from websim.indexer.sources.formats import ARCHIVES, BUNDLES, Format, format_of
from websim.indexer.sources.inputs import Html, Source
from websim.indexer.sources.links import named_url
from websim.indexer.sources.saved_pages import File, printable
from websim.indexer.sources.storage import Entry

STDIN = "-"
_KINDS = (
    "a page, a screenshot, a WARC, ARC, WACZ, MHTML, HAR, JSON Lines or Parquet file, a list of "
    "URLs, or a folder"
)


@dataclass(frozen=True)
class Folder:
    root: str


@dataclass(frozen=True)
class LiveUrl:
    url: str


InMemory: TypeAlias = Html | Screenshot
Named: TypeAlias = InMemory | Folder | File | LiveUrl


def identify(source: Source | bytes, scratch: Callable[[], Path], judged: bool = False) -> Named:
    """Piped input is saved under `scratch()`, since readers go back and forth in it.

    What is `judged`, as a query or a suspect, is a screenshot also if it comes as an `Html`. In a
    build that is an image which a crawler met.
    """
    if isinstance(source, bytes):
        if not (judged or content.picture_format(source)):
            raise UsageError("these bytes are no screenshot; wrap a page in Html")
        return Screenshot(source)
    if judged and isinstance(source, Html) and isinstance(source.text, bytes):
        is_picture = content.picture_format(source.text)
        return Screenshot(source.text, source.url, source.captured_at) if is_picture else source
    if isinstance(source, InMemory):
        return source
    name = os.fspath(source)
    if re.match(r"\s*https?://", name, re.IGNORECASE):
        if url := named_url(name):
            return LiveUrl(url)
        raise SourceError(f"{_shown(name)}: this is no valid URL; check its host and port")
    try:
        return _stored(name, scratch, judged)
    except OSError as error:
        if is_out_of_room(error):
            require_temporary_room(error)
        cause = _shown(error.strerror or str(error))
        raise SourceError(f"{_shown(name)}: cannot read it ({cause}); check the access") from error


def _stored(name: str, scratch: Callable[[], Path], judged: bool) -> Folder | File:
    if name == STDIN:
        piped = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
        return _piped(piped, "stdin", scratch())
    location = _location(name)
    entry = storage.entry_at(storage.real_location(location)) if location else None
    if entry is None:
        if location and not storage.is_remote(location) and Path(location).is_fifo():
            with Path(location).open("rb") as pipe:
                return _piped(pipe, name, scratch())
        raise SourceError(f"{_shown(name)}: no such file or folder; {_hint(name)}")
    if not entry.is_folder:
        route = route_of(page_url(name)) if name.lower().startswith("file://") else ""
        return replace(_file(entry, _shown(name)), route=route)
    refusal = None
    for found in folders.walk(entry.location, judged):
        if not isinstance(found.format, Format):
            refusal = refusal or f" ({printable(found.entry.name)}: {found.format.detail})"
        elif found.format is not Format.DOCUMENT:
            return Folder(entry.location)
    raise SourceError(
        f"{_shown(name)}: the folder holds no page{refusal or ''}; "
        "name one with screenshots or HTML, WARC, ARC, WACZ, MHTML, HAR, JSON Lines or "
        "Parquet files"
    )


def _location(name: str) -> str | None:
    if name.lower().startswith("file://"):
        from urllib.request import url2pathname

        return url2pathname(urlsplit(name).path)
    if not name or "\0" in name:
        return None
    return name if storage.is_remote(name) else os.path.expanduser(name)  # noqa: PTH111


def _piped(stream: IO[bytes], name: str, folder: Path) -> File:
    path = folder / f"piped-{len(list(folder.iterdir()))}"
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return _file(Entry(path.as_posix(), size=path.stat().st_size), name, pipe=name)


def _file(entry: Entry, shown: str, pipe: str = "") -> File:
    if entry.size == 0:
        raise SourceError(f"{shown}: it is empty; give {_KINDS}")
    found = format_of(entry.location)
    if found is Format.BINARY:
        raise SourceError(f"{shown}: it is of no known format; unpack it, or give {_KINDS}")
    if found is Format.FEED:
        from websim.indexer.sources.feeds import check_feed

        check_feed(entry, shown)
    if found is Format.ZIP:
        # Its reader tries again, and reports it without ending the build.
        with contextlib.suppress(ConnectionError):
            found = folders.format_of_zip(entry)
        if found is Format.BINARY or (pipe and found is Format.PICTURES):
            raise SourceError(
                f"{shown}: this zip file holds no WARC; unpack saved pages and name the folder, "
                "or save a spreadsheet as CSV"
            )
    return File(entry, found, storage.parent_of(entry.location), entry.location, pipe)


def as_query(file: File) -> File:
    """Text in a query is a fragment of HTML, and never a list of URLs to fetch."""
    if file.pipe and file.format in (*ARCHIVES, *BUNDLES):
        raise SourceError(f"{file.pipe}: only HTML can be piped to a query; name the file")
    if file.format is not Format.TEXT:
        return file
    with storage.open_file(file.entry.location) as opened:
        if not (file.pipe or re.search(rb"</?[a-zA-Z][^<>]*>", opened.read(1 << 16))):
            raise SourceError(f"{file.source}: it is plain text, not a page; name an HTML file")
    return replace(file, format=Format.PAGE)


def _hint(name: str) -> str:
    if name.lstrip().startswith("<"):
        return "wrap HTML text in websim.Html"
    if re.match(r"www\.|[\w.-]+\.(com|org|net|edu|gov|io)(/|$)", name):
        return f"for a live page write https://{_shown(name)}"
    return "check the path"


def _shown(name: str) -> str:
    line = printable(name)[:300]
    return line if line and line.isprintable() else repr(line)
