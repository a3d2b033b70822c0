"""`dedupe` beside MinHash: how many of its drops are right, and how many copies it finds.

    python -m benchmarks.duplicates --data DATA --debian DEBIAN [--split train] [--mistakes]

In a real manual, the element that holds a page's content gives the truth. Pages are copies if its
text is the same, and a drop is right if the kept page's has all of the dropped page's. Every other
page is a hard negative, even if it differs in one translated word. The synthetic sets add what
manuals lack: print versions, reprints and extracts. No page is rendered.
"""

import argparse
import html
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import lxml.html
import numpy as np
from datasketch import MinHash

import websim
from benchmarks.corpora import DOCUMENTATION, labels
from benchmarks.quality import peers
from benchmarks.quality.poured import as_html, poured_document, templates_of
from benchmarks.quality.report import table

# For each manual, a pattern of its pages and the XPath of their content.
_MANUALS = {
    "train": {
        "cmake-doc": ("[pv]*/*.html", "//*[@role='main']"),
        "git-doc": ("*.html", "//body/*[not(@id='footer')]"),
        "maxima-doc": ("*.html", "//body"),
        "sqlite3-doc": ("**/*.html", "//body"),
    },
    "test": {
        "postgresql-doc-15": ("*.html", "//body/*[not(starts-with(@class, 'nav'))]"),
        "cppreference-doc-en-html": (
            "en/cpp/container/**/*.html",
            "//h1 | //*[@id='mw-content-text']",
        ),
        "apache2-doc": ("[de]*/**/*.html", "//body/*[not(@id='page-header' or @id='footer')]"),
        "debian-handbook": ("*/*.html", "//body/div[not(@id='banner')]"),
    },
}
_NO_CONTENT = "//script | //style | //*[@class='t-navbar']"
_ARTICLES, _TEMPLATES, _PRINTED = 40, 8, 40
_SYNONYMS = {"said": "stated", "also": "too", "but": "yet", "about": "around", "will": "shall"}
_SYNONYMS |= {"that": "which", "after": "following", "with": "alongside", "from": "out of"}
_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_USUAL_THRESHOLD = 0.8

Drops = dict[int, int]  # for each dropped page, the kept one


@dataclass(frozen=True)
class Labelled:
    """`says` is the same for copies. That of an extract lies within its original's."""

    url: str
    markup: bytes
    says: str
    is_extract: bool = False


def _content(markup: bytes, xpath: str) -> list[lxml.html.HtmlElement]:
    document = lxml.html.document_fromstring(markup)
    for element in document.xpath(_NO_CONTENT):
        element.drop_tree()
    return document.xpath(xpath) or [document]


def manual(debian: Path, site: str, pattern: str, xpath: str) -> list[Labelled]:
    root, pages = debian / "usr/share" / DOCUMENTATION[site], []
    for path in sorted(filter(Path.is_file, root.glob(pattern))):
        markup = path.read_bytes()
        says = "".join("".join(e.text_content() for e in _content(markup, xpath)).split())
        pages.append(Labelled(f"https://{site}.invalid/{path.relative_to(root)}", markup, says))
    return pages


def with_print_versions(pages: list[Labelled], xpath: str) -> Iterator[Labelled]:
    """Some pages, and their content alone on another host."""
    distinct = list({page.says: page for page in pages}.values())
    for page in random.Random(0).sample(distinct, _PRINTED):
        content = _content(page.markup, xpath)
        title = html.escape(content[0].getroottree().findtext(".//title") or "")
        body = "".join(lxml.html.tostring(element, encoding="unicode") for element in content)
        markup = f"<!doctype html><meta charset=utf-8><title>{title}</title>{body}"
        yield page
        yield Labelled(page.url.replace("//", "//print-"), markup.encode(), page.says)


