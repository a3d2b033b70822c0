"""The real pages that the benchmarks run on, rendered once into a cache.

    python -m benchmarks.corpora --data DATA --debian DEBIAN --cache CACHE [--per-site N]

DATA holds the labelled sets. DEBIAN is the folder that the documentation packages were unpacked
into with `dpkg -x`.
"""

import argparse
import csv
import gzip
import json
import random
import sqlite3
import sys
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from warcio import ArchiveIterator

from websim.core.boxes import BoxModel
from websim.core.capture import Capture
from websim.core.errors import PageError, WebsimError
from websim.core.packing import pack, unpack
from websim.core.page import Derived, Page, PageInfo, Rendering
from websim.core.settings import Limits
from websim.indexer.rendering.rendered import Rendered
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources import storage
from websim.indexer.sources.inputs import Html
from websim.indexer.sources.reading import read_page
from websim.indexer.sources.saved_pages import read_saved_page

LABELLED = ("news-2023", "kreuzer-blocks", "fundus-news", "wcxb", "zyte-articles", "topics-2017")
SAVED, ARCHIVED = ("imitations", "app-states"), ("forms", "webkb")
# Debian package: its pages under usr/share. Nothing is tuned on these sites.
HELD_OUT_SITES = {
    "python3.11-doc": "doc/python3.11/html",
    "postgresql-doc-15": "doc/postgresql-doc-15/html",
    "apache2-doc": "doc/apache2-doc/manual",
    "python-django-doc": "doc/python-django-doc/html",
    "libeigen3-doc": "doc/libeigen3-dev/html",
    "debian-handbook": "doc/debian-handbook/html",
    "cppreference-doc-en-html": "cppreference/doc/html",
    "python-sklearn-doc": "doc/python-sklearn-doc/html",
    "python-scipy-doc": "doc/python-scipy-doc/html",
    "python-pandas-doc": "doc/python-pandas-doc/html",
}
TUNING_SITES = {
    "cmake-doc": "doc/cmake-data/html",
    "git-doc": "doc/git-doc",
    "libfftw3-doc": "doc/libfftw3-dev/html",
    "libglib2.0-doc": "gtk-doc/html",
    "maxima-doc": "doc/maxima-doc/html",
    "nodejs-doc": "doc/nodejs/api",
    "python-cryptography-doc": "doc/python-cryptography-doc/html",
    "python-flask-doc": "doc/python-flask-doc/html",
    "python-sqlalchemy-doc": "doc/python-sqlalchemy-doc/html",
    "sphinx-doc": "doc/sphinx-doc/html",
    "sqlite3-doc": "doc/sqlite3",
}
DOCUMENTATION = HELD_OUT_SITES | TUNING_SITES
# For the speed benchmark, which holds them out too.
LARGE_SITES = {
    "rust-doc": "doc/rust-doc/html",
    "openjdk-17-doc": "doc/openjdk-17-jre-headless/api",
    "python-statsmodels-doc": "doc/python-statsmodels-doc",
    "libstdc++-12-doc": "doc/gcc-12-base/libstdc++",
    "linux-doc-6.1": "doc/linux-doc-6.1/html",
    "qtbase5-doc-html": "qt5/doc",
    "libreoffice-help": "libreoffice/help",
}
MANUALS = LARGE_SITES | HELD_OUT_SITES
# The block classifier learns from a few pages of each.
TRAINING_MANUALS = (
    *TUNING_SITES,
    *("libreoffice-help", "openjdk-17-doc", "qtbase5-doc-html", "rust-doc"),
)
# Rendered whole, which comes to about 20,000 pages. They are those that render fastest.
WHOLE_MANUALS = (
    "postgresql-doc-15",
    "debian-handbook",
    "libeigen3-doc",
    "qtbase5-doc-html",
    "python-django-doc",
    "python-statsmodels-doc",
    "cppreference-doc-en-html",
    "apache2-doc",
)
SAMPLE = 30  # pages of each site in the quality benchmark


