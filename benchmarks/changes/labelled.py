"""On real pages with a labelled main text: which lines `changes` would take for the frame.

    python -m benchmarks.changes.labelled --data DATA [--split train]

A change to such a line of the main text is missed. Each page stands alone, with no template.
"""

import argparse
import gzip
import re
import tempfile
from collections import Counter
from pathlib import Path

import websim
from benchmarks.corpora import labels
from benchmarks.quality.report import table
from websim.indexer.store.store import read_at
from websim.search.changes.frames import Standing, standings
from websim.search.changes.items import Items

_SHORTEST = 15  # letters; a shorter line is in the main text by chance


def _letters(text: str) -> str:
    return "".join(re.findall(r"\w", text.lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    options, counts = parser.parse_args(), Counter[tuple[bool, bool]]()
    rows = [r for r in labels(options.data, "wcxb") if r["split"] == options.split and r["text"]]
    files = (gzip.decompress((options.data / "wcxb" / row["file"]).read_bytes()) for row in rows)
    pages = (
        websim.Html(f.decode(errors="replace"), r["url"]) for f, r in zip(files, rows, strict=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        with websim.Index.open(Path(folder, "index"), create=True) as index:
            index.add(pages, render=False)
        with read_at(Path(folder, "index")) as reader:
            for row in rows:
                if (info := reader.find(row["url"])) is None:
                    continue
                page, gold = Items(reader, info), _letters(row["text"])
                compared: dict[str, bool] = {}
                for item, standing in zip(page.all, standings(page), strict=True):
                    if item.is_line and item.runs and len(line := _letters(item.text)) >= _SHORTEST:
                        compared[line] = compared.get(line, False) or standing < Standing.TEASER
                counts.update((line in gold, is_own) for line, is_own in compared.items())
    lines = [
        [
            name,
            total := counts[gold, True] + counts[gold, False],
            f"{counts[gold, True] / total:.3f}",
        ]
        for name, gold in (("In the main text", True), ("Others", False))
    ]
    print(table(["Lines", "Count", "Compared"], lines))


if __name__ == "__main__":
    main()