def _copies(title: str, paragraphs: list[str]) -> dict[str, str]:
    body = "\n".join(paragraphs)
    retouched = body
    for word, synonym in _SYNONYMS.items():
        retouched = retouched.replace(f" {word} ", f" {synonym} ", 1)
    return {
        "reprint": f"{title}\n{body}",
        "retouched": f"{title}\n{retouched}",
        "retitled": f"Report: {title}\n{body}",
        "extract": "\n".join([title, *paragraphs[: len(paragraphs) // 2]]),
    }


def _siblings(title: str, paragraphs: list[str]) -> dict[str, str]:
    body = "\n".join(paragraphs)
    edits = {
        "number": (r"\d+", lambda found: str(int(found[0]) + 1)),
        "name": (r"(?<=[a-z] )[A-Z][a-z]{3,}", "Okafor"),
        "negation": (r" (is|was|will|has) (?!not)", r" \1 not "),
    }
    edited = {name: re.sub(*edit, body, count=1) for name, edit in edits.items()}
    return {name: f"{title}\n{text}" for name, text in edited.items() if text != body}


def poured(data: Path, split: str) -> Iterator[Labelled]:
    """Real articles in real templates. Each has two copies in other templates, and a sibling that
    differs in one word, in its own template or another."""
    templates, rng = templates_of(data, split, _TEMPLATES), random.Random(0)
    rows = [r for r in labels(data, "news-2023") if r["split"] == split and not r["likely_styled"]]
    texts = dict.fromkeys(f"{r['title']}\n{r['text']}" for r in rows if r["text"].count("\n") > 5)
    for number, text in enumerate(list(texts)[:_ARTICLES]):
        title, *paragraphs = text.split("\n")
        own, *others = rng.sample(range(len(templates)), 4)
        copies = rng.sample(list(_copies(title, paragraphs).items()), 2)
        sibling = rng.choice(list(_siblings(title, paragraphs).items()))
        versions = [("original", text), *copies, sibling]
        for (name, words), at in zip(
            versions, [own, *others[:2], rng.choice([own, others[2]])], strict=True
        ):
            markup = as_html(poured_document(data, templates[at], words)[0]).encode()
            says = words if name in ("extract", sibling[0]) else text
            url = f"https://site{at}.invalid/{number}/{name}"
            yield Labelled(url, markup, says, name == "extract")


def drops_of(index: websim.Index, pages: list[Labelled]) -> Drops:
    places = {page.url: place for place, page in enumerate(pages)}
    return {places[r.url]: places[r.duplicate_of_url] for r in index.dedupe() if not r.keep}


def by_websim(pages: list[Labelled]) -> Drops:
    with tempfile.TemporaryDirectory() as folder, websim.Index.open(folder, create=True) as index:
        index.add((websim.Html(page.markup, page.url) for page in pages), no_render=True)
        return drops_of(index, pages)


def by_minhash(texts: list[str]) -> dict[float, Drops]:
    """At each threshold. The longest text is kept first, and is compared with every other."""
    words = [re.findall(r"\w+", text.lower()) for text in texts]
    runs = ([" ".join(own[at : at + 4]).encode() for at in range(len(own))] for own in words)
    hashes = np.array([each.hashvalues for each in MinHash.generator(runs, num_perm=128)])
    order = sorted((page for page, own in enumerate(words) if own), key=lambda p: -len(words[p]))
    drops: dict[float, Drops] = {threshold: {} for threshold in _THRESHOLDS}
    is_kept = np.zeros((len(_THRESHOLDS), len(texts)), np.bool_)
    for page in order:
        jaccard = (hashes == hashes[page]).mean(axis=1)
        for kept, threshold in zip(is_kept, _THRESHOLDS, strict=True):
            nearest = int((jaccard * kept).argmax())
            if kept[nearest] and jaccard[nearest] >= threshold:
                drops[threshold][page] = nearest
            else:
                kept[page] = True
    return drops


def mistakes(pages: list[Labelled], drops: Drops) -> tuple[list[int], list[int]]:
    """The wrong drops, and the copies that were not dropped rightly."""
    wrong = [page for page, kept in drops.items() if pages[page].says not in pages[kept].says]
    missed, seen = [], set()
    for page in sorted(set(range(len(pages))) - (drops.keys() - wrong), key=drops.__contains__):
        if pages[page].says in seen or pages[page].is_extract:
            missed.append(page)
        seen.add(pages[page].says)
    return wrong, missed


def _copy_count(pages: list[Labelled]) -> int:
    return len(pages) - len({page.says for page in pages if not page.is_extract})


def _counts(pages: list[Labelled], drops: Drops) -> Counter[str]:
    wrong, missed = mistakes(pages, drops)
    return Counter(
        drops=len(drops), wrong=len(wrong), copies=_copy_count(pages), missed=len(missed)
    )


def _scores(counts: Counter[str]) -> tuple[float, float]:
    precision = 1 - counts["wrong"] / max(counts["drops"], 1)
    return precision, 1 - counts["missed"] / max(counts["copies"], 1)


def report(name: str, sets: dict[str, list[Labelled]], show_mistakes: bool) -> None:
    totals: dict[tuple[str, float], Counter[str]] = {}
    rows = []
    for site, pages in sets.items():
        found = {("websim", 0.0): by_websim(pages)}
        for peer, extract in (
            ("trafilatura", peers.trafilatura_text),
            ("resiliparse", peers.resiliparse_text),
        ):
            texts = {markup: extract(markup) for markup in {page.markup for page in pages}}
            for threshold, drops in by_minhash([texts[page.markup] for page in pages]).items():
                found[peer, threshold] = drops
        for method, drops in found.items():
            totals.setdefault(method, Counter()).update(_counts(pages, drops))
        ours = found["websim", 0.0]
        same_bytes = len(pages) - len({page.markup for page in pages})
        rows.append([site, len(pages), same_bytes, *_counts(pages, ours).values()])
        if show_mistakes:
            wrong, missed = mistakes(pages, ours)
            for page in wrong:
                print(f"wrong: {pages[page].url} for {pages[ours[page]].url}")
            for page in missed:
                print(f"missed: {pages[page].url}")
    print(table([name, "Pages", "Same bytes", "Drops", "Wrong", "Copies", "Missed"], rows), "\n")

    def f1(method: tuple[str, float]) -> float:
        precision, recall = _scores(totals[method])
        return 2 * precision * recall / (precision + recall or 1)

    shown = {"websim": ("websim", 0.0)}
    for peer in ("trafilatura", "resiliparse"):
        best = max(((peer, threshold) for threshold in _THRESHOLDS), key=f1)
        shown[f"MinHash on {peer}'s text, at {_USUAL_THRESHOLD}"] = peer, _USUAL_THRESHOLD
        shown[f"MinHash on {peer}'s text, at {best[1]}, its best here"] = best
    rows = [[label, *(f"{s:.4f}" for s in _scores(totals[each]))] for label, each in shown.items()]
    print(table([name, "Precision", "Recall"], rows), "\n", flush=True)


def labelled_sets(data: Path, debian: Path, split: str) -> dict[str, dict[str, list[Labelled]]]:
    real = {site: manual(debian, site, *where) for site, where in _MANUALS[split].items()}
    printed = [
        page
        for site, (_, xpath) in _MANUALS[split].items()
        for page in with_print_versions(real[site], xpath)
    ]
    synthetic = {"Print versions": printed, "Poured articles": list(poured(data, split))}
    return {"Real manuals": real, "Synthetic": synthetic}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("--data", "--debian"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--mistakes", action="store_true", help="list those of websim")
    options = parser.parse_args()
    for name, sets in labelled_sets(options.data, options.debian, options.split).items():
        report(name, sets, options.mistakes)


if __name__ == "__main__":
    main()
