"""Names for uploaded pages. Many files share a name, so the content is part of it."""

import dataclasses
import functools
import hashlib
from pathlib import Path

import xxhash

from websim.core.capture import Capture, Problem
from websim.core.identity import digest_of, file_path, file_url
from websim.indexer.sources import folders
from websim.indexer.sources.inputs import upload_url


class UploadFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._digest = functools.lru_cache(1)(_digest)  # a zip file may give many problems

    def renamed(self, item: Capture | Problem) -> Capture | Problem:
        """Without the folder's name, which is another for each upload."""
        folder = self._folder
        if not Path(item.source).is_relative_to(folder):
            return item
        if isinstance(item, Problem):
            item = dataclasses.replace(item, detail=item.detail.replace(f"{folder}/", ""))
        else:
            site = "upload" if item.site == folder.name else item.site
            item = dataclasses.replace(item, site=site, folder="")
        start, url = f"{file_url(folder)}/", item.url
        if url.startswith(start):
            if isinstance(item, Capture) and item.is_screenshot:
                digest = item.digest
            else:
                digest = digest_of(self._digest(file_path(url)) + self._resources)
            url = upload_url(url.removeprefix(start), digest)
        return dataclasses.replace(item, url=url, source="upload")

    @functools.cached_property
    def _resources(self) -> bytes:
        """The digests of the files that are no pages, since one shell may show many contents."""
        files = folders.walk(self._folder.as_posix())
        pages = {Path(found.entry.location) for found in files if not found.is_picture}
        others = sorted(set(self._folder.rglob("*")) - pages)
        return xxhash.xxh3_128_digest(b"".join(map(_digest, others)))


def _digest(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
