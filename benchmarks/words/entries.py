"""The entries of a manual's own index as queries, each with the pages that it names."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.corpora import MANUALS, TUNING_SITES

Entries = Iterator[tuple[str, list[LexborNode]]]
_FOLDERS = MANUALS | TUNING_SITES
_FOLDERS |= {"gimp-help-en": "gimp/2.0/help/en", "octave-doc": "doc/octave/octave.html"}


def _docbook(page: LexborHTMLParser) -> Entries:
    for entry in page.css("div.indexdiv > dl > dt"):
        yield entry.text(deep=False).split(", ")[0], entry.css("a.indexterm")


def _sphinx(page: LexborHTMLParser) -> Entries:
    """Without the note in brackets, which tells where a name is defined."""
    for entry in page.css("table.indextable td > ul > li"):
        term = entry.text(deep=False).strip(", \n") or entry.css("a")[0].text()
        yield re.sub(r"(\(\))? \(.*\)$", "", term), entry.css("a")


def _links(selector: str) -> Callable[[LexborHTMLParser], Entries]:
    return lambda page: ((link.text(), [link]) for link in page.css(selector))


@dataclass(frozen=True)
class Manual:
    site: str
    index_page: str = "genindex.html"
    read: Callable[[LexborHTMLParser], Entries] = _sphinx
    left_out: str = "genindex"  # in the names of the pages that are, or repeat, its index
    subfolder: str = ""

    def folder(self, debian: Path) -> Path:
        path = debian / "usr/share" / _FOLDERS[self.site] / self.subfolder
        return path.resolve()

    def queries(self, debian: Path, most: int | None = None) -> dict[str, set[str]]:
        """Its top-level entries, in a fixed random order."""
        path, found = self.folder(debian) / self.index_page, defaultdict(set)
        for term, links in self.read(LexborHTMLParser(path.read_text(errors="replace"))):
            for link in links if term.strip() else ():
                url = urldefrag(urljoin(path.as_uri(), link.attributes.get("href"))).url
                if not re.search(self.left_out, url.rpartition("/")[2]):
                    found[" ".join(term.split())].add(url)
        terms = sorted(found)
        random.Random(0).shuffle(terms)
        return {term: found[term] for term in terms[:most]}


_TEXINFO = _links("table[class^=index-] td:nth-child(2) a")
TRAINING = (
    Manual("cmake-doc"),
    Manual("sphinx-doc"),
    Manual("gimp-help-en", "gimp-help-index.html", _docbook, "help-index"),
    Manual("octave-doc", "Concept-Index.html", _TEXINFO, "-Index.html|XREF"),
    Manual("libfftw3-doc", "Concept-Index.html", _TEXINFO, "Index"),
    Manual("maxima-doc", "maxima_377.html", _TEXINFO, "maxima_377|singlepage"),
    Manual("sqlite3-doc", "keyword_index.html", _links(".lessindent a"), "keyword_|crossref"),
)
POSTGRESQL = Manual("postgresql-doc-15", "bookindex.html", _docbook, "bookindex")
HELD_OUT = (
    Manual("python3.11-doc", "genindex-all.html"),
    Manual("python-django-doc"),
    Manual("python-pandas-doc"),
    Manual("python-scipy-doc"),
    Manual("linux-doc-6.1"),
    Manual(
        "apache2-doc",
        "mod/directives.html",
        _links("#directive-list a"),
        "^directives|quickreference",
        "en",
    ),
)
