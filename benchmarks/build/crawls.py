"""`index --no-render` on large crawls and beside a rendered build, and a recrawl beside its crawl.

    python -m benchmarks.build.crawls --data DATA --work FOLDER [--pages 100000]

The large crawls repeat the small pages of `webkb` at new URLs, so their vocabulary stops growing.
Modern pages are those of the other public sets. A build's CPU time is that of all its processes,
their start included.
"""

import argparse
import gzip
import io
import itertools
import random
import shutil
import sys
import time
from pathlib import Path

import numpy as np
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import websim
from benchmarks.build.sides import watch
from benchmarks.corpora import archived_pages, html_of, labels
from benchmarks.quality.report import table
from websim.core.identity import normal_url
from websim.core.settings import MIB

_SETS = ("news-2023", "fundus-news", "wcxb", "zyte-articles")
_PAGES_PER_FILE, _SAMPLE = 5000, 200


def write_crawl(folder: Path, htmls: list[bytes], count: int, date: str = "2024") -> Path:
    if folder.exists():
        return folder
    folder.mkdir(parents=True)
    bodies = itertools.cycle([gzip.compress(html, 1) for html in htmls[:count]])
    headers = [("Content-Type", "text/html; charset=utf-8"), ("Content-Encoding", "gzip")]
    for first in range(0, count, _PAGES_PER_FILE):
        with (folder / f"{first}.warc").open("wb") as file:
            writer = WARCWriter(file, gzip=False)
            for number in range(first, min(first + _PAGES_PER_FILE, count)):
                record = writer.create_warc_record(
                    f"https://site{number % 997}.invalid/{number}",
                    "response",
                    io.BytesIO(next(bodies)),
                    http_headers=StatusAndHeaders("200 OK", headers, "HTTP/1.1"),
                    warc_headers_dict={"WARC-Date": f"{date}-01-01T00:00:00Z"},
                )
                writer.write_record(record)
    return folder


def build(name: str, crawl: Path, count: int, index: Path, *flags: str) -> list[object]:
    began = time.perf_counter()
    command = [sys.executable, "-m", "websim", "index", str(crawl), "--index", str(index), *flags]
    done = watch(command)
    rate, cpu = count / (time.perf_counter() - began), 1000 * done.cpu_seconds / count
    return [name, f"{count:,}", f"{cpu:.1f}", f"{rate:.1f}", f"{done.peak_bytes / MIB:,.0f}"]


def topic_precision(data: Path, index: Path, no_render: bool) -> float:
    rows = {f"https://{row['id']}.invalid/": row for row in labels(data, "topics-2017")}
    pages = [websim.Html(html_of(data / "topics-2017" / r["file"]), url) for url, r in rows.items()]
    topics = {normal_url(url): row["topic"] for url, row in rows.items()}
    with websim.Index.open(index, create=True) as opened:
        opened.add(*pages, no_render=no_render)
        hits = opened.similar_all(k=9, vis_power=0)
        return float(np.sum([topics[hit.query] == topics[hit.url] for hit in hits]) / 9 / len(rows))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("--data", "--work"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--pages", type=int, default=100_000)
    options = parser.parse_args()
    data, work, made = options.data, options.work, options.work / "indexes"
    htmls = [html_of(data / name / row["file"]) for name in _SETS for row in labels(data, name)]
    small = [html for _, html in archived_pages(data, "webkb")]
    for pages in (htmls, small):
        random.Random(0).shuffle(pages)
    shutil.rmtree(made, ignore_errors=True)
    print(table(["", "Pages", "CPU ms a page", "Pages a second", "Peak MiB"], []))

    def show(*rows: list[object]) -> None:
        print(*(f"| {' | '.join(map(str, row))} |" for row in rows), sep="\n", flush=True)

    def unrendered(name: str, pages: list[bytes], count: int) -> None:
        crawl = write_crawl(work / f"{name}-{count}", pages, count)
        show(build(f"`--no-render`, {name} pages", crawl, count, made / crawl.name, "--no-render"))

    for count in (options.pages // 10, options.pages):
        unrendered("small", small, count)
    unrendered("modern", htmls, len(htmls))
    for name, year in (("Rendered", "2024"), ("The same, crawled again", "2025")):
        show(build(name, write_crawl(work / year, htmls, _SAMPLE, year), _SAMPLE, made / "r"))
    both = (topic_precision(data, made / f"topics-{flag}", flag) for flag in (False, True))
    print("\nTopic precision at 9 is {:.3f} rendered, and {:.3f} unrendered.".format(*both))


if __name__ == "__main__":
    main()
