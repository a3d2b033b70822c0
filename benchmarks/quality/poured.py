"""Same topic and same site, the paper's Table 3, on a synthetic set.

Real articles are poured into real templates. Each topic's articles are dealt over two templates,
and every template also gets articles on other subjects.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import lxml.html
import numpy as np

from benchmarks.corpora import Cache, html_of, labels
from benchmarks.quality import peers
from benchmarks.quality.measures import r_precision
from benchmarks.quality.report import Inputs, contest, similarities, table
from websim.core.capture import Capture
from websim.core.page import Page
from websim.core.settings import Limits
from websim.indexer.rendering.renderer import Renderer
from websim.indexer.sources.inputs import Html
from websim.indexer.sources.reading import read_page
from websim.search.engine.presets import named_preset

# The topics that name one subject, as the paper's do. The set's others are broad or ambiguous.
TOPICS = ("android", "bitcoin", "elon musk", "marvel", "overwatch", "typhoon")
_TEMPLATES, _OTHERS_EACH = 4, 15
_NEWS = "news-2023"
_PARAGRAPH, _MOST_LEFT = 250, 2500  # characters


@dataclass(frozen=True)
class Article:
    key: str
    topic: str | None  # None: on some other subject
    text: str  # its first line is the title


@dataclass(frozen=True)
class Poured:
    pages: list[Page | None]
    clusters: list[str]  # topic and template; a page on another subject is alone in its own


def _squeezed(text: str) -> str:
    return re.sub(r"\W", "", text)


def slots_of(data: Path, row: dict[str, Any]) -> tuple[Any, list[Any]]:
    """A template's document, and the paragraphs that hold its own article."""
    parser = lxml.html.HTMLParser(encoding="utf-8")
    document = lxml.html.fromstring(html_of(data / _NEWS / row["file"]), parser=parser)
    own = _squeezed(row["text"])
    texts = ((p, _squeezed(p.text_content())) for p in document.iter("p"))
    return document, [p for p, text in texts if len(text) > 20 and text in own]


def templates_of(data: Path, split: str, count: int = _TEMPLATES) -> list[dict[str, Any]]:
    """The first styled families whose article lies in plain paragraphs under one heading."""
    chosen: dict[str, dict[str, Any]] = {}
    for row in labels(data, _NEWS):
        if row["likely_styled"] and row["split"] == split and len(chosen) < count:
            document, slots = slots_of(data, row)
            held = sum(len(_squeezed(p.text_content())) for p in slots)
            if len(document.xpath("//h1")) == 1 and held > 0.9 * len(_squeezed(row["text"])):
                # Some pages go on past their labelled text, which would stay in every copy.
                left = (p.text_content() for p in poured_document(data, row, "Title")[0].iter("p"))
                if sum(len(text) for text in left if len(text) > _PARAGRAPH) < _MOST_LEFT:
                    chosen.setdefault(row["family"], row)
    return list(chosen.values())


def _remove_the_rest(document: Any, slots: list[Any], own: str) -> None:
    """The template's own article also has subheadings, captions, quotes and a standfirst."""
    summaries = document.xpath("//meta[contains(@name | @property, 'description')]/@content")
    own = _squeezed(own + "".join(summaries))
    elements = list(document.body.iter("*"))
    first, last = elements.index(slots[0]), elements.index(slots[-1])
    holders = {holder for slot in slots for holder in (slot, *slot.iterancestors())}
    for place, element in enumerate(elements):
        text = _squeezed(element.text_content())
        between = first < place < last and element.tag in ("h2", "h3", "h4", "p", "blockquote")
        is_own = between or element.tag == "figcaption" or (len(text) > 30 and text in own)
        if (
            is_own
            and element not in holders
            and not element.xpath("self::h1 | .//h1 | ancestor::h1")
        ):
            element.drop_tree()


