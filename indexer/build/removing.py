"""`remove`: the captures that a user names, with all that the catalog knows of their URLs."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from websim.core.arguments import Names, as_tuple
from websim.core.capture import Problem
from websim.core.errors import UnknownPageError, UsageError, WebsimError
from websim.core.identity import file_path, site_of, url_prefixes
from websim.core.page import PageInfo
from websim.indexer.build.deriving import settle_index
from websim.indexer.sources import storage
from websim.indexer.sources.saved_pages import path_within, printable, top_folder
from websim.indexer.store.catalog import CACHE_NOTES, Catalog
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

_URL = re.compile(r"\w+://[^\s,;]+")


@dataclass(frozen=True)
class _Scope:
    """A site, the URLs that begin alike, or what was indexed from a folder or an archive."""

    if_empty: WebsimError
    site: str | None = None
    prefixes: tuple[str, ...] = ()
    source: str | None = None

    def has_page(self, info: PageInfo) -> bool:
        if self.site is not None:
            return info.site.casefold() == self.site
        return info.url.startswith(self.prefixes) or self._has_source(info.source)

    def has_url(self, url: str) -> bool:
        return url.startswith(self.prefixes) if self.site is None else site_of(url) == self.site

    def has_problem(self, problem: Problem) -> bool:
        """Also that of another URL, if it names one of these, as a redirect does."""
        if self.site is not None and problem.url.startswith("file:"):
            path = path_within(problem.source, file_path(problem.url).as_posix())
            return top_folder(problem.source, path).casefold() == self.site
        named = problem.url, problem.target or "", *_URL.findall(problem.detail)
        return any(map(self.has_url, named)) or self._has_source(problem.source)

    def _has_source(self, source: str) -> bool:
        return self.source is not None and f"{source}/".startswith(self.source)


def remove(
    store: Store,
    pages: Sequence[str | os.PathLike[str]],
    site: str | None,
    url_prefix: Names,
    wait: float,
) -> list[str]:
    scopes = [_prefix(prefix) for prefix in as_tuple(url_prefix)]
    if site is not None:
        unknown = UsageError(f"no page has the site {site!r}; `websim export` lists the sites")
        scopes.append(_Scope(unknown, site=site.casefold()))
    if not (pages or scopes):
        raise UsageError("nothing to remove; name pages, a folder, a site or a URL prefix")
    with Writer(store, wait=wait) as writer:
        with store.reader() as reader:
            refs = []
            for page in pages:
                if info := reader.lookup(page):
                    refs.append(info.id if page == info.id else info.url)
                else:
                    scopes.append(_folder(os.fspath(page)))
            unmet = dict.fromkeys(scopes)
            for info in reader.infos(all_captures=True) if scopes else ():
                for scope in (scope for scope in scopes if scope.has_page(info)):
                    refs.append(info.id)
                    unmet.pop(scope, None)
            for scope in unmet:
                if not any(map(scope.has_problem, reader.catalog.problems())):
                    raise scope.if_empty
        removed = writer.remove(dict.fromkeys(refs))
        with store.reader() as reader:
            ended = {info.url for info in removed if not reader.captures(info.url)}
        store.write_catalog(partial(_forget, scopes, ended))
        settle_index(writer)
    return [info.id for info in removed]


def _forget(scopes: list[_Scope], ended: set[str], catalog: Catalog) -> None:
    catalog.drop_problems(
        problem
        for problem in catalog.problems()
        if problem.url in ended or any(scope.has_problem(problem) for scope in scopes)
    )
    catalog.drop_aliases(
        requested
        for requested, final in catalog.aliases().items()
        if final in ended or any(s.has_url(requested) or s.has_url(final) for s in scopes)
    )
    catalog.put_notes(dict.fromkeys(catalog.notes(CACHE_NOTES)))  # they hold the pages' thumbnails


def _prefix(prefix: str) -> _Scope:
    if not prefix.strip():
        raise UsageError("the URL prefix is empty, and would remove every page; give its start")
    unknown = UsageError(f"no URL begins with {prefix!r}; `websim export` lists the pages")
    return _Scope(unknown, prefixes=tuple(url_prefixes(prefix)))


def _folder(name: str) -> _Scope:
    """It need not exist any more."""
    unknown = UnknownPageError(f"{name} is not in the index; `websim export` lists its pages")
    if not name or "\0" in name or site_of(name):
        raise unknown
    path = file_path(name).as_posix() if name.startswith("file:") else os.path.expanduser(name)  # noqa: PTH111
    location = storage.real_location(path)
    prefix = storage.folder_url(location)
    return _Scope(unknown, prefixes=(prefix,), source=storage.child_of(printable(location), ""))
