"""`dedupe` beside MinHash, by pairwise F1, and its time as a crawl grows.

    python -m benchmarks.duplicates --data DATA --debian DEBIAN [--split train]

The synthetic set pours real articles into real templates, as they are and with edits. The real
one is Debian's handbook, whose editions repeat each page that nobody has translated.
"""

import argparse
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

import lxml.html
import numpy as np
from datasketch import MinHash
from scipy.sparse.csgraph import connected_components

import websim
from benchmarks.corpora import labels
from benchmarks.quality import peers
from benchmarks.quality.poured import as_html, poured_document, templates_of
from benchmarks.quality.report import table

_ARTICLES, _TEMPLATES = 60, 8
_EDITIONS = ("en-US", "da-DK", "el-GR", "hr-HR", "ko-KR", "ro-RO", "de-DE")
Set = tuple[list[str], list[Hashable]]  # each page's HTML, and what its duplicates share with it


def _edited(text: str, how: int, rng: random.Random) -> str:
    title, *paragraphs = text.split("\n")
    if how == 1:  # a twentieth of the words
        paragraphs = [
            re.sub(r"\w+", lambda w: "news" if rng.random() < 0.05 else w[0], p) for p in paragraphs
        ]
    elif how == 2:  # another headline, and the end cut off
        title, paragraphs = (
            f"Report: {title[: len(title) // 2]}",
            paragraphs[: -max(len(paragraphs) // 6, 1)],
        )
    return "\n".join([title, *paragraphs])


def poured(data: Path, split: str) -> Set:
    """Every third article stands alone. Each template holds many, which are no duplicates."""
    templates, rng = templates_of(data, split, _TEMPLATES), random.Random(0)
    rows = [r for r in labels(data, "news-2023") if r["split"] == split and not r["likely_styled"]]
    texts = dict.fromkeys(f"{r['title']}\n{r['text']}" for r in rows if r["text"].count("\n") > 5)
    htmls, groups = [], []
    for number, text in enumerate(list(texts)[:_ARTICLES]):
        for how, template in enumerate(rng.sample(templates, 3 if number % 3 else 1)):
            htmls.append(as_html(poured_document(data, template, _edited(text, how, rng))[0]))
            groups.append(number)
    return htmls, groups


def handbook(debian: Path) -> Set:
    """Duplicates have the same paragraphs. A page that is translated in part is left out."""
    root, htmls, groups = debian / "usr/share/doc/debian-handbook/html", [], []
    for english in sorted((root / _EDITIONS[0]).glob("*.html")):
        pages = [(root / edition / english.name).read_text() for edition in _EDITIONS]
        paragraphs = [
            {" ".join(p.text_content().split()) for p in tree.find_class("para")}
            for tree in (lxml.html.fromstring(page.encode()) for page in pages)
        ]
        for edition, page, own in zip(_EDITIONS, pages, paragraphs, strict=True):
            shared = sum(map(len, own & paragraphs[0])) / max(sum(map(len, own)), 1)
            if own and not 0.2 < shared < 1:
                htmls.append(page)
                groups.append(english.name if shared == 1 else (english.name, edition))
    return htmls, groups


def f1(found: Sequence[Hashable], truth: Sequence[Hashable]) -> float:
    def pairs(keys: Sequence[Hashable]) -> int:
        return sum(count * (count - 1) // 2 for count in Counter(keys).values())

    return 2 * pairs(list(zip(found, truth, strict=True))) / (pairs(found) + pairs(truth))


def by_websim(htmls: list[str], no_render: bool) -> tuple[list[str], float]:
    """Each page's kept page, and the CPU seconds that `dedupe` took."""
    pages = [websim.Html(html, f"https://site{n}.invalid/") for n, html in enumerate(htmls)]
    with tempfile.TemporaryDirectory() as folder, websim.Index.open(folder, create=True) as index:
        index.add(*pages, no_render=no_render)
        began = time.process_time()
        kept = {row.url: row.duplicate_of_url or row.url for row in index.dedupe()}
        return [kept.get(page.url, page.url) for page in pages], time.process_time() - began


def by_minhash(texts: list[str], truth: list[Hashable]) -> float:
    """At the threshold that is best on these very pages."""
    words = [re.findall(r"\w+", text.lower()) for text in texts]
    runs = [[" ".join(own[at : at + 4]).encode() for at in range(len(own))] for own in words]
    hashes = np.array([each.hashvalues for each in MinHash.bulk(runs, num_perm=128)])
    jaccard = np.array([(hashes == own).mean(axis=1) for own in hashes])
    levels = np.arange(0.1, 1, 0.05)
    return max(f1(connected_components(jaccard >= level)[1].tolist(), truth) for level in levels)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("--data", "--debian"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    options = parser.parse_args()
    sets = {
        "Poured (synthetic)": poured(options.data, options.split),
        "Handbook": handbook(options.debian),
    }
    rows = []
    for name, (htmls, truth) in sets.items():
        ours = [f1(by_websim(htmls, no_render)[0], truth) for no_render in (False, True)]
        main_texts = [peers.trafilatura_text(html.encode()) for html in htmls]
        all_texts = [peers.resiliparse_text(html.encode(), main_content=False) for html in htmls]
        theirs = [by_minhash(texts, truth) for texts in (main_texts, all_texts)]
        rows.append([name, len(htmls), *(f"{value:.3f}" for value in ours + theirs)])
    header = [
        "Pairwise F1",
        "Pages",
        "websim",
        "Unrendered",
        "MinHash, trafilatura",
        "MinHash, all text",
    ]
    print(table(header, rows), flush=True)

    rng, seconds = random.Random(0), []
    for count in (500, 5000):
        texts = (
            " ".join(f"w{rng.randrange(20_000)}" for _ in range(300)) for _ in range(count // 2)
        )
        htmls = [f"<h1>Page</h1><p>{text}" for text in texts]
        seconds.append(by_websim(htmls + htmls[:1] * len(htmls), no_render=True)[1])
    print(
        f"\nHalf of them one page, 5,000 take {seconds[1] / seconds[0]:.1f} times as long as 500."
    )


if __name__ == "__main__":
    main()
