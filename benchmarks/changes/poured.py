"""How often `changes` names the change that was made, on synthetic pairs of captures.

    python -m benchmarks.changes.poured --data DATA --cache CACHE [--split train]

A real article is poured into a real template, and then changed in one way.
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import lxml.html

import websim
from benchmarks.corpora import Cache, labels
from benchmarks.quality.poured import as_html, poured_document, rendered, templates_of
from benchmarks.quality.report import table
from websim.indexer.store.store import Store
from websim.indexer.store.writer import Writer

_TEMPLATES = 12
_BEFORE, _AFTER = datetime(2024, 1, 1, tzinfo=UTC), datetime(2025, 1, 1, tzinfo=UTC)
EXPECTED = {
    "new dates": "unchanged",
    "new teasers": "unchanged",
    "a banner": "unchanged",
    "an advert in the article": "unchanged",
    "a teaser in the article": "unchanged",
    "one word": "edited",
    "another article": "rewritten",
    "new styles": "redesigned",
    "another template": "redesigned",
}
_BANNER = """<div style="height:250px;background:#f4c20d;font:bold 40px Arial;text-align:center">
<a href="https://shop.invalid/">Winter boots, half price all this week</a></div>"""
_ADVERT = """<div style="margin:20px;padding:20px;background:#eee"><small>Advertisement</small>
<p><a href="https://shop.invalid/">Switch your supplier and save up to 300 a year</a></div>"""
_STYLES = """<style>* { font-family: Courier New !important; background: #13202e !important;
color: #e8dcc0 !important }</style>"""


def _changed(data: Path, row: dict[str, Any], text: str, how: str, titles: list[str]) -> str:
    document, paragraphs = poured_document(data, row, text)
    rng = random.Random(row["id"])
    place = rng.choice([p for p in paragraphs if len(p.text.split()) > 10] or paragraphs)
    if how == "new dates":
        for element in document.body.iter("*"):
            if element.tag == "time":
                element[:], element.text = [], "31 December 2024, 18:05"
            elif element not in paragraphs and element.text and len(element.text) < 60:
                element.text = re.sub(r"\b202[0-3]\b", "2024", element.text)
    elif how == "new teasers":
        for element in document.xpath("//body//a/descendant-or-self::*"):
            if element.text and len(element.text.split()) > 4:
                element.text = rng.choice(titles)
    elif how == "a banner":
        document.body.insert(0, lxml.html.fromstring(_BANNER))
    elif how == "an advert in the article":
        place.addnext(lxml.html.fromstring(_ADVERT))
    elif how == "a teaser in the article":
        place.addnext(teaser := lxml.html.Element("p", dict(place.attrib)))
        teaser.text = "Read more: "
        teaser.append(link := lxml.html.Element("a", href="/more"))
        link.text = rng.choice(titles)
    elif how == "one word":
        words = place.text.split()
        words[rng.randrange(len(words))] = "never"
        place.text = " ".join(words)
    elif how == "new styles":
        document.body.append(lxml.html.fragment_fromstring(_STYLES))
    return as_html(document)


def pages(data: Path, split: str) -> Iterator[websim.Html]:
    """Each URL twice. Its path is the number of its change."""
    templates = templates_of(data, split, _TEMPLATES)
    rows = [r for r in labels(data, "news-2023") if r["split"] == split and not r["likely_styled"]]
    texts = [f"{row['title']}\n{row['text']}" for row in rows if row["text"].count("\n") > 3]
    titles = [row["title"] for row in rows]
    for number, row in enumerate(templates):
        before = _changed(data, row, texts[number], "", titles)
        for place, how in enumerate(EXPECTED):
            template = templates[number - (how == "another template")]
            text = texts[-1 - number if how == "another article" else number]
            url = f"https://{row['site']}/poured-{number}/{place}"  # its links lead to that site
            yield websim.Html(before, url, _BEFORE)
            yield websim.Html(_changed(data, template, text, how, titles), url, _AFTER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "cache"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--errors", action="store_true", help="Show what was called wrongly.")
    options = parser.parse_args()
    counts: dict[str, Counter[str]] = {how: Counter() for how in EXPECTED}
    with tempfile.TemporaryDirectory() as folder:
        with Store.open(f"{folder}/i", create=True) as store, Writer(store) as writer:
            writer.add(rendered(Cache(options.cache), list(pages(options.data, options.split))))
        with websim.Index.open(f"{folder}/i") as index:
            changes = index.changes(_BEFORE)
            for row in changes:
                how = list(EXPECTED)[int(row.url.rpartition("/")[2])]
                counts[how][row.change] += 1
                if options.errors and row.change != EXPECTED[how]:
                    passages = changes.difference(row.url).passages
                    words = [(p.kind, p.text[:150]) for p in passages if p.kind != "same"]
                    print(row.site, how, row.change, row.vis_sim, words[:6])
    lines = [
        [how, right, f"{counts[how][right]} of {counts[how].total()}"]
        for how, right in EXPECTED.items()
    ]
    print(table(["Change made", "Right answer", "Given"], lines))


if __name__ == "__main__":
    main()
