"""A small site before and after a move."""

import html
import random

MOVES = {
    "bees.html": "town/bees.html",
    "docs/index.html": "manual.html",
    "прилив.html": "tide.html",
}
MARKUP = "<img src=x onerror=alert(1)>"


def page(topic):
    """Each topic has words of its own."""
    rng = random.Random(topic)
    words = ["".join(rng.choices("aeioubdklmnrst", k=6)) for _ in range(150)]
    title = html.escape(f"{words[0]} {MARKUP}")
    return f"<meta charset=utf-8><title>{title}</title><h1>{title}</h1><p>{' '.join(words)}.</p>"


def write_sites(folder):
    """Besides the `MOVES`, one page stays, one is dropped, and one is added."""
    files = {"old/same.html": "same", "new/same.html": "same"}
    files |= {"old/dropped.html": "dropped", "new/added.html": "added"}
    for old, new in MOVES.items():
        files |= {f"old/{old}": old, f"new/{new}": old}
    for name, topic in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(page(topic), "utf-8")
