"""Finds the indexed files that no longer hold a page."""

import functools
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote_to_bytes

from websim.core.capture import Problem
from websim.core.identity import file_path, site_of, without_route
from websim.core.page import PageInfo
from websim.indexer.sources import storage
from websim.indexer.sources.inputs import ReadOptions
from websim.indexer.sources.selection import selected
from websim.indexer.store.reader import Reader

_NO_PAGE = ("blank", "not_html", "pdf", "image", "error_page", "challenge", "needs_rendering")


def emptied(reader: Reader, problem: Problem) -> PageInfo | None:
    """The indexed page of a file that is still there, if the problem says that it holds none."""
    if problem.reason not in _NO_PAGE or site_of(problem.url):
        return None
    info = reader.find(problem.url)
    return info if info and info.gone_at is None else None


class Vanished:
    """The files that have left some folders, which a build has just read whole.

    Only the answer that there is no such file counts, and not under a place that was `unreadable`.
    """

    def __init__(
        self,
        reader: Reader,
        folders: Sequence[str],
        unreadable: Sequence[str],
        options: ReadOptions,
    ) -> None:
        self._reader, self._options = reader, options
        self._folders = {storage.folder_url(each): each for each in folders}
        self._unreadable = tuple(storage.child_of(url, "") for url in unreadable)

    def pages(self, look_elsewhere: bool) -> Iterator[PageInfo]:
        """With `look_elsewhere`, also the files of a folder that has been moved here."""
        own = dict.fromkeys(filter(self._is_missing, self._own_urls()))
        moved = list(self._moved(own)) if look_elsewhere else []
        yield from map(self._reader.get, own)
        yield from moved

    def problems(self) -> list[Problem]:
        return [
            problem for problem in self._reader.catalog.problems() if self._is_missing(problem.url)
        ]

    def _own_urls(self) -> Iterator[str]:
        return (url for prefix in self._folders for url in self._reader.urls_under(prefix))

    def _is_missing(self, url: str) -> bool:
        prefix = next(filter(url.startswith, self._folders), None)
        if prefix is None or url.startswith(self._unreadable):
            return False
        path = os.fsdecode(unquote_to_bytes(without_route(url).removeprefix(prefix)))
        location = storage.child_of(self._folders[prefix], path)
        return selected(self._options, url, path) and _is_absent(location)

    def _moved(self, missing: dict[str, None]) -> Iterator[PageInfo]:
        """A missing folder may only be unmounted, unless copies of its files are here."""
        is_absent = functools.lru_cache(1024)(lambda url: _is_absent(file_path(url).as_posix()))
        lost: defaultdict[str, list[PageInfo]] = defaultdict(list)
        for url in self._reader.urls_under("file:"):
            if not url.startswith(tuple(self._folders)) and is_absent(
                storage.parent_of(without_route(url))
            ):
                info = self._reader.get(url)
                lost[info.source].append(info)
        present = (url for url in self._own_urls() if url not in missing)
        here = {self._reader.get(url).digest for url in present} if lost else set()
        for infos in lost.values():
            copied = [info for info in infos if info.digest in here]
            yield from infos if 2 * len(copied) >= len(infos) else copied


def _is_absent(location: str) -> bool:
    try:
        if storage.is_remote(location):
            return storage.entry_at(location) is None
        os.stat(location)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        pass
    return False
