"""All the archives of one reading, which lend each other resources, as any process finds them."""

import functools
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from websim.core.capture import Document
from websim.core.errors import PageError, SourceError
from websim.core.scratch import Scratch
from websim.core.settings import Limits
from websim.indexer.sources import bodies, charsets, content, folders, storage
from websim.indexer.sources.archives.record_index import FILE_NAME, RecordIndex
from websim.indexer.sources.archives.replay import ArchiveResources, Replay
from websim.indexer.sources.archives.scanning import updated_index
from websim.indexer.sources.formats import ARCHIVES
from websim.indexer.sources.storage import Entry

_opening = threading.Lock()


@dataclass(frozen=True)
class Collection:
    sources: tuple[str, ...]  # the archives that were named, and the folders that hold some
    version: str  # changes with any of the files
    folder: Path  # of the record index, on the machine that listed the pages
    limits: Limits

    def replay(self) -> Replay:
        try:
            inode = (self.folder / FILE_NAME).stat().st_ino  # changes if it is made anew
        except OSError:
            inode = None
        with _opening:
            return Replay(_index_of(self, inode), self.limits)


@functools.lru_cache(maxsize=4)
def _index_of(collection: Collection, inode: int | None) -> RecordIndex:
    """Where the record index cannot be reached, this process makes its own, once."""
    if inode is not None:
        return RecordIndex(collection.folder)
    entries = {entry.location: entry for entry in _archives(collection.sources)}
    scratch = Scratch()
    index = updated_index(scratch.path, False, list(entries.values()), collection.limits)
    weakref.finalize(index, scratch.close)
    return index


def _archives(sources: Iterable[str]) -> Iterator[Entry]:
    for source in sources:
        entry = storage.entry_at(source)
        if entry is None:  # an index without it would be kept, and outlast the remedy
            raise SourceError(f"{source}: this machine cannot see it; mount it at that path")
        if entry.is_folder:
            yield from (file.entry for file in folders.walk(source) if file.format in ARCHIVES)
        else:
            yield entry


@dataclass(frozen=True)
class ArchiveOpener:
    collection: Collection
    part: str
    offset: int
    skip: int

    def open(self) -> Document:
        try:
            replay = self.collection.replay()
            row = replay.index.row_at(self.part, self.offset, self.skip)
        except OSError as error:
            raise bodies.unreadable(error) from error
        except (SourceError, sqlite3.Error) as error:
            raise PageError("unreadable", str(error)) from error
        if row is None:
            raise PageError("unreadable", f"{self.part} has changed, or this machine cannot see it")
        page = replay.page(row)
        html, encoding = charsets.decode_html(page.body, page.content_type, row.url)
        is_unfinished = not replay.index.part(row.part).stamp
        resources = ArchiveResources(replay, row.time, encoding, is_unfinished)
        return content.as_document(
            html, page.content_type, row.url, resources, page.headers, page.is_truncated
        )
