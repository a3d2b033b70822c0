"""Writes a folder of synthetic pages: short, in twenty designs, with a vocabulary that grows.

python -m benchmarks.build.synthetic FOLDER COUNT
"""

import sys
from pathlib import Path

import numpy as np

_DESIGNS = 20
_LETTERS = str.maketrans("0123456789", "aeioutnsrl")


def write_pages(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)

    def words(many: int) -> str:
        return " ".join(f"k{rank}m".translate(_LETTERS) for rank in random.zipf(1.2, many) % 10**7)

    for number in range(count):
        design = number * _DESIGNS // count
        site = folder / f"site{design}"
        site.mkdir(parents=True, exist_ok=True)
        (site / "site.css").write_text(
            f"body{{font:{13 + design % 5}px sans-serif;margin:0 {100 + 10 * design}px}}"
            f"nav{{background:hsl({18 * design} 60% 85%);padding:20px}}"
        )
        title, paragraphs = words(5), "".join(f"<p>{words(40)}." for _ in range(4))
        (site / f"{number}.html").write_text(
            f'<!doctype html><html lang="en"><title>{title}</title>'
            '<link rel="stylesheet" href="site.css"><nav><a href="/">Home</a></nav>'
            f"<h1>{title}</h1>{paragraphs}"
        )


if __name__ == "__main__":
    write_pages(Path(sys.argv[1]), int(sys.argv[2]))