def poured_document(data: Path, row: dict[str, Any], text: str) -> tuple[Any, list[Any]]:
    """The template of `row` with `text`, whose first line is the title, and its new paragraphs."""
    document, slots = slots_of(data, row)
    title, *paragraphs = filter(None, re.sub(r"[\x00-\x09\x0b-\x1f]", " ", text).split("\n"))
    _remove_the_rest(document, slots, row["text"])
    model = slots[len(slots) // 2]
    made = [lxml.html.Element("p", dict(model.attrib)) for _ in paragraphs]
    for element, words in zip(made, paragraphs, strict=True):
        model.addprevious(element)
        element.text = words
    for slot in slots:
        slot.drop_tree()
    for heading in document.xpath("//h1 | //head/title"):
        heading[:], heading.text = [], title[:150]
    return document, made


def as_html(document: Any) -> str:
    return str(lxml.html.tostring(document, encoding="unicode", doctype="<!doctype html>"))


def rendered(cache: Cache, pages: Sequence[Html]) -> list[Page]:
    """Those that render. They are cached by their markup, so copies cost one rendering."""
    keys = [hashlib.sha256(str(page.text).encode()).hexdigest()[:20] for page in pages]
    with Renderer(limits=Limits(seconds=300)) as renderer:
        reads = {key: partial(read_page, page) for key, page in zip(keys, pages, strict=True)}
        cache.render(renderer, "synthetic", reads)
    found = []
    for key, html in zip(keys, pages, strict=True):
        if page := cache.page("synthetic", key):
            named = read_page(html)
            info = replace(page.info, url=named.url, captured_at=named.captured_at, site=named.site)
            found.append(replace(page, info=info))
    return found


def _pour(inputs: Inputs, row: dict[str, Any], article: Article) -> Capture:
    html = as_html(poured_document(inputs.data, row, article.text)[0])
    capture = read_page(Html(html, url=f"https://poured.invalid/{row['id']}/{article.key}"))
    return replace(capture, site=row["family"])


def pour(inputs: Inputs, split: str, articles: list[Article]) -> Poured:
    templates = templates_of(inputs.data, split)
    topics = list(dict.fromkeys(article.topic for article in articles))
    reads, clusters = {}, []
    for number, topic in enumerate(topics):
        for place, article in enumerate(a for a in articles if a.topic == topic):
            row = templates[(number + (place % 2 if topic else place)) % len(templates)]
            reads[f"{row['id']} {article.key}"] = partial(_pour, inputs, row, article)
            clusters.append(f"{topic or article.key}, {row['family']}")
    inputs.cache.render(inputs.renderer, "poured", reads)
    return Poured([inputs.cache.page("poured", key) for key in reads], clusters)


def held_out_set(inputs: Inputs) -> Poured:
    on_topic = [row for row in labels(inputs.data, "topics-2017") if row["topic"] in TOPICS]
    others = [row for row in labels(inputs.data, _NEWS) if row["split"] == "test"]
    articles = [Article(row["id"], row["topic"], row["text"]) for row in on_topic]
    articles += [
        Article(row["id"], None, f"{row['title']}\n{row['text']}")
        for row in others
        if not row["likely_styled"]
    ][: _TEMPLATES * _OTHERS_EACH]
    return pour(inputs, "test", articles)


def training_set(inputs: Inputs) -> Poured:
    """The same from training families, with their publishers' sections for topics."""
    rows = [r for r in labels(inputs.data, _NEWS) if r["split"] == "train" and r.get("topic")]
    articles = [Article(r["id"], r["topic"], f"{r['title']}\n{r['text']}") for r in rows]
    return pour(inputs, "train", articles)


def same_topic_and_site(inputs: Inputs) -> tuple[list[list[object]], str]:
    poured = held_out_set(inputs)
    clusters = np.array(poured.clusters)
    text, look = similarities(poured.pages)
    fitted = named_preset("clone")
    product = text ** fitted.powers["text"] * look ** fitted.powers["vis"]
    paper_text, paper_look = similarities(poured.pages, named_preset("paper"))
    pictures = [page.rendering.screenshot if page else peers.BLANK for page in poured.pages]
    others = {
        "websim, M = N = 1": text * look,
        "websim, text alone": text,
        "websim, look alone": look,
        "the paper's method unchanged": paper_text * paper_look,
        "websim's text times pHash": text * peers.phash_similarities(pictures),
    }
    rows = contest(
        "Same topic and site, synthetic, R-precision, "
        f"M = {fitted.powers['text']:g}, N = {fitted.powers['vis']:g}",
        r_precision(product, clusters),
        {name: r_precision(matrix, clusters) for name, matrix in others.items()},
    )
    matrices = (product, text * look, text, look)
    lines = [
        [name, *(f"{r_precision(m, clusters, clusters == name).value:.1%}" for m in matrices)]
        for name in sorted(set(poured.clusters))
        if poured.clusters.count(name) > 1
    ]
    return rows, table(["Cluster", "Product", "M = N = 1", "Text alone", "Look alone"], lines)
