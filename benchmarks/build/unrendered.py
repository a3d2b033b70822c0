"""The CPU time of `index --no-render`, beside that of two text extractors on the same pages.

    python -m benchmarks.build.unrendered --data DATA --debian DEBIAN [--sets NAME ...]

The pages of `wcxb` have no siblings, and come as a WARC. Each manual is a whole site, and comes as
a folder. A build is the whole command: all its processes, their start, reading and storing. An
extractor is given the pages in memory, after a first call. Both run on one core, where the system
lets a process choose, and half of the extraction comes before the build and half after it.
"""

import argparse
import io
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.corpora import HELD_OUT_SITES, html_of, labels
from benchmarks.quality import peers
from benchmarks.quality.report import table

_SETS = ("wcxb", "postgresql-doc-15", "python-django-doc", "apache2-doc")
_EXTRACTORS = peers.trafilatura_text, peers.resiliparse_text


def wcxb(data: Path, work: Path) -> tuple[Path, list[bytes]]:
    htmls, crawl = [], work / "wcxb.warc"
    with crawl.open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for row in labels(data, "wcxb"):
            htmls.append(html_of(data / "wcxb" / row["file"]))
            url = row["url"] or f"https://{row['id']}.invalid/"
            headers = [("Content-Type", "text/html; charset=utf-8")]
            status = StatusAndHeaders("200 OK", headers, "HTTP/1.1")
            body = io.BytesIO(htmls[-1])
            writer.write_record(
                writer.create_warc_record(url, "response", body, http_headers=status)
            )
    return crawl, htmls


def manual(debian: Path, site: str) -> tuple[Path, list[bytes]]:
    """Without its symbolic links, which a build does not follow."""
    folder = debian / "usr" / "share" / HELD_OUT_SITES[site]
    files = sorted(path for path in folder.rglob("*.html") if not path.is_symlink())
    return folder, [path.read_bytes() for path in files]


def build_seconds(source: Path, work: Path) -> float:
    """Bytecode is cached, as it is after an ordinary installation."""
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(work / "pyc")}
    with tempfile.TemporaryDirectory(dir=work) as folder:
        command = ["-m", "websim", "index", str(source), "--no-render", "--index", f"{folder}/i"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run([sys.executable, *command], env=env, capture_output=True, text=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(*(line for line in done.stderr.splitlines() if "Indexed" in line), file=sys.stderr)
    if done.returncode:
        sys.exit(done.stderr)
    return seconds


def extraction_seconds(extract: Callable[[bytes], str], htmls: list[bytes]) -> float:
    extract(htmls[0])
    began = time.process_time()
    for html in htmls:
        extract(html)
    return time.process_time() - began


def measure(source: Path, htmls: list[bytes], work: Path) -> list[float]:
    """The CPU seconds of the build and of each extractor."""
    first = [extraction_seconds(extract, htmls[::2]) for extract in _EXTRACTORS]
    build = build_seconds(source, work)
    second = [extraction_seconds(extract, htmls[1::2]) for extract in _EXTRACTORS]
    return [build, *map(sum, zip(first, second, strict=True))]


def row(name: str, pages: int, seconds: list[float]) -> list[str]:
    ratios = (f"{seconds[0] / peer:.2f}" for peer in seconds[1:])
    return [name, f"{pages:,}", *(f"{1000 * each / pages:.1f}" for each in seconds), *ratios]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("--data", "--debian"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=["wcxb", *HELD_OUT_SITES], default=_SETS)
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    rows, sites = [], []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "page.html").write_text("<h1>Un titre</h1><p>Cette page remplit le cache.")
        start = [build_seconds(work / "page.html", work) for _ in range(2)][1]
        for name in options.sets:
            is_site = name != "wcxb"
            source, htmls = manual(options.debian, name) if is_site else wcxb(options.data, work)
            seconds = measure(source, htmls, work)
            rows.append(row(name, len(htmls), seconds))
            sites += [(len(htmls), *seconds)] if is_site else []
    if len(sites) > 1:
        pages, *seconds = map(sum, zip(*sites, strict=True))
        rows.append(row("The manuals together", pages, seconds))
    costs = [f"{name}, CPU ms a page" for name in ("websim", "trafilatura", "resiliparse")]
    print(table(["", "Pages", *costs, "Times trafilatura", "Times resiliparse"], rows))
    print(f"\nA build of one page takes {start:.1f} CPU s, which each row includes.")


if __name__ == "__main__":
    main()