def labels(data: Path, name: str) -> list[dict[str, Any]]:
    with (data / name / "index.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def label_rows(data: Path, name: str) -> list[dict[str, str]]:
    with (data / name / "labels.csv").open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def html_of(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def archived_pages(data: Path, name: str) -> Iterator[tuple[str, bytes]]:
    """The URLs and HTML of a set that is one WARC of pages without their resources."""
    with (data / name / "pages.warc.gz").open("rb") as stream:
        for record in ArchiveIterator(stream):
            if record.rec_type == "response":
                yield record.rec_headers["WARC-Target-URI"], record.content_stream().read()


def site_files(debian: Path, site: str) -> list[str]:
    """A site's pages as paths under usr/share, in a fixed random order, without redirect stubs."""
    root = debian / "usr" / "share"
    files = sorted((root / (MANUALS | TUNING_SITES)[site]).rglob("*.html"))
    random.Random(0).shuffle(files)
    return [
        str(path.relative_to(root))
        for path in files
        if path.is_file() and not path.is_symlink() and not _is_stub(path)
    ]


def _is_stub(path: Path) -> bool:
    return path.stat().st_size < 2000 and b"refresh" in path.read_bytes().lower()


def saved_capture(root: Path, key: str, site: str) -> Capture:
    entry = storage.entry_at(str(root.resolve() / key))
    capture = entry and read_saved_page(entry, str(root.resolve()), site, Limits(), site)
    if not isinstance(capture, Capture):
        raise PageError("unreadable", key)
    return replace(capture, site=site, site_is_guess=False)


def labelled_capture(data: Path, name: str, row: dict[str, Any]) -> Capture:
    path = data / name / row["file"]
    if path.suffix == ".gz":
        capture = read_page(Html(html_of(path), url=row.get("url")))
    else:
        capture = read_page(path)
    url = f"https://{name}.invalid/{row['id']}"
    return replace(capture, url=url, site=row.get("site") or row["id"], site_is_guess=False)


class Cache:
    """Rendered pages by corpus and key. What is derived from them is kept for one model."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=120, isolation_level=None)
        self._db.executescript(
            "pragma journal_mode = wal; pragma synchronous = off;"
            "create table if not exists pages"
            " (corpus, key, problem, info, rendering, primary key (corpus, key));"
            "create table if not exists derived"
            " (corpus, key, model, body, primary key (corpus, key))"
        )

    def problems(self, corpus: str) -> dict[str, str | None]:
        """Every key that was tried, with the reason if it failed."""
        return dict(self._db.execute("select key, problem from pages where corpus = ?", [corpus]))

    def rendering(self, corpus: str, key: str) -> tuple[PageInfo, Rendering] | None:
        query = "select info, rendering from pages where corpus = ? and key = ? and problem is null"
        row = self._db.execute(query, [corpus, key]).fetchone()
        return row and (unpack(PageInfo, row[0]), unpack(Rendering, row[1]))

    def model(self, corpus: str, key: str) -> BoxModel | None:
        found = self.rendering(corpus, key)
        return found and unpack(BoxModel, found[1].box_model)

    def page(self, corpus: str, key: str, any_model: bool = False) -> Page | None:
        """`any_model` takes what an earlier classifier derived, which is enough to time queries."""
        from websim.indexer.derive import Recipe, derive

        if (found := self.rendering(corpus, key)) is None:
            return None
        query = "select model, body from derived where corpus = ? and key = ?"
        row = self._db.execute(query, [corpus, key]).fetchone()
        if row and (any_model or row[0] == Recipe().versions.model):
            return Page(*found, replace(unpack(Derived, row[1]), model=Recipe().versions.model))
        info, rendering = found
        model = unpack(BoxModel, rendering.box_model)
        derived = derive(model, rendering.screenshot, info=info, targets=rendering.links)
        values = [corpus, key, derived.model, pack(derived)]
        self._db.execute("replace into derived values (?, ?, ?, ?)", values)
        return Page(*found, derived)

    def pages(
        self, corpora: Iterable[str], any_model: bool = False, one_in: int = 1
    ) -> Iterator[Page]:
        """`one_in` thins them out by their keys, so the same pages stay on every machine."""
        for corpus in corpora:
            for key in sorted(self.problems(corpus)):
                kept = zlib.crc32(key.encode()) % one_in == 0
                if kept and (page := self.page(corpus, key, any_model)):
                    yield page

    def render(self, renderer: Renderer, corpus: str, captures: dict[str, Any]) -> None:
        """`captures` maps each key to a function that reads its capture."""
        done = self.problems(corpus)
        waiting: deque[tuple[str, Future[Rendered]]] = deque()
        for key, read in captures.items():
            if key not in done:
                try:
                    waiting.append((key, renderer.submit(read())))
                except WebsimError as error:
                    self._put(corpus, key, str(error))
            while len(waiting) > 8 * renderer.tabs:
                self._keep(corpus, *waiting.popleft())
        while waiting:
            self._keep(corpus, *waiting.popleft())

    def _keep(self, corpus: str, key: str, future: Future[Rendered]) -> None:
        try:
            page = future.result()
        except PageError as error:
            self._put(corpus, key, str(error))
        else:
            rendering = Rendering(pack(page.model), page.screenshot, page.links, page.phone)
            self._put(corpus, key, None, pack(page.info), pack(rendering))

    def _put(self, corpus: str, key: str, problem: str | None, *blobs: bytes) -> None:
        values = [corpus, key, problem, *(blobs or (None, None))]
        self._db.execute("replace into pages values (?, ?, ?, ?, ?)", values)


def render_labelled(cache: Cache, renderer: Renderer, data: Path, name: str) -> None:
    rows = labels(data, name)
    reads = {row["id"]: lambda row=row: labelled_capture(data, name, row) for row in rows}
    cache.render(renderer, name, reads)


def render_archived(
    cache: Cache, renderer: Renderer, data: Path, name: str, one_in: int = 1
) -> None:
    """The keys are the URLs."""
    reads = {
        url: partial(read_page, Html(html, url=url))
        for url, html in archived_pages(data, name)
        if zlib.crc32(url.encode()) % one_in == 0
    }
    cache.render(renderer, name, reads)


def render_saved(cache: Cache, renderer: Renderer, data: Path, name: str) -> None:
    """For a set of saved pages, each a site of its own. The keys are their paths."""
    paths = [row["path"] for row in label_rows(data, name)]

    def read(path: str) -> Capture:
        capture = saved_capture(data / name, path, path)
        return replace(capture, phone="always" if name == "imitations" else "never")

    cache.render(renderer, name, {path: partial(read, path) for path in paths})


def render_site(cache: Cache, renderer: Renderer, debian: Path, site: str, most: int) -> None:
    root = debian / "usr" / "share"
    # Neighbours in a folder share the browser's cache.
    keys = sorted(site_files(debian, site)[:most])
    reads = {key: lambda key=key: saved_capture(root, key, site) for key in keys}
    cache.render(renderer, site, reads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--debian", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--per-site", type=int, default=sys.maxsize)
    options = parser.parse_args()
    cache = Cache(options.cache)
    with Renderer(limits=Limits(seconds=300)) as renderer:
        for name in SAVED if options.data else ():
            render_saved(cache, renderer, options.data, name)
        for name in LABELLED if options.data else ():
            render_labelled(cache, renderer, options.data, name)
            print(name, len(cache.problems(name)), file=sys.stderr)
        for name in ARCHIVED if options.data else ():
            render_archived(cache, renderer, options.data, name)
        sites = dict.fromkeys([*DOCUMENTATION, *WHOLE_MANUALS, *TRAINING_MANUALS])
        for site in sites if options.debian else ():
            most = options.per_site if site in (*HELD_OUT_SITES, *WHOLE_MANUALS) else SAMPLE
            render_site(cache, renderer, options.debian, site, most)
            print(site, len(cache.problems(site)), file=sys.stderr)


if __name__ == "__main__":
    main()
