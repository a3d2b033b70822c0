"""The real sites that moves are made from. Each is indexed once, unrendered, into a cache.

SOURCES has a folder for each package of PAIRS: a Debian package unpacked with `dpkg -x`, or a
source distribution from PyPI.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import websim
from benchmarks.corpora import archived_pages, html_of, labels
from websim.indexer.store.records import Features
from websim.indexer.store.shard import Shard
from websim.indexer.store.store import read_at

_GTK2, _GTK3 = "libgtk2.0-doc/**/html/gtk2", "libgtk-3-doc/**/html/gtk3"
# Two versions of a manual: the folder of each, and a pattern for the paths taken from them.
# The part of a name before the dash is its family, which is held out as one.
PAIRS = {
    "sqlalchemy": ("sqlalchemy-0.7.10/doc", "sqlalchemy-1.3.24/doc", r"(?!_|build|changelog/ch)"),
    "lxml": ("lxml-2.3.6/doc/html", "lxml-4.9.4/doc/html", r"[^/]+$"),
    "gtk-2-3": (_GTK2, _GTK3, r"Gtk[A-R]|gtk"),
    "gtk-3-4": (_GTK3, "libgtk-4-doc/**/gtk4", r"(Gtk|class\.|iface\.)[A-P]|method\.Butt|gtk4-"),
    "soup": ("libsoup2.4-doc/**/libsoup-2.4", "libsoup-3.0-doc/**/doc/libsoup-3.0", r"(?![mpf])"),
    "llvm-tools": (
        "llvm-13-doc/**/html",
        "llvm-19-doc/**/html",
        r"Command|tutorial|[B-K]\w+\.html",
    ),
    "llvm-clang": ("clang-13-doc/**/html", "clang-19-doc/**/html", r"(?!Diagn|Attr|ClangComm)"),
    "gtkmm": (
        "libgtkmm-2.4-doc/**/reference/html",
        "libgtkmm-3.0-doc/**/reference/html",
        r"classGtk_1_1[A-E][^-]*$|group",
    ),
    "sigc": (
        "libsigc++-2.0-doc/**/libsigc++-2.0-doc",
        "libsigc++-3.0-doc/**/libsigc++-3.0-doc",
        r"(?!.*(-members|functor[2-7]|/functions|/dir_))",
    ),
}
_OWN_NAME = re.compile(r"^(Gtk|Soup|class\.|iface\.|struct\.|gtk\d?-|libsoup-)|\.html$")
# One version of a manual under Debian's usr/share, of which both sides are made.
MANUALS = {
    "postgresql": ("doc/postgresql-doc-15/html", r"sql-(alter|create|drop)[a-r]|release"),
    "git": ("doc/git-doc", r"git-[a-m]|howto"),
    "cmake": ("doc/cmake-data/html", r"policy/CMP00[0-5]|generator|release|command/[a-c]"),
    "apache": ("doc/apache2-doc/manual", r"(en|fr|ja|ko|tr)/(vhosts|programs|howto)"),
    "libreoffice": ("libreoffice/help/ja/text", r"schart|smath/guide|sdraw|simpress/guide"),
    "handbook": ("doc/debian-handbook/html", r"(zh-CN|ru-RU|de-DE)/sect\.[a-d]"),
}
_MOST_PAGES = 200  # of a set of pages from the web


@dataclass(frozen=True)
class SitePage:
    """Pages of the two sides that have the same `name` are the same page."""

    name: str
    path: str
    title: str
    features: Features


@dataclass(frozen=True)
class Site:
    name: str
    old: list[SitePage]
    new: list[SitePage]

    @property
    def is_real_pair(self) -> bool:
        return self.name in PAIRS

    @cached_property
    def common_terms(self) -> np.ndarray:
        terms = np.concatenate([page.features.terms for page in self.new])
        terms, holders = np.unique(terms, return_counts=True)
        return terms[holders > len(self.new) / 4]

    @property
    def family(self) -> str:
        return self.name.partition("-")[0]


class MiniLM:
    @cached_property
    def _parts(self):
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        name, options = "Xenova/all-MiniLM-L6-v2", onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
        tokenizer.no_padding()
        return tokenizer, onnxruntime.InferenceSession(
            hf_hub_download(name, "onnx/model.onnx"), options
        )

    def encode(self, texts: list[str]) -> list[np.ndarray]:
        tokenizer, model = self._parts
        means = []
        for text in texts:
            ids = np.array([tokenizer.encode(text).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            means.append(model.run(None, inputs)[0][0].mean(axis=0))
        return means


def sites(sources: Path, debian: Path, data: Path, cache: Path) -> Iterator[Site]:
    encoder = MiniLM()
    for name, (*folders, pattern) in PAIRS.items():
        sides = []
        for side, folder in zip(("old", "new"), folders, strict=True):
            root = next(sources.glob(folder)).resolve()
            # A side's meanings take longer than all else, so the largest pairs go without.
            given = None if name in ("gtk-2-3", "gtkmm", "sigc") else encoder
            sides.append(_pages(cache / f"{name}-{side}", _files(root, pattern), root, given))
        yield Site(name, *sides)
    for name, (folder, pattern) in MANUALS.items():
        root = (debian / "usr/share" / folder).resolve()
        pages = _pages(cache / name, _files(root, pattern), root)
        yield Site(name, pages, pages)
    for name, found in (
        ("news", _labelled(data, "news-2023")),
        ("shops", _labelled(data, "wcxb", ("product", "collection"))),
        ("university", _university(data)),
    ):
        pages = _pages(cache / name, found)
        yield Site(name, pages, pages)


def _files(root: Path, pattern: str) -> Iterator[Path]:
    for path in sorted(root.rglob("*.html")):
        if not path.is_symlink() and re.match(pattern, path.relative_to(root).as_posix()):
            yield path


def _labelled(data: Path, name: str, kinds: tuple[str, ...] = ()) -> Iterator[websim.Html]:
    rows = [r for r in labels(data, name) if r["url"] and (not kinds or r["page_type"] in kinds)]
    for row in sorted(rows, key=lambda row: row["site"])[:_MOST_PAGES]:
        yield websim.Html(html_of(data / name / row["file"]), url=row["url"])


def _university(data: Path) -> Iterator[websim.Html]:
    pages = sorted(page for page in archived_pages(data, "webkb") if "wisc.edu/~cs" in page[0])
    for url, html in pages[:_MOST_PAGES]:
        yield websim.Html(html, url=url)


def _pages(
    path: Path, sources: Iterable, root: Path | None = None, encoder: MiniLM | None = None
) -> list[SitePage]:
    if not path.exists():
        with websim.Index.open(path, create=True) as index:
            index.add(list(sources), render=False, encoder=encoder, site=root and path.name)
    with read_at(path) as reader:
        found = list(reader.scan(lambda *at: (Shard.info(*at), Shard.features(*at)), False))
    pages = []
    for info, features in found:
        place = info.url.removeprefix(f"{root.as_uri()}/") if root else info.url.split("/", 3)[-1]
        place = place.removeprefix(f"file://{root}/").partition("?")[0]
        pages.append(SitePage(_OWN_NAME.sub("", place).lower(), place, info.title, features))
    # Numbered chapters get other numbers, so their names tell nothing.
    names = Counter(page.name for page in pages)
    pages = [p for p in pages if names[p.name] == 1 and not re.search(r"\b(ch|ix|pt)\d\d", p.name)]
    return list(_without_copies(sorted(pages, key=lambda page: page.path)))


def _without_copies(pages: list[SitePage]) -> Iterator[SitePage]:
    """A copy of a withheld page would be a right answer that counts as wrong."""
    seen: list[set[int]] = []
    for page in pages:
        terms = set(page.features.terms[page.features.counts[:, :3].any(axis=1)].tolist())
        alike = (each for each in seen if abs(len(each) - len(terms)) < len(terms) / 10)
        if not any(len(terms ^ each) < len(terms) / 10 for each in alike):
            seen.append(terms)
            yield page
