"""Two versions of real manuals. A page has changed if its content element has.

    python -m benchmarks.changes.manuals --old DEBIAN --new DEBIAN [--render] [PACKAGE...]

The truth is read with lxml: the element's words, its links' targets and its pictures' bytes.
"""

import argparse
import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lxml.html

import websim
from benchmarks.corpora import MANUALS, TUNING_SITES
from benchmarks.quality.manuals import content_rules
from benchmarks.quality.report import table
from websim.core.identity import file_url


def content_of(site: str, file: Path) -> object:
    tree = lxml.html.parse(file).getroot()
    own = [tree.body]
    for rule in content_rules(site):
        tag, _, name = rule.lstrip("-").rpartition(">")[2].partition(".")
        found = [
            element
            for element in tree.iter(tag)
            if name in " ".join(element.get(a, "") for a in ("id", "class", "role")).lower().split()
        ]
        for element in found if rule[0] == "-" else ():
            element.drop_tree()
        own = found[:1] if found and rule[0] != "-" else own
    for element in list(own[0].iter("script", "style")):
        element.drop_tree()
    links = [href for href in own[0].xpath(".//a/@href") if not href.startswith("#")]
    pictures = [file.parent / source for source in own[0].xpath(".//img/@src")]
    shown = [picture.read_bytes() if picture.is_file() else None for picture in pictures]
    return own[0].text_content().split(), links, shown


def _peers() -> dict[str, Callable[[Path], Any]]:
    peers: dict[str, Callable[[Path], Any]] = {"Bytes": Path.read_bytes}
    with contextlib.suppress(ImportError):
        from resiliparse.extract.html2text import extract_plain_text

        peers["resiliparse"] = lambda file: extract_plain_text(
            file.read_text(errors="replace"), main_content=True, links=True
        )
    return peers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("old", "new"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--render", action="store_true")
    parser.add_argument("--errors", action="store_true", help="Show what was called wrongly.")
    parser.add_argument("packages", nargs="*", default=["postgresql-doc-15"])
    options, peers, lines = parser.parse_args(), _peers(), []
    for site in options.packages:
        folder = Path("usr/share", (MANUALS | TUNING_SITES)[site])
        old, new = (options.old / folder).resolve(), (options.new / folder).resolve()
        rows = {row.url: row for row in websim.changes(old, new, render=options.render)}
        truth, called = {}, {name: set[Path]() for name in ("websim", *peers)}
        for after in sorted(new.rglob("*.html")):
            before, row = old / after.relative_to(new), rows.get(file_url(after))
            if after.is_symlink() or not (before.is_file() and row and row.before):
                continue
            truth[after] = content_of(site, before) != content_of(site, after)
            verdicts = {name: read(before) != read(after) for name, read in peers.items()}
            for name, differs in (verdicts | {"websim": row.change != "unchanged"}).items():
                called[name].update([after] * differs)
            if options.errors and truth[after] != (row.change != "unchanged"):
                print(after, row.change, row.explanation())
        changed = {file for file in truth if truth[file]}
        wrong = (f"{len(changed - own)} / {len(own - changed)}" for own in called.values())
        lines.append([site, len(changed), len(truth) - len(changed), *wrong])
    header = [f"{name}: missed / false" for name in ("websim", *peers)]
    print(table(["Manual", "Changed", "Others", *header], lines))


if __name__ == "__main__":
    main()
