"""The public sets' labels, matched to blocks and split by template family."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lxml.html
import numpy as np

from benchmarks.corpora import TRAINING_MANUALS, Cache, html_of, labels, site_files
from benchmarks.quality.articles import Article, article_labels
from benchmarks.quality.manuals import content_of, unrendered
from websim.core.blocks import BlockClass
from websim.indexer.classifier.alignment import NO_CONTENT, UNKNOWN, Labels, string_labels
from websim.indexer.classifier.markup import HEADING_TAGS, Structure
from websim.indexer.classifier.training import Example
from websim.indexer.segmentation.layout import Layout

ARTICLE_SETS = ("news-2023", "fundus-news", "wcxb")
KREUZER = "kreuzer-blocks"
# Kreuzer's other types hold blocks of several classes, so they say nothing about one block.
_KREUZER_CLASSES = {
    "Menu": BlockClass.NAVIGATION,
    "LinkList": BlockClass.LINKS,
    **dict.fromkeys(("Ad", "Logo", "Searchbar"), BlockClass.OTHERS),
}
_TEASER, _BAND = -10, -11
_KREUZER_MIXED = {"Article": _TEASER, "Content": _TEASER, "Header": _BAND, "Footer": _BAND}


@dataclass(frozen=True)
class Labelled:
    corpus: str
    row: dict[str, Any]
    example: Example


def held_out_families(data: Path) -> set[str]:
    """Of every page that a figure is reported on."""
    rows = [row for name in (*ARTICLE_SETS, KREUZER) for row in labels(data, name)]
    tests = [row for row in rows if row["split"] == "test"]
    tests += labels(data, "zyte-articles") + labels(data, "topics-2017")
    sites = {row.get("site") for row in tests}
    return {family_of(row) for row in tests + [row for row in rows if row["site"] in sites]}


def family_of(row: dict[str, Any]) -> str:
    return str(row.get("family") or row.get("site")).removeprefix("www.")


def labelled_pages(cache: Cache, data: Path, split: str) -> Iterator[Labelled]:
    held_out = held_out_families(data) if split == "train" else set()
    for name in (*ARTICLE_SETS, KREUZER):
        # Pages that are no articles are scarce, so training takes those with rougher labels too.
        verbatim, least_shown = (0.5, 0.25) if (name, split) == ("wcxb", "train") else (0.9, 0.5)
        for row in labels(data, name):
            if row["split"] != split or family_of(row) in held_out:
                continue
            model = cache.model(name, row["id"])
            if model is None or not len(model.runs):
                continue
            structure = Structure(Layout(model))
            if name == KREUZER:
                found = _kreuzer_labels(structure, data / name / row["file"], split == "train")
            elif row.get("text") and row["text_found"] >= verbatim:
                found = article_labels(structure, _article(row))
                shown = structure.layout.chars[found == BlockClass.MAIN_TEXT].sum()
                if shown < len(row["text"]) * least_shown:
                    continue  # most of its text is hidden
            else:
                continue
            yield Labelled(name, row, Example(structure, found, family_of(row)))


def documentation_pages(cache: Cache, debian: Path, per_site: int = 18) -> Iterator[Example]:
    """Pages for training, labelled by program from their content elements. Of every three, one
    has those elements disguised, and one is not rendered either."""
    for site in TRAINING_MANUALS:
        for number, key in enumerate(site_files(debian, site)[:per_site]):
            model = unrendered(debian, site, key) if number % 3 == 2 else cache.model(site, key)
            if model is None or not len(model.runs) or not (gold := content_of(site, model)):
                continue
            layout = Layout(gold[1] if number % 3 else model)
            inside = gold[0][layout.main_box]
            found = np.where(inside, BlockClass.MAIN_TEXT, NO_CONTENT).astype(np.int8)
            found[inside & layout.in_tag(*HEADING_TAGS)] = BlockClass.HEADING
            yield Example(Structure(layout), found, site)


def _article(row: dict[str, Any]) -> Article:
    authors = row.get("authors") or []
    if isinstance(authors, str):
        authors = authors.replace(" and ", ",").replace(";", ",").split(",")
    title, date = row.get("title") or "", row.get("date") or ""
    return Article(row["text"], title, row.get("subheadings"), authors, date)


def _kreuzer_labels(structure: Structure, path: Path, training: bool) -> Labels:
    document = lxml.html.fromstring(html_of(path), parser=lxml.html.HTMLParser(encoding="utf-8"))
    for unseen in document.xpath("//style | //select | //textarea"):
        unseen.drop_tree()
    classes = _KREUZER_CLASSES | _KREUZER_MIXED
    strings = [
        (classes.get(element.get("data-block-type"), UNKNOWN), " ".join(element.itertext()))
        for element in document.xpath("//*[@data-block-type]")
    ]
    found = string_labels(structure, strings)
    layout = structure.layout
    if training:
        found[found == _BAND] = NO_CONTENT
        prose = (layout.link_share < 0.3) & (layout.chars > 80)
        found[(found == _TEASER) & prose] = BlockClass.MAIN_TEXT
    found[found <= _TEASER] = UNKNOWN
    return found
